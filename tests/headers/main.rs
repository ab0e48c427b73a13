//! Headers and includes, without cargo. `projects/build_script.rs` has the rest.

mod includes;
mod oracle;

use std::fs;
use std::path::Path;
use std::time::SystemTime;

use instancing_core::glsl::Headers;
use instancing_core::{Error, Program, VertexLayout};
use tempfile::TempDir;

#[derive(VertexLayout)]
struct Point {
    position: [f32; 2],
}

fn headers() -> Headers {
    Headers::new().add::<Point>("point.glsl")
}

fn folder<N: AsRef<Path>, T: AsRef<[u8]>>(files: impl IntoIterator<Item = (N, T)>) -> TempDir {
    let folder = tempfile::Builder::new().prefix("my shaders ").tempdir().unwrap();
    for (name, text) in files {
        let path = folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

/// Expands `main.vert`. An error's paths start at the folder.
fn expand<N: AsRef<Path>, T: AsRef<[u8]>>(
    files: impl IntoIterator<Item = (N, T)>,
) -> Result<String, String> {
    let folder = folder(files);
    let relative =
        |error: Error| error.to_string().replace(&format!("{}/", folder.path().display()), "");
    headers().expand(folder.path().join("main.vert")).map_err(relative)
}

fn compile(vertex: &str) -> Result<(), String> {
    let (_display, gl) = stage::headless().unwrap();
    Program::<Point>::new(&gl, vertex, "void main() {}")
        .map(drop)
        .map_err(|error| error.to_string())
}

#[test]
fn a_header_is_guarded_named_and_written_once() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/point.glsl");
    headers().write(path.parent().unwrap()).unwrap();
    let text = fs::read_to_string(&path).unwrap();
    assert!(text.contains("from `Point`") && text.contains(Point::GLSL));
    for version in ["", "#version 120", "#version 150"] {
        compile(&format!("{version}\n{text}{text}void main() {{ gl_Position = position.xyxy; }}"))
            .unwrap();
    }

    fs::File::open(&path).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    headers().write(path.parent().unwrap()).unwrap();
    assert_eq!(path.metadata().unwrap().modified().unwrap(), SystemTime::UNIX_EPOCH);
    fs::write(&path, "stale").unwrap();
    headers().write(path.parent().unwrap()).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), text);
}

#[test]
fn bad_names_and_places_are_errors() {
    let folder = folder([("file", "")]);
    for (name, words) in [
        ("point.glsl", "two headers"),
        ("../up.glsl", "no `..`"),
        ("/root.glsl", "relative"),
        ("", "relative"),
    ] {
        let error = headers().add::<Point>(name).write(&folder).unwrap_err();
        assert!(error.to_string().contains(words), "{error}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "nothing was written");
    assert!(
        headers()
            .write(folder.path().join("file"))
            .unwrap_err()
            .to_string()
            .contains("cannot write")
    );
    assert!(
        headers()
            .expand(folder.path().join("gone"))
            .unwrap_err()
            .to_string()
            .contains("cannot read")
    );
    assert!(headers().build("any.vert").unwrap_err().to_string().contains("OUT_DIR"));
}

#[test]
fn includes_nest_and_keep_their_line_numbers() {
    let main = "/*\n#include \"gone\"\n*/ // #include \"gone\"\n#include \"point.glsl\"\n#include \"my lib/a.glsl\"\n\
                void main() {\ngl_Position = vec4(position, a(), 1);\n}";
    let a = "#include \"point.glsl\"\n#include \"b.glsl\"\n#include \"../my lib/b.glsl\"\nfloat a() { return b(); }";
    let b = "#pragma once\n\nfloat b() { return 1.0; }";
    let program = |main: &str, b: &str| {
        compile(&expand([
            ("main.vert", main),
            ("my lib/a.glsl", a),
            ("my lib/b.glsl", b),
            ("point.glsl", "shadowed"),
        ])?)
    };
    program(main, b).unwrap();
    assert!(program(&main.replace("a()", "typo"), b).unwrap_err().contains("line 7 | gl_Position"));
    assert!(
        program(main, &b.replace("1.0", "typo"))
            .unwrap_err()
            .contains("my lib/b.glsl:3 | float b()")
    );
    let skipped = "#if 0\n#include \"point.glsl\"\n#endif\ntypo typo;";
    assert!(program(skipped, b).unwrap_err().contains("line 4 | typo"));
}

#[test]
fn files_as_people_save_them_expand_alike() {
    let [main, lib] = ["#include \"lib.glsl\"\nvoid main() {}\n", "float a;\n\nfloat b;\n"];
    let clean = expand([("main.vert", main), ("lib.glsl", lib)]).unwrap();
    let savings: [fn(&str) -> Vec<u8>; 8] = [
        |text| format!("{text}\0").into(),
        |text| text.replace(' ', "\u{a0}").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.trim_end().into(),
        |text| text.replace('#', " \t#\t ").replace('\n', " \t\n").into(),
        |text| text.replace('\n', " // 소행성\n").into(),
        |text| {
            text.lines()
                .flat_map(|line| [line.as_bytes(), b" /* caf\xE9\xE9*/\n"].concat())
                .collect()
        },
    ];
    for save in savings {
        assert_eq!(expand([("main.vert", save(main)), ("lib.glsl", save(lib))]).unwrap(), clean);
    }
}

#[test]
fn errors_give_the_line_and_the_chain() {
    let error = |b: &[u8]| {
        expand([("main.vert", &b"\n#include \"a\""[..]), ("a", b"\n\n#include \"b\""), ("b", b)])
            .unwrap_err()
    };
    for (b, words) in [
        (&b"#include \"gone\""[..], "cannot include \"gone\": it is not a header (\"point.glsl\")"),
        (b"#include \"./a\"", "cycle"),
        (b"#include \"b\"", "cycle"),
        (b"#include a", "malformed"),
        (b"#include <a>", "no folder is searched"),
        (b"#ifdef A", "never ends"),
        (b"#endif", "no `#if` is open"),
        (b"#include \".\"", "cannot be read"),
        (b"\xFF\xFEa\0b\0", "UTF-16"),
        (b"/* open\n\n", "never ends"),
    ] {
        let error = error(b);
        assert!(error.starts_with("b:1: ") && error.contains(words), "{error}");
        assert!(error.ends_with("\n  included from a:3\n  included from main.vert:2"), "{error}");
    }
}

#[test]
fn limits() {
    let chain = |levels: usize, copies: usize| {
        let name = |level| if level == 0 { "main.vert".to_owned() } else { format!("{level}") };
        let text = |level| {
            format!("#include \"{}\"\n", level + 1).repeat(if level < levels { copies } else { 0 })
        };
        expand((0..=levels).map(|level| (name(level), text(level))))
    };
    chain(64, 1).unwrap();
    assert!(chain(65, 1).unwrap_err().contains("64 levels"));
    assert!(chain(60, 2).unwrap_err().contains("16 MiB"));

    let lines = |bytes: usize| {
        expand([("main.vert", format!("{}\n", "x".repeat(1023)).repeat(bytes / 1024))])
    };
    assert_eq!(lines(16 << 20).unwrap().len(), 16 << 20);
    assert!(lines((16 << 20) + 1024).unwrap_err().contains("16 MiB"));
    // Each of these bytes is longer once it is decoded.
    expand([("main.vert", [&b"//"[..], &vec![0xE9; 8 << 20]].concat())]).unwrap();
}

#[test]
fn an_io_error_is_the_source() {
    let folder = folder([("main.vert", "#include \"gone\"")]);
    for name in ["main.vert", "gone"] {
        let error = headers().expand(folder.path().join(name)).unwrap_err();
        let cause = std::error::Error::source(&error).unwrap().downcast_ref::<std::io::Error>();
        assert_eq!(cause.unwrap().kind(), std::io::ErrorKind::NotFound);
    }
}
