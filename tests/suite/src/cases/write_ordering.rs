//! A write never changes what an earlier draw shows.

use instancing_core::glsl::Headers;
use instancing_core::{
    Attach, Buffer, Draw, Primitive, Program, Shaders, Stream, VertexArray, VertexLayout,
};

use crate::fixtures::{DrawPath, FRAGMENT_STORAGE, create_buffer, get_limit};
use crate::probe::{COPY, Each, Fetched, ONE, Probe, SHOW, Vertex, counting, record};
use crate::requirements::Requirement;
use crate::{Outcome, Rig};

crate::cases![
    fragment_shader_loads_old_records if FRAGMENT_STORAGE,
    vertex_shader_loads_old_records if VERTEX_STORAGE,
    geometry_shader_loads_old_records if COMPUTE if GEOMETRY if GEOMETRY_STORAGE,
    tessellation_shaders_load_old_records if COMPUTE if TESSELLATION if TESSELLATION_STORAGE,
    detached_buffer_keeps_old_records_for_earlier_draw if FRAGMENT_STORAGE,
    each_draw_of_a_pass_loads_its_own_records if FRAGMENT_STORAGE,
    mesh_update_follows_draw_before_merged_draw,
];

const GEOMETRY_STORAGE: Requirement = Requirement {
    description: "storage blocks in the geometry stage",
    is_met: |rig| get_limit(rig, glow::MAX_GEOMETRY_SHADER_STORAGE_BLOCKS) > 0,
};

const TESSELLATION_STORAGE: Requirement = Requirement {
    description: "storage blocks in the tessellation stages",
    is_met: |rig| {
        get_limit(rig, glow::MAX_TESS_CONTROL_SHADER_STORAGE_BLOCKS) > 0
            && get_limit(rig, glow::MAX_TESS_EVALUATION_SHADER_STORAGE_BLOCKS) > 0
    },
};

const OLD_VALUE: u32 = 7;
const NEW_VALUE: u32 = 9;
const LOAD: &str = "uvec4(values_load(0).first)";
const EMPTY_VERTEX_SHADER: &str = "void main() { gl_Position = vec4(0); }";

type Write<T> = (&'static str, fn(&mut T, Each) -> Outcome);

/// Each way to replace the first of four records.
const BUFFER_WRITES: [Write<Buffer<Each>>; 5] = [
    ("update", |buffer, new| buffer.update(0, &[new])),
    ("write of the same length", |buffer, new| buffer.write(&[new; 4])),
    ("write that grows", |buffer, new| buffer.write(&[new; 100])),
    ("extend in place", |buffer, new| {
        buffer.truncate(0);
        buffer.extend(&[new])
    }),
    ("extend that grows", |buffer, new| {
        buffer.extend(&[new; 100])?;
        buffer.update(0, &[new])
    }),
];

const STREAM_WRITES: [Write<Stream<Each>>; 4] = [
    ("stream write", |stream, new| stream.write(&[new; 4])),
    ("write_iter", |stream, new| stream.write_iter([new; 4])),
    ("write_with", |stream, new| stream.write_with(4, |records| records.fill(new))),
    ("writes that wrap the ring", |stream, new| (0..500).try_for_each(|_| stream.write(&[new; 4]))),
];

fn link<L: VertexLayout>(rig: &Rig, shaders: &Shaders) -> Outcome<Program<L>> {
    let headers = Headers::new().add_storage::<Each>("values", "values");
    Program::link(&rig.gl, &shaders.clone().headers(headers))
}

/// Shows the first record of `values` at the pixel of each instance.
fn create_fragment_shaders() -> Shaders {
    Shaders::new(
        format!("#pragma vertex_layout\n{SHOW} void main() {{ show(first, uvec4(0)); }}"),
        format!("#include <values>\nout uvec4 words; void main() {{ words = {LOAD}; }}"),
    )
}

/// Returns the names of the `writes` after which an earlier draw does not show the old value.
fn find_reordered_writes<L: VertexLayout, T: Attach>(
    rig: &Rig,
    program: &Program<L>,
    draw: impl Fn() -> Outcome,
    create_target: impl Fn() -> Outcome<T>,
    writes: &[Write<T>],
) -> Outcome<Vec<&'static str>> {
    let mut reordered = Vec::new();
    for (name, write) in writes {
        let mut target = create_target()?;
        program.attach("values", &target)?;
        let pixels = rig.words(|| draw().and_then(|()| write(&mut target, record(NEW_VALUE))))?;
        if pixels[0][0] != OLD_VALUE {
            reordered.push(*name);
        }
        assert_eq!(rig.words(&draw)?[0][0], NEW_VALUE, "the draw after {name}");
    }
    Ok(reordered)
}

fn check_writes<L: VertexLayout>(
    rig: &Rig,
    shaders: &Shaders,
    array: &VertexArray<L>,
    draw: Draw,
) -> Outcome {
    let program = link(rig, shaders)?;
    let create_old_buffer = || create_buffer(rig, &[OLD_VALUE; 4]);
    let create_old_stream = || {
        let mut stream = Stream::new(&rig.gl)?;
        stream.write(&[record(OLD_VALUE); 4]).map(|()| stream)
    };
    for path in DrawPath::list_supported::<L>(rig) {
        let draw = || path.submit(rig, &program, array, draw);
        let reordered = [
            find_reordered_writes(rig, &program, draw, create_old_buffer, &BUFFER_WRITES)?,
            find_reordered_writes(rig, &program, draw, create_old_stream, &STREAM_WRITES)?,
        ];
        assert_eq!(reordered.concat(), [""; 0], "{path:?}");
    }
    Ok(())
}

fn fragment_shader_loads_old_records(rig: &Rig) -> Outcome {
    let (gl, shaders) = (&rig.gl, create_fragment_shaders());
    check_writes(rig, &shaders, &VertexArray::<Each>::new(gl, &counting(gl, 1)?)?, ONE)?;
    check_writes(rig, &shaders, &VertexArray::<Fetched>::new(gl, &counting(gl, 100)?)?, ONE)
}

fn vertex_shader_loads_old_records(rig: &Rig) -> Outcome {
    let vertex = format!("#include <values>\n{SHOW} void main() {{ show(0u, {LOAD}); }}");
    check_writes(rig, &Shaders::new(vertex, COPY), &VertexArray::<()>::new(&rig.gl, ())?, ONE)
}

/// `SHOW` for the stages in which ES has no `gl_PointSize`.
fn show_without_point_size() -> String {
    SHOW.replace("gl_PointSize = 1.0;", "")
}

fn geometry_shader_loads_old_records(rig: &Rig) -> Outcome {
    let geometry = format!(
        "#include <values>
         layout(points) in; layout(points, max_vertices = 1) out; {}
         void main() {{ show(0u, {LOAD}); EmitVertex(); }}",
        show_without_point_size()
    );
    let shaders = Shaders::new(EMPTY_VERTEX_SHADER, COPY).geometry(geometry);
    check_writes(rig, &shaders, &VertexArray::<()>::new(&rig.gl, ())?, ONE)
}

fn tessellation_shaders_load_old_records(rig: &Rig) -> Outcome {
    let array = VertexArray::<()>::new(&rig.gl, ())?;
    for (control_value, evaluation_value) in [(LOAD, "loaded"), ("uvec4(0)", LOAD)] {
        let control = format!(
            "#include <values>
             layout(vertices = 1) out; patch out uvec4 loaded;
             void main() {{
                 loaded = {control_value};
                 gl_TessLevelOuter[0] = 1.0;
                 gl_TessLevelOuter[1] = 1.0;
             }}"
        );
        let evaluation = format!(
            "#include <values>
             layout(isolines, point_mode) in; patch in uvec4 loaded; {}
             void main() {{ show(0u, {evaluation_value}); }}",
            show_without_point_size()
        );
        let shaders = Shaders::new(EMPTY_VERTEX_SHADER, COPY).tessellation(control, evaluation);
        check_writes(rig, &shaders, &array, Draw::new(Primitive::Patches(1)).vertices(0..1))?;
    }
    Ok(())
}

fn detached_buffer_keeps_old_records_for_earlier_draw(rig: &Rig) -> Outcome {
    let program = link::<Each>(rig, &create_fragment_shaders())?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 1)?)?;
    let mut buffer = create_buffer(rig, &[OLD_VALUE; 4])?;
    let replacement = create_buffer(rig, &[0; 4])?;
    program.attach("values", &buffer)?;
    let pixels = rig.words(|| {
        program.bind().draw(&array, ONE)?;
        program.attach("values", &replacement)?;
        buffer.update(0, &[record(NEW_VALUE)])
    })?;
    assert_eq!(pixels[0][0], OLD_VALUE);
    Ok(())
}

/// The attachment stays bound throughout, so only the first draw has to bind it.
fn each_draw_of_a_pass_loads_its_own_records(rig: &Rig) -> Outcome {
    let program = link::<Each>(rig, &create_fragment_shaders())?;
    let array = VertexArray::new(&rig.gl, &counting(&rig.gl, 4)?)?;
    let mut buffer = create_buffer(rig, &[10; 4])?;
    program.attach("values", &buffer)?;
    let pixels = rig.words(|| {
        let pass = program.bind();
        (0..4).try_for_each(|index| {
            pass.draw(&array, ONE.instances(index..index + 1))?;
            buffer.update(0, &[record(11 + index as u32)])
        })
    })?;
    assert_eq!(Vec::from_iter(pixels[..4].iter().map(|pixel| pixel[0])), [10, 11, 12, 13]);
    Ok(())
}

/// Zink lets a partial write overtake a draw once the buffer has been the source of a copy, as
/// the mesh of a merged draw is.
fn mesh_update_follows_draw_before_merged_draw(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let (plain, merging) = (Probe::<Vertex>::new(rig)?, Probe::<(Vertex, Fetched)>::new(rig)?);
    let mut mesh = counting::<Vertex>(gl, 4)?;
    let plain_array = VertexArray::new(gl, &mesh)?;
    let merged_array = VertexArray::new(gl, (&mesh, &counting(gl, 100)?))?;
    // The first merged draw creates objects, which can flush.
    for old_value in 3..6 {
        let reads = plain.watch_all(|| {
            plain.program.bind().draw(&plain_array, Draw::points().vertices(3..4))?;
            merging.program.bind().draw(&merged_array, ONE)?;
            mesh.update(3, &[record(old_value + 1)])
        })?;
        let vertices = reads.iter().map(|read| read.vertex).filter(|&vertex| vertex != 0);
        assert_eq!(Vec::from_iter(vertices), [old_value]);
    }
    Ok(())
}
