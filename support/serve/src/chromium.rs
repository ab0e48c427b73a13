//! Opens a page in headless Chromium, for the tests and the benchmark.

use std::path::Path;
use std::process::Command;
use std::thread;

use anyhow::{Context, Result};

use crate::{Site, log};

/// Serves `site`, and points a browser with its profile in `folder` at it.
pub fn chromium(site: Site, folder: &Path) -> Command {
    let mut command = Command::new("chromium");
    command.arg(site.url()).arg(format!("--user-data-dir={}", folder.display()));
    command.args([
        "--headless",
        "--use-angle=swiftshader",
        "--enable-unsafe-swiftshader",
        "--enable-logging=stderr",
    ]);
    // Its sandbox cannot start as root. The folder is new, so its owner is whoever runs this.
    #[cfg(unix)]
    if folder.metadata().is_ok_and(|folder| std::os::unix::fs::MetadataExt::uid(&folder) == 0) {
        command.arg("--no-sandbox");
    }
    // It can reach only our own page.
    command.args(["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--no-proxy-server"]);
    command.args([
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    command.args(["--disable-gpu-watchdog", "--max-active-webgl-contexts=200"]);
    thread::spawn(|| site.serve());
    command
}

/// The console message on a line of the browser's log, unless a test brought it on itself by
/// reading pixels back or by losing the context.
pub fn message(line: &str) -> Option<&str> {
    let text = line.split_once(":CONSOLE")?.1.split_once('"')?.1;
    let is_provoked = ["GPU stall due to ReadPixels", "CONTEXT_LOST_WEBGL: loseContext"]
        .iter()
        .any(|note| text.contains(note));
    (!is_provoked).then(|| text.rsplit_once("\", source: ").map_or(text, |(text, _)| text))
}

/// The page's console messages, up to the one that says "finished".
pub fn console(site: Site) -> Result<Vec<String>> {
    let folder = tempfile::tempdir()?;
    let seen = log::until(chromium(site, folder.path()), |line| message(line) == Some("finished"))
        .context("Chromium failed: `scripts/setup` installs it")?;
    // A panic's message is on the line after its place.
    let with_cause = |pair: &[String]| {
        message(&pair[0]).map(|text| {
            if text.starts_with("panicked") {
                format!("{text} {}", pair[1])
            } else {
                text.to_owned()
            }
        })
    };
    Ok(seen.windows(2).filter_map(with_cause).collect())
}
