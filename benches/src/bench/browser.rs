//! Serves the page in `benches/browser` to Chromium, and prints its console.

use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};

const DIRECTORY: &str = "benches/browser";
/// The modules that the page's import map leads to.
const PEER_MODULES: [&str; 5] = [
    "three/build/three.module.js",
    "three/build/three.core.js",
    "three/examples/jsm/utils/SortUtils.js",
    "bvh.js/build/index.js",
    "@three.ez/instanced-mesh/build/index.js",
];

pub(crate) fn print_table(filter: &str) -> Result<()> {
    let directory = Path::new(DIRECTORY);
    let html = fs::read_to_string(directory.join("index.html"))
        .context("run this table in the repository's root")?;
    let mut npm = Command::new("npm");
    npm.args(["ci", "--no-audit", "--no-fund", "--loglevel=error"])
        .current_dir(directory)
        .stdout(std::io::stderr());
    ensure!(
        npm.status().context("the peers need npm, from Node.js 26")?.success(),
        "`npm ci` failed"
    );

    let mut site = serve::Site::build("benches", &html, 0)?;
    site.add_file("filter.txt", "text/plain", filter.into());
    for (directory, names) in [
        (directory, &["harness.js", "peers.js"][..]),
        (&directory.join("node_modules"), &PEER_MODULES),
    ] {
        for name in names {
            site.add_file(name, "text/javascript", fs::read(directory.join(name))?);
        }
    }
    println!();
    for line in serve::console(site)? {
        ensure!(!line.starts_with("error"), "{line}");
        println!("{line}");
    }
    Ok(())
}
