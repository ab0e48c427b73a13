//! Opens a page in Firefox, which has WebGL2 only on a display: run it under `xvfb-run`.

use std::process::Command;
use std::{fs, thread};

use anyhow::{Context, Result};

use crate::{Site, log};

/// The page's console messages and WebGL's warnings, up to the message that says "finished".
pub fn firefox_console(site: Site) -> Result<Vec<String>> {
    let profile = tempfile::tempdir()?;
    fs::write(profile.path().join("user.js"), include_str!("firefox.js"))?;
    let mut command = Command::new("firefox-esr");
    command.args(["--no-remote", "--profile"]).arg(profile.path()).arg(site.url());
    // It writes nothing outside its profile, and stops rather than connect to another machine.
    command.env("HOME", profile.path()).env("MOZ_CRASHREPORTER_DISABLE", "1");
    command
        .env("DBUS_SESSION_BUS_ADDRESS", "disabled:")
        .env("DBUS_SYSTEM_BUS_ADDRESS", "disabled:");
    command.env("MOZ_DISABLE_NONLOCAL_CONNECTIONS", "1");
    command.env("LIBGL_ALWAYS_SOFTWARE", "1").env_remove("WAYLAND_DISPLAY");
    let url = site.url();
    thread::spawn(|| site.serve());
    let lines = log::until(command, |line| message(line, &url) == Some("finished"))
        .context("`scripts/test-drivers firefox` installs Firefox, and gives it a display")?;
    let messages = lines.iter().filter_map(|line| message(line, &url));
    Ok(messages.filter(|text| *text != "finished").map(str::to_owned).collect())
}

/// Warnings that come of the tests' own doing: shaders that are meant not to link, a context that is
/// lost on purpose, and an extension that glow asks every context for.
const PROVOKED: [&str; 3] = [
    "WebGL warning: linkProgram",
    "WebGL context was lost",
    "WEBGL_debug_renderer_info is deprecated",
];

/// Hints on speed that fetched instances cannot avoid. Firefox gives the first for every upload from
/// a buffer, whatever its rows, and the others when it clears a new texture.
const HINTS: [&str; 3] = [
    "texSubImage: Uploads from a buffer with a final row",
    "texSubImage: Texture has not been initialized",
    "texSubImage: Tex image TEXTURE_2D level 0 is incurring lazy initialization",
];

/// What a line of the log says about the page at `url`.
fn message<'a>(line: &'a str, url: &str) -> Option<&'a str> {
    let logged = ["console.log: \"", "console.error: \""]
        .iter()
        .find_map(|start| line.strip_prefix(start)?.strip_suffix('"'));
    let is_warning =
        line.starts_with("JavaScript ") && line.contains(url) || line.contains("WebGL warning");
    let is_provoked = PROVOKED.iter().chain(&HINTS).any(|note| line.contains(note));
    logged.or((is_warning && !is_provoked).then_some(line))
}
