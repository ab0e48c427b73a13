//! The generated headers, checked with glslang.

use super::*;

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(transparent)]
struct Half(u16);

impl AttributeType for Half {
    const FORMAT: Format = Format::of(Component::F16);
}

/// Has each conversion and component type that GLSL ES can read.
#[derive(Clone, Copy, VertexLayout)]
#[layout(crate = crate, fetch)]
#[per_instance]
struct AllFormats {
    _byte: u8,
    #[normalized]
    _snorm: [i8; 3],
    _signed: [i16; 3],
    _halves: [[Half; 3]; 2],
    #[layout(scaled)]
    _scaled: u16,
    #[normalized]
    _unorm32: [u32; 2],
    #[normalized]
    #[layout(bgra)]
    _bgra: I2_10_10_10,
    #[layout(scaled)]
    _packed: U2_10_10_10,
    _model: [[f32; 3]; 4],
}

fn assert_glslang_accepts(text: &str, stage: Stage, is_es: bool) {
    let root = RootSource::String { stage, text, inputs: "", context_version: None };
    let unit = preprocess(root, &IncludePaths::default(), "").unwrap();
    validate_unit(unit, Path::new("test"), stage, is_es).unwrap();
}

#[test]
fn glslang_accepts_fetch_headers_and_merged_shaders() {
    #[derive(VertexLayout)]
    #[layout(crate = crate, fetch)]
    struct Sprite {
        _corner: [f32; 2],
        #[per_instance]
        _glow: F10_11_11,
        #[divisor(4)]
        _team: [u8; 3],
    }
    #[derive(VertexLayout)]
    #[layout(crate = crate, fetch)]
    #[per_instance]
    struct Doubles {
        _position: [f64; 2],
    }
    let main = "void main() { gl_Position = vec4(_glow, gl_VertexID); }";
    let shaders = Shaders::new(format!("#pragma vertex_layout\n{main}"), "");
    for target in [Target { emulates_base_vertex: true, ..GL_3_3 }, ES_3_0] {
        let headers = generate_inputs_header::<Sprite>() + &generate_inputs_header::<AllFormats>();
        assert_glslang_accepts(&(headers + main), Stage::Vertex, target.is_es);
        let program = PreparedProgram::for_drawing::<Sprite>(&shaders, target).unwrap();
        let merged = program.stages[0].to_source(LineNumbering::Original);
        assert!(merged.contains(&format!("vertex_id() + {BASE_VERTEX_UNIFORM})")), "{merged}");
        assert_glslang_accepts(&merged, Stage::Vertex, target.is_es);
    }
    assert_glslang_accepts(
        &(generate_inputs_header::<Doubles>() + "void main() {}"),
        Stage::Vertex,
        false,
    );
}

/// `barrier()` is valid only in a function that is named `main`.
#[test]
fn a_skipped_fetch_header_does_not_rename_main_in_other_stages() {
    let text = format!(
        "#ifdef VERTEX\n{}#endif\nlayout(vertices = 1) out; void main() {{ barrier(); }}",
        generate_inputs_header::<AllFormats>()
    );
    assert_glslang_accepts(&text, Stage::TessControl, true);
}

/// Any other identifier could be replaced by a macro of the user's, or could clash with a variable.
#[test]
#[cfg(feature = "compute")]
fn generated_code_uses_only_glsl_names_public_names_and_private_names() {
    use std::collections::BTreeSet;

    use crate::glsl::preprocess::{is_generated_name, tokenize};

    const GLSL_NAMES: &str = "GL_ES __VERSION__ abs atomicAdd atomicAnd atomicOr attribute binding \
        bool buffer clamp define defined elif else endif float floatBitsToUint gl_InstanceID \
        gl_VertexID highp if ifdef ifndef in int isnan ivec2 ivec3 layout location main mat2x3 mat4x3 \
        max min packHalf2x16 readonly return sign std430 struct texelFetch true trunc uint \
        uintBitsToFloat undef uniform usampler2D usamplerBuffer uvec2 uvec3 uvec4 vec2 vec3 vec4 void";
    #[derive(Clone, Copy, VertexLayout)]
    #[layout(crate = crate)]
    struct Unaligned {
        _bytes: [u8; 3],
    }
    let headers = Headers::new()
        .add::<AllFormats>("a")
        .add::<Unaligned>("b")
        .add_storage::<AllFormats>("c", "user")
        .add_storage::<Unaligned>("d", "user2")
        .add_counter("e", "user3");
    let includes =
        "#include <a>\n#include <b>\n#include <c>\n#include <d>\n#include <e>\nvoid main() {}";
    let program = PreparedProgram::for_drawing::<AllFormats>(
        &Shaders::new(includes, "").headers(headers),
        GL_4_6,
    );
    let lines = &program.unwrap().stages[0].unit.lines;
    let code =
        lines.iter().filter(|line| !matches!(line.directive(), Some(("pragma" | "error", _))));
    let is_public = |name: &str| {
        name.starts_with(['_'])
            || name.starts_with("user")
            || matches!(name, "AllFormats" | "Unaligned")
    };
    let unexpected: BTreeSet<_> = code
        .flat_map(|line| tokenize(&line.text))
        .filter(|token| token.starts_with(char::is_alphabetic))
        .filter(|name| !is_generated_name(name) && !is_public(name))
        .filter(|name| !GLSL_NAMES.split_whitespace().any(|known| known == *name))
        .collect();
    assert_eq!(unexpected, BTreeSet::new());
}
