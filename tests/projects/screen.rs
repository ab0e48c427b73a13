//! An X server with no monitor, for programs that open a window.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

const SIZE: [usize; 2] = [1280, 720];

/// A process that ends with the test.
pub(crate) struct Running(pub(crate) Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}

pub(crate) struct Screen {
    _server: Running,
    display: String,
    folder: tempfile::TempDir,
}

impl Screen {
    pub(crate) fn new() -> Self {
        let (folder, mut xvfb) = (tempfile::tempdir().unwrap(), Command::new("Xvfb"));
        xvfb.args([
            "-displayfd",
            "1",
            "-noreset",
            "-screen",
            "0",
            &format!("{}x{}x24", SIZE[0], SIZE[1]),
            "-fbdir",
        ]);
        let mut server = xvfb
            .arg(folder.path())
            .stdout(Stdio::piped())
            .spawn()
            .expect("`scripts/setup` installs Xvfb");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { _server: Running(server), display: format!(":{number}"), folder }
    }

    pub(crate) fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env("DISPLAY", &self.display).env_remove("WAYLAND_DISPLAY");
        command
    }

    /// The RGB pixels, top row first.
    pub(crate) fn pixels(&self) -> Vec<[u8; 3]> {
        let file = std::fs::read(self.folder.path().join("Xvfb_screen0")).unwrap();
        file[file.len() - SIZE[0] * SIZE[1] * 4..]
            .chunks(4)
            .map(|bgr| [bgr[2], bgr[1], bgr[0]])
            .collect()
    }
}

#[track_caller]
pub(crate) fn wait_until(what: &str, mut is_so: impl FnMut() -> bool) {
    let start = Instant::now();
    while !is_so() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(100));
    }
}
