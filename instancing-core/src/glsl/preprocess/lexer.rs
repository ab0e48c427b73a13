//! Splits shader text into logical lines, directives and tokens.

use std::fmt::Display;

/// The size limit of one source, and of a shader with its includes.
pub(super) const MAX_SOURCE_BYTES: usize = 16 << 20;
/// The limit on the non-empty lines of one source, and of a shader with its includes.
pub(super) const MAX_LINE_COUNT: usize = 1 << 20;

/// Returns an error message if the source called `name` has more than [`MAX_SOURCE_BYTES`].
pub(crate) fn check_source_size(name: impl Display, size: u64) -> Result<(), String> {
    let limit = MAX_SOURCE_BYTES >> 20;
    (size <= MAX_SOURCE_BYTES as u64)
        .ok_or_else(|| format!("{name} has {size} bytes, and the limit is {limit} MiB: shorten it"))
}

/// Adds the prefix that separates the library's private GLSL names from the user's names.
macro_rules! generated_name {
    ($suffix:literal) => {
        concat!("instancing_private_", $suffix)
    };
}

pub(crate) use generated_name;

/// A non-empty line without comments, line continuations or byte-order marks.
#[derive(Debug, PartialEq)]
pub(super) struct LogicalLine {
    /// The physical line on which it starts, counted from 1.
    pub(super) number: usize,
    pub(super) text: String,
}

#[derive(Clone, Debug)]
pub(super) struct SyntaxError {
    pub(super) line: usize,
    pub(super) message: &'static str,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Code,
    /// A quoted path in a directive, where `//` does not start a comment.
    Quoted,
    LineComment,
    BlockComment {
        start_line: usize,
    },
}

#[derive(Default)]
struct Lexer {
    lines: Vec<LogicalLine>,
    state: State,
    /// The logical line so far, and its first character other than white space.
    text: String,
    first_char: Option<char>,
}

impl Lexer {
    /// Appends the code of physical line `number` to the logical line.
    fn scan_line(&mut self, line: &str, number: usize) {
        let mut chars = line.chars().peekable();
        while let Some(c) = chars.next() {
            match (self.state, c) {
                (State::LineComment, _) => break,
                (State::BlockComment { .. }, '*') if chars.next_if_eq(&'/').is_some() => {
                    self.state = State::Code;
                }
                (State::BlockComment { .. }, _) | (_, '\u{feff}') => {}
                (State::Code, '/') if chars.next_if_eq(&'/').is_some() => {
                    self.state = State::LineComment;
                }
                (State::Code, '/') if chars.next_if_eq(&'*').is_some() => {
                    self.state = State::BlockComment { start_line: number };
                    self.push(' ');
                }
                (state, '"') if self.is_directive() => {
                    self.state = if state == State::Code { State::Quoted } else { State::Code };
                    self.push(c);
                }
                // Text copied from a web page has Unicode spaces, which GLSL rejects.
                (State::Code, _) if c != '\t' && c.is_whitespace() => self.push(' '),
                _ => self.push(c),
            }
        }
    }

    fn push(&mut self, c: char) {
        if !c.is_ascii_whitespace() {
            self.first_char.get_or_insert(c);
        }
        self.text.push(c);
    }

    fn is_directive(&self) -> bool {
        self.first_char == Some('#')
    }

    /// Ends a physical line, and returns whether the logical line ends too. Lines are joined only
    /// where a directive or a token spans them, so that other code keeps its line number.
    fn end_line(&mut self, has_continuation: bool) -> bool {
        let is_continued = has_continuation || matches!(self.state, State::BlockComment { .. });
        if !is_continued {
            self.state = State::Code;
            return true;
        }
        let splits_token =
            self.state == State::Code && self.text.ends_with(|c: char| !c.is_ascii_whitespace());
        !splits_token && !self.is_directive()
    }

    /// Completes the logical line, which starts on physical line `number`.
    fn push_line(&mut self, number: usize) {
        let mut text = std::mem::take(&mut self.text);
        text.truncate(text.trim_ascii_end().len());
        if self.first_char.take().is_some() {
            self.lines.push(LogicalLine { number, text });
        }
    }
}

pub(super) fn split_logical_lines(text: &str) -> Result<Vec<LogicalLine>, SyntaxError> {
    // A string literal written for C's `glShaderSource` ends in a NUL.
    let text = text.trim_end_matches(|c: char| c == '\0' || c.is_ascii_whitespace());
    let mut lexer = Lexer::default();
    let mut start_line = 1;
    for (line, number) in split_physical_lines(text).zip(1..) {
        if line.contains('\0') {
            let message = "the text has NUL bytes, so it is probably UTF-16: save it as UTF-8";
            return Err(SyntaxError { line: number, message });
        }
        lexer.scan_line(line.trim_suffix('\\'), number);
        if lexer.end_line(line.ends_with('\\')) {
            lexer.push_line(start_line);
            start_line = number + 1;
        }
        if lexer.lines.len() > MAX_LINE_COUNT {
            let message = "the text exceeds the limit of 1,048,576 lines: shorten it";
            return Err(SyntaxError { line: number, message });
        }
    }
    if let State::BlockComment { start_line } = lexer.state {
        let message = "unterminated comment: close it with `*/`";
        return Err(SyntaxError { line: start_line, message });
    }
    // The last line may end in a backslash.
    lexer.push_line(start_line);
    Ok(lexer.lines)
}

/// Whether `text` stays on one line, and leaves the next line unaffected.
pub(crate) fn is_single_line(text: &str) -> bool {
    !text.contains(['\n', '\r', '\0'])
        && !text.trim_end().ends_with('\\')
        && split_logical_lines(text).is_ok()
}

/// Splits `text` at LF, CR and CRLF, as GLSL does.
pub(super) fn split_physical_lines(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        if text.is_empty() {
            return None;
        }
        let len = text.bytes().position(|byte| matches!(byte, b'\r' | b'\n'));
        let (line, rest) = text.split_at(len.unwrap_or(text.len()));
        text = rest.trim_prefix('\r').trim_prefix('\n');
        Some(line)
    })
}

/// Returns the name and the argument of the directive on `line`, or `None` for a line of code.
pub(super) fn parse_directive(line: &str) -> Option<(&str, &str)> {
    let (name, argument) =
        split_word(line.trim_ascii_start().strip_prefix('#')?.trim_ascii_start());
    Some((name, argument.trim_ascii_start()))
}

/// The role of a conditional directive.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Conditional {
    /// `#if`, `#ifdef` or `#ifndef`.
    If,
    /// `#elif` or `#else`.
    Else,
    EndIf,
}

impl Conditional {
    /// Returns `None` if `line` is not a conditional directive.
    pub(crate) fn parse(line: &str) -> Option<Self> {
        match parse_directive(line)?.0 {
            "if" | "ifdef" | "ifndef" => Some(Self::If),
            "elif" | "else" => Some(Self::Else),
            "endif" => Some(Self::EndIf),
            _ => None,
        }
    }
}

/// Splits `text` after its leading word, which may be empty.
pub(crate) fn split_word(text: &str) -> (&str, &str) {
    text.split_at(text.find(|c| !is_word_char(c)).unwrap_or(text.len()))
}

pub(crate) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_'
}

/// Whether `name` is one that generated GLSL declares for the library's own use.
pub(crate) fn is_generated_name(name: &str) -> bool {
    name.starts_with(generated_name!(""))
}

/// Splits `text` after its first token: a word, or any other character but white space. The token is
/// empty at the end of the text.
fn split_token(text: &str) -> (&str, &str) {
    let text = text.trim_ascii_start();
    text.split_at(split_word(text).0.len().max(text.ceil_char_boundary(1)))
}

/// Yields each word, and each other character but white space.
pub(crate) fn tokenize(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let token;
        (token, text) = split_token(text);
        (!token.is_empty()).then_some(token)
    })
}

pub(crate) fn has_token(text: &str, token: &str) -> bool {
    text.contains(token) && tokenize(text).any(|candidate| candidate == token)
}

/// Splits `text` at white space.
pub(super) fn split_arguments(text: &str) -> Vec<&str> {
    text.split_whitespace().collect()
}

/// Replaces each token for which `replace([previous, token, next])` returns text. A neighbour that
/// does not exist is the empty string.
pub(crate) fn replace_tokens<'a>(
    mut text: &'a str,
    replace: impl Fn([&str; 3]) -> Option<&'a str>,
) -> String {
    let mut output = String::with_capacity(text.len());
    let mut previous = "";
    while let (token, rest) = split_token(text)
        && !token.is_empty()
    {
        let spaces = &text[..text.len() - rest.len() - token.len()];
        output += spaces;
        output += replace([previous, token, split_token(rest).0]).unwrap_or(token);
        (previous, text) = (token, rest);
    }
    output
}

/// Parses a decimal, octal or hexadecimal literal that fits an `int`.
pub(crate) fn parse_integer(literal: &str) -> Option<usize> {
    let digits = literal.trim_suffix(['u', 'U']);
    let (digits, radix) = match digits.as_bytes() {
        [b'0', b'x' | b'X', ..] => (&digits[2..], 16),
        [b'0', ..] => (digits, 8),
        _ => (digits, 10),
    };
    i32::from_str_radix(digits, radix).ok()?.try_into().ok()
}

/// Shortens `text` for an error message, to the part around `byte_offset`.
pub(crate) fn format_excerpt(text: &str, byte_offset: usize) -> String {
    const MAX_BYTES: usize = 240;
    let start = byte_offset.saturating_sub(MAX_BYTES / 2).min(text.len().saturating_sub(MAX_BYTES));
    let start = text.floor_char_boundary(start);
    let end = text.ceil_char_boundary(start + MAX_BYTES);
    let ellipsis = |is_truncated| if is_truncated { "..." } else { "" };
    format!("{}{}{}", ellipsis(start > 0), &text[start..end], ellipsis(end < text.len()))
}

/// FNV-1a. Unlike the standard hasher, it gives the same value in a build script and on the target.
pub(crate) fn hash_text(text: &str) -> u64 {
    let add_byte = |hash: u64, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
    text.bytes().fold(0xcbf2_9ce4_8422_2325, add_byte)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_joined_only_inside_a_directive_or_a_token() {
        let text = "a /*\n*/ b \\\nc\\\nd // \\\ne\n#define /*\n*/ F \\\n1\n#include \"g//h\"\ni\\";
        let lines = split_logical_lines(text).unwrap();
        let actual: Vec<_> = lines.iter().map(|line| (line.number, &*line.text)).collect();
        let expected = [
            (1, "a"),
            (2, " b"),
            (3, "cd"),
            (6, "#define   F 1"),
            (9, "#include \"g//h\""),
            (10, "i"),
        ];
        assert_eq!(actual, expected);
    }

    #[test]
    fn the_line_limit_is_exact() {
        let text = "a\n".repeat(MAX_LINE_COUNT);
        assert_eq!(split_logical_lines(&text).unwrap().len(), MAX_LINE_COUNT);
        assert_eq!(split_logical_lines(&(text + "a")).unwrap_err().line, MAX_LINE_COUNT + 1);
    }

    #[test]
    fn an_excerpt_is_centered_on_the_offset() {
        let (before, after) = ("a".repeat(300), "b".repeat(300));
        let expected = format!("...{}{}...", &before[..120], &after[..120]);
        assert_eq!(format_excerpt(&(before + &after), 300), expected);
    }

    #[test]
    fn token_replacement_sees_neighbours_and_keeps_spacing() {
        let replaced = replace_tokens("  a.b + ab\t+ b(b)", |tokens| match tokens {
            [".", ..] | [.., "("] => None,
            [_, token, _] => (token == "b").then_some("c"),
        });
        assert_eq!(replaced, "  a.b + ab\t+ b(c)");
    }
}
