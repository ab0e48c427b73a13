//! Copies the manual's pages for rustdoc, and makes each example call its function.
//!
//! An example is a function of `&Context`, so that a page shows nothing of the tests' own context.

use std::path::Path;
use std::{env, fs};

/// The pages whose Rust blocks are complete examples. Those of the other pages are quotations.
const PAGES: [&str; 9] = [
    "README.md",
    "docs/adopting.md",
    "docs/blocks.md",
    "docs/drawing.md",
    "docs/fetch.md",
    "docs/scene.md",
    "docs/tutorial.md",
    "docs/types.md",
    "docs/views.md",
];

/// Guards against a change of formatting after which the examples would only be compiled.
const MIN_CALL_COUNT: usize = 13;

fn main() {
    let output_directory = env::var("OUT_DIR").unwrap();
    let (mut modules, mut call_count) = (String::new(), 0);
    for page in PAGES {
        let source = Path::new("../..").join(page);
        println!("cargo::rerun-if-changed={}", source.display());
        let text = insert_calls(&fs::read_to_string(&source).unwrap(), &mut call_count);
        let name = source.file_stem().unwrap().display().to_string().to_lowercase();
        fs::write(format!("{output_directory}/{name}.md"), text).unwrap();
        modules += &format!("#[doc = include_str!(\"{name}.md\")]\nmod {name} {{}}\n");
    }
    assert!(call_count >= MIN_CALL_COUNT, "{call_count} examples run; expected {MIN_CALL_COUNT}");
    fs::write(format!("{output_directory}/pages.rs"), modules).unwrap();
}

/// Ends each code block with a call of each function whose only parameter is `gl: &Context`.
fn insert_calls(page: &str, call_count: &mut usize) -> String {
    let (mut output, mut function_names) = (String::new(), Vec::new());
    for line in page.lines() {
        let signature = line.strip_prefix("fn ").and_then(|rest| rest.split_once("(gl: &Context)"));
        function_names.extend(signature.map(|(name, _)| name));
        if line == "```" {
            *call_count += function_names.len();
            // The call extends the block's last line, so that errors have the page's line numbers.
            output.extend(function_names.drain(..).map(|name| {
                format!(" {{ let (_display, gl) = stage::headless().unwrap(); let _result = {name}(&gl).unwrap(); }}")
            }));
        }
        if !output.is_empty() {
            output.push('\n');
        }
        output += line;
    }
    output
}
