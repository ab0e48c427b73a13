//! Expands `#include` in every branch, and records where each line came from.

mod errors;

use std::path::Path;
use std::rc::Rc;

use errors::{format_error_directive, summarize_error};

use super::lexer::{
    Conditional, MAX_LINE_COUNT, MAX_SOURCE_BYTES, parse_directive, parse_integer, split_word,
    tokenize,
};
use super::macros::{Definedness, MacroTable};
use super::resolver::{IncludeError, IncludePaths, IncludeResolver, sanitize_label};
use super::source_file::SourceId;
use super::translation_unit::{Line, Origin, PresumedLocation, SourceLocation, TranslationUnit};
use super::version::{Stage, Version};
use crate::error::Error;

const MAX_INCLUDE_DEPTH: usize = 64;
/// The index of the shader itself among the sources.
const ROOT_SOURCE: usize = 0;

/// Editors and other tools need one of these to accept `#include`. Drivers reject them.
const INCLUDE_EXTENSIONS: [&str; 3] = [
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
    "GL_ARB_shading_language_include",
];

#[derive(Clone, Copy)]
pub(crate) enum RootSource<'a> {
    /// A file. Its expansion keeps `#pragma vertex_layout`, and may get more defines later.
    File(&'a Path),
    /// A string that goes to the driver next.
    String {
        stage: Stage,
        text: &'a str,
        /// Replaces `#pragma vertex_layout`.
        inputs: &'a str,
        /// The highest version that the context compiles, if it is known.
        context_version: Option<&'a Version>,
    },
}

/// Expands `root`, after the `#define` directives in `defines`.
pub(crate) fn preprocess(
    root: RootSource<'_>,
    paths: &IncludePaths,
    defines: &str,
) -> Result<TranslationUnit, Error> {
    let mut expander = Expander {
        root,
        resolver: IncludeResolver::new(paths),
        macros: MacroTable::default(),
        output: Vec::new(),
        inputs_source: None,
        include_stack: Vec::new(),
        versions: Vec::new(),
        line_count: 0,
        byte_count: 0,
    };
    let defines_source =
        expander.load_root(defines).map_err(|error| expander.build_include_error(error, ""))?;
    if let Some(source) = defines_source {
        expander.expand_source(source)?;
    }
    expander.expand_source(ROOT_SOURCE)?;
    Ok(TranslationUnit {
        version: expander.select_version()?,
        lines: expander.output,
        sources: expander.resolver.sources,
        failed_files: expander.resolver.failed_files,
    })
}

struct Expander<'a> {
    root: RootSource<'a>,
    resolver: IncludeResolver<'a>,
    macros: MacroTable,
    output: Vec<Line>,
    /// The source that replaces `#pragma vertex_layout`.
    inputs_source: Option<usize>,
    include_stack: Vec<IncludeSite>,
    versions: Vec<VersionDirective>,
    /// How much has been read, counting a source once for each inclusion.
    line_count: usize,
    byte_count: usize,
}

/// An `#include` that is being expanded.
#[derive(Clone, Copy)]
struct IncludeSite {
    location: SourceLocation,
    /// [`MacroTable::change_count`] at the start of the including source.
    macro_change_count: usize,
}

struct VersionDirective {
    version: Version,
    location: SourceLocation,
    is_conditional: bool,
}

/// The effect of a source's `#line` directives: line `line` is presumed to be at `presumed`.
#[derive(Clone)]
struct LineMapping {
    line: usize,
    presumed: PresumedLocation,
}

impl LineMapping {
    fn map_line(&self, line: usize) -> PresumedLocation {
        let line = self.presumed.line + line.saturating_sub(self.line);
        PresumedLocation { line, ..self.presumed.clone() }
    }
}

impl Expander<'_> {
    /// Loads the root source, and returns the index of the source that holds `defines`, if any.
    fn load_root(&mut self, defines: &str) -> Result<Option<usize>, IncludeError> {
        let resolver = &mut self.resolver;
        match self.root {
            RootSource::File(path) => _ = resolver.load_source(SourceId::File(path.into()), "")?,
            RootSource::String { stage, text, inputs, .. } => {
                resolver.add_source(SourceId::String(stage), "", text.into())?;
                self.inputs_source =
                    Some(resolver.add_source(SourceId::Generated, "", inputs.into())?);
            }
        }
        (!defines.is_empty())
            .then(|| resolver.add_source(SourceId::Generated, "defines", defines.into()))
            .transpose()
    }

    fn expand_source(&mut self, source: usize) -> Result<(), Error> {
        let file = Rc::clone(&self.resolver.sources[source]);
        let macro_change_count = self.macros.change_count();
        let start =
            PresumedLocation { line: 1, source_number: source, label: Rc::clone(&file.label) };
        let mut mapping = LineMapping { line: 1, presumed: start };
        // The mapping at each open `#if`. A `#line` applies until the end of its branch.
        let mut outer_mappings = Vec::new();
        let mut lines = file.lines.iter().enumerate();
        while let Some((index, source_line)) = lines.next() {
            let location = SourceLocation { source, line: source_line.number.unwrap_or(1) };
            let origin = Origin { location, presumed: mapping.map_line(location.line) };
            self.check_size(&source_line.text, &origin)?;
            let line = Line {
                text: Rc::clone(&source_line.text),
                is_conditional: self.macros.is_conditional(),
                origin: source_line.number.map(|_| origin.clone()),
            };
            match &source_line.guard {
                Some(guard) if self.omit_guarded_lines(&guard.macro_name, &line) => {
                    lines.nth(guard.line_count - 1);
                    continue;
                }
                Some(guard) => self.macros.open_guard(&guard.macro_name, (source, index)),
                None => self.macros.apply_line(&line.text),
            }
            match Conditional::parse(&line.text) {
                Some(Conditional::If) => outer_mappings.push(mapping.clone()),
                Some(Conditional::Else) => {
                    mapping = outer_mappings.last().cloned().unwrap_or(mapping)
                }
                Some(Conditional::EndIf) => mapping = outer_mappings.pop().unwrap_or(mapping),
                None => {}
            }
            match parse_directive(&source_line.text) {
                None => self.push_code(line, location)?,
                Some(("include", argument)) => {
                    let site = IncludeSite { location, macro_change_count };
                    self.expand_include(argument, line, site)?;
                }
                Some(("line", argument)) => mapping = self.parse_line_directive(argument, origin),
                Some(("version", argument)) => self.versions.push(VersionDirective {
                    version: Version::parse(argument),
                    location,
                    is_conditional: line.is_conditional,
                }),
                Some(("extension", argument))
                    if INCLUDE_EXTENSIONS.contains(&split_word(argument).0) => {}
                Some(("pragma", "vertex_layout")) if let Some(inputs) = self.inputs_source => {
                    let start = self.output.len();
                    self.expand_source(inputs)?;
                    for input in &mut self.output[start..] {
                        input.origin = line.origin.clone();
                    }
                }
                Some(_) => self.output.push(line),
            }
        }
        Ok(())
    }

    /// Returns whether the lines of the include guard that `opening` starts can be left out.
    fn omit_guarded_lines(&mut self, macro_name: &str, opening: &Line) -> bool {
        let definedness = self.macros.get_definedness(macro_name);
        // A define that is added to the expanded text can break the assumption. That must be an
        // error, not missing code.
        if definedness == Definedness::Assumed && matches!(self.root, RootSource::File(_)) {
            let check = [
                &format!("#ifndef {macro_name}"),
                "#error a define added after expansion skipped the only copy of this file: pass that define to Headers::define",
                "#endif",
            ];
            for text in check {
                self.output.push(Line { text: text.into(), ..opening.clone() });
            }
        }
        definedness != Definedness::Unknown
    }

    /// Rejects non-ASCII code, which Mesa silently takes for the end of the text.
    fn push_code(&mut self, mut line: Line, location: SourceLocation) -> Result<(), Error> {
        if let Some(c) = line.text.chars().find(|c| !c.is_ascii()) {
            let message = format!(
                "invalid character `{c}` (U+{:04X}): use ASCII outside comments",
                u32::from(c)
            );
            if !line.is_conditional {
                return Err(self.build_error_at(location, &message));
            }
            line.text = format_error_directive(&message);
        }
        self.output.push(line);
        Ok(())
    }

    /// Returns the mapping that `#line argument` at `origin` sets for the lines after it.
    fn parse_line_directive(&self, argument: &str, origin: Origin) -> LineMapping {
        let Origin { location, mut presumed } = origin;
        let (numbers, label) = argument.split_once('"').unwrap_or((argument, ""));
        let mut tokens = tokenize(numbers);
        let mut parse_number = || {
            let token = tokens.next()?;
            parse_integer(self.macros.get_value(token).unwrap_or(token))
        };
        let bias = self.versions.first().map_or(0, |first| first.version.line_bias());
        presumed.line = parse_number().map_or(presumed.line + 1, |line| line + bias);
        if let Some(source_number) = parse_number() {
            presumed.source_number = source_number;
            presumed.label = Rc::clone(&self.resolver.sources[location.source].label);
        }
        if let Some(label) = label.strip_suffix('"') {
            presumed.label = sanitize_label(label);
        }
        LineMapping { line: location.line + 1, presumed }
    }

    fn expand_include(
        &mut self,
        argument: &str,
        line: Line,
        site: IncludeSite,
    ) -> Result<(), Error> {
        let argument = &self.macros.get_value(argument).unwrap_or(argument).to_owned();
        // A macro's text is copied at each use, so it counts towards the limit.
        self.byte_count += argument.len();
        self.include_stack.push(site);
        let resolved = self.resolver.resolve_include(argument, site.location.source);
        match resolved.and_then(|source| self.check_depth(source)) {
            Ok(source) => self.expand_source(source)?,
            Err(error) if line.is_conditional => {
                let text = format_error_directive(&summarize_error(&error, argument));
                self.output.push(Line { text, ..line });
            }
            Err(error) => return Err(self.build_include_error(error, argument)),
        }
        self.include_stack.pop();
        Ok(())
    }

    /// Returns `source`, unless entering it would never end or would exceed the depth limit.
    fn check_depth(&self, source: usize) -> Result<usize, IncludeError> {
        let is_too_deep = self.include_stack.len() > MAX_INCLUDE_DEPTH;
        let is_cycle = self.include_stack.iter().any(|site| {
            site.location.source == source
                && (is_too_deep || site.macro_change_count == self.macros.change_count())
        });
        match (is_cycle, is_too_deep) {
            (true, _) => Err(IncludeError::Cycle),
            (false, true) => Err(IncludeError::TooDeep),
            (false, false) => Ok(source),
        }
    }

    fn check_size(&mut self, text: &str, origin: &Origin) -> Result<(), Error> {
        // In the output, a directive may be followed by a `#line` that repeats the label.
        let label_len = if text.contains('#') { origin.presumed.label.len() } else { 0 };
        self.byte_count += text.len() + 1 + label_len;
        self.line_count += 1;
        if self.byte_count <= MAX_SOURCE_BYTES && self.line_count <= MAX_LINE_COUNT {
            return Ok(());
        }
        let message = "the expanded text exceeds the limit of 16 MiB or 1,048,576 lines: add include guards to the files that are included many times";
        Err(self.build_error_at(origin.location, message))
    }

    /// Returns the shader's own version, or else the highest of its includes. A conditional
    /// directive is ignored if the context could not compile its version.
    fn select_version(&self) -> Result<Option<Version>, Error> {
        let is_candidate = |directive: &VersionDirective| match self.root {
            RootSource::String { context_version: Some(context), .. }
                if directive.is_conditional =>
            {
                context.supports(&directive.version)
            }
            _ => true,
        };
        let is_in_root = |directive: &VersionDirective| directive.location.source == ROOT_SOURCE;
        let precedence = |directive: &VersionDirective| {
            (is_in_root(directive), is_in_root(directive) && !directive.is_conditional)
        };
        let rank =
            |directive: &VersionDirective| (precedence(directive), directive.version.number());
        let mut highest = None;
        for directive in &self.versions {
            if is_candidate(directive) && highest.is_none_or(|other| rank(directive) >= rank(other))
            {
                highest = Some(directive);
            }
        }
        let Some(selected) = highest else { return Ok(None) };
        let conflicts = |other: &&VersionDirective| match is_in_root(selected) {
            _ if !is_candidate(other) || precedence(other) != precedence(selected) => false,
            true => other.version.number() != selected.version.number(),
            false => other.is_conditional && other.version.is_es() != selected.version.is_es(),
        };
        let Some(other) = self.versions.iter().find(conflicts) else {
            return Ok(Some(selected.version.clone()));
        };
        let message = format!(
            "`#version {}` conflicts with `#version {}`, since conditions do not select a version: keep one, or remove both to get the lowest version that the program needs",
            other.version, selected.version
        );
        Err(self.build_error_at(other.location, &message))
    }
}
