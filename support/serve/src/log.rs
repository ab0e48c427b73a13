//! Reads what a browser prints.

use std::io::{self, BufRead, BufReader};
use std::process::Command;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

/// How long a page may stay silent.
const PATIENCE: Duration = Duration::from_secs(300);

/// Runs a browser until it prints a line that `is_last`, and gives the lines of both its streams.
pub(crate) fn until(mut command: Command, is_last: impl Fn(&str) -> bool) -> Result<Vec<String>> {
    let (reader, writer) = io::pipe()?;
    command.stdout(writer.try_clone()?).stderr(writer);
    let mut browser = command
        .spawn()
        .with_context(|| format!("cannot start {}", command.get_program().display()))?;
    // The command holds the pipe open, which would hide a browser that quits.
    drop(command);
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(reader).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let mut seen = Vec::new();
    let mut is_finished = false;
    while !is_finished && let Ok(line) = lines.recv_timeout(PATIENCE) {
        is_finished = is_last(&line);
        seen.push(line);
    }
    browser.kill()?;
    browser.wait()?;
    ensure!(is_finished, "the page did not finish:\n{}", seen.join("\n"));
    Ok(seen)
}
