//! A shader with its includes expanded, and the source map from its lines to the user's files.

use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::lexer::{
    Conditional, has_token, parse_directive, replace_tokens, split_arguments, split_physical_lines,
};
use super::source_file::SourceFile;
use super::version::{MinVersion, Version};

/// The output skips up to this many line numbers with blank lines, and more with a `#line`.
const MAX_BLANK_LINES: usize = 16;

#[derive(Clone, Default)]
pub(crate) struct TranslationUnit {
    /// The lines of every branch. `#version`, `#include` and `#line` are not among them.
    pub(crate) lines: Vec<Line>,
    /// The version that the text states.
    pub(crate) version: Option<Version>,
    pub(super) sources: Vec<Rc<SourceFile>>,
    /// The files that were tried for a conditional include that failed.
    pub(crate) failed_files: Vec<PathBuf>,
}

#[derive(Clone)]
pub(crate) struct Line {
    pub(crate) text: Rc<str>,
    /// Whether it is under an `#if` other than an include guard.
    pub(crate) is_conditional: bool,
    /// `None` for a line that the library added.
    pub(crate) origin: Option<Origin>,
}

#[derive(Clone)]
pub(crate) struct Origin {
    pub(super) location: SourceLocation,
    pub(crate) presumed: PresumedLocation,
}

/// A physical line of a source.
#[derive(Clone, Copy)]
pub(super) struct SourceLocation {
    /// An index into [`TranslationUnit::sources`].
    pub(super) source: usize,
    pub(super) line: usize,
}

/// A location after the source's own `#line` directives are applied.
#[derive(Clone, Default)]
pub(crate) struct PresumedLocation {
    pub(crate) line: usize,
    pub(super) source_number: usize,
    /// The file's name, which is empty for the shader itself.
    pub(crate) label: Rc<str>,
}

/// What the line numbers in a compiler's log refer to.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum LineNumbering {
    /// The lines of the user's files, through `#line` directives.
    Original,
    /// The lines of the output. Drivers misreport source string numbers, and this needs none.
    Sequential,
}

impl Line {
    pub(crate) fn added(text: &str) -> Self {
        Self { text: text.into(), is_conditional: false, origin: None }
    }

    /// Returns the name and the argument of its directive, or `None` for a line of code.
    pub(crate) fn directive(&self) -> Option<(&str, &str)> {
        parse_directive(&self.text)
    }

    /// Returns the words after `#pragma name`.
    pub(crate) fn parse_pragma(&self, name: &str) -> Option<Vec<&str>> {
        let ("pragma", argument) = self.directive()? else { return None };
        let rest = argument.strip_prefix(name)?;
        rest.starts_with([' ', '\t']).then(|| split_arguments(rest))
    }

    /// Whether its tokens can reach the compiler: it is code, or a `#define`.
    pub(crate) fn is_code_or_define(&self) -> bool {
        matches!(self.directive(), None | Some(("define", _)))
    }

    /// Whether it is a directive that selects branches, macros or extensions.
    pub(crate) fn affects_preprocessing(&self) -> bool {
        Conditional::parse(&self.text).is_some()
            || matches!(self.directive(), Some(("extension" | "define" | "undef", _)))
    }

    pub(crate) fn has_token(&self, token: &str) -> bool {
        has_token(&self.text, token)
    }
}

impl TranslationUnit {
    pub(crate) fn has_token(&self, token: &str) -> bool {
        self.lines.iter().any(|line| line.has_token(token))
    }

    /// Replaces each read of the integer `builtin` with `expression`. A macro cannot do this,
    /// because WebGL2 forbids macro names that start with `gl_`.
    pub(crate) fn replace_builtin(&mut self, builtin: &str, expression: &str) {
        for line in &mut self.lines {
            if !line.is_code_or_define() || !line.has_token(builtin) {
                continue;
            }
            let text = replace_tokens(&line.text, |[previous, token, _]| {
                (token == builtin && !matches!(previous, "int" | "define")).then_some(expression)
            });
            line.text = text.into();
        }
    }

    /// Returns the version that the generated headers need. With a `context` version, it ignores a
    /// conditional header that needs a higher one, since its branch may be skipped.
    pub(crate) fn get_min_version(&self, context: Option<&Version>) -> MinVersion {
        let mut min_version = MinVersion::BASELINE;
        for line in &self.lines {
            if let Some(version) = MinVersion::from_pragma(line)
                && (!line.is_conditional
                    || context.is_none_or(|context| context.supports_min_version(version)))
            {
                min_version = min_version.max(version);
            }
        }
        min_version
    }

    /// Returns the path of each file that was read.
    pub(crate) fn list_files(&self) -> Vec<&Path> {
        self.sources.iter().filter_map(|source| source.id.path()).collect()
    }

    /// Converts a line number under [`LineNumbering::Sequential`] to an index into `lines`.
    pub(crate) fn to_line_index(sequential_number: usize) -> Option<usize> {
        // Numbers start at 1, and the first line is `#version`.
        sequential_number.checked_sub(2)
    }

    /// Returns the origin of `lines[index]`, or else of the nearest earlier line that has one. An
    /// error at the end of the text is reported past the last line.
    pub(crate) fn find_origin(&self, index: usize) -> Option<&Origin> {
        let lines = self.lines.get(..=index).unwrap_or(&self.lines);
        lines.iter().rfind(|line| line.origin.is_some())?.origin.as_ref()
    }

    /// Returns the line at `origin` as the user wrote it.
    pub(crate) fn get_original_text(&self, origin: &Origin) -> Option<&str> {
        let SourceLocation { source, line } = origin.location;
        let text = split_physical_lines(&self.sources[source].text).nth(line - 1)?;
        Some(text.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\0')))
    }

    /// Formats `origin` as `path:line`, which editors can open.
    pub(crate) fn format_origin(&self, Origin { location, presumed }: &Origin) -> String {
        let source = &self.sources[location.source];
        match source.id.path() {
            Some(path) if source.label == presumed.label => {
                format!("{}:{}", path.display(), presumed.line)
            }
            _ => format!("{}:{}", presumed.label, presumed.line),
        }
    }

    /// Returns the GLSL text, which starts with `version` if there is one.
    pub(crate) fn to_source(&self, version: Option<&Version>, numbering: LineNumbering) -> String {
        let mut writer = SourceWriter {
            text: version.map_or_default(|version| format!("#version {version}\n")),
            line_bias: version.map_or(0, Version::line_bias),
            next: Some(PresumedLocation {
                line: 1 + usize::from(version.is_some()),
                ..Default::default()
            }),
            has_line_directive: false,
        };
        for line in &self.lines {
            if let (Some(origin), LineNumbering::Original) = (&line.origin, numbering) {
                writer.move_to(&origin.presumed);
            }
            writer.write_line(line);
        }
        writer.text
    }
}

struct SourceWriter {
    text: String,
    line_bias: usize,
    /// The location that the compiler will give the next line, unless it depends on a condition.
    next: Option<PresumedLocation>,
    has_line_directive: bool,
}

impl SourceWriter {
    /// Makes the compiler give the next line the location `target`.
    fn move_to(&mut self, target: &PresumedLocation) {
        let PresumedLocation { line, source_number, label } = target;
        let gap = (self.next.replace(target.clone()))
            .filter(|next| next.source_number == *source_number && next.label == *label)
            .and_then(|next| line.checked_sub(next.line));
        if let Some(gap @ ..=MAX_BLANK_LINES) = gap {
            self.text += &"\n".repeat(gap);
        } else {
            let line = line.saturating_sub(self.line_bias);
            let separator = if label.is_empty() { "" } else { " // " };
            self.text += &format!("#line {line} {source_number}{separator}{label}\n");
            self.has_line_directive = true;
        }
    }

    fn write_line(&mut self, line: &Line) {
        self.text += &line.text;
        self.text.push('\n');
        // The compiler counts the lines of a skipped branch, but ignores its `#line` directives.
        if self.has_line_directive
            && matches!(
                Conditional::parse(&line.text),
                Some(Conditional::Else | Conditional::EndIf)
            )
        {
            self.next = None;
        }
        if let Some(next) = &mut self.next {
            next.line += 1;
        }
    }
}
