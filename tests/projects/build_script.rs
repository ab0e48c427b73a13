//! Breaks a copy of the hot-reload example in each way, and reads what cargo says.

use std::fs;

use crate::scratch::{Project, ROOT, run, succeed};

fn read_original(name: &str) -> String {
    fs::read_to_string(format!("{ROOT}/examples/hot_reload/{name}")).unwrap()
}

const VERTEX: &str = "shaders/bar.vert";
const WAVE: &str = "shaders/wave.glsl";
const LAYOUTS: &str = "src/layouts.rs";

#[test]
fn mistakes_fail_the_build_at_their_line_and_only_edits_rebuild() {
    let project = Project::new();
    let manifest =
        read_original("Cargo.toml").replace("\"../", &format!("\"{ROOT}/examples/hot_reload/../"));
    project.write("Cargo.toml", manifest);
    for name in
        ["build.rs", "src/main.rs", "src/reload.rs", "shaders/bar.frag", VERTEX, WAVE, LAYOUTS]
    {
        project.write(name, read_original(name));
    }
    let rebuilds = || succeed(&mut project.cargo("build")).contains("Compiling hot_reload");
    assert!(rebuilds());
    project.write("shaders/unused.glsl", "");
    project.write("notes.txt", "");
    assert!(!rebuilds());
    for name in [VERTEX, WAVE, LAYOUTS] {
        project.write(name, read_original(name) + "\n// An edit.\n");
        assert!(rebuilds(), "{name}");
    }

    // A missing file in a skipped branch is watched, but does not rerun the script on every build.
    project.write(WAVE, read_original(WAVE) + "#ifdef FOG\n#include \"fog/fog.glsl\"\n#endif\n");
    assert!(rebuilds());
    assert!(!rebuilds());
    project.write("shaders/fog/fog.glsl", "");
    assert!(rebuilds());

    let assert_build_fails = |name: &str, contents: &[u8], expected: &[&str]| {
        project.write(name, contents);
        let output = run(&mut project.cargo("build")).expect_err(name);
        assert!(
            expected.iter().all(|word| output.contains(word)) && !output.contains("panicked"),
            "{expected:?}:\n{output}"
        );
        project.write(name, read_original(name));
    };
    let edit_original = |name, from, to| read_original(name).replace(from, to).into_bytes();
    assert_build_fails(
        LAYOUTS,
        &edit_original(LAYOUTS, "column", "offset"),
        &["shaders/bar.vert:7: ", "'column'"],
    );
    assert_build_fails(
        LAYOUTS,
        &edit_original(LAYOUTS, "column: f32", "column: [f32; 2]"),
        &["shaders/bar.vert:7: "],
    );
    assert_build_fails(
        VERTEX,
        &edit_original(VERTEX, "x = column", "x = colunm"),
        &["shaders/bar.vert:7: ", "'colunm'"],
    );
    assert_build_fails(
        WAVE,
        &edit_original(WAVE, "+ time", "+ tmie"),
        &["shaders/wave.glsl:3: ", "'tmie'"],
    );
    assert_build_fails(
        WAVE,
        &edit_original(WAVE, "6.0", "6"),
        &["shaders/wave.glsl:3: ", "(as GLSL ES 300)"],
    );
    assert_build_fails(
        WAVE,
        b"\n#include \"gone.glsl\"",
        &["shaders/wave.glsl:2: ", "included from shaders/bar.vert:2"],
    );
    assert_build_fails(WAVE, b"#include \"bar.vert\"", &["shaders/wave.glsl:1: ", "cycle"]);
    assert_build_fails(
        VERTEX,
        b"#pragma vertex_layout",
        &["shaders/bar.vert:1: ", "include a header"],
    );
    assert_build_fails(
        VERTEX,
        &read_original(VERTEX).bytes().flat_map(|byte| [byte, 0]).collect::<Vec<_>>(),
        &["shaders/bar.vert:1: ", "UTF-16"],
    );
    let as_saved = read_original(WAVE).replace("+ time", "+ tmie").replace('\n', " // 파도\r\n");
    assert_build_fails(
        WAVE,
        &[b"\xEF\xBB\xBF/* caf\xE9 */", as_saved.trim_end().as_bytes()].concat(),
        &["shaders/wave.glsl:3: ", "'tmie'"],
    );

    // Two shaders with one file name are both built, and the name alone then means neither.
    project.write("elsewhere/bar.vert", "void main() {}");
    let add_build_call = |call: &str| {
        let calls = format!("{call}?; headers.build(\"shaders/bar.frag");
        read_original("build.rs").replace("headers.build(\"shaders/bar.frag", &calls).into_bytes()
    };
    let same_file_name = add_build_call("headers.build(\"elsewhere/bar.vert\")");
    assert_build_fails("build.rs", &same_file_name, &["couldn't read", "out/bar.vert"]);
    let by_path = read_original("src/reload.rs").replace(
        "\"/bar.vert\"));",
        "\"/shaders/bar.vert\")); const _: () = assert!(include_str!(concat!(env!(\"OUT_DIR\"), \"/elsewhere/bar.vert\")).len() == 15);",
    );
    project.write("src/reload.rs", by_path);
    project.write("build.rs", same_file_name);
    assert!(rebuilds());
    project.write("src/reload.rs", read_original("src/reload.rs"));

    let variant = "headers.clone().define(\"A\", 1).build(\"shaders/bar.vert\")";
    assert_build_fails(
        "build.rs",
        &add_build_call(variant),
        &["would both be built as", "`Headers::build_as`"],
    );
    project.write("both.glsl", "#if VERTEX\nvoid main() { gl_Position = vec4(1); }\n#endif");
    let build_both_as = |name| {
        add_build_call(&format!(
            "headers.clone().define(\"VERTEX\", true).build_as(\"both.glsl\", {name:?})"
        ))
    };
    assert_build_fails(
        "build.rs",
        &build_both_as("both-fs.glsl"),
        &["both.glsl:2: ", "'gl_Position'"],
    );
    assert_build_fails("build.rs", &build_both_as("../both.vert"), &["no `..`"]);
    project.write("build.rs", build_both_as("both.v.glsl"));
    assert!(rebuilds());
    project
        .write("fur.gs", "layout(points) in; layout(points, max_vertices = 1) out; void main() {}");
    project.write("build.rs", add_build_call("headers.build(\"fur.gs\")"));
    assert!(rebuilds());
    project.write("build.rs", read_original("build.rs"));
    assert_build_fails(
        WAVE,
        b"buffer Waves { float time; };",
        &["wave.glsl:1: ", "`#version 330 core`", "`#version 430 core`"],
    );
    assert_build_fails(
        "build.rs",
        &edit_original("build.rs", "bar.frag", "wave.glsl"),
        &["cannot infer the stage"],
    );
    let without_validator = "unsafe { std::env::set_var(\"PATH\", \"\") }; let headers";
    assert_build_fails(
        "build.rs",
        &edit_original("build.rs", "let headers", without_validator),
        &["cannot run glslangValidator", "glslang-tools"],
    );
    assert!(rebuilds());
}

/// The program has no `Headers` at run time: the built text says what to attach.
#[test]
fn named_blocks_and_counts_work_from_a_build_script() {
    const TYPES: &str = "
        #[derive(instancing_core::UniformBlock)]
        pub struct Light { pub color: u32 }
        #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, instancing_core::VertexLayout)]
        #[repr(C)]
        pub struct Output { pub values: [u32; 3] }";
    const BUILD_SCRIPT: &str = r#"
        #[path = "src/types.rs"]
        mod types;
        fn main() -> Result<(), instancing_core::Error> {
            let headers = instancing_core::glsl::Headers::new()
                .add_named_block::<types::Light>("sun.glsl", "sun")
                .add_named_block::<types::Light>("lamp.glsl", "lamp")
                .add_storage::<types::Output>("results.glsl", "results")
                .add_counter("visible.glsl", "visible");
            headers.validate().validate_es().build("count.comp")
        }"#;
    const SHADER: &str = "#include <sun.glsl>
        #include <lamp.glsl>
        #include <results.glsl>
        #include <visible.glsl>
        layout(local_size_x = 1) in;
        void main() {
            visible_claim(0);
            results_store(0, Output(uvec3(sun.color, lamp.color, visible_count(0))));
        }";
    const MAIN: &str = r#"
        mod types;
        use instancing_core::{Block, Buffer, CountedDraws, Draw, Program, Shaders};
        fn main() -> Result<(), Box<dyn std::error::Error>> {
            let (_display, gl) = stage::headless()?;
            let source = include_str!(concat!(env!("OUT_DIR"), "/count.comp"));
            let program = Program::compute(&gl, &Shaders::compute(source))?;
            let results = Buffer::<types::Output>::zeroed(&gl, 1)?;
            program.attach("sun", &Block::new(&gl, &types::Light { color: 11 })?)?;
            program.attach("lamp", &Block::new(&gl, &types::Light { color: 22 })?)?;
            program.attach("visible", &CountedDraws::new(&gl, &[Draw::points().instances(0..5)])?)?;
            program.attach("results", &results)?;
            for _ in 0..3 {
                program.bind().dispatch([3, 1, 1])?;
                print!("{:?}", results.read()?[0].values);
            }
            Ok(())
        }"#;
    let project = Project::new();
    let dependencies = format!(
        "bytemuck = {{ version = '1', features = ['derive'] }}
         instancing-core = {{ path = '{ROOT}/instancing-core', default-features = false, features = ['compute'] }}"
    );
    project.write(
        "Cargo.toml",
        format!(
            "package = {{ name = 'counting', edition = '2024' }}
             [build-dependencies]\n{dependencies}
             [dependencies]\n{dependencies}\nstage.path = '{ROOT}/support/stage'"
        ),
    );
    project.write("build.rs", BUILD_SCRIPT);
    project.write("src/types.rs", TYPES);
    project.write("src/main.rs", MAIN);
    project.write("count.comp", SHADER);
    let output = succeed(&mut project.cargo("run"));
    assert!(output.contains("[11, 22, 0][11, 22, 3][11, 22, 5]"), "{output}");

    project.write("count.comp", SHADER.replace("lamp.color", "lamp.power"));
    let output = run(&mut project.cargo("build")).unwrap_err();
    assert!(output.contains("count.comp:8: ") && output.contains("'power'"), "{output}");
}
