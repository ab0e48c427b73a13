//! Guards, conditions, search directories, defines and versions.

use instancing_core::ErrorKind;
use instancing_core::glsl::Headers;

use crate::{compile_shader, create_directory, create_headers, expand_files};

#[test]
fn guarded_files_that_include_each_other_are_written_once() {
    for (open, close) in [
        ("#ifndef NAME\n#define NAME", "#endif"),
        ("#version 330\n#if !defined(NAME)\n#define NAME 1", "#endif // NAME"),
        ("#pragma once", ""),
        ("#pragma once\n#ifndef NAME\n#define NAME", "#endif"),
    ] {
        // Each includes all the others, the latest first.
        let includes: String = (0..30).rev().map(|file| format!("#include \"{file}\"\n")).collect();
        let text = |file| {
            format!("{open}\n{includes}float in_{file};\n{close}")
                .replace("NAME", &format!("GUARD_{file}"))
        };
        for (main, copies) in
            [(includes.clone(), 1), (format!("#ifdef GL_ES\n{includes}#endif\n{includes}"), 2)]
        {
            let files = (0..30).map(|file| (file.to_string(), text(file)));
            let text =
                expand_files(files.chain([("main.vert".to_owned(), main + "void main() {}")]))
                    .unwrap();
            assert_eq!(text.matches("float in_").count(), 30 * copies, "{open}");
            compile_shader(&text).unwrap();
        }
    }
}

#[test]
fn a_file_shared_with_cpp_keeps_its_glsl() {
    let shared = "#ifdef __cplusplus\n#pragma once\n#include <glm/glm.hpp>\n#endif\n#define FOG 1";
    let main = "#include \"shared.h\"\nvoid main() { gl_Position = vec4(FOG); }";
    compile_shader(&expand_files([("main.vert", main), ("shared.h", shared)]).unwrap()).unwrap();
}

#[test]
fn a_missing_file_is_an_error_only_where_the_compiler_gets_to_it() {
    let text =
        expand_files([("main.vert", "#ifdef FOG\n#include \"fog.glsl\"\n#endif\nvoid main() {}")])
            .unwrap();
    compile_shader(&text).unwrap();
    let error = compile_shader(&format!("#define FOG\n{text}")).unwrap_err();
    assert!(error.contains("cannot include fog.glsl"), "{error}");
    let guarded = "#ifndef MAIN\n#define MAIN\n#include \"fog.glsl\"\n#endif";
    let error = expand_files([("main.vert", guarded)]).unwrap_err();
    assert!(error.starts_with("main.vert:3: cannot include \"fog.glsl\""), "{error}");
}

#[test]
fn a_malformed_file_or_a_cycle_is_an_error_only_where_the_compiler_gets_to_it() {
    for (included, expected) in [("/* open", "unterminated comment"), ("#include \"a\"", "cycle")] {
        let main = "#ifdef A\n#include \"a\"\n#endif\nvoid main() {}";
        let text = expand_files([("main.vert", main), ("a", included)]).unwrap();
        compile_shader(&text).unwrap();
        let error = compile_shader(&format!("#define A\n{text}")).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn a_boolean_define_survives_expansion() {
    let main =
        "#ifndef USE\n#define USE FLAG\n#endif\n#if USE\nvoid main() {}\n#else\n#error\n#endif";
    let directory = create_directory([("main.vert", main)]);
    for flag in [true, false] {
        let text = Headers::new().define("FLAG", flag).expand(directory.path().join("main.vert"));
        assert_eq!(compile_shader(&text.unwrap()).is_ok(), flag);
    }
}

#[test]
fn a_later_define_never_silently_drops_an_include() {
    let expand_with = |main: &str, config_body: &str| {
        let config = format!("#ifndef CUSTOM\n#define CUSTOM\n{config_body}\n#endif");
        let main =
            format!("#include \"config\"\n{main}\n#ifndef SCALE\ntypo\n#endif\nvoid main() {{}}");
        let scale = "#pragma once\n#define SCALE 2";
        expand_files([("main.vert", &*main), ("config", &config), ("scale", scale)]).unwrap()
    };
    let text = expand_with("#ifndef CONFIGURED\n#include \"scale\"\n#endif", "#define CONFIGURED");
    compile_shader(&format!("#define CUSTOM\n{text}")).unwrap();

    // The only copy of `scale` is inside the guard.
    let text = expand_with("#include \"scale\"", "#include \"scale\"");
    compile_shader(&text).unwrap();
    let error = compile_shader(&format!("#define CUSTOM\n{text}")).unwrap_err();
    assert!(error.contains("skipped the only copy"), "{error}");
}

#[test]
fn an_include_can_name_a_macro_with_one_value() {
    let expand_main =
        |main| expand_files([("main.vert", main), ("a", "float a;"), ("b", "float b;")]);
    let text = expand_main(
        "#if X\n#define F \"a\"\n#include F\n#else\n#define F \"b\"\n#include F\n#endif",
    );
    assert!(
        text.as_ref().is_ok_and(|text| text.contains("float a;") && text.contains("float b;")),
        "{text:?}"
    );
    let error = expand_main("#if X\n#define F \"a\"\n#else\n#define F \"b\"\n#endif\n#include F");
    assert!(error.unwrap_err().contains("in every branch"));
}

#[test]
fn each_kind_of_include_looks_in_its_own_directories() {
    let directory = create_directory([
        (
            "pass/main.vert",
            "#include <common/light.glsl>\n#include \"a\"\n#include <a>\n#include \"b\"\n#include <lib/text>",
        ),
        ("pass/a", "beside"),
        ("first/a", "first_directory"),
        ("second/a", "hidden"),
        ("second/b", "second_directory"),
        ("second/common/light.glsl", "#include \"common\\math.glsl\""),
        ("second/common/math.glsl", "from_the_root"),
    ]);
    let path_of = |name| directory.path().join(name);
    let headers = create_headers().search(path_of("first")).search(path_of("second"));
    let headers = headers.add_text("lib/text", "#include \"a\"").add_text("lib/a", "header");
    let text = headers.expand(path_of("pass/main.vert")).unwrap();
    let code: Vec<_> = text.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(code, ["from_the_root", "beside", "first_directory", "second_directory", "header"]);
    assert!(text.contains("// common/math.glsl\n"), "{text}");

    let error = headers.search(path_of("thrid")).expand(path_of("pass/main.vert")).unwrap_err();
    assert!(error.kind() == ErrorKind::File && error.to_string().contains("thrid"), "{error}");
}

#[test]
fn one_version_comes_first_then_extensions_then_defines() {
    let lib = "#version 330\n#extension GL_GOOGLE_include_directive : require\n#extension all : warn\nfloat b;";
    let directory = create_directory([
        ("main.vert", "// Sky.\n#version 150\nfloat a;\n#include \"lib\""),
        ("lib", lib),
    ]);
    let text =
        create_headers().define("SCALE", 1.0).expand(directory.path().join("main.vert")).unwrap();
    let lines: Vec<_> =
        text.lines().filter(|line| !line.starts_with("#line") && !line.is_empty()).collect();
    assert_eq!(
        lines,
        ["#version 150", "#extension all : warn", "#define SCALE 1.0", "float a;", "float b;",]
    );

    let text = expand_files([("main.vert", "float a;\n#include \"lib\""), ("lib", lib)]).unwrap();
    assert!(text.starts_with("#version 330\n"), "{text}");
    let chosen = "#ifdef GL_ES\n#version 300 es\n#else\n#version 330\n#endif";
    assert!(
        expand_files([("main.vert", chosen)])
            .unwrap_err()
            .contains("conditions do not select a version")
    );
}

#[test]
fn expanding_again_changes_nothing() {
    for version in ["", "#version 150\n"] {
        let main = format!(
            "{version}float a;\n#ifdef A\n#include \"lib/b\"\n#endif\n#include \"lib/b\"\nvoid main() {{}}"
        );
        let b = "#pragma once\n#ifdef GL_ES\n#extension all : warn\n#endif\nfloat b = typo;";
        let once = expand_files([("main.vert", &*main), ("lib/b", b)]).unwrap();
        let twice = expand_files([("main.vert", &once)]).unwrap();
        for text in [once, twice] {
            let error = compile_shader(&text).unwrap_err();
            assert!(
                error.contains("lib/b:5 | float b = typo;") && error.contains(":5("),
                "{error}"
            );
        }
    }
}

#[test]
fn a_header_with_doubles_keeps_its_version_when_expanded() {
    #[derive(instancing_core::VertexLayout)]
    struct Far {
        _position: f64,
    }
    let directory = create_directory([(
        "main.vert",
        "#include <far.glsl>\n#if __VERSION__ != 410\n#error\n#endif\nvoid main() {}",
    )]);
    compile_shader(
        &create_headers()
            .add::<Far>("far.glsl")
            .expand(directory.path().join("main.vert"))
            .unwrap(),
    )
    .unwrap();
}

#[test]
fn an_undefined_guard_does_not_multiply_the_copies_of_other_files() {
    let default = "#ifndef N\n#define N 1\n#endif\n#undef N\n";
    let undefine_from = |first| (first..30).map(|file| format!("#undef G{file}\n")).collect();
    for (in_main, in_file) in [
        (default.to_owned(), ""),
        (format!("#ifndef MAIN\n#define MAIN\n{default}#endif\n"), ""),
        (String::new(), default),
        (undefine_from(0), ""),
        (undefine_from(1), ""),
    ] {
        let files = (0..32).map(|file| {
            let includes = format!("#include \"{}\"\n#include \"{}\"\n", file + 1, file + 2);
            let body = if file < 30 { includes + in_file } else { String::new() };
            (file.to_string(), format!("#ifndef G{file}\n#define G{file}\n{body}word\n#endif"))
        });
        let main = format!("#ifdef X\n#include \"0\"\n#endif\n{in_main}#include \"0\"");
        let text = expand_files(files.chain([("main.vert".to_owned(), main)])).unwrap();
        let copy_count = text.matches("word").count();
        assert!((2 * 32..=3 * 32).contains(&copy_count), "{copy_count}: {in_main}{in_file}");
    }
}

#[test]
fn moving_an_extension_changes_no_macro() {
    for (directives, condition) in [
        ("#undef fast", "!defined(fast)"),
        ("#define fast 1", "fast == 1"),
        ("#define fast 1\n#undef fast\n#define fast 2", "fast == 2"),
        ("#if fast == 1\n#define slow 1\n#endif\n#undef fast", "slow == 1"),
        ("#define high 3", "quality == 3"),
    ] {
        // The shader compiles only if the extension is enabled, and the early macros are as given.
        let main = format!(
            "#if fast != 1 || defined(slow) || defined(high)\n#error\n#endif\n{directives}\nfloat a;\n\
             #if {condition}\n#extension GL_ARB_gpu_shader5 : require\n#endif\n\
             void main() {{ gl_Position = vec4(bitCount(gl_VertexID)); }}"
        );
        let text = expand_files([("main.vert", main)]).unwrap();
        // Code before the text makes linking move the extension a second time.
        for code in ["", "float b;"] {
            let text = format!("#define fast 1\n#define quality high\n{code}\n{text}");
            compile_shader(&text).unwrap_or_else(|error| panic!("{error}\n{text}"));
        }
    }
}

/// A larger number would overflow `usize` on a 32-bit target, a few lines later.
#[test]
fn a_line_number_that_does_not_fit_an_int_is_ignored() {
    let expand_at = |number: u32| expand_files([("main.vert", format!("#line {number}\na\nb"))]);
    assert_eq!(expand_at(2147483647).unwrap(), "#line 2147483647 0\na\nb\n");
    assert_eq!(expand_at(4294967295).unwrap(), "\na\nb\n");
}

#[test]
fn only_an_ifndef_that_defines_its_macro_as_nothing_or_1_is_a_guard() {
    for (definition, is_guard) in [("A", true), ("A 1", true), ("A 2", false), ("B", false)] {
        let main = format!("#ifndef A\n#define {definition}\n#include \"gone\"\n#endif");
        assert_eq!(expand_files([("main.vert", main)]).is_err(), is_guard, "{definition}");
    }
}

#[test]
fn a_header_can_include_one_from_its_parent_directory() {
    let directory = create_directory([("main.vert", "#include <lib/a>")]);
    let headers = Headers::new().add_text("lib/a", "#include \"../b\"").add_text("b", "float b;");
    let text = headers.expand(directory.path().join("main.vert")).unwrap();
    assert!(text.ends_with("// b\nfloat b;\n"), "{text}");
}
