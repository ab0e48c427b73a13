//! The GLSL name rules. They are tested here because `identifier.rs` is also compiled into the core.

use crate::identifier::{FUNCTIONS, KEYWORDS, Scope, check_identifier, contains_word};

#[test]
fn binary_search_finds_exactly_the_listed_words() {
    for words in [KEYWORDS, FUNCTIONS] {
        for word in words {
            assert!(contains_word(words, word), "{word}");
            for other in [&word[1..], &word[..word.len() - 1], &format!("{word}D")] {
                assert_eq!(contains_word(words, other), words.contains(&other), "{other}");
            }
        }
    }
}

#[test]
fn only_function_names_depend_on_the_scope() {
    let is_valid = |name: &str| {
        [Scope::Global, Scope::Member].map(|scope| check_identifier(name, scope).is_ok())
    };
    for name in ["a", "_a", "a_", "a_b_9", "gl", "glow", &"a".repeat(1024)] {
        assert_eq!(is_valid(name), [true, true], "{name}");
    }
    let invalid = ["", "9a", "a b", "größe", "gl_a", "GL_a", "webgl_a", "_webgl_a", "a__", "in"];
    for name in
        invalid.into_iter().chain(["main", "length", "instancing_private_a", &"a".repeat(1025)])
    {
        assert_eq!(is_valid(name), [false, false], "{name}");
    }
    assert_eq!(is_valid("min"), [false, true]);
}

#[test]
fn glslang_declares_each_builtin_function_in_a_vertex_shader() {
    let directory = tempfile::tempdir().unwrap();
    let mut known = std::collections::BTreeSet::new();
    for version in ["330 core", "460 core", "300 es"] {
        let path = directory.path().join("empty.vert");
        std::fs::write(&path, format!("#version {version}\nvoid main() {{}}")).unwrap();
        let mut validator = std::process::Command::new("glslangValidator");
        validator.args(["-l", "--dump-builtin-symbols"]).arg(path);
        let dump = validator.output().expect("`scripts/setup` installs glslangValidator").stdout;
        let dump = String::from_utf8(dump).unwrap();
        // The line of a function that requires an extension ends in the extension's name.
        let functions = dump.lines().filter(|line| line.ends_with(')'));
        known.extend(functions.filter_map(|line| Some(line.split_once(':')?.0.to_owned())));
    }
    let unknown: Vec<_> = FUNCTIONS.iter().filter(|name| !known.contains(**name)).collect();
    assert!(unknown.is_empty(), "{unknown:?}");
    assert!(known.contains("texture") && !known.contains("position"));
}
