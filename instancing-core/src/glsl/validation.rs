//! Runs glslangValidator, and maps its diagnostics to the user's files.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Output, Stdio};

use super::diagnostics::{MAX_DIAGNOSTICS, explain_compile_failure, parse_log, truncate_log};
use super::prepare::PreparedStage;
use super::preprocess::{LineNumbering, Stage, TranslationUnit, format_excerpt, has_token};
use crate::error::{Error, error};

/// For each stage, glslang's name for it, and the other words that name it in file names.
const STAGE_NAMES: [(Stage, &str, &str); 6] = [
    (Stage::Vertex, "vert", "vertex vs vsh vp vtx glslv v"),
    (Stage::TessControl, "tesc", "tcs tc tesscontrol control ctrl"),
    (Stage::TessEvaluation, "tese", "tes te tesseval evaluation eval"),
    (Stage::Geometry, "geom", "geometry gs gsh geo glslg g"),
    (Stage::Fragment, "frag", "fragment fs fsh fp ps pixel glslf f"),
    (Stage::Compute, "comp", "compute cs csh c"),
];

/// Returns the stage of the last word in the file name that names one, as in
/// `vertex_color.frag.glsl` or `skyVertex.glsl`.
pub(super) fn infer_stage(path: &Path) -> Result<Stage, Error> {
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut is_last_word = true;
    for word in split_file_name(&file_name).iter().rev() {
        let word = word.trim_suffix("shader");
        if matches!(word, "glsl" | "") {
            continue;
        }
        // A single letter counts only as the last word: `g_buffer.glsl` is not a geometry shader.
        if is_last_word || word.len() > 1 {
            for &(stage, name, aliases) in &STAGE_NAMES {
                if word == name || has_token(aliases, word) {
                    return Ok(stage);
                }
            }
        }
        is_last_word = false;
    }
    Err(error!(
        File,
        "{}: cannot infer the stage from the name: end it in .vert, .frag, .geom, .tesc, .tese or .comp, or give such a name to `Headers::build_as`",
        path.display()
    ))
}

/// Returns the words of `file_name` in lower case. An uppercase letter after a lowercase one starts a word.
fn split_file_name(file_name: &str) -> Vec<String> {
    let mut words = Vec::<String>::new();
    let mut previous = ' ';
    for c in file_name.chars() {
        let continues_word =
            previous.is_alphabetic() && !(c.is_uppercase() && previous.is_lowercase());
        match words.last_mut() {
            _ if !c.is_alphabetic() => {}
            Some(word) if continues_word => word.push(c.to_ascii_lowercase()),
            _ => words.push(c.to_ascii_lowercase().into()),
        }
        previous = c;
    }
    words
}

/// Validates `unit`, the expansion of the file `shader`, in the form that a driver would get.
pub(super) fn validate_unit(
    mut unit: TranslationUnit,
    shader: &Path,
    stage: Stage,
    is_es: bool,
) -> Result<(), Error> {
    // glslang decides whether the pragma's branch is taken.
    for line in &mut unit.lines {
        if line.directive() == Some(("pragma", "vertex_layout")) {
            line.text = "#error pragma vertex_layout names no layout to validate against, so include a header instead".into();
        }
    }
    let default_version = unit.get_min_version(None).max(stage.min_version()).to_version(is_es);
    let prepared = PreparedStage::new(stage, unit, &default_version, String::new());
    let PreparedStage { unit, version, .. } = &prepared;
    let shader = shader.display();
    let output = run_glslang(stage, &prepared.to_source(LineNumbering::Sequential)).map_err(|cause| {
        error!(File, "{shader}: cannot run glslangValidator ({cause}): install it (glslang-tools on Debian, glslang elsewhere), or do not call `validate`").caused_by(cause)
    })?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy_owned(output.stdout);
    let dialect =
        if version.is_es() { format!(" (as GLSL ES {})", version.number()) } else { String::new() };
    let mut messages = Vec::new();
    for diagnostic in &parse_log(&log) {
        if messages.len() < MAX_DIAGNOSTICS
            && !diagnostic.message.ends_with("compilation terminated")
        {
            let origin = diagnostic.find_origin(unit);
            let location = origin.map_or(shader.to_string(), |origin| unit.format_origin(origin));
            messages
                .push(format!("{location}: {}{dialect}", format_excerpt(diagnostic.message, 0)));
        }
    }
    if messages.is_empty() {
        let log = truncate_log(&(log + &String::from_utf8_lossy(&output.stderr)));
        return Err(error!(Shader, "{shader}: glslangValidator failed{dialect}: {log}"));
    }
    Err(error!(Shader, "{}{}", messages.join("\n"), explain_compile_failure(&prepared, &[], &log)))
}

fn run_glslang(stage: Stage, source: &str) -> io::Result<Output> {
    let mut child = Command::new("glslangValidator")
        .args(["--stdin", "-S", STAGE_NAMES[stage as usize].1])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // It reads all of its input before it writes, so the pipes cannot deadlock.
    let written = child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(source.as_bytes()));
    let output = child.wait_with_output()?;
    written.map(|()| output)
}
