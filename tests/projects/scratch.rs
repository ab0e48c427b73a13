//! A project in a temporary folder, outside the checkout.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

pub(crate) const ROOT: &str = env!("CARGO_MANIFEST_DIR");
/// All the projects share one target folder, so their dependencies are built once.
pub(crate) const TARGET: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/scratch");

/// What a command printed, on both streams: `Ok` if it succeeded.
pub(crate) fn run(command: &mut Command) -> Result<String, String> {
    let output = command
        .output()
        .unwrap_or_else(|cause| panic!("{command:?}: {cause}: run `scripts/setup`"));
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(text) } else { Err(text) }
}

#[track_caller]
pub(crate) fn succeed(command: &mut Command) -> String {
    run(command).unwrap_or_else(|text| panic!("{command:?} failed:\n{text}"))
}

pub(crate) struct Project(tempfile::TempDir);

impl Project {
    /// It starts with the workspace's lock file, so it builds the same versions.
    pub(crate) fn new() -> Self {
        let project = Self(tempfile::Builder::new().prefix("a project ").tempdir().unwrap());
        fs::copy(Path::new(ROOT).join("Cargo.lock"), project.path("Cargo.lock")).unwrap();
        project
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn cargo(&self, subcommand: &str) -> Command {
        let mut cargo = Command::new(env!("CARGO"));
        cargo
            .args([subcommand, "--color=never"])
            .current_dir(&self.0)
            .env("CARGO_TARGET_DIR", TARGET);
        cargo.env("CARGO_PROFILE_DEV_DEBUG", "false").env("CARGO_INCREMENTAL", "0");
        cargo
    }
}
