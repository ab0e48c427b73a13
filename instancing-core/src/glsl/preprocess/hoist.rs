//! Moves `#extension` directives above all code, where GLSL requires them.

use super::lexer::{Conditional, generated_name, hash_text, replace_tokens, split_word};
use super::translation_unit::{Line, TranslationUnit};
use crate::glsl::ordered_map::{OrderedMap, OrderedSet};

impl TranslationUnit {
    /// Reorders the lines: first the extensions, then the library's `declarations`, then the rest.
    pub(crate) fn hoist_extensions(&mut self, declarations: &str) {
        let lines = &mut self.lines;
        let is_code =
            |line: &Line| matches!(line.directive(), None | Some(("pragma", "vertex_layout")));
        let code_start = lines.iter().position(is_code).unwrap_or(lines.len());
        let extensions_end = lines.iter().rposition(is_extension).map_or(0, |last| last + 1);
        if extensions_end <= code_start && declarations.is_empty() {
            return;
        }
        let mut preamble = Vec::new();
        for (index, line) in lines[..extensions_end].iter().enumerate() {
            // A `disable` that follows code is deleted: at the top it would apply to that code too.
            let is_late_disable =
                index > code_start && is_extension(line) && line.text.ends_with("disable");
            if line.affects_preprocessing() && !is_late_disable {
                preamble.push(line.clone());
            }
        }
        if preamble.iter().any(|line| is_extension(line) && line.is_conditional) {
            preamble = isolate_directives(&preamble);
        } else {
            preamble.retain(is_extension);
        }
        preamble.extend(declarations.lines().map(Line::added));
        lines.retain(|line| !is_extension(line));
        preamble.append(lines);
        *lines = preamble;
    }
}

fn is_extension(line: &Line) -> bool {
    matches!(line.directive(), Some(("extension", _)))
}

/// Returns a copy of `directives` that enables the same extensions, and leaves every macro as it
/// was. That includes macros from outside the text, which expanded text may get when it is linked.
///
/// A macro that the copy defines is undefined at the end, unless it was defined at the start. An
/// `#undef` cannot be reversed, so the copy applies it to an alias of the macro.
fn isolate_directives(directives: &[Line]) -> Vec<Line> {
    let mut text = String::new();
    for line in directives {
        text += &line.text;
    }
    // Linking copies the copy in expanded text, and the two must not share private names.
    let hash = hash_text(&text);
    let format_private_name = |name: &str| {
        format!("{}{:016x}", generated_name!("copy_"), hash_text(&format!("{hash} {name}")))
    };

    let (mut prologue, mut epilogue) = (String::new(), String::new());
    let mut aliases = OrderedMap::default();
    for name in list_macro_names(directives, "undef").as_slice() {
        let alias = format_private_name(name);
        prologue += &format!("#ifdef {name}\n#define {alias} {name}\n#endif\n");
        aliases.insert(name.clone(), alias);
    }
    for name in list_macro_names(directives, "define").as_slice() {
        if !aliases.keys().contains(name) {
            let was_undefined = format_private_name(name);
            prologue += &format!("#ifndef {name}\n#define {was_undefined}\n#endif\n");
            epilogue += &format!("#ifdef {was_undefined}\n#undef {name}\n#endif\n");
        }
    }

    let mut copy = Vec::from_iter(prologue.lines().map(Line::added));
    let mut depth = 0;
    for line in directives {
        match Conditional::parse(&line.text) {
            Some(Conditional::If) => depth += 1,
            Some(Conditional::EndIf) => depth -= 1,
            Some(Conditional::Else) | None => {}
        }
        // A redefinition must be identical, and the alias may have the macro's name as its text.
        if let Some(alias) = parse_macro_name(line, "define").and_then(|name| aliases.get(name)) {
            copy.push(Line::added(&format!("#undef {alias}")));
        }
        let text = replace_tokens(&line.text, |[_, token, _]| {
            aliases.get(token).filter(|_| !is_extension(line)).map(String::as_str)
        });
        copy.push(Line { text: text.into(), ..line.clone() });
    }
    copy.extend(("#endif\n".repeat(depth) + &epilogue).lines().map(Line::added));
    copy
}

fn list_macro_names(lines: &[Line], directive: &str) -> OrderedSet<String> {
    let mut names = OrderedSet::default();
    for line in lines {
        if let Some(name) = parse_macro_name(line, directive) {
            names.insert(name.to_owned());
        }
    }
    names
}

/// Returns the macro that `line` names, if its directive is `expected_directive`.
fn parse_macro_name<'a>(line: &'a Line, expected_directive: &str) -> Option<&'a str> {
    let (directive, argument) = line.directive()?;
    (directive == expected_directive).then(|| split_word(argument).0)
}
