//! Turns a compiler's log into an error that quotes the user's lines and suggests a fix.

use std::ops::RangeInclusive;

use super::ordered_map::{OrderedMap, OrderedSet};
use super::prepare::{PreparedProgram, PreparedStage};
use super::preprocess::{
    Line, MinVersion, Origin, Stage, TranslationUnit, format_excerpt, has_token, tokenize,
};
use super::reflect::{Declarations, Resource, StorageQualifier};
use crate::error::{Error, error};
use crate::layout::Attribute;
use crate::layout::identifier::is_identifier;

/// Later errors are mostly consequences of the first, so a message shows only this many.
pub(super) const MAX_DIAGNOSTICS: usize = 12;
const MAX_QUOTED_LINES: usize = 5;

/// An error in a log, with a line number under `LineNumbering::Sequential`.
#[derive(Clone, Copy)]
pub(super) struct Diagnostic<'a> {
    pub(super) line: usize,
    column: usize,
    pub(super) message: &'a str,
}

impl<'a> Diagnostic<'a> {
    /// Parses an error in the format of Mesa (`0:7(3): error: ..`), NVIDIA (`0(7) : error ..`), or
    /// glslang, ANGLE, AMD, Intel and Apple (`ERROR: 0:7: ..`).
    fn parse(entry: &'a str) -> Option<Self> {
        let (source_number, rest) = entry.trim_prefix("ERROR: ").split_once([':', '('])?;
        source_number.parse::<usize>().ok()?;
        let (position, message) = rest.split_once(':')?;
        let mut numbers = position.split(['(', ')']);
        let line = numbers.next()?.parse().ok()?;
        let column = numbers.next().unwrap_or_default().parse().unwrap_or(0);
        let message = message.trim();
        let is_warning = message.trim_prefix("preprocessor ").starts_with("warning");
        (!is_warning).then_some(Self { line, column, message })
    }

    pub(super) fn find_origin<'u>(&self, unit: &'u TranslationUnit) -> Option<&'u Origin> {
        unit.find_origin(TranslationUnit::to_line_index(self.line)?)
    }

    /// Whether it may refer to these lines. Mesa reports some errors on line 0.
    fn is_within(&self, line_indices: &RangeInclusive<usize>) -> bool {
        self.line == 0
            || TranslationUnit::to_line_index(self.line)
                .is_some_and(|index| line_indices.contains(&index))
    }

    /// Returns the first text that the message quotes, if it is an identifier.
    fn find_quoted_name(&self) -> Option<&'a str> {
        self.message.split(['`', '\'', '"']).nth(1).filter(|name| is_identifier(name))
    }
}

/// Returns the errors in `log`.
pub(super) fn parse_log(log: &str) -> Vec<Diagnostic<'_>> {
    log.lines().filter_map(Diagnostic::parse).collect()
}

/// Limits `log` to [`MAX_DIAGNOSTICS`] lines, dropping its warnings first.
pub(super) fn truncate_log(log: &str) -> String {
    let log = log.trim_end_matches(['\0', '\n', ' ']);
    let line_count = log.lines().count();
    let mut kept = Vec::new();
    for line in log.lines() {
        let is_warning = line.contains("warning") || line.starts_with("WARNING");
        if line_count <= MAX_DIAGNOSTICS || !is_warning && kept.len() < MAX_DIAGNOSTICS {
            kept.push(format_excerpt(line, 0));
        }
    }
    if kept.len() < line_count {
        kept.push(format!("and {} more lines", line_count - kept.len()));
    }
    kept.join("\n")
}

impl PreparedProgram {
    /// `log` is for `LineNumbering::Original`, and `sequential_log` for `LineNumbering::Sequential`.
    pub(crate) fn build_compile_error(
        &self,
        failed: &PreparedStage,
        log: &str,
        sequential_log: &str,
    ) -> Error {
        error!(
            Shader,
            "the {} shader does not compile:\n{}{}{}",
            failed.stage,
            truncate_log(log),
            quote_source_lines(&failed.unit, sequential_log),
            explain_compile_failure(failed, self.inputs, sequential_log),
        )
    }

    pub(crate) fn build_link_error(&self, log: &str) -> Error {
        let mut hints = Vec::new();
        let mut names = GlobalNames::default();
        for prepared in &self.stages {
            let hint = hint_missing_main(prepared, log);
            hints.push(hint.map(|hint| format!("for the {} shader, {hint}", prepared.stage)));
            // Of the global variables, only uniforms share a scope between stages.
            let mut declarations = Declarations::scan(&prepared.unit);
            declarations
                .globals
                .retain(|global| global.qualifiers.storage == Some(StorageQualifier::Uniform));
            names.add_stage(&prepared.unit, &declarations);
        }
        let mut log_tokens = OrderedSet::default();
        // Firefox's log has a hash in place of a block member's name, so it may mean any name.
        let mut has_hashed_name = false;
        for token in tokenize(log) {
            has_hashed_name |= token.starts_with("webgl_");
            log_tokens.insert(token.to_owned());
        }
        hints.push(names.hint_duplicate(
            |name, _| has_hashed_name || log_tokens.contains(name),
            // Stages may repeat a declaration, so only those of different kinds conflict.
            |first, second| first.kind != second.kind,
        ));
        let is_input = |name: &&String| self.inputs.iter().any(|input| input.name == *name);
        hints.push(self.feedback_varyings.iter().find(is_input).map(|name| {
            format!("`feedback` names an input, `{name}`, and captures only outputs: copy it to an `out` variable, and name that variable")
        }));
        error!(Shader, "the shaders do not link:\n{}{}", truncate_log(log), format_hints(&hints))
    }
}

/// Quotes the first [`MAX_QUOTED_LINES`] lines that have an error in `log`.
fn quote_source_lines(unit: &TranslationUnit, log: &str) -> String {
    let mut earliest = Vec::<Diagnostic<'_>>::new();
    for &diagnostic in &parse_log(log) {
        if let Err(index) = earliest.binary_search_by_key(&diagnostic.line, |other| other.line) {
            earliest.insert(index, diagnostic);
            earliest.truncate(MAX_QUOTED_LINES);
        }
    }
    let mut quotes = Vec::new();
    for diagnostic in &earliest {
        let Some(origin) = diagnostic.find_origin(unit) else { continue };
        let Some(text) = unit.get_original_text(origin) else { continue };
        // Of a long line, show the part with the quoted name, or else the column.
        let byte_offset = diagnostic.find_quoted_name().and_then(|name| text.find(name));
        let text = format_excerpt(text, byte_offset.unwrap_or(diagnostic.column));
        let quote = match (&*origin.presumed.label, origin.presumed.line) {
            ("", line) => format!("\n  line {line} | {text}"),
            (label, line) => format!("\n  {label}:{line} | {text}"),
        };
        if quotes.last() != Some(&quote) {
            quotes.push(quote);
        }
    }
    quotes.concat()
}

/// Returns the `note:` and `help:` lines for a stage that failed to compile with `log`.
pub(super) fn explain_compile_failure(
    failed: &PreparedStage,
    inputs: &[Attribute],
    log: &str,
) -> String {
    let PreparedStage { unit, version, .. } = failed;
    let mut diagnostics = parse_log(log);
    diagnostics.truncate(MAX_DIAGNOSTICS);
    let declarations = Declarations::scan(unit);
    let mut names = GlobalNames::default();
    names.add_stage(unit, &declarations);
    let is_reported = |name: &str, declaration: &NameDeclaration| {
        diagnostics.iter().any(|it| it.is_within(&declaration.lines) && has_token(it.message, name))
    };
    let hints = [
        hint_version(failed, &declarations, &diagnostics),
        hint_missing_inputs(failed, &declarations, inputs, &diagnostics),
        hint_missing_main(failed, log),
        hint_store_outside_compute(failed, &diagnostics),
        names.hint_duplicate(is_reported, |first, second| {
            first.kind != second.kind || first.location != second.location
        }),
    ];
    let note = match unit.version {
        None => format!("\nnote: it has no `#version`, so it was compiled as `#version {version}`"),
        Some(_) => String::new(),
    };
    note + &format_hints(&hints)
}

fn format_hints(hints: &[Option<String>]) -> String {
    let mut text = String::new();
    for hint in hints {
        text += &hint.as_ref().map_or_default(|hint| format!("\nhelp: {hint}"));
    }
    text
}

fn hint_version(
    PreparedStage { unit, version, .. }: &PreparedStage,
    declarations: &Declarations,
    diagnostics: &[Diagnostic<'_>],
) -> Option<String> {
    let min_version = unit.get_min_version(None);
    if min_version != MinVersion::BASELINE && !version.supports_min_version(min_version) {
        let header_version = min_version.to_version(version.is_es());
        return Some(match unit.version {
            Some(_) => format!(
                "a header that it includes needs `#version {header_version}`: write that, or no `#version`"
            ),
            None => format!(
                "a header that it includes needs `#version {header_version}`: request a context with that version, or skip the include with `#if`"
            ),
        });
    }
    let storage_version = Stage::Compute.min_version().to_version(version.is_es());
    let is_block_reported = declarations.blocks.iter().any(|block| {
        block.is_buffer_block() && diagnostics.iter().any(|it| it.is_within(&block.lines))
    });
    (is_block_reported && !version.supports(&storage_version)).then(|| {
        format!("a `buffer` block needs a higher version: start with `#version {storage_version}`")
    })
}

fn hint_missing_inputs(
    failed: &PreparedStage,
    declarations: &Declarations,
    inputs: &[Attribute],
    diagnostics: &[Diagnostic<'_>],
) -> Option<String> {
    let names_input = |diagnostic: &Diagnostic<'_>| {
        inputs.iter().any(|input| Some(input.name) == diagnostic.find_quoted_name())
    };
    // A fetched input is a global with no storage qualifier.
    let has_inputs = declarations.globals.iter().any(|global| {
        global.qualifiers.storage == Some(StorageQualifier::In)
            || inputs.iter().any(|input| input.name == global.name)
    });
    (failed.stage == Stage::Vertex && !has_inputs && diagnostics.iter().any(names_input))
        .then(|| "it declares no inputs: add the line `#pragma vertex_layout`, which declares the layout's".into())
}

fn hint_missing_main(
    PreparedStage { stage, unit, .. }: &PreparedStage,
    log: &str,
) -> Option<String> {
    let is_main = |line: &Line| line.is_code_or_define() && line.has_token("main");
    let has_main = unit.lines.iter().any(is_main);
    let is_conditional = unit.lines.iter().all(|line| line.is_conditional || !is_main(line));
    // If every line of code is skipped, Mesa reports a syntax error at the end of the text.
    let is_at_end = |diagnostic: &Diagnostic<'_>| diagnostic.line > unit.lines.len();
    let is_reported = has_token(log, "main") || parse_log(log).iter().any(is_at_end);
    let hint = match (has_main, stage) {
        // WebGL2 refuses to draw into a colour buffer that the shader does not write.
        (false, Stage::Fragment) => {
            "it has no `main`: the smallest that draws on every context is `out vec4 color; void main() { color = vec4(0); }`"
        }
        (false, _) => "it has no `main`: define the entry point, as in `void main() {}`",
        _ if is_reported && is_conditional => {
            "its `main` is inside an `#if`: if that is false, give the define that selects it"
        }
        _ => return None,
    };
    Some(hint.into())
}

fn hint_store_outside_compute(
    failed: &PreparedStage,
    diagnostics: &[Diagnostic<'_>],
) -> Option<String> {
    let resources = Resource::find_all(&failed.unit);
    let is_write_function = |name: &&str| {
        let prefix = name.strip_suffix("_store").or(name.strip_suffix("_claim"));
        resources.iter().any(|(resource, _)| Some(&*resource.name) == prefix)
    };
    let name = diagnostics.iter().find_map(|it| it.find_quoted_name().filter(is_write_function))?;
    (failed.stage != Stage::Compute).then(|| {
        format!("only a compute shader can call `{name}`: move the call to a program from `Program::compute`")
    })
}

/// The declarations of each name in the global scope.
#[derive(Default)]
struct GlobalNames(OrderedMap<String, Vec<NameDeclaration>>);

struct NameDeclaration {
    /// Such as "a member of block `Fog`".
    kind: String,
    /// Such as "in fog.glsl".
    location: String,
    lines: RangeInclusive<usize>,
}

impl GlobalNames {
    fn add_stage(&mut self, unit: &TranslationUnit, declarations: &Declarations) {
        let mut resource_by_label = OrderedMap::default();
        for (resource, line) in &Resource::find_all(unit) {
            if let Some(Origin { presumed, .. }) = &line.origin {
                resource_by_label
                    .insert(String::from(&*presumed.label), format_excerpt(&resource.name, 0));
            }
        }
        let mut add_name = |name: &str, kind: &str, lines: &RangeInclusive<usize>| {
            let Some(Origin { presumed, .. }) = unit.find_origin(*lines.start()) else { return };
            let location = match (&*presumed.label, resource_by_label.get(&*presumed.label)) {
                ("", _) => format!("on line {}", presumed.line),
                (label, Some(resource)) => format!("in {label}, the header of `{resource}`"),
                (label, None) => format!("in {label}"),
            };
            let declaration = NameDeclaration { kind: kind.into(), location, lines: lines.clone() };
            self.0.get_or_insert(name.to_owned(), Vec::new()).push(declaration);
        };
        for global in &declarations.globals {
            let kind = match global.qualifiers.storage {
                Some(StorageQualifier::In) => "an input",
                Some(StorageQualifier::Out) => "an output",
                Some(StorageQualifier::Uniform) => "a uniform",
                _ => "a variable",
            };
            add_name(&global.name, kind, &global.lines);
        }
        for definition in &declarations.structs {
            add_name(&definition.name, "a struct", &definition.lines);
        }
        for block in &declarations.blocks {
            add_name(&block.name, "a block", &block.lines);
            if let Some(instance_name) = &block.instance_name {
                add_name(instance_name, "a block instance", &block.lines);
            } else {
                let kind = format!("a member of block `{}`", format_excerpt(&block.name, 0));
                for member in &block.members {
                    add_name(&member.name, &kind, &block.lines);
                }
            }
        }
    }

    /// Names both declarations of a reported name that is declared twice. The driver's message names
    /// only the second, which may be in a generated header that the user has never seen.
    fn hint_duplicate(
        &self,
        is_reported: impl Fn(&str, &NameDeclaration) -> bool,
        conflicts: fn(&NameDeclaration, &NameDeclaration) -> bool,
    ) -> Option<String> {
        for (name, declarations) in self.0.iter() {
            if let Some(reported) = declarations.iter().find(|it| is_reported(name, it))
                && let Some(other) = declarations.iter().find(|it| conflicts(it, reported))
            {
                return Some(format!(
                    "`{}` is declared twice, as {} {}, and as {} {}: inputs, block members and structs are global names, so rename or remove one. `Headers::add_named_block` gives a block's members their own scope",
                    format_excerpt(name, 0),
                    other.kind,
                    other.location,
                    reported.kind,
                    reported.location,
                ));
            }
        }
        None
    }
}
