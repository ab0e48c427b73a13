//! What `Headers::build` writes, and what it tells cargo to watch.

use std::path::Path;
use std::process::{self, Command};
use std::{env, fs, thread};

use instancing_core::ErrorKind;
use instancing_core::glsl::Headers;
use tempfile::TempDir;

use crate::create_directory;

const OUTPUT_DIRECTORY: &str = "target/out";

/// Runs `script` with the environment of a build script, in a package that has `files`. Returns the
/// package and the watched paths. A child process runs the current test again for that.
fn run_build_script(files: &[(&str, &str)], script: fn(&Path)) -> (TempDir, Vec<String>) {
    if env::var_os("IS_BUILD_SCRIPT").is_some() {
        script(Path::new(&env::var_os("OUT_DIR").unwrap()));
        process::exit(0);
    }
    let package = create_directory(files.iter().copied());
    fs::create_dir_all(package.path().join(OUTPUT_DIRECTORY)).unwrap();
    let output = Command::new(env::current_exe().unwrap())
        .args(["--exact", "--no-capture", "--quiet", thread::current().name().unwrap()])
        .current_dir(&package)
        .env("IS_BUILD_SCRIPT", "1")
        .env("CARGO_MANIFEST_DIR", package.path())
        .env("OUT_DIR", package.path().join(OUTPUT_DIRECTORY))
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let stdout = String::from_utf8(output.stdout).unwrap();
    let watched = stdout.lines().filter_map(|line| line.strip_prefix("cargo::rerun-if-changed="));
    (package, watched.map(str::to_owned).collect())
}

#[test]
fn a_source_in_the_output_directory_is_never_replaced() {
    let files = [
        ("target/out/main.vert", "#include \"lib.glsl\""),
        ("target/out/lib.glsl", "float lib;"),
        ("shaders/lib.glsl", "float other;"),
    ];
    let (package, _) = run_build_script(&files, |output_directory| {
        let (headers, main) = (Headers::new().define("A", 1), output_directory.join("main.vert"));
        headers.build(&main).unwrap();
        headers.build("shaders/lib.glsl").unwrap();
        for name in ["main.vert", "lib.glsl"] {
            let error = headers.build_as(&main, name).unwrap_err();
            assert!(error.kind() == ErrorKind::File && error.to_string().contains(name), "{error}");
        }
    });
    let read_file = |path| fs::read_to_string(package.path().join(path)).unwrap();
    for (path, text) in files {
        assert_eq!(read_file(path), text);
    }
    assert!(read_file("target/out/target/out/main.vert").contains("float lib;"));
    assert!(read_file("target/out/shaders/lib.glsl").contains("float other;"));
}

/// Cargo reruns the script on every build if a watched path is missing, or if the build changes it.
#[test]
fn only_paths_that_exist_and_that_a_build_leaves_unchanged_are_watched() {
    let main = "#include <generated>\n#if 0\n#include \"gone\"\n#include \"gone/file\"\n\
                #include \"../gone\"\n#include \"lib/gone/file\"\n#include \"invalid\"\n#endif";
    let files =
        [("main.vert", main), ("lib/unused", ""), ("invalid", "/*"), ("target/out/generated", "")];
    let (_package, watched) = run_build_script(&files, |output_directory| {
        Headers::new().search(output_directory).build("main.vert").unwrap();
    });
    assert_eq!(watched, ["main.vert", "lib", "invalid"]);
}

#[test]
fn a_validation_error_has_the_path_of_the_included_file() {
    let files = [("shaders/main.vert", "#include \"lib\""), ("shaders/lib", "\nfloat a = typo;")];
    run_build_script(&files, |_| {
        let error = Headers::new().validate().build("shaders/main.vert").unwrap_err().to_string();
        assert!(error.starts_with("shaders/lib:2: 'typo'"), "{error}");
    });
}

#[test]
fn a_validation_error_has_the_name_that_a_line_directive_gives() {
    run_build_script(&[("main.vert", "#line 7 \"template\"\nfloat a = typo;")], |_| {
        let error = Headers::new().validate().build("main.vert").unwrap_err().to_string();
        assert!(error.starts_with("template:7: 'typo'"), "{error}");
    });
}
