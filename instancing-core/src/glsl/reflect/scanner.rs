//! The declaration scanner, which parses a translation unit into [`Declarations`].
//!
//! It accepts any text. Invalid GLSL is the driver's to report, and only yields wrong or no entries.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::declarations::{
    Aggregate, Declarations, Packing, Qualifiers, StorageQualifier, Variable,
};
use crate::glsl::ordered_map::OrderedMap;
use crate::glsl::preprocess::{Conditional, MacroTable, TranslationUnit, parse_integer, tokenize};
use crate::layout::identifier::is_identifier;

/// Each declarator copies the dimensions of its type, so their number is limited.
const MAX_ARRAY_DIMENSIONS: usize = 8;
/// The longest macro text that is parsed as a literal. It is parsed at each use.
const MAX_LITERAL_BYTES: usize = 32;

impl Declarations {
    pub(crate) fn scan(unit: &TranslationUnit) -> Self {
        let mut scanner = Scanner::default();
        for (line_index, line) in unit.lines.iter().enumerate() {
            scanner.macros.apply_line(&line.text);
            scanner.is_conditional = line.is_conditional;
            if let Some(conditional) = Conditional::parse(&line.text) {
                scanner.scan_conditional(conditional, line_index);
            } else if line.directive().is_none() {
                for text in tokenize(&line.text) {
                    scanner.scan_token(text, line_index);
                }
            }
        }
        scanner.output.mark_unreferenced_buffers(unit);
        scanner.output
    }

    fn mark_unreferenced_buffers(&mut self, unit: &TranslationUnit) {
        // Token pasting could form any name.
        let has_pasting = || unit.lines.iter().any(|line| line.text.contains("##"));
        if !self.blocks.iter().any(Aggregate::is_buffer_block) || has_pasting() {
            return;
        }
        let mut token_counts = OrderedMap::<_, usize>::default();
        for line in &unit.lines {
            for token in tokenize(&line.text) {
                *token_counts.get_or_insert(token.to_owned(), 0) += 1;
            }
        }
        // The declaration is one occurrence.
        let is_used = |name: &String| token_counts.get(name) != Some(&1);
        for block in self.blocks.iter_mut().filter(|block| block.is_buffer_block()) {
            block.is_referenced = match &block.instance_name {
                Some(instance_name) => is_used(instance_name),
                None => {
                    block.qualifiers.has_unknown_layout
                        || block.members.iter().any(|member| {
                            member.qualifiers.has_unknown_layout || is_used(&member.name)
                        })
                }
            };
        }
    }
}

#[derive(Clone, Copy)]
struct Token<'a> {
    text: &'a str,
    /// Set for an integer literal, and for a macro or constant that is one.
    value: Option<usize>,
    /// It is a macro with no `value`, or stands for a conditional directive.
    is_opaque: bool,
    line_index: usize,
    /// The number of brackets and parentheses around it in its statement.
    depth: usize,
}

#[derive(Default)]
struct Scanner<'a> {
    output: Declarations,
    macros: MacroTable,
    /// The value of each global constant, if it is a literal on which all declarations agree.
    constants: OrderedMap<String, Option<usize>>,
    /// What `layout(..) uniform;` and `layout(..) buffer;` have set.
    uniform_defaults: Qualifiers,
    buffer_defaults: Qualifiers,
    is_conditional: bool,
    /// The tokens since the last `;` or brace.
    statement: Vec<Token<'a>>,
    /// The struct or block whose members are being read, with the tokens before its `{`.
    open_aggregate: Option<(Aggregate, Vec<Token<'a>>)>,
    /// The statement is what follows the `}` of the last entry in `output.blocks`.
    is_after_block: bool,
    /// The nesting depth inside other braces, such as a function's, whose contents are skipped.
    skip_depth: usize,
    /// `skip_depth` at each open `#if`. Each branch may open the same function with its own `{`.
    branch_skip_depths: Vec<usize>,
}

impl<'a> Scanner<'a> {
    fn scan_conditional(&mut self, conditional: Conditional, line_index: usize) {
        match conditional {
            Conditional::If => self.branch_skip_depths.push(self.skip_depth),
            Conditional::Else => self.skip_depth = *self.branch_skip_depths.last().unwrap_or(&0),
            Conditional::EndIf => _ = self.branch_skip_depths.pop(),
        }
        if !self.statement.is_empty() {
            self.push_token("#", line_index);
        }
        if let Some((aggregate, _)) = &mut self.open_aggregate {
            aggregate.qualifiers.has_unknown_layout = true;
            aggregate.conditionals.push((aggregate.members.len(), conditional));
        }
    }

    fn scan_token(&mut self, text: &'a str, line_index: usize) {
        match (text, self.skip_depth) {
            ("{", 0) => self.open_brace(),
            ("}", 0) => self.close_aggregate(line_index),
            (";", 0) => self.end_statement(),
            (_, 0) => self.push_token(text, line_index),
            ("{", _) => self.skip_depth += 1,
            ("}", _) => self.skip_depth -= 1,
            _ => {}
        }
    }

    fn push_token(&mut self, text: &'a str, line_index: usize) {
        let value = self.get_value(text);
        let is_opaque = text == "#" || value.is_none() && self.macros.contains(text);
        let open_count = (self.statement.last())
            .map_or(0, |last| last.depth + usize::from(matches!(last.text, "(" | "[")));
        let depth = open_count.saturating_sub(matches!(text, ")" | "]").into());
        self.statement.push(Token { text, value, is_opaque, line_index, depth });
    }

    fn get_value(&self, token: &str) -> Option<usize> {
        let constant = self.constants.get(token).copied();
        if !self.macros.contains(token) {
            return constant.unwrap_or_else(|| parse_integer(token));
        }
        let text = self.macros.get_value(token).filter(|text| text.len() <= MAX_LITERAL_BYTES)?;
        let value = parse_integer(text.strip_circumfix('(', ')').unwrap_or(text).trim());
        value.filter(|_| constant.is_none_or(|constant| constant == value))
    }

    fn open_brace(&mut self) {
        let head = std::mem::take(&mut self.statement);
        let is_struct = is_struct_head(&head);
        let storage =
            Qualifiers::parse(&head, Qualifiers::default()).storage.filter(|_| !is_struct);
        let defaults = match storage {
            Some(StorageQualifier::Uniform) => Some(self.uniform_defaults),
            Some(StorageQualifier::Buffer) => Some(self.buffer_defaults),
            _ => is_struct.then(Qualifiers::default),
        };
        let name =
            head.iter().rfind(|token| token.text != "#").filter(|token| is_identifier(token.text));
        let (Some(defaults), Some(name), None) = (defaults, name, &self.open_aggregate) else {
            self.skip_depth = 1;
            return;
        };
        let aggregate = Aggregate {
            name: name.text.to_owned(),
            instance_name: None,
            members: Vec::new(),
            conditionals: Vec::new(),
            qualifiers: Qualifiers::parse(&head, defaults),
            lines: get_line_range(&head),
            is_referenced: true,
        };
        self.open_aggregate = Some((aggregate, head));
    }

    fn close_aggregate(&mut self, line_index: usize) {
        let unterminated = std::mem::take(&mut self.statement);
        let Some((mut aggregate, head)) = self.open_aggregate.take() else { return };
        // In valid text, these tokens are a macro that declares more members.
        aggregate.qualifiers.has_unknown_layout |= !unterminated.is_empty();
        aggregate.lines = *aggregate.lines.start()..=line_index;
        self.is_after_block = !is_struct_head(&head);
        if self.is_after_block {
            self.output.blocks.push(aggregate);
        } else {
            self.output.structs.push(aggregate);
            // The statement continues, as in `uniform struct Light { .. } sun;`. Invalid text with
            // no `;` between structs must not make it grow, since each `{` parses all of it.
            if head.iter().filter(|token| token.text == "struct").count() == 1 {
                self.statement = head;
            }
        }
    }

    fn end_statement(&mut self) {
        let statement = std::mem::take(&mut self.statement);
        let qualifiers = Qualifiers::parse(&statement, Qualifiers::default());
        if let Some((aggregate, _)) = &mut self.open_aggregate {
            append_variables(&mut aggregate.members, &statement, qualifiers);
        } else if std::mem::take(&mut self.is_after_block) {
            if let Some(block) = self.output.blocks.last_mut() {
                block.instance_name = statement.first().map(|token| token.text.to_owned());
            }
        } else {
            self.declare_global(&statement, qualifiers);
        }
    }

    fn declare_global(&mut self, statement: &[Token<'a>], qualifiers: Qualifiers) {
        let is_conditional = self.is_conditional;
        let set_defaults = |defaults: &mut Qualifiers| {
            let previous = std::mem::replace(defaults, Qualifiers::parse(statement, *defaults));
            if is_conditional {
                defaults.has_unknown_layout = true;
                defaults.is_row_major = defaults.is_row_major.max(previous.is_row_major);
            }
        };
        match (statement.last().map(|token| token.text), qualifiers.storage) {
            (Some("uniform"), _) => set_defaults(&mut self.uniform_defaults),
            (Some("buffer"), Some(StorageQualifier::Buffer)) => {
                set_defaults(&mut self.buffer_defaults)
            }
            (Some("in"), _) => {
                let [x, y, z] = qualifiers.local_size;
                self.output.local_sizes.push(x.zip(y).zip(z).map(|((x, y), z)| [x, y, z]));
            }
            // A function prototype, or a default precision.
            (Some(")" | "float" | "int"), None) => {}
            (_, Some(StorageQualifier::Const)) => {
                for declarator in split_declarators(statement) {
                    let Some(equals) = declarator.iter().position(|token| token.text == "=") else {
                        continue;
                    };
                    let ([.., name], [_, initializer @ ..]) = declarator.split_at(equals) else {
                        continue;
                    };
                    let value =
                        if let [only] = initializer { parse_integer(only.text) } else { None };
                    let entry = self.constants.get_or_insert(name.text.to_owned(), value);
                    entry.take_if(|previous| Some(*previous) != value);
                }
            }
            _ => append_variables(&mut self.output.globals, statement, qualifiers),
        }
    }
}

impl Qualifiers {
    /// Parses the qualifiers in `statement`. Packing and matrix order default to `inherited`.
    fn parse(statement: &[Token<'_>], inherited: Self) -> Self {
        let is_opaque = statement.iter().any(|token| token.is_opaque);
        // A macro may hide a qualifier, so a missing one has its default only in plain text.
        let mut parsed = Self {
            storage: None,
            is_readonly: false,
            binding: (!is_opaque).then_some(0),
            component: (!is_opaque).then_some(0),
            local_size: [(!is_opaque).then_some(1); 3],
            has_unknown_layout: is_opaque || inherited.has_unknown_layout,
            ..inherited
        };
        let has_branches = statement.iter().any(|token| token.text == "#");
        for (index, token) in statement.iter().enumerate() {
            let value = match &statement[index + 1..] {
                [equals, value, end, ..] if equals.text == "=" && matches!(end.text, "," | ")") => {
                    value.value.filter(|_| !has_branches)
                }
                _ => None,
            };
            let value_u32 = value.and_then(|value| u32::try_from(value).ok());
            match (token.depth, token.text) {
                (0, "=") => break,
                (0, "const") => parsed.storage = Some(StorageQualifier::Const),
                (0, "in" | "attribute") => parsed.storage = Some(StorageQualifier::In),
                (0, "out" | "varying") => parsed.storage = Some(StorageQualifier::Out),
                (0, "uniform") => parsed.storage = Some(StorageQualifier::Uniform),
                // Before GLSL 430, `buffer` can be the name of a variable.
                (0, "buffer") => _ = parsed.storage.get_or_insert(StorageQualifier::Buffer),
                (0, "readonly") => parsed.is_readonly = !has_branches,
                (1, "std140") => parsed.packing = Some(Packing::Std140),
                (1, "std430") => parsed.packing = Some(Packing::Std430),
                (1, "shared" | "packed") => parsed.packing = None,
                (1, "row_major") => parsed.is_row_major = Some(true),
                (1, "column_major") if !has_branches => parsed.is_row_major = Some(false),
                (1, "offset" | "align") => parsed.has_unknown_layout = true,
                (1, "binding") => parsed.binding = value_u32,
                (1, "component") => parsed.component = value,
                (1, "local_size_x") => parsed.local_size[0] = value_u32,
                (1, "local_size_y") => parsed.local_size[1] = value_u32,
                (1, "local_size_z") => parsed.local_size[2] = value_u32,
                _ => {}
            }
        }
        parsed
    }
}

/// Parses a statement such as `layout(location = 1) uniform highp float[2] a, b[3] = ..`.
fn append_variables(
    variables: &mut Vec<Variable>,
    statement: &[Token<'_>],
    qualifiers: Qualifiers,
) {
    let mut type_name = Rc::from("");
    let mut type_lens = Vec::new();
    for declarator in split_declarators(statement) {
        // Each word outside brackets, with the array dimensions that follow it.
        let mut words = Vec::<(&str, Vec<_>)>::new();
        let mut dimension_start = 0;
        for (index, token) in declarator.iter().enumerate() {
            match (token.text, words.last_mut()) {
                _ if token.depth > 0 => {}
                ("=", _) => break,
                ("[", _) => dimension_start = index + 1,
                ("]", Some((_, lens))) => lens.push(match &declarator[dimension_start..index] {
                    [] => Some(0),
                    [len] => len.value,
                    _ => None,
                }),
                (word, _) if is_identifier(word) => words.push((word, Vec::new())),
                _ => {}
            }
        }
        let Some((name, mut array_lens)) = words.pop() else { continue };
        if let Some((name, lens)) = words.pop() {
            (type_name, type_lens) = (name.into(), lens);
            type_lens.truncate(MAX_ARRAY_DIMENSIONS);
        }
        array_lens.extend_from_slice(&type_lens);
        variables.push(Variable {
            name: name.to_owned(),
            type_name: Rc::clone(&type_name),
            array_lens,
            qualifiers,
            lines: get_line_range(statement),
        });
    }
}

fn is_struct_head(head: &[Token<'_>]) -> bool {
    matches!(head, [.., keyword, _] if keyword.text == "struct")
}

fn get_line_range(tokens: &[Token<'_>]) -> RangeInclusive<usize> {
    let line_index = |token: Option<&Token<'_>>| token.map_or(0, |token| token.line_index);
    line_index(tokens.first())..=line_index(tokens.last())
}

/// Splits `statement` at the commas that are outside brackets and parentheses.
fn split_declarators<'s, 'a>(statement: &'s [Token<'a>]) -> impl Iterator<Item = &'s [Token<'a>]> {
    statement.split(|token| token.text == "," && token.depth == 0)
}
