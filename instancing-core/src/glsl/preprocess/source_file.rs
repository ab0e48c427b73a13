//! One file, header or string, parsed once however often it is included.

use std::fmt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::lexer::{
    Conditional, SyntaxError, generated_name, hash_text, parse_directive, replace_tokens,
    split_logical_lines, split_physical_lines, split_word, tokenize,
};
use super::version::Stage;

/// Where a source's text comes from.
#[derive(Clone)]
pub(super) enum SourceId {
    /// A shader that was passed as a string.
    String(Stage),
    /// The defines, or the replacement of `#pragma vertex_layout`.
    Generated,
    Header(PathBuf),
    File(PathBuf),
}

impl SourceId {
    pub(super) fn path(&self) -> Option<&Path> {
        if let Self::File(path) = self { Some(path) } else { None }
    }
}

impl fmt::Display for SourceId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::String(stage) => write!(f, "the {stage} shader"),
            Self::Generated => f.write_str("the defines or the layout"),
            Self::Header(path) | Self::File(path) => path.display().fmt(f),
        }
    }
}

pub(super) struct SourceFile {
    pub(super) id: SourceId,
    /// Its path from the shader's directory or an include directory. It is empty for the shader.
    pub(super) label: Rc<str>,
    /// As the user wrote it, to quote in diagnostics.
    pub(super) text: String,
    /// Each `#if` has its `#endif`, and `#pragma once` has become an `#ifndef` around them all.
    pub(super) lines: Vec<SourceLine>,
}

pub(super) struct SourceLine {
    pub(super) text: Rc<str>,
    /// Counted from 1. It is `None` for a line that was added.
    pub(super) number: Option<usize>,
    /// Set on the `#ifndef` of an include guard.
    pub(super) guard: Option<IncludeGuard>,
}

/// An `#ifndef` with no `#else`, whose body starts by defining the macro as nothing or as 1.
pub(super) struct IncludeGuard {
    pub(super) macro_name: String,
    /// The number of lines after the `#ifndef`, up to and including its `#endif`.
    pub(super) line_count: usize,
}

impl SourceLine {
    fn added(text: &str) -> Self {
        Self { text: text.into(), number: None, guard: None }
    }

    fn is_pragma_once(&self) -> bool {
        parse_directive(&self.text) == Some(("pragma", "once"))
    }

    /// Whether a guard's `#define` means the same before this line as after it.
    fn commutes_with_define(&self) -> bool {
        Conditional::parse(&self.text) != Some(Conditional::If)
            && !matches!(parse_directive(&self.text), Some(("include" | "undef", _)))
    }
}

impl SourceFile {
    pub(super) fn parse(id: SourceId, label: Rc<str>, text: String) -> Result<Self, SyntaxError> {
        let mut lines = parse_lines(&text)?;
        mark_include_guards(&mut lines)?;
        if lines.iter().any(SourceLine::is_pragma_once) {
            replace_pragma_once(&mut lines, &label);
        }
        Ok(Self { id, label, text, lines })
    }
}

fn parse_lines(text: &str) -> Result<Vec<SourceLine>, SyntaxError> {
    let mut physical = split_physical_lines(text).zip(1..);
    let mut lines = Vec::new();
    for line in split_logical_lines(text)? {
        let text = match parse_directive(&line.text) {
            // Expanded text has each file's label in a comment on its `#line` directive.
            Some(("line", numbers))
                if tokenize(numbers).count() == 2
                    && let Some((original, _)) = physical.find(|&(_, n)| n == line.number)
                    && let Some((_, label)) = original.split_once("// ") =>
            {
                format!("{} \"{}\"", line.text, label.trim())
            }
            Some(("if" | "elif", _)) => replace_booleans(&line.text, "1", "0"),
            // The macro may be used in a condition or in code, and these are valid in both.
            Some(("define", _)) => replace_booleans(&line.text, "(1 == 1)", "(1 == 0)"),
            _ => line.text,
        };
        lines.push(SourceLine { text: text.into(), number: Some(line.number), guard: None });
    }
    Ok(lines)
}

/// GLSL's preprocessor takes `true` and `false` for undefined macros: both are 0 on the desktop,
/// and an error on ES.
fn replace_booleans(directive: &str, true_text: &str, false_text: &str) -> String {
    let mut previous = "";
    for token in tokenize(directive) {
        match (previous, token) {
            // Here the word is the name of a macro, as in a header that is shared with C.
            ("define" | "defined", "true" | "false") => return directive.to_owned(),
            (_, "(") => {}
            _ => previous = token,
        }
    }
    replace_tokens(directive, |tokens| match tokens {
        // An operand of `##`.
        ["#", ..] | [.., "#"] => None,
        [_, "true", _] => Some(true_text),
        [_, "false", _] => Some(false_text),
        _ => None,
    })
}

/// Checks that the conditional directives pair up, and sets `guard` on each include guard.
fn mark_include_guards(lines: &mut [SourceLine]) -> Result<(), SyntaxError> {
    let build_error_at =
        |line: &SourceLine, message| SyntaxError { line: line.number.unwrap_or(1), message };
    // The index of each open `#if`, and whether it has had an `#elif` or an `#else`.
    let mut open_conditionals = Vec::new();
    for index in 0..lines.len() {
        let Some(conditional) = Conditional::parse(&lines[index].text) else { continue };
        match (conditional, open_conditionals.last_mut()) {
            (Conditional::If, _) => open_conditionals.push((index, false)),
            (_, None) => {
                let message = "no `#if` is open in this file: add one, or remove this line";
                return Err(build_error_at(&lines[index], message));
            }
            (Conditional::Else, Some((_, has_else))) => *has_else = true,
            (Conditional::EndIf, _) => {
                if let Some((start, false)) = open_conditionals.pop() {
                    lines[start].guard =
                        parse_include_guard(&lines[start], &lines[start + 1..=index]);
                }
            }
        }
    }
    let message = "unterminated `#if`: close it with `#endif` in the same file";
    open_conditionals.pop().map_or(Ok(()), |(start, _)| Err(build_error_at(&lines[start], message)))
}

fn parse_include_guard(opening: &SourceLine, body: &[SourceLine]) -> Option<IncludeGuard> {
    let tokens: Vec<_> = tokenize(&opening.text).take(8).collect();
    let (["#", "ifndef", macro_name]
    | ["#", "if", "!", "defined", macro_name]
    | ["#", "if", "!", "defined", "(", macro_name, ")"]) = tokens[..]
    else {
        return None;
    };
    let defines_macro = |line: &SourceLine| match parse_directive(&line.text) {
        Some(("define", argument)) => {
            let (name, value) = split_word(argument);
            name == macro_name && matches!(value.trim(), "" | "1")
        }
        _ => false,
    };
    let first = body.iter().find(|line| defines_macro(line) || !line.commutes_with_define())?;
    defines_macro(first)
        .then(|| IncludeGuard { macro_name: macro_name.to_owned(), line_count: body.len() })
}

/// Drivers ignore `#pragma once`, so it becomes the `#define` of an `#ifndef` around the file.
fn replace_pragma_once(lines: &mut Vec<SourceLine>, label: &str) {
    let mut contents = String::new();
    for line in lines.iter() {
        contents += &line.text;
    }
    let macro_name = format!("{}{:016x}", generated_name!("once_"), hash_text(&(contents + label)));
    let (mut is_unconditional, mut is_at_start) = (false, true);
    for line in lines.iter_mut() {
        is_at_start &= line.commutes_with_define() || line.guard.is_some();
        if line.is_pragma_once() {
            is_unconditional |= is_at_start;
            line.text = format!("#define {macro_name}").into();
        }
    }
    lines.push(SourceLine::added("#endif"));
    let mut opening = SourceLine::added(&format!("#ifndef {macro_name}"));
    opening.guard =
        is_unconditional.then_some(IncludeGuard { macro_name, line_count: lines.len() });
    lines.insert(0, opening);
}
