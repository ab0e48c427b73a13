//! Preparation of shader text: versions, rewriting, logs and limits.

mod codegen;
mod reflection;

use std::path::Path;

use super::codegen::generate_inputs_header;
use super::diagnostics::{parse_log, truncate_log};
use super::ordered_map::OrderedSet;
use super::prepare::{BASE_VERTEX_UNIFORM, PreparedProgram, Target};
use super::preprocess::{IncludePaths, LineNumbering, RootSource, Stage, preprocess};
use super::reflect::{BufferBlock, BufferVariable, Builtin, Reflection};
use super::validation::{infer_stage, validate_unit};
use super::{Headers, Shaders};
use crate::VertexLayout;
use crate::error::ErrorKind;
use crate::format::{AttributeType, Component, F10_11_11, Format, I2_10_10_10, U2_10_10_10};

const GL_3_3: Target =
    Target { is_es: false, version: (3, 3), emulates_base_vertex: false, webgl_multi_draw: false };
const GL_4_6: Target = Target { version: (4, 6), ..GL_3_3 };
const ES_3_0: Target =
    Target { is_es: true, version: (3, 0), emulates_base_vertex: true, ..GL_3_3 };
const ES_3_2: Target = Target { is_es: true, version: (3, 2), ..GL_3_3 };

#[derive(VertexLayout)]
#[layout(crate = crate)]
struct Point {
    _position: [f32; 2],
}

fn prepare(shaders: &Shaders, target: Target) -> PreparedProgram {
    PreparedProgram::for_drawing::<Point>(shaders, target).unwrap()
}

fn prepare_sources(shaders: &Shaders, target: Target) -> Vec<String> {
    prepare(shaders, target).stages.iter().map(|it| it.to_source(LineNumbering::Original)).collect()
}

#[test]
fn each_vendors_log_format_is_parsed() {
    let log = "0:3(1): warning: unused\n0:7(12): error: a\n0(8) : error C1008: b\n\
               WARNING: 0:2: no\nERROR: 1:9: 'c' : d\nERROR: 2 compilation errors.\n";
    let diagnostics: Vec<_> = parse_log(log).iter().map(|it| (it.line, it.message)).collect();
    assert_eq!(diagnostics, [(7, "error: a"), (8, "error C1008: b"), (9, "'c' : d")]);
    let long_log = "0:3(1): warning: unused\n".repeat(100) + "0:7(12): error: a";
    assert_eq!(truncate_log(&long_log), "0:7(12): error: a\nand 100 more lines");
}

/// Firefox's log has a hash in place of the name.
#[test]
fn a_duplicate_with_a_hashed_name_is_found_among_many_names() {
    let uniforms: String = (0..20).map(|index| format!("uniform float a{index};\n")).collect();
    let vertex = uniforms + "uniform Light { vec3 tint; };";
    let program = prepare(&Shaders::new(vertex, "uniform Fog { vec3 tint; };"), ES_3_0);
    let error = program.build_link_error("Ambiguous field 'webgl_5f3a'").to_string();
    assert!(error.contains("`tint` is declared twice"), "{error}");
}

#[test]
fn stage_is_inferred_from_the_file_name() {
    for (names, expected) in [
        ("text.v.glsl vertex.glsl main-vs.glsl sky.vs SKY.VERT", Some(Stage::Vertex)),
        ("skyVertex.glsl VertexShader.glsl frag_depth.vert", Some(Stage::Vertex)),
        ("sky.frag.glsl text.f.glsl fs_sky.glsl 1.2.sky.fs", Some(Stage::Fragment)),
        ("vertex_color.frag sky.glsl.frag", Some(Stage::Fragment)),
        ("fur.geom fur.gs", Some(Stage::Geometry)),
        ("land.tesc land.tcs tess_control.glsl", Some(Stage::TessControl)),
        ("land.tese land.tes tess_eval.glsl", Some(Stage::TessEvaluation)),
        ("cull.comp cull.cs.glsl", Some(Stage::Compute)),
        ("wave.glsl g_buffer.glsl convert.glsl .glsl vertex/sky.glsl", None),
    ] {
        for name in names.split(' ') {
            assert_eq!(infer_stage(Path::new(name)).ok(), expected, "{name}");
        }
    }
}

fn prepare_versions(shaders: &Shaders, target: Target) -> Vec<String> {
    prepare(shaders, target).stages.iter().map(|stage| stage.version.to_string()).collect()
}

#[test]
fn default_version_is_the_lowest_that_the_program_needs() {
    let empty = || Shaders::new("", "");
    assert_eq!(prepare_versions(&empty(), GL_4_6), ["330 core"; 2]);
    assert_eq!(prepare_versions(&empty(), ES_3_2), ["300 es"; 2]);
    assert_eq!(prepare_versions(&empty().geometry(""), GL_4_6), ["330 core"; 3]);
    assert_eq!(prepare_versions(&empty().geometry(""), ES_3_2), ["320 es"; 3]);
    assert_eq!(prepare_versions(&empty().tessellation("", ""), GL_4_6), ["400 core"; 4]);
    assert_eq!(prepare_versions(&Shaders::new("", "#version 310 es"), ES_3_2), ["310 es"; 2]);
    assert_eq!(prepare_versions(&Shaders::new("", "#version 150"), GL_4_6), ["330 core", "150"]);
    let header = Shaders::new("", "#pragma instancing_min_version 430 310");
    assert_eq!(prepare_versions(&header, GL_4_6), ["430 core"; 2]);
    assert_eq!(prepare_versions(&header, ES_3_2), ["310 es"; 2]);
}

#[test]
fn default_precisions_cover_exactly_the_types_of_the_version() {
    let source = prepare_sources(&Shaders::new("", ""), ES_3_0).remove(0);
    assert!(source.contains("highp float;") && source.contains("highp usampler2DArray;"));
    assert!(!source.contains("image2D"), "{source}");
}

#[test]
fn conditional_text_never_raises_the_version_above_the_contexts() {
    let headers = Headers::new().add_text("new", "#version 430").add_text("old", "#version 330");
    let vertex_versions = |text: &str| {
        let shaders = Shaders::new(text, "").headers(headers.clone());
        [GL_3_3, GL_4_6, ES_3_0].map(|target| prepare_versions(&shaders, target).remove(0))
    };
    assert_eq!(
        vertex_versions("#if A\n#pragma instancing_min_version 430 310\n#endif"),
        ["330 core", "430 core", "300 es"]
    );
    assert_eq!(
        vertex_versions("#if A\n#include <new>\n#else\n#include <old>\n#endif"),
        ["330", "430", "300 es"]
    );
    assert_eq!(
        vertex_versions("#ifdef GL_ES\n#version 100\n#else\n#version 150\n#endif"),
        ["150", "150", "100"]
    );
    assert_eq!(vertex_versions("#version 150\n#if 0\n#version 330\n#endif"), ["150"; 3]);
}

#[test]
fn a_missing_include_is_described_by_what_was_searched() {
    for (headers, expected_kind, has_search_hint) in [
        (Headers::new(), ErrorKind::Shader, true),
        (Headers::new().add_text("other", ""), ErrorKind::File, true),
        (Headers::new().search("."), ErrorKind::File, false),
    ] {
        let shaders = Shaders::new("#include <gone>", "").headers(headers);
        let error = PreparedProgram::for_drawing::<Point>(&shaders, GL_4_6).err().unwrap();
        assert_eq!(error.kind(), expected_kind, "{error}");
        assert_eq!(error.to_string().contains("no directory is searched"), has_search_hint);
    }
}

#[test]
fn base_vertex_is_added_only_where_the_id_is_read() {
    let emulating = Target { emulates_base_vertex: true, ..GL_3_3 };
    let unaffected = Shaders::new("int my_gl_VertexID; // gl_VertexID", "");
    assert_eq!(prepare_sources(&unaffected, emulating), prepare_sources(&unaffected, GL_3_3));
    let condition = Shaders::new("#ifdef gl_VertexID\n#endif", "");
    assert!(prepare_sources(&condition, emulating)[0].contains("#ifdef gl_VertexID\n"));
    let shaders = Shaders::new(
        "#extension all : warn\n#define ID gl_VertexID\nin int gl_VertexID;\nx = 2*gl_VertexID;",
        "",
    );
    assert!(!prepare_sources(&shaders, GL_3_3)[0].contains(BASE_VERTEX_UNIFORM));
    let sum = format!("(gl_VertexID + {BASE_VERTEX_UNIFORM})");
    assert_eq!(
        prepare_sources(&shaders, emulating)[0],
        format!(
            "#version 330 core\n#line 1 0\n#extension all : warn\nuniform int {BASE_VERTEX_UNIFORM};\n\
             #line 2 0\n#define ID {sum}\nin int gl_VertexID;\nx = 2*{sum};\n"
        )
    );
}

/// Allocated bytes stand in for time, which a test cannot measure reliably.
#[test]
fn work_is_proportional_to_the_input_size() {
    let create_inputs = |count: usize| {
        let missing =
            (0..count).map(|index| format!("#ifdef GL_ES\n#include <gone{index}>\n#endif\n"));
        let headers =
            (0..count).fold(Headers::new(), |all, index| all.add_text(index.to_string(), ""));
        let recursive =
            format!("#define A {}\n{}", "A+".repeat(count), "#if A\n#endif\n".repeat(count));
        [
            Shaders::new(missing.collect::<String>(), "").headers(headers),
            Shaders::new(recursive, ""),
        ]
    };
    let count_bytes =
        |shaders| allocation_counter::measure(|| _ = prepare(&shaders, GL_4_6)).bytes_total;
    let [small, large] = [250, 2000].map(|count| create_inputs(count).map(count_bytes));
    for (small, large) in small.into_iter().zip(large) {
        assert!(large < 12 * small, "8 times the input allocates {large} bytes instead of {small}");
    }
}

#[test]
fn random_text_gets_exactly_one_version_and_never_panics() {
    const FRAGMENTS: &str = "#|\n#version |\n#line |\n#extension |\n#pragma vertex_layout\n|\n#pragma once\n|\n#if |\n#endif|\
        \n#elif |\n#define x |\n#ifndef x\n#define x\n|\n#undef x\n|\n#include <a>\n|include| |\n|\r|\\|/|*|\"|x|é|\u{feff}|\0|300 es|\
        4294967295|18446744073709551615|true|defined|(|)|[|]|{|}|;|,|=|-|0|uniform |const |struct |\
        layout(std430) buffer |gl_VertexID";
    let fragments: Vec<_> = FRAGMENTS.split('|').collect();
    let mut random = fastrand::Rng::with_seed(5);
    let mut accepted_count = 0;
    for _ in 0..10_000 {
        let mut random_text = || -> String {
            (0..random.usize(..24)).map(|_| fragments[random.usize(..fragments.len())]).collect()
        };
        let vertex = format!("#if 1{}\n#endif", random_text());
        let shaders =
            Shaders::new(&vertex, "").headers(Headers::new().add_text("a", random_text()));
        let Ok(program) = PreparedProgram::for_drawing::<Point>(&shaders, ES_3_0) else { continue };
        let stage = &program.stages[0];
        let text = stage.to_source(LineNumbering::Original);
        assert!(text.starts_with("#version ") && !text.contains("\n#version "), "{vertex:?}");
        let log = format!("0:{}(9): error: `x'", random.usize(..12));
        assert!(program.build_compile_error(stage, &log, &log).to_string().contains(&log));
        for (name, _) in program.reflection.buffer_blocks.iter() {
            program.reflection.compute_buffer_layout(name);
        }
        accepted_count += 1;
    }
    assert!(accepted_count > 2000, "{accepted_count}");
}
