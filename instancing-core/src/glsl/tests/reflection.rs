//! What the scanner finds in shader text.

use super::*;

fn reflect_vertex_shader(text: &str) -> Reflection {
    prepare(&Shaders::new(text, "").define("FROM_RUST", 4), GL_4_6).reflection
}

#[test]
fn only_the_last_vertex_stage_writes_the_point_size() {
    let headers = Headers::new().add_text("size", "void f() { gl_Point\\\nSize = 1.0; }");
    let shaders = Shaders::new("#include <size>", "").headers(headers);
    assert!(prepare(&shaders, GL_4_6).reflection.uses_builtin(Builtin::PointSize));
    let reflection = prepare(&shaders.geometry("x = gl_in[0].gl_PointSize;"), GL_4_6).reflection;
    assert!(reflection.has_stage(Stage::Geometry) && !reflection.has_stage(Stage::TessControl));
    assert!(!reflection.uses_builtin(Builtin::PointSize));
    assert!(
        !reflect_vertex_shader("// gl_PointSize\nint my_gl_PointSize;")
            .uses_builtin(Builtin::PointSize)
    );
}

#[test]
fn the_compiler_decides_whether_a_conditional_builtin_is_used() {
    let text = "#define TWO 2\nvoid main() {\nint id = gl_DrawIDARB;\n\
                #if FLAG == TWO\ngl_PointSize = 2.0;\n#else\nid += gl_BaseInstance;\n#endif\n}";
    for flag in [1, 2] {
        let mut program = prepare(&Shaders::new(text, "").define("FLAG", flag), GL_4_6);
        let mut probe_count = 0;
        let compiles = |stage, text: &str| {
            probe_count += 1;
            let root = RootSource::String { stage, text, inputs: "", context_version: None };
            let unit = preprocess(root, &IncludePaths::default(), "")?;
            Ok(validate_unit(unit, Path::new("probe"), stage, false).is_ok())
        };
        program.resolve_conditional_builtins(compiles).unwrap();
        let used = &program.reflection;
        assert_eq!(probe_count, 2);
        assert_eq!(
            (used.uses_builtin(Builtin::PointSize), used.uses_builtin(Builtin::BaseInstance)),
            (flag == 2, flag != 2)
        );
        assert!(used.uses_builtin(Builtin::DrawId) && !used.uses_builtin(Builtin::BaseVertex));
    }
}

#[test]
fn array_length_is_known_only_for_a_literal() {
    for text in [
        "uniform uint w[4];",
        "layout(location = 2, binding = 1) uniform highp uint\nw [ 0x4u ] ;",
        "uniform float a[2] = float[2](1, 2), b, w[4];",
        "uniform float[4] a, w;",
        "uniform float w[4][2];",
        "uniform float w[FROM_RUST];",
        "#define N (4)\nuniform float w[N];\n#undef N\n#define N 5",
        "#define N 5\n#undef N\n#define N 4\nuniform float w[N];",
        "const highp int M = 2, N = 4; void f() { const int N = 9; float w[9]; } uniform float w[N];",
        "#ifndef FROM_RUST\n#define FROM_RUST 8\n#endif\nuniform float w[FROM_RUST];",
        "#ifndef N\n#define N 4\n#endif\nuniform float w[N];",
        "#ifdef GL_ES\nuniform mediump float w[4];\n#else\nuniform float w[4];\n#endif",
        "uniform Block { float w[9]; } block; struct S { float w[7]; }; uniform float w[4];",
        "#if A\nvoid f() {\n#else\nvoid f(int i) {\n#endif\n}\nuniform float w[4];",
    ] {
        assert_eq!(reflect_vertex_shader(text).array_len("w"), Some(4), "{text}");
    }
    for text in [
        "uniform float w;",
        "uniform float w[] = float[](1, 2);",
        "float w[4]; // uniform float w[4];",
        "#define N 2 + 2\nuniform float w[N];",
        "#define N (2) + (2)\nuniform float w[N];",
        "#define N (FROM_RUST * 2)\nuniform float w[N];",
        "const int N = 2 * 2; uniform float w[N];",
        "uniform float w[max(2, 4)];",
        "#ifdef GL_ES\n#define N 2\n#else\n#define N 4\n#endif\nuniform float w[N];",
        "#ifdef GL_ES\n#define N 2\n#else\nconst int N = 4;\n#endif\nuniform float w[N];",
        "#define N 2\n#if A\n#undef N\n#define N 4\n#endif\nuniform float w[N];",
        "#if A\n#define N 2\n#endif\n#ifndef N\n#define N 4\n#endif\nuniform float w[N];",
        "#ifdef GL_ES\nuniform float w[2];\n#else\nuniform float w[4];\n#endif",
        "uniform float w[\n#ifdef GL_ES\n2\n#else\n4\n#endif\n];",
    ] {
        assert_eq!(reflect_vertex_shader(text).array_len("w"), None, "{text}");
    }
    let reflection = reflect_vertex_shader(
        "struct Map { mat4 cascades[3]; }; uniform struct Light { vec3 at; Map maps[2]; } sun, lamps[8];",
    );
    let names = ["lamps", "sun.maps", "lamps[7].maps[1].cascades", "sun.at", "lamps[1]", "maps"];
    let expected = [Some(8), Some(2), Some(3), None, None, None];
    assert_eq!(names.map(|name| reflection.array_len(name)), expected);
}

#[test]
fn layout_qualifiers_are_known_unless_a_macro_or_a_condition_hides_them() {
    for (declaration, expected) in [
        ("uniform atomic_uint count;", Some(0)),
        ("layout(binding = FROM_RUST, offset = 8) uniform atomic_uint count;", Some(4)),
        ("layout(binding = 1 + 1) uniform atomic_uint count;", None),
        ("#define LAYOUT layout(binding = 2)\nLAYOUT uniform atomic_uint count;", None),
        ("#if A\nlayout(binding = 2)\n#endif\nuniform atomic_uint count;", None),
    ] {
        assert_eq!(
            reflect_vertex_shader(declaration).uniform_binding("count"),
            expected,
            "{declaration}"
        );
    }
    let reflection =
        reflect_vertex_shader("layout(location = 0, component = 2) in vec2 a; in vec2 b;");
    assert_eq!(
        ["a", "b", "c"].map(|name| reflection.input_component(name)),
        [Some(2), Some(0), None]
    );
    for (declaration, expected) in [
        ("layout(local_size_x = 64) in;", Some([64, 1, 1])),
        ("#define N 8\nlayout(local_size_z = 2, local_size_y = N) in;", Some([1, 8, 2])),
        ("layout(local_size_x = 8 * 8) in;", None),
        ("#if A\nlayout(local_size_x = 8) in;\n#else\nlayout(local_size_x = 4) in;\n#endif", None),
    ] {
        let program =
            PreparedProgram::for_compute(&Shaders::from_stage(Stage::Compute, declaration), GL_4_6);
        assert_eq!(program.unwrap().reflection.local_size, expected, "{declaration}");
    }
}

fn to_name_set(names: &[&str]) -> OrderedSet<String> {
    let mut set = OrderedSet::default();
    for &name in names {
        set.insert(name.to_owned());
    }
    set
}

#[test]
fn uniform_blocks_have_their_member_order_and_matrix_order() {
    let reflection = reflect_vertex_shader(
        "uniform A { float x, y[2];\n#if B\nint b;\n#endif\nmat4 z; } a;
         uniform B { layout(row_major) mat4 m; }; layout(row_major) uniform;
         uniform C { mat4 m; }; layout(column_major) uniform D { mat4 m; };",
    );
    let blocks: Vec<_> = reflection.uniform_blocks.iter().collect();
    let summary =
        blocks.iter().map(|it| (&*it.name, it.instance_name.as_deref(), it.has_row_major_member()));
    let expected =
        [("A", Some("a"), false), ("B", None, true), ("C", None, true), ("D", None, false)];
    assert_eq!(Vec::from_iter(summary), expected);
    assert!(blocks[0].has_member_order(&to_name_set(&["x", "y", "z"])));
    assert!(!blocks[0].has_member_order(&to_name_set(&["x", "z", "y"])));
}

#[test]
fn a_member_order_must_hold_in_every_selection_of_branches() {
    for (members, expected) in [
        ("#if A\nint a, b;\n#elif B\nint a, c, b;\n#else\nint a, b;\n#endif", true),
        ("#if A\nint a;\n#else\nint a;\n#endif\n#if B\nint b;\n#endif", true),
        ("#if A\nint a, b;\n#else\nint b, a;\n#endif", false),
        ("#if A\nint b;\n#elif B\nint c;\n#else\nint d;\n#endif\nint a, b;", false),
        ("#if A\nint a;\n#endif\nint b;\n#if B\n#else\nint a;\n#endif", false),
    ] {
        let reflection = reflect_vertex_shader(&format!("uniform Block {{\n{members}\n}};"));
        let block = reflection.uniform_blocks.first().unwrap();
        assert_eq!(block.has_member_order(&to_name_set(&["a", "b"])), expected, "{members}");
    }
}

fn reflect_buffer_block(text: &str) -> BufferBlock {
    let [block] = reflect_vertex_shader(text).buffer_blocks.values().try_into().unwrap();
    block
}

/// Returns the variables of the block `B`.
fn compute_buffer_layout(text: &str) -> Option<Vec<BufferVariable>> {
    let reflection = reflect_vertex_shader(text);
    assert!(reflection.buffer_blocks.keys().contains("B"), "{text}");
    reflection.compute_buffer_layout("B")
}

/// The expected values are worked out by hand from the specification's rules.
#[test]
fn buffer_variables_follow_std430_and_std140() {
    let describe = |packing: &str| -> Vec<String> {
        let variables = compute_buffer_layout(&format!(
            "struct Inner {{ vec2 v; }};
             struct S {{ vec3 a; float b; float c[2]; mat2x3 m; Inner inner[2]; }};
             layout({packing}) buffer B {{ uint count; layout(row_major) mat2x3 r; S s[]; }};"
        ));
        let describe_variable = |it: BufferVariable| {
            format!(
                "{} {} @{} [{}x{}] m{} top[{}x{}]",
                it.ty.unwrap().name(),
                it.name,
                it.offset,
                it.array_len,
                it.array_stride,
                it.matrix_stride,
                it.top_level_array_len,
                it.top_level_array_stride,
            )
        };
        variables.unwrap().into_iter().map(describe_variable).collect()
    };
    assert_eq!(
        describe("std430"),
        [
            "uint count @0 [1x0] m0 top[1x0]",
            "mat2x3 r @8 [1x0] m8 top[1x0]",
            "vec3 s[0].a @32 [1x0] m0 top[0x80]",
            "float s[0].b @44 [1x0] m0 top[0x80]",
            "float s[0].c[0] @48 [2x4] m0 top[0x80]",
            "mat2x3 s[0].m @64 [1x0] m16 top[0x80]",
            "vec2 s[0].inner[0].v @96 [1x0] m0 top[0x80]",
            "vec2 s[0].inner[1].v @104 [1x0] m0 top[0x80]",
        ]
    );
    assert_eq!(
        describe("std140"),
        [
            "uint count @0 [1x0] m0 top[1x0]",
            "mat2x3 r @16 [1x0] m16 top[1x0]",
            "vec3 s[0].a @64 [1x0] m0 top[0x112]",
            "float s[0].b @76 [1x0] m0 top[0x112]",
            "float s[0].c[0] @80 [2x16] m0 top[0x112]",
            "mat2x3 s[0].m @112 [1x0] m16 top[0x112]",
            "vec2 s[0].inner[0].v @144 [1x0] m0 top[0x112]",
            "vec2 s[0].inner[1].v @160 [1x0] m0 top[0x112]",
        ]
    );
    let text = "layout(std430) buffer; layout(binding = 3) readonly buffer B { vec3 v[]; } b;";
    let block = reflect_buffer_block(text);
    let variable = &compute_buffer_layout(text).unwrap()[0];
    assert_eq!((block.binding, block.is_readonly), (Some(3), true));
    assert_eq!((&*variable.name, variable.array_len, variable.array_stride), ("v[0]", 0, 16));
}

#[test]
fn buffer_layout_is_unknown_where_the_text_does_not_determine_it() {
    for text in [
        "buffer B { float v[]; };",
        "layout(std430, shared) buffer B { float v[]; };",
        "layout(std430) buffer B { layout(offset = 8) float v[]; };",
        "layout(std430) buffer B { Unknown v[]; };",
        "#define float double\nlayout(std430) buffer B { float v[]; };",
        "layout(std430) buffer B {\n#if A\nint n;\n#endif\nfloat v[]; };",
        "struct S { int n;\n#if A\nint m;\n#endif\n}; layout(std430) buffer B { S v[]; };",
        "#if A\nlayout(std430) buffer B { int v[]; };\n#else\nlayout(std430) buffer B { vec2 v[]; };\n#endif",
        "#define MORE float v[];\nlayout(std430) buffer B { int n; MORE };",
        "struct S { S s; }; layout(std430) buffer B { S v[]; };",
        "struct T { int n; }; struct S { T t[2000000000]; }; layout(std430) buffer B { S v[]; };",
    ] {
        assert_eq!(compute_buffer_layout(text), None, "{text}");
    }
}

#[test]
fn buffer_block_is_unreferenced_only_if_no_name_of_it_occurs_again() {
    for (text, expected) in [
        ("buffer B { int n; float v[]; }; void main() { int B2; } // v", false),
        ("buffer B { float v[]; } b; void main() { float v; }", false),
        ("buffer B { int n; float v[]; }; void main() { v[0] = 1.0; }", true),
        ("buffer B { float v[]; } b;\n#define FIRST b.v[0]", true),
        ("#define MEMBERS float v[];\nbuffer B { MEMBERS };", true),
        ("#define USE(x) v##x\nbuffer B { float v1[]; };", true),
    ] {
        assert_eq!(reflect_buffer_block(text).is_referenced, expected, "{text}");
    }
}
