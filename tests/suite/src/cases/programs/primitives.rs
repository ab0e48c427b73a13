//! Patches and adjacency, and the primitives that each program can take.

use glow::HasContext;
use instancing_core::ErrorKind::{Mismatch, Range, Shader, Unsupported};
use instancing_core::Primitive::{self, *};
use instancing_core::{Api, Draw, IndexBuffer, Program, Shaders, VertexArray};

use crate::probe::{COPY, Each, Probe, SHOW, Vertex, counting};
use crate::requirements::{GEOMETRY, TESSELLATION, has_version};
use crate::{Outcome, Rig, refused};

crate::cases![
    patches_of_each_size if TESSELLATION,
    adjacency_reaches_the_geometry_shader if GEOMETRY,
    a_geometry_shader_takes_its_own_input if GEOMETRY,
    tessellation_must_suit_the_geometry_shader if TESSELLATION,
    primitives_that_the_context_lacks,
    borrowed_programs_are_judged_by_their_shaders if GEOMETRY,
    a_compute_program_cannot_be_borrowed if COMPUTE,
    a_lone_vertex_shader_is_not_a_compute_shader if DESKTOP_GL unless COMPUTE,
];

type Layout = (Vertex, Each);

const VERTEX: &str = "#pragma vertex_layout
    flat out uvec2 given;
    void main() { given = uvec2(vertex, first); gl_Position = vec4(0, 0, 0, 1); }";
const CONTROL: &str = "layout(vertices = 1) out; flat in uvec2 given[]; patch out uvec4 kept;
    void main() {
        kept = uvec4(given[0].x, given[gl_PatchVerticesIn - 1].x, given[0].y, 1);
        gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = 1.0;
    }";

/// Shows each primitive on a pixel of its own. Only the vertex stage has a point size on ES.
fn report(body: &str) -> String {
    let show = SHOW.replace("gl_PointSize = 1.0;", "");
    format!("{show} void report(uvec4 words) {{ show(words.x + 64u * words.z, words); }} {body}")
}

fn evaluation() -> String {
    report("layout(isolines, point_mode) in; patch in uvec4 kept; void main() { report(kept); }")
}

fn geometry(input: &str) -> String {
    report(&format!(
        "layout({input}) in; layout(points, max_vertices = 1) out; flat in uvec2 given[];
         void main() {{ report(uvec4(given[0].x, given[given.length() - 1].x, given[0].y, 1)); EmitVertex(); }}"
    ))
}

/// The first vertex, the last vertex and the instance of each primitive that `draw` makes.
fn made(rig: &Rig, draw: impl FnOnce() -> Outcome) -> Outcome<Vec<[u32; 3]>> {
    let drawn = rig.words(draw)?.into_iter().filter(|words| words[3] == 1);
    Ok(drawn.map(|[first, last, instance, _]| [first, last, instance]).collect())
}

fn array(rig: &Rig, vertices: u32, instances: u32) -> Outcome<VertexArray<Layout>> {
    VertexArray::new(&rig.gl, (&counting(&rig.gl, vertices)?, &counting(&rig.gl, instances)?))
}

fn patches_of_each_size(rig: &Rig) -> Outcome {
    let shaders = Shaders::new(VERTEX, COPY).tessellation(CONTROL, evaluation());
    let (program, array) = (Program::link(&rig.gl, &shaders)?, array(rig, 32, 2)?);
    let (pass, patches) = (program.bind(), |size| Draw::new(Patches(size)).instances(0..1));
    let one = |draw| made(rig, || pass.draw(&array, draw));
    assert_eq!(one(patches(16))?, [[0, 15, 0], [16, 31, 0]]);
    assert_eq!(one(patches(32).instances(0..2))?, [[0, 31, 0], [0, 31, 1]]);
    assert_eq!(one(patches(1).vertices(3..5))?, [[3, 3, 0], [4, 4, 0]]);

    let list = [
        patches(4).vertices(0..4),
        patches(4).vertices(4..8),
        patches(2).vertices(8..12).instances(1..2),
        patches(4).vertices(12..16),
    ];
    assert_eq!(
        made(rig, || pass.draw_many(&array, &list))?,
        [[0, 3, 0], [4, 7, 0], [12, 15, 0], [8, 9, 1], [10, 11, 1]]
    );

    refused(one(patches(0)), Range, &["`Patches(0)`", "1 to "]);
    refused(one(patches(255)), Range, &["`Patches(255)`"]);
    refused(one(Draw::triangles()), Mismatch, &["tessellation stages", "`Primitive::Patches(n)`"]);
    let bad = [list[0], list[1], Draw::points(), list[0].instances(0..9)];
    let nothing = made(rig, || {
        assert_eq!(pass.draw_many(&array, &bad).unwrap_err().draw_position(), Some(2));
        assert_eq!(pass.draw_many(&array, &bad[..3]).unwrap_err().draw_position(), Some(2));
        Ok(())
    })?;
    assert!(nothing.is_empty());
    let plain = Probe::<Layout>::new(rig)?;
    refused(plain.reads(&array, patches(4)), Mismatch, &["no tessellation stages"]);
    Ok(())
}

fn adjacency_reaches_the_geometry_shader(rig: &Rig) -> Outcome {
    let link =
        |input| Program::link(&rig.gl, &Shaders::new(VERTEX, COPY).geometry(geometry(input)));
    let (lines, triangles) = (link("lines_adjacency")?, link("triangles_adjacency")?);
    let plain = array(rig, 12, 1)?;
    let one = |program: &Program<Layout>, draw| made(rig, || program.bind().draw(&plain, draw));
    let [apart, strip] = [LinesAdjacency, LineStripAdjacency].map(Draw::new);
    assert_eq!(one(&lines, apart.vertices(0..8))?, [[0, 3, 0], [4, 7, 0]]);
    assert_eq!(one(&lines, strip.vertices(0..5))?, [[0, 3, 0], [1, 4, 0]]);
    assert_eq!(one(&triangles, Draw::new(TrianglesAdjacency))?, [[0, 5, 0], [6, 11, 0]]);
    assert_eq!(one(&triangles, Draw::new(TriangleStripAdjacency).vertices(2..8))?, [[2, 5, 0]]);
    let list = [apart.vertices(0..4), strip.vertices(4..9)];
    assert_eq!(
        made(rig, || lines.bind().draw_many(&plain, &list))?,
        [[0, 3, 0], [4, 7, 0], [5, 8, 0]]
    );

    let indices = IndexBuffer::new(&rig.gl, &[0u8, 1, 2, 3, 255, 4, 5, 6, 7])?;
    let buffers = (&counting(&rig.gl, 8)?, &counting(&rig.gl, 1)?);
    let split = VertexArray::indexed(&rig.gl, buffers, &indices)?;
    let restarted = made(rig, || lines.bind().draw(&split, strip));
    if rig.gl.capabilities().primitive_restart {
        assert_eq!(restarted?, [[0, 3, 0], [4, 7, 0]]);
    }
    refused(lines.bind().draw(&split, apart), Range, &["cannot be a vertex of LinesAdjacency"]);
    Ok(())
}

fn a_geometry_shader_takes_its_own_input(rig: &Rig) -> Outcome {
    const INPUTS: [(&str, &[Primitive]); 5] = [
        ("points", &[Points]),
        ("lines", &[Lines, LineLoop, LineStrip]),
        ("triangles", &[Triangles, TriangleStrip, TriangleFan]),
        ("lines_adjacency", &[LinesAdjacency, LineStripAdjacency]),
        ("triangles_adjacency", &[TrianglesAdjacency, TriangleStripAdjacency]),
    ];
    let array = array(rig, 6, 1)?;
    for (input, taken) in INPUTS {
        let program =
            Program::link(&rig.gl, &Shaders::new(VERTEX, COPY).geometry(geometry(input)))?;
        for &primitive in INPUTS.iter().flat_map(|input| input.1) {
            let drawn = made(rig, || program.bind().draw(&array, Draw::new(primitive)));
            if taken.contains(&primitive) {
                assert!(!drawn?.is_empty(), "{input} from {primitive:?}");
            } else {
                refused(drawn, Mismatch, &[&format!("`layout({input}) in`")]);
            }
        }
    }
    Ok(())
}

fn tessellation_must_suit_the_geometry_shader(rig: &Rig) -> Outcome {
    let link = |domain: &str, input| {
        let evaluation = format!(
            "layout({domain}) in; patch in uvec4 kept; flat out uvec2 given; void main() {{ given = kept.yz; }}"
        );
        let shaders = Shaders::new(VERTEX, COPY).tessellation(CONTROL, evaluation);
        Program::link(&rig.gl, &shaders.geometry(geometry(input)))
    };
    let (program, array) = (link("isolines", "lines")?, array(rig, 4, 1)?);
    assert_eq!(made(rig, || program.bind().draw(&array, Draw::new(Patches(4))))?, [[3, 3, 0]]);
    link("quads", "triangles")?;
    link("quads, point_mode", "points")?;
    refused(link("isolines", "triangles"), Shader, &["output lines", "takes triangles"]);
    Ok(())
}

fn primitives_that_the_context_lacks(rig: &Rig) -> Outcome {
    let (probe, array) = (Probe::<Layout>::new(rig)?, array(rig, 6, 1)?);
    probe.reads(&array, Draw::points())?;
    if !has_version(rig, (4, 0), (3, 2)) {
        refused(probe.reads(&array, Draw::new(Patches(3))), Unsupported, &["GL 4.0 or ES 3.2"]);
    }
    let list = [Draw::points(), Draw::new(LinesAdjacency)];
    let drawn = probe.watch(|pass| pass.draw_many(&array, &list));
    if (GEOMETRY.is_met)(rig) {
        assert!(drawn?.len() >= 6);
    } else {
        refused(drawn, Unsupported, &["draw 1 of the list", "`LinesAdjacency`", "ES 3.2"]);
    }
    Ok(())
}

/// Links `sources` as a user would, and leaves them attached.
pub(crate) fn link_by_hand(rig: &Rig, version: u32, sources: &[(u32, &str)]) -> glow::Program {
    let gl = &rig.glow;
    let head = match (rig.gl.capabilities().api, version) {
        (Api::Gl, _) => format!("#version {version} core"),
        (_, 330) if sources.len() == 2 => "#version 300 es".to_owned(),
        (_, 430) => "#version 310 es".to_owned(),
        _ => "#version 320 es".to_owned(),
    };
    unsafe {
        let program = gl.create_program().unwrap();
        for &(kind, source) in sources {
            let shader = gl.create_shader(kind).unwrap();
            gl.shader_source(
                shader,
                &format!("{head}\nprecision highp int; precision highp float;\n{source}"),
            );
            gl.compile_shader(shader);
            gl.attach_shader(program, shader);
            gl.delete_shader(shader);
        }
        gl.link_program(program);
        assert!(gl.get_program_link_status(program), "{}", gl.get_program_info_log(program));
        program
    }
}

fn borrowed_programs_are_judged_by_their_shaders(rig: &Rig) -> Outcome {
    use glow::{
        FRAGMENT_SHADER, GEOMETRY_SHADER, TESS_CONTROL_SHADER, TESS_EVALUATION_SHADER,
        VERTEX_SHADER,
    };
    let inputs = <Layout as instancing_core::VertexLayout>::GLSL;
    let (vertex, array) = (VERTEX.replace("#pragma vertex_layout", inputs), array(rig, 4, 1)?);
    let borrow = |version, between: &[(u32, &str)]| {
        let sources = [&[(VERTEX_SHADER, &*vertex), (FRAGMENT_SHADER, COPY)], between].concat();
        unsafe { Program::from_glow(&rig.gl, link_by_hand(rig, version, &sources)) }
    };
    let lines = borrow(330, &[(GEOMETRY_SHADER, &geometry("lines"))])?;
    assert_eq!(made(rig, || lines.bind().draw(&array, Draw::new(Lines)))?, [[0, 1, 0], [2, 3, 0]]);
    refused(lines.bind().draw(&array, Draw::triangles()), Mismatch, &["`layout(lines) in`"]);
    if (TESSELLATION.is_met)(rig) {
        let stages = [(TESS_CONTROL_SHADER, CONTROL), (TESS_EVALUATION_SHADER, &evaluation())];
        let patches = borrow(400, &stages)?;
        assert_eq!(made(rig, || patches.bind().draw(&array, Draw::new(Patches(4))))?, [[0, 3, 0]]);
        refused(patches.bind().draw(&array, Draw::triangles()), Mismatch, &["tessellation"]);

        // With its shaders detached, it is taken at the draw's word.
        let shaders = Shaders::new(VERTEX, COPY).tessellation(CONTROL, evaluation());
        let linked = Program::<Layout>::link(&rig.gl, &shaders)?;
        let bare = unsafe { Program::from_glow(&rig.gl, linked.glow_handle::<glow::Program>()) }?;
        assert_eq!(made(rig, || bare.bind().draw(&array, Draw::new(Patches(4))))?, [[0, 3, 0]]);
    }
    Ok(())
}

fn a_compute_program_cannot_be_borrowed(rig: &Rig) -> Outcome {
    let source = [(glow::COMPUTE_SHADER, "layout(local_size_x = 1) in; void main() {}")];
    let borrowed =
        unsafe { Program::<Vertex>::from_glow(&rig.gl, link_by_hand(rig, 430, &source)) };
    refused(borrowed, Mismatch, &["compute program"]);
    Ok(())
}

fn a_lone_vertex_shader_is_not_a_compute_shader(rig: &Rig) -> Outcome {
    let source = [(glow::VERTEX_SHADER, "void main() { gl_Position = vec4(0); }")];
    let borrowed = unsafe { Program::<()>::from_glow(&rig.gl, link_by_hand(rig, 330, &source)) };
    assert!(borrowed.is_ok(), "{borrowed:?}");
    Ok(())
}
