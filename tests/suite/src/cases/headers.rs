//! Defines, conditional includes and generated headers, as the driver compiles them.

use instancing_core::ErrorKind::{Inactive, Mismatch, Shader};
use instancing_core::glsl::Headers;
use instancing_core::{
    Attach, Block, Buffer, CountedDraws, Program, Shaders, UniformBlock, VertexArray, VertexLayout,
};

use super::compute::kernel;
use crate::probe::{COPY, Each, Fetched, ONE, Pair, SHOW, counting, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    booleans_have_their_value_in_conditions,
    a_skipped_storage_include_links_on_every_context,
    a_compiled_storage_include_names_its_version unless COMPUTE,
    conditional_text_need_not_be_glsl,
    conditional_text_never_hides_a_blocks_member_order,
    an_array_of_unknown_length_accepts_surplus_values,
    fetched_inputs_do_not_depend_on_how_main_is_written,
    user_names_do_not_affect_fetch_code,
    user_names_do_not_affect_storage_code if COMPUTE,
    conflicting_block_members_are_both_named,
    conflicting_storage_headers_are_both_named if COMPUTE,
    the_compiled_branch_selects_among_headers_of_one_name if COMPUTE,
    named_blocks_have_their_own_members,
    named_blocks_are_checked_under_their_names,
    count_is_what_earlier_dispatches_claimed if COMPUTE,
    count_is_readable_in_a_vertex_shader if COMPUTE if VERTEX_STORAGE,
];

#[derive(UniformBlock)]
struct Light {
    color: [u32; 2],
}

#[derive(UniformBlock)]
struct Fog {
    color: u32,
}

/// Returns a vertex shader that outputs `uvec4(values)` at pixel 0.
fn vertex_shader(declarations: &str, values: &str) -> String {
    format!("{declarations}\n{SHOW} void main() {{ show(0u, uvec4({values})); }}")
}

fn link(rig: &Rig, headers: &Headers, declarations: &str, values: &str) -> Outcome<Program<()>> {
    let shaders = Shaders::new(vertex_shader(declarations, values), COPY);
    Program::link(&rig.gl, &shaders.headers(headers.clone()))
}

fn read_output(rig: &Rig, program: &Program<()>) -> Outcome<[u32; 4]> {
    let array = VertexArray::new(&rig.gl, ())?;
    Ok(rig.words(|| program.bind().draw(&array, ONE))?[0])
}

fn booleans_have_their_value_in_conditions(rig: &Rig) -> Outcome {
    for flag in [false, true] {
        for condition in [
            "#if FLAG",
            "#if FLAG == true",
            "#if FLAG != false",
            "#if 0\n#elif true == FLAG",
            "#define IS_SET(x) (x == true)\n#if IS_SET(FLAG)",
            "#ifndef GL_none\n#define USE FLAG\n#endif\n#if USE",
            "#define OFF false\n#if FLAG != OFF",
        ] {
            let declarations =
                format!("{condition}\n#define VALUE 2\n#else\n#define VALUE 1\n#endif");
            let headers = Headers::new().define("FLAG", flag);
            let program = link(rig, &headers, &declarations, "VALUE, FLAG ? 2 : 1, !FLAG, 9")?;
            let expected = if flag { [2, 2, 0, 9] } else { [1, 1, 1, 9] };
            assert_eq!(read_output(rig, &program)?, expected, "{condition}");
        }
    }
    Ok(())
}

fn a_skipped_storage_include_links_on_every_context(rig: &Rig) -> Outcome {
    let headers = Headers::new().add_storage::<Each>("all", "all").add_counter("seen", "seen");
    for condition in ["__VERSION__ >= 9000", "defined(GL_none)", "0"] {
        let includes = format!("#if {condition}\n#include <all>\n#include <seen>\n#endif");
        assert_eq!(read_output(rig, &link(rig, &headers, &includes, "7")?)?, [7; 4], "{condition}");
    }
    Ok(())
}

fn a_compiled_storage_include_names_its_version(rig: &Rig) -> Outcome {
    let headers = Headers::new().add_storage::<Each>("all", "all");
    let by_version = "#if __VERSION__ >= 430\n#include <all>\n#endif";
    assert_eq!(read_output(rig, &link(rig, &headers, by_version, "7")?)?, [7; 4]);
    let is_desktop = rig.gl.capabilities().api == instancing_core::Api::Gl;
    let version = if is_desktop { "`#version 430 core`" } else { "`#version 310 es`" };
    refused(link(rig, &headers, "#if 1\n#include <all>\n#endif", "all_len()"), Shader, &[version]);
    Ok(())
}

fn conditional_text_need_not_be_glsl(rig: &Rig) -> Outcome {
    for text in [
        "extern \"C\" {}",
        "char quote = '\\'', others[] = \"$@`\"; int million = 1'000'000;",
        "#define NAME \"caf\u{e9}\"\n#pragma message(\"it's C++\")\n#error \"no\"",
    ] {
        let headers = Headers::new().add_text("shared.h", text);
        let program = link(rig, &headers, "#ifdef __cplusplus\n#include <shared.h>\n#endif", "7")?;
        assert_eq!(read_output(rig, &program)?, [7; 4], "{text}");
    }
    Ok(())
}

fn conditional_text_never_hides_a_blocks_member_order(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Range {
        near: u32,
        far: u32,
    }
    #[derive(UniformBlock)]
    struct View {
        range: Range,
        first: u32,
        last: u32,
        turn: [[f32; 2]; 2],
    }
    let view = View { range: Range { near: 1, far: 2 }, first: 3, last: 4, turn: [[0.0; 2]; 2] };
    let block = Block::new(&rig.gl, &view)?;
    let range = "struct Range { uint near; uint far; };";
    let declaration =
        "layout(std140) uniform View { Range range; uint first; uint last; mat2 turn; };";
    let attach_with = |from: &str, to: &str| -> Outcome<Program<()>> {
        let text = format!("{range}\n{declaration}").replace(from, to);
        let values = "range.near, range.far, first, last + uint(turn[0][1])";
        let program = link(rig, &Headers::new(), &text, values)?;
        program.attach("View", &block).map(|()| program)
    };
    let select = |compiled: &str, skipped: &str| {
        [
            format!("\n#if 0\n{skipped}\n#else\n{compiled}\n#endif\n"),
            format!("\n#if 1\n{compiled}\n#else\n{skipped}\n#endif\n"),
        ]
    };
    for (expected, other) in [
        ("uint first; uint last;", "uint last; uint first;"),
        ("uint near; uint far;", "uint far; uint near;"),
        (range, "struct Range { uint far; uint near; };"),
        (declaration, &declaration.replace("first; uint last", "last; uint first")),
        (declaration, &declaration.replace("std140", "std140, row_major")),
    ] {
        for text in select(other, expected) {
            refused(attach_with(expected, &text), Mismatch, &["`View`"]);
        }
        // Branches that agree on the order are accepted.
        let [text, _] = select(expected, &expected.replace("uint", "mediump uint"));
        assert_eq!(read_output(rig, &attach_with(expected, &text)?)?, [1, 2, 3, 4], "{text}");
    }
    for (before, suffix) in [("mat2", ""), ("layout(std140)", " uniform;")] {
        let [row, column] = ["row", "column"].map(|order| format!("layout({order}_major){suffix}"));
        for text in select(&row, &column) {
            refused(attach_with(before, &(text + before)), Mismatch, &["`row_major`"]);
        }
    }
    // Only the struct that the block uses counts.
    let other = "struct Other { uint near; uint far; }; struct Range { uint far; uint near; };";
    refused(attach_with(range, other), Mismatch, &["`View`"]);
    attach_with(range, &format!("struct Other {{ uint far; uint near; }}; {range}")).map(drop)
}

fn an_array_of_unknown_length_accepts_surplus_values(rig: &Rig) -> Outcome {
    let declarations = "#define COUNT (BONES * 2)\nuniform uint weights[COUNT];";
    let program = link(rig, &Headers::new().define("BONES", 4), declarations, "weights[0]")?;
    program
        .bind()
        .set_slice(&program.uniform_slice("weights")?, &[5_u32, 6, 7, 8, 9, 10, 11, 12])?;
    assert_eq!(read_output(rig, &program)?, [5; 4]);
    Ok(())
}

/// Draws instances 0 to 99 of a fetched layout, and checks that each outputs `[index, 1, 1, 1]`.
fn assert_fetches_each_instance(rig: &Rig, shaders: &Shaders) -> Outcome {
    let array = VertexArray::<Fetched>::new(&rig.gl, &counting(&rig.gl, 100)?)?;
    let program = Program::link(&rig.gl, shaders)?;
    let expected: Vec<_> = (0..100).map(|index| [index, 1, 1, 1]).collect();
    assert_eq!(rig.words(|| program.bind().draw(&array, ONE))?[..100], expected, "{shaders:?}");
    Ok(())
}

fn fetched_inputs_do_not_depend_on_how_main_is_written(rig: &Rig) -> Outcome {
    for text in [
        "#pragma vertex_layout\n#undef main\nvoid main() { BODY }",
        "#pragma vertex_layout\nvoid main();\nvoid main() { BODY }",
        "void main(void);\n#pragma vertex_layout\nvoid\nmain\n(void) { BODY }",
        "#pragma vertex_layout\n#define ENTRY main\nvoid ENTRY() { BODY }",
        "#pragma vertex_layout\nstruct Lights { int main; };\nvoid main() { BODY }",
        "void run(); void main() { run(); }\n#pragma vertex_layout\nvoid run() { BODY }",
    ] {
        let text = text.replace("BODY", "show(uint(gl_InstanceID), uvec4(first, 1, 1, 1));");
        assert_fetches_each_instance(rig, &Shaders::new(format!("{SHOW}\n{text}"), COPY))?;
    }
    Ok(())
}

fn user_names_do_not_affect_fetch_code(rig: &Rig) -> Outcome {
    let vertex = format!(
        "{SHOW}\n#define x !\n#define INSTANCING_FETCH_ALL !\n#pragma vertex_layout
         uniform uint instancing_batch, instancing_mesh, instancing_records_0, instancing_base_vertex;
         void main() {{ show(uint(gl_InstanceID), uvec4(first, 1u + instancing_records_0, 1, 1)); }}"
    );
    assert_fetches_each_instance(rig, &Shaders::new(&vertex, COPY))?;
    let reserved = Shaders::new(vertex, COPY).define("instancing_private_first", 1);
    refused(
        Program::<Fetched>::link(&rig.gl, &reserved),
        Shader,
        &["instancing_private_first", "reserves"],
    );
    Ok(())
}

fn user_names_do_not_affect_storage_code(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]
    #[repr(C)]
    struct Level {
        #[normalized]
        level: [u8; 4],
    }
    let headers = Headers::new()
        .add_storage::<Each>("a", "records")
        .add_storage::<Level>("b", "records_in")
        .add_counter("c", "first_texel")
        .define("low", "!")
        .define("high", "!")
        .define("instancing_i", "!")
        .define("INSTANCING_READ_ONLY", 1);
    let body = "if (i < 2) records_in_store(i, Level(vec4(records_load(i).first) / 255.0)); first_texel_claim(0)";
    let program = kernel(rig, headers, &["a", "b", "c"], body)?;
    let output = Buffer::<Level>::zeroed(&rig.gl, 2)?;
    let counted = CountedDraws::new(&rig.gl, &[ONE.instances(0..9)])?;
    program.attach("records", &Buffer::<Each>::new(&rig.gl, &records([3, 4]))?)?;
    program.attach("records_in", &output)?;
    program.attach("first_texel", &counted)?;
    program.bind().dispatch([1, 1, 1])?;
    assert_eq!(Vec::from_iter(output.read()?.iter().map(|it| it.level)), [[3; 4], [4; 4]]);
    assert_eq!(counted.counts()?, [9]);
    Ok(())
}

fn conflicting_block_members_are_both_named(rig: &Rig) -> Outcome {
    let headers = Headers::new().add_block::<Light>("light").add_block::<Fog>("fog");
    let words = ["`color` is declared twice", "block `Light`", "block `Fog`", "add_named_block"];
    refused(link(rig, &headers, "#include <light>\n#include <fog>", "1"), Shader, &words);

    // Alternatives do not conflict.
    let alternatives = "#ifdef GL_none\n#include <light>\n#else\n#include <fog>\n#endif";
    let program = link(rig, &headers, alternatives, "color")?;
    program.attach("Fog", &Block::new(&rig.gl, &Fog { color: 6 })?)?;
    assert_eq!(read_output(rig, &program)?, [6; 4]);
    let error = link(rig, &headers, alternatives, "color.typo").unwrap_err().to_string();
    assert!(!error.contains("declared twice"), "{error}");

    // Drivers differ on whether the two can be in different stages.
    let fragment = "#include <fog>\nflat in uvec4 seen; out uvec4 words; void main() { words = seen + color; }";
    let shaders = Shaders::new(vertex_shader("#include <light>", "color, 0, 0"), fragment);
    match Program::link(&rig.gl, &shaders.headers(headers)) {
        Ok(program) => {
            program.attach("Light", &Block::new(&rig.gl, &Light { color: [10, 20] })?)?;
            program.attach("Fog", &Block::new(&rig.gl, &Fog { color: 1 })?)?;
            assert_eq!(read_output(rig, &program)?, [11, 21, 1, 1]);
        }
        failure => refused(failure, Shader, &words),
    }
    Ok(())
}

fn conflicting_storage_headers_are_both_named(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    struct Cell<T: instancing_core::AttributeType> {
        value: T,
    }
    let headers = Headers::new()
        .add_storage::<Cell<f32>>("floats", "heights")
        .add_storage::<Cell<u32>>("integers", "ids")
        .add_storage::<Cell<u32>>("same_name", "heights")
        .add_storage::<Each>("storage", "Light")
        .add_block::<Light>("block");
    let link_with = |includes: [&str; 2]| kernel(rig, headers.clone(), &includes, "");
    refused(
        link_with(["floats", "integers"]),
        Shader,
        &["`Cell` is declared twice", "`heights`", "`ids`"],
    );
    refused(
        link_with(["floats", "same_name"]),
        Mismatch,
        &["`heights`", "`Cell` with other fields"],
    );
    refused(link_with(["storage", "block"]), Mismatch, &["`Light`", "a `Block`", "of `Each`"]);
    Ok(())
}

fn the_compiled_branch_selects_among_headers_of_one_name(rig: &Rig) -> Outcome {
    let headers =
        Headers::new().add_storage::<Each>("each", "all").add_storage::<Pair>("pair", "all");
    let source = "#if USE_PAIR\n#include <pair>\n#define RECORD Pair\n#else\n#include <each>\n#define RECORD Each\n#endif
        layout(local_size_x = 1) in; void main() { all_store(0, RECORD(7u)); }";
    let (each, pair) = (Buffer::<Each>::zeroed(&rig.gl, 1)?, Buffer::<Pair>::zeroed(&rig.gl, 1)?);
    for use_pair in [false, true] {
        let shaders =
            Shaders::compute(source).headers(headers.clone()).define("USE_PAIR", use_pair);
        let program = Program::compute(&rig.gl, &shaders)?;
        let [matching, other]: [&dyn Attach; 2] =
            if use_pair { [&pair, &each] } else { [&each, &pair] };
        refused(program.attach("all", other), Mismatch, &["`Each`", "`Pair`"]);
        program.attach("all", matching)?;
        program.bind().dispatch([1, 1, 1])?;
        let values: [u32; 2] = [bytemuck::cast(each.read()?[0]), bytemuck::cast(pair.read()?[0])];
        assert_eq!(values, [7, if use_pair { 7 } else { 0 }]);
    }
    Ok(())
}

fn named_blocks_have_their_own_members(rig: &Rig) -> Outcome {
    /// `min` could not be a global name.
    #[derive(UniformBlock)]
    struct Bounds {
        min: u32,
        lights: [Light; 2],
    }
    let headers = Headers::new()
        .add_named_block::<Light>("sun", "sun")
        .add_named_block::<Light>("lamp", "lamp")
        .add_named_block::<Bounds>("bounds", "bounds")
        .add_block::<Fog>("fog");
    let includes =
        "#include <sun>\n#include <lamp>\n#include <bounds>\n#include <fog>\n#include <sun>";
    let vertex = vertex_shader(
        includes,
        "sun.color.x, lamp.color.y, bounds.min + bounds.lights[1].color.y, color",
    );
    let fragment = "#include <lamp>\nflat in uvec4 seen; out uvec4 words;
        void main() { words = seen + 100u * lamp.color.x; }";
    let program = Program::link(&rig.gl, &Shaders::new(vertex, fragment).headers(headers))?;
    let mut lamp = Block::new(&rig.gl, &Light { color: [3, 4] })?;
    let lights = [Light { color: [0, 0] }, Light { color: [0, 50] }];
    program.attach("sun", &Block::new(&rig.gl, &Light { color: [1, 2] })?)?;
    program.attach("lamp", &lamp)?;
    program.attach("bounds", &Block::new(&rig.gl, &Bounds { min: 5, lights })?)?;
    program.attach("Fog", &Block::new(&rig.gl, &Fog { color: 6 })?)?;
    assert_eq!(read_output(rig, &program)?, [301, 304, 355, 306]);
    lamp.write(&Light { color: [7, 8] })?;
    assert_eq!(read_output(rig, &program)?, [701, 708, 755, 706]);
    Ok(())
}

fn named_blocks_are_checked_under_their_names(rig: &Rig) -> Outcome {
    let headers = Headers::new().add_named_block::<Light>("sun", "sun");
    let program = link(rig, &headers, "#include <sun>", "sun.color.x")?;
    let light = Block::new(&rig.gl, &Light { color: [1, 2] })?;
    let fog = Block::new(&rig.gl, &Fog { color: 6 })?;
    for (result, kind, expected) in [
        (read_output(rig, &program).map(drop), Mismatch, "`sun`"),
        (program.attach("sun", &fog), Mismatch, "`sun`"),
        (program.attach("Light", &light), Inactive, "`sun`"),
        (program.uniform::<[u32; 2]>("sun.color").map(drop), Mismatch, "`attach`"),
    ] {
        let message = format!("{result:?}");
        assert!(!message.contains("instancing_private"), "{message}");
        refused(result, kind, &[expected]);
    }
    for name in ["", "two words", "a;b", "uniform", "min", "gl_light"] {
        let headers = Headers::new().add_named_block::<Light>("file", name);
        refused(
            link(rig, &headers, "", "1"),
            Shader,
            &["invalid block name", &format!("{name:?}")],
        );
    }
    Ok(())
}

fn count_is_what_earlier_dispatches_claimed(rig: &Rig) -> Outcome {
    let headers =
        Headers::new().add_counter("visible", "visible").add_storage::<Each>("counts", "counts");
    // The counts of draws -1 to 3 are read after this dispatch has made its own claims.
    let body = "if (i == 0) {
        for (int claim = 0; claim < 3; claim++) { visible_claim(0); visible_claim(1); }
        for (int draw = -1; draw < 4; draw++) counts_store(draw + 1, Each(uint(visible_count(draw))));
    }";
    let program = kernel(rig, headers, &["visible", "counts"], body)?;
    let draws = [ONE.instances(10..14), ONE.instances(20..120), ONE.instances(0..5)];
    let mut visible = CountedDraws::new(&rig.gl, &draws)?;
    let counts = Buffer::<Each>::new(&rig.gl, &records([99; 5]))?;
    program.attach("visible", &visible)?;
    program.attach("counts", &counts)?;
    let dispatch = || -> Outcome<Vec<u32>> {
        program.bind().dispatch([1, 1, 1])?;
        Ok(bytemuck::cast_slice(&counts.read()?).to_vec())
    };
    for expected in [[0; 5], [0, 3, 3, 0, 0], [0, 4, 6, 0, 0], [0, 4, 9, 0, 0]] {
        assert_eq!(dispatch()?, expected);
    }
    visible.clear()?;
    assert_eq!(dispatch()?, [0; 5]);
    Ok(())
}

fn count_is_readable_in_a_vertex_shader(rig: &Rig) -> Outcome {
    let headers = Headers::new().add_counter("visible", "visible");
    let visible = CountedDraws::new(&rig.gl, &[ONE.instances(0..9), ONE.instances(9..200)])?;
    let claim = kernel(rig, headers.clone(), &["visible"], "visible_claim(i % 2)")?;
    claim.attach("visible", &visible)?;
    claim.bind().dispatch([1, 1, 1])?;
    let program = link(
        rig,
        &headers,
        "#include <visible>",
        "visible_count(0), visible_count(1), visible_count(2), 1",
    )?;
    program.attach("visible", &visible)?;
    assert_eq!(read_output(rig, &program)?, [9, 32, 0, 1]);
    Ok(())
}
