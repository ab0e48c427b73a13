//! The exact text that expansion writes for `#line`, `#extension`, `#version` and booleans.

use instancing_core::glsl::Headers;

use crate::{create_directory, expand_files};

fn expand_text(text: &str) -> String {
    expand_files([("main.vert", text), ("lib", "included")]).unwrap()
}

#[test]
fn line_directives_keep_their_effect() {
    for (text, expected) in [
        ("#line 100\na\nb", "#line 100 0\na\nb\n"),
        ("#define N 100\n#line N 7\na", "#define N 100\n#line 100 7\na\n"),
        ("#line 100 \"my file\"\na", "#line 100 0 // my file\na\n"),
        ("#line 100 7 // my file\na", "#line 100 7 // my file\na\n"),
        ("#line 9 \"a\"\nx\n#line 10 \"b\"\ny", "#line 9 0 // a\nx\n#line 10 0 // b\ny\n"),
        ("#include \"./lib\"", "#line 1 1 // lib\nincluded\n"),
        ("#line 100 // a comment\na", "#line 100 0\na\n"),
        ("#line 0x20\na\n#line 0100\nb", "#line 32 0\na\n#line 64 0\nb\n"),
        ("#line 100\n#line invalid\na", "#line 101 0\na\n"),
        ("#line 100\n#line __LINE__ 7\na", "#line 101 7\na\n"),
        ("#include \"lib\"\na", "#line 1 1 // lib\nincluded\n#line 2 0\na\n"),
        // Before GLSL 330, the line after `#line 100` is line 101.
        ("#version 150\n#line 100\na", "#version 150\n#line 100 0\na\n"),
        ("#version 150\n#include \"lib\"", "#version 150\n#line 0 1 // lib\nincluded\n"),
        ("#version 330\n#include \"lib\"", "#version 330\n#line 1 1 // lib\nincluded\n"),
        ("#version 100\n#include \"lib\"", "#version 100\n#line 1 1 // lib\nincluded\n"),
        (
            "#if A\n#line 100\n#else\na\n#endif\nb",
            "#if A\n#line 100 0\n#else\n#line 4 0\na\n#endif\n#line 6 0\nb\n",
        ),
    ] {
        assert_eq!(expand_text(text), expected, "{text}");
    }
}

#[test]
fn extensions_precede_code_and_a_late_disable_is_removed() {
    let [enable, disable] = ["#extension GL_a : enable", "#extension GL_b : disable"];
    for (lines, expected) in [
        (&["#define A", enable, "code"][..], &["#define A", enable, "code"][..]),
        (&[disable, "code", enable], &[disable, enable, "code"]),
        (&["code", disable, enable], &[enable, "code"]),
        (&["#pragma vertex_layout", enable], &[enable, "#pragma vertex_layout"]),
    ] {
        let text = expand_text(&lines.join("\n"));
        let actual = text.lines().filter(|line| !line.is_empty() && !line.starts_with("#line"));
        assert_eq!(Vec::from_iter(actual), expected);
    }
}

#[test]
fn booleans_are_replaced_only_where_they_are_values() {
    for (text, expected) in [
        ("#if true\n#elif false\n#endif", "#if 1\n#elif 0\n#endif"),
        ("#define A true, false", "#define A (1 == 1), (1 == 0)"),
        ("#define true 1", "#define true 1"),
        ("#if defined(false)\n#endif", "#if defined(false)\n#endif"),
        ("#define A(x) x##true false##x", "#define A(x) x##true false##x"),
        ("bool a = true;", "bool a = true;"),
    ] {
        assert_eq!(expand_text(text).trim_end(), expected);
    }
}

#[test]
fn a_define_must_leave_the_next_line_unaffected() {
    let directory = create_directory([("main.vert", "")]);
    let expand_with =
        |value| Headers::new().define("A", value).expand(directory.path().join("main.vert"));
    expand_with("1 /* closed */").unwrap();
    for value in ["1\n2", "1\r2", "1\0", "1 \\", "1 /* open"] {
        assert!(expand_with(value).unwrap_err().to_string().contains("one line"), "{value:?}");
    }
}

#[test]
fn a_long_name_is_shortened_in_an_error() {
    let include = format!("#include {}{}", "a".repeat(240), "b".repeat(240));
    let error = expand_files([("main.vert", include)]).unwrap_err();
    assert!(error.contains(&format!("`{}...`", "a".repeat(240))), "{error}");
}

#[test]
fn a_quote_hides_a_comment_only_in_a_directive() {
    assert_eq!(expand_text("a \" // comment"), "a \"\n");
    assert_eq!(expand_text("#pragma a \" // text"), "#pragma a \" // text\n");
}

#[test]
fn non_ascii_code_is_an_error_only_where_the_compiler_reaches_it() {
    let error = expand_files([("main.vert", "\nfloat \u{3c0};")]).unwrap_err();
    assert!(error.starts_with("main.vert:2: invalid character `\u{3c0}` (U+03C0)"), "{error}");
    let text = expand_text("#if A\nfloat \u{3c0};\n#endif");
    assert!(text.starts_with("#if A\n#error invalid character"), "{text}");
}

#[test]
fn a_conditional_cycle_is_cut_at_its_first_repetition() {
    let text = expand_text("code\n#if A\n#include \"main.vert\"\n#endif");
    assert_eq!((text.matches("code").count(), text.matches("#error").count()), (1, 1), "{text}");
}

#[test]
fn a_label_keeps_each_leading_parent_directory() {
    let directory =
        create_directory([("a/b/main.vert", "#include \"../../lib\""), ("lib", "included")]);
    let text = Headers::new().expand(directory.path().join("a/b/main.vert")).unwrap();
    assert_eq!(text, "#line 1 1 // ../../lib\nincluded\n");
}
