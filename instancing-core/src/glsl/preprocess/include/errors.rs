//! The errors of include expansion, with their locations and the include stack.

use std::io;
use std::rc::Rc;

use super::{Expander, IncludeSite, MAX_INCLUDE_DEPTH, RootSource};
use crate::error::{Error, ErrorKind, error};
use crate::glsl::preprocess::lexer::{format_excerpt, is_word_char};
use crate::glsl::preprocess::resolver::{IncludeError, IncludePaths, ReadFailure};
use crate::glsl::preprocess::source_file::SourceId;
use crate::glsl::preprocess::translation_unit::SourceLocation;

impl Expander<'_> {
    /// Builds the error for `#include argument` on top of the stack, or else for the root source.
    pub(super) fn build_include_error(&mut self, error: IncludeError, argument: &str) -> Error {
        if let IncludeError::Syntax(id, syntax) = &error {
            return self.build_error_in(id, syntax.line, syntax.message);
        }
        if let IncludeError::Cycle = error {
            // Macro changes can delay the detection. Report the first include that re-enters.
            let stack = &mut self.include_stack;
            let is_reentry = |&depth: &usize| {
                let source = stack[depth].location.source;
                stack[..depth].iter().any(|site| site.location.source == source)
            };
            let reentry = (1..stack.len()).find(is_reentry);
            stack.truncate(reentry.unwrap_or(stack.len()));
        }
        let mut message = summarize_error(&error, argument);
        let mut failures: &[ReadFailure] = &[];
        if let IncludeError::Unreadable(tried) = &error {
            message += &self.describe_search(tried.is_empty());
            failures = tried;
        }
        let error = match self.include_stack.pop() {
            Some(site) => {
                for failure in failures {
                    message += &format!(", and {failure}");
                }
                self.build_error_at(site.location, &message)
            }
            None => {
                let failure = failures.first().map_or_default(ReadFailure::to_string);
                error!(File, "cannot read the shader: {failure}")
            }
        };
        let Some(last) = failures.last() else { return error };
        error.caused_by(io::Error::new(last.kind, last.message.clone()))
    }

    /// Lists the headers that a missing include could have named.
    fn describe_search(&self, has_no_candidates: bool) -> String {
        let mut names = Vec::new();
        for name in self.resolver.paths.headers.keys().as_slice() {
            names.push(format!("{name:?}"));
        }
        names.sort();
        let names = if names.is_empty() {
            "none was added".into()
        } else {
            format_excerpt(&names.join(", "), 0)
        };
        let hint = match self.root {
            _ if !has_no_candidates => "",
            RootSource::File(_) => {
                ", and no directory is searched: use `Headers::add_text` or `Headers::search`"
            }
            RootSource::String { .. } => {
                ", and no directory is searched: use `Headers::add_text` or `Headers::search` with `Shaders::headers`, or expand the text first with `glsl::Headers::build`"
            }
        };
        format!(": it is not a header ({names}){hint}")
    }

    pub(super) fn build_error_at(&self, location: SourceLocation, message: &str) -> Error {
        self.build_error_in(&self.resolver.sources[location.source].id, location.line, message)
    }

    /// Builds an error that has the location, `message` and the include stack.
    fn build_error_in(&self, id: &SourceId, line: usize, message: &str) -> Error {
        let format_location = |id: &SourceId, line: usize| match id {
            SourceId::String(_) => format!("{id}, line {line}"),
            SourceId::Generated | SourceId::Header(_) | SourceId::File(_) => format!("{id}:{line}"),
        };
        let mut stack = String::new();
        for IncludeSite { location, .. } in self.include_stack.iter().rev() {
            let id = &self.resolver.sources[location.source].id;
            stack += &format!("\n  included from {}", format_location(id, location.line));
        }
        let IncludePaths { headers, directories } = self.resolver.paths;
        let kind = match self.root {
            RootSource::String { .. } if headers.is_empty() && directories.is_empty() => {
                ErrorKind::Shader
            }
            _ => ErrorKind::File,
        };
        Error::new(kind, format_args!("{}: {message}{stack}", format_location(id, line)))
    }
}

/// Describes why `#include argument` failed, without any absolute path.
pub(super) fn summarize_error(error: &IncludeError, argument: &str) -> String {
    let argument = format_excerpt(argument, 0);
    match error {
        IncludeError::Malformed => format!(
            "malformed include `{argument}`: expected `\"name.glsl\"`, `<name.glsl>`, or a macro that is one of those in every branch"
        ),
        IncludeError::Unreadable(_) => format!("cannot include {argument}"),
        IncludeError::Syntax(_, syntax) => {
            format!("cannot include {argument}, line {}: {}", syntax.line, syntax.message)
        }
        IncludeError::Cycle => {
            "this include is part of a cycle: give the files include guards, or `#pragma once`"
                .into()
        }
        IncludeError::TooDeep => {
            format!(
                "includes nest deeper than the limit of {MAX_INCLUDE_DEPTH} levels: flatten them"
            )
        }
    }
}

/// Removes from `message` any character that GLSL lacks or that could start a comment.
pub(super) fn format_error_directive(message: &str) -> Rc<str> {
    format!("#error {}", message.replace(|c| !is_word_char(c) && !" .,:+/-".contains(c), "")).into()
}
