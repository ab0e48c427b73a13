//! Checks that each module imports only those before it, and by module path.

use std::fs;
use std::path::{Path, PathBuf};

const MODULE_ORDER: [&str; 12] = [
    "error",
    "format",
    "layout",
    "wgpu",
    "glsl",
    "validate",
    "backend",
    "context",
    "buffer",
    "vertex_array",
    "program",
    "draw",
];
const GLSL_ORDER: [&str; 4] = ["ordered_map", "preprocess", "reflect", "codegen"];

fn list_source_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => {
            entries.flat_map(|entry| list_source_files(&entry.unwrap().path())).collect()
        }
        Err(_) => {
            Vec::from_iter(path.extension().is_some_and(|ext| ext == "rs").then(|| path.into()))
        }
    }
}

/// The name after each `prefix` in `source`, outside comments and unit tests. For a group in braces
/// it is empty.
fn find_imports<'a>(source: &'a str, prefix: &'a str) -> impl Iterator<Item = &'a str> {
    let lines = source.lines().take_while(|line| !matches!(*line, "mod tests {" | "#[test]"));
    let code = lines.filter(|line| !line.trim_start().starts_with("//"));
    let paths = code.flat_map(move |line| line.split(prefix).skip(1));
    paths.map(|path| path.split(|c: char| !c.is_alphanumeric() && c != '_').next().unwrap())
}

/// The imports under `prefix`, in the modules of `directory`, that do not follow `order`.
fn find_violations(directory: &Path, prefix: &str, order: &[&str]) -> Vec<String> {
    let mut violations = Vec::new();
    for (index, module) in order.iter().enumerate() {
        let paths = [directory.join(module), directory.join(format!("{module}.rs"))];
        let existing_paths = paths.iter().filter(|path| path.exists());
        let files = Vec::from_iter(existing_paths.flat_map(|path| list_source_files(path)));
        assert!(!files.is_empty(), "{module} has no source file");
        for file in files.iter().filter(|file| !file.ends_with("tests.rs")) {
            let source = fs::read_to_string(file).unwrap();
            let invalid =
                find_imports(&source, prefix).filter(|name| !order[..=index].contains(name));
            violations.extend(invalid.map(|name| format!("{}: {prefix}{name}", file.display())));
        }
    }
    violations
}

#[test]
fn modules_import_only_earlier_modules() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    assert_eq!(find_violations(&root, "crate::", &MODULE_ORDER), [""; 0]);
    assert_eq!(find_violations(&root.join("glsl"), "crate::glsl::", &GLSL_ORDER), [""; 0]);
}

#[test]
fn a_reversed_order_is_reported() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let violations = find_violations(&root, "crate::", &["error", "layout", "format"]);
    assert!(
        violations.iter().any(|violation| violation.ends_with("crate::format")),
        "{violations:?}"
    );
}
