//! Features that are used together: fetch, views, blocks, storage, tessellation and feedback.

use fastrand::Rng;
use glow::HasContext;
use instancing_core::ErrorKind::{Lost, Range, Shader};
use instancing_core::glsl::Headers;
use instancing_core::{
    Attach, Block, Buffer, Bytes, Component, CountedDraws, Draw, IndexBuffer, Pass, Primitive,
    Program, Shaders, Stream, UniformBlock, VertexArray, View,
};

use super::compute::kernel;
use crate::probe::{COPY, Each, Fetched, ONE, SHOW, Vertex, counting, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    overlapping_passes_follow_every_write,
    a_fetched_stream_view_is_tessellated if TESSELLATION,
    counted_draws_read_built_views if COMPUTE,
    feedback_captures_fetched_records_and_a_block,
    a_sampler_cannot_take_the_unit_of_fetched_records,
    mistakes_with_generated_text_get_a_cure,
    a_store_in_a_vertex_shader_gets_a_hint if VERTEX_STORAGE,
    an_abandoned_context_refuses_each_call,
];

#[derive(UniformBlock)]
struct Shift {
    shift: u32,
}

fn headers() -> Headers {
    Headers::new().add_block::<Shift>("shift")
}

/// Each vertex shows its instance's number, the block's and its own, on pixel `gl_InstanceID`.
fn shaders(fragment: &str) -> Shaders {
    let vertex = format!(
        "#pragma vertex_layout\n#include <shift>\n{SHOW}
         void main() {{ show(uint(gl_InstanceID), uvec4(first, shift, vertex, 1)); }}"
    );
    Shaders::new(vertex, fragment).headers(headers())
}

/// Asserts that `draw` shows these instances, and no others.
#[track_caller]
fn shows(
    rig: &Rig,
    firsts: &[u32],
    [shift, vertex]: [u32; 2],
    draw: impl FnOnce() -> Outcome,
) -> Outcome {
    let mut words = rig.words(draw)?;
    words.retain(|words| words[3] == 1);
    assert_eq!(words, Vec::from_iter(firsts.iter().map(|&first| [first, shift, vertex, 1])));
    Ok(())
}

/// The pass that is open, or else a new one.
fn open<'a, 'b, L>(pass: &'b mut Option<Pass<'a, L>>, program: &'a Program<L>) -> &'b Pass<'a, L> {
    pass.get_or_insert_with(|| program.bind())
}

/// Three programs share a buffer, a stream and a block, while passes and objects come and go.
fn overlapping_passes_follow_every_write(rig: &Rig) -> Outcome {
    let (gl, mut random) = (&rig.gl, Rng::with_seed(1));
    let plain = Program::<(Vertex, Each)>::link(gl, &shaders(COPY))?;
    let fetching = Program::<(Vertex, Fetched)>::link(gl, &shaders(COPY))?;
    let add = "all_store(i, Each(all_load(i).first + shift))";
    let adding =
        || kernel(rig, headers().add_storage::<Each>("all", "all"), &["all", "shift"], add);
    let adding = gl.capabilities().compute.then(adding).transpose()?;
    let share = |block: &dyn Attach| {
        plain.attach("Shift", block)?;
        fetching.attach("Shift", block)?;
        adding.iter().try_for_each(|adding| adding.attach("Shift", block))
    };
    let mut shift = 1;
    let mut block = Block::new(gl, &Shift { shift })?;
    share(&block)?;

    let (mesh, indices) = (counting::<Vertex>(gl, 9)?, IndexBuffer::new(gl, &[2u8])?);
    let (mut buffer, mut stream) = (Buffer::<Each>::new(gl, &[])?, Stream::<Each>::new(gl)?);
    let mut held = [Vec::new(), Vec::new()];
    let views = [buffer.view::<Each>().skip(1), stream.view().skip(1)];
    let fetched = [buffer.view::<Fetched>().skip(1), stream.view().skip(1)];
    let join = |at: usize| -> Outcome<_> {
        let array = VertexArray::indexed(gl, (&mesh, &views[at]), &indices)?;
        Ok((array, VertexArray::indexed(gl, (&mesh, &fetched[at]), &indices)?))
    };
    let mut arrays = [join(0)?, join(1)?];
    let mut passes = (None, None, None);
    for _ in 0..300 {
        let which = random.usize(..2);
        let len = random.choice([0, 3, 70, 700]).unwrap();
        let new = Vec::from_iter((0..len).map(|_| random.u32(..1 << 20)));
        match (random.u8(..8), which) {
            (0, 0) => {
                let kept = random.usize(..=held[0].len().min(700));
                buffer.truncate(kept);
                buffer.extend(&records(new.clone()))?;
                held[0].splice(kept.., new);
            }
            (0, _) => {
                stream.write(&records(new.clone()))?;
                held[1] = new;
            }
            (1, 0) => {
                shift = random.u32(..100);
                block.write(&Shift { shift })?;
            }
            (1, _) => {
                shift = random.u32(..100);
                block = Block::new(gl, &Shift { shift })?;
                share(&block)?;
            }
            (2, 0) => arrays = [join(0)?, join(1)?],
            (2, _) => match random.u8(..3) {
                0 => passes.0 = None,
                1 => passes.1 = None,
                _ => passes.2 = None,
            },
            (3, _) => {
                let Some(adding) = &adding else { continue };
                adding.attach("all", [&buffer as &dyn Attach, &stream][which])?;
                open(&mut passes.2, adding).dispatch([22, 1, 1])?;
                held[which].iter_mut().for_each(|first| *first += shift);
            }
            (step, _) => {
                let firsts = held[which].get(1..).unwrap_or_default();
                let base = random.usize(..=firsts.len() / 2);
                // The second draw covers the first.
                let draws = [0, 5].map(|at| Draw::points().base_vertex(at).base_instance(base));
                shows(rig, &firsts[base..], [shift, 7], || match step {
                    4 => open(&mut passes.0, &plain).draw(&arrays[which].0, draws[1]),
                    5 => open(&mut passes.0, &plain).draw_many(&arrays[which].0, &draws),
                    6 => open(&mut passes.1, &fetching).draw(&arrays[which].1, draws[1]),
                    _ => open(&mut passes.1, &fetching).draw_many(&arrays[which].1, &draws),
                })?;
            }
        }
    }
    Ok(())
}

fn a_fetched_stream_view_is_tessellated(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let vertex = "#pragma vertex_layout
        out uvec2 given; void main() { given = uvec2(gl_InstanceID, first); }";
    let control = "layout(vertices = 1) out; in uvec2 given[]; out uvec2 passed[];
        void main() {
            passed[gl_InvocationID] = given[0];
            gl_TessLevelOuter[0] = gl_TessLevelOuter[1] = 1.0;
        }";
    // A line through the middle of the instance's pixel.
    let evaluation = "#include <shift>
        layout(isolines) in; in uvec2 passed[]; flat out uvec4 seen;
        void main() {
            seen = uvec4(passed[0].y, shift, 0, 1);
            vec2 pixel = vec2(passed[0].x % 64u, passed[0].x / 64u);
            gl_Position = vec4((pixel + vec2(0.25 + gl_TessCoord.x, 0.5)) / 32.0 - 1.0, 0, 1);
        }";
    let shaders = Shaders::new(vertex, COPY).tessellation(control, evaluation).headers(headers());
    let program = Program::<Fetched>::link(gl, &shaders)?;
    program.attach("Shift", &Block::new(gl, &Shift { shift: 9 })?)?;
    let mut stream = Stream::<Each>::new(gl)?;
    let array = VertexArray::new(gl, &stream.view::<Fetched>().skip(1).skip_last(2))?;
    for len in [100, 5, 200] {
        stream.write(&records(len..2 * len))?;
        let draw = || program.bind().draw(&array, Draw::new(Primitive::Patches(1)).vertices(0..1));
        shows(rig, &Vec::from_iter(len + 1..2 * len - 2), [9, 0], draw)?;
    }
    Ok(())
}

fn counted_draws_read_built_views(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let claim = "if (i < 5) counter_claim(1)";
    let count = kernel(rig, Headers::new().add_counter("counter", "counter"), &["counter"], claim)?;
    let counted = CountedDraws::new(gl, &[ONE.instances(0..2), ONE.instances(2..8)])?;
    count.attach("counter", &counted)?;
    count.bind().dispatch([1, 1, 1])?;

    let program = Program::<(Vertex, Each)>::link(gl, &shaders(COPY))?;
    program.attach("Shift", &Block::new(gl, &Shift { shift: 9 })?)?;
    let bytes = Bytes::new(gl, &[10, 11, 12, 13, 14, 15, 16, 17])?;
    let each = View::builder(gl).field("first", bytes.accessor(Component::U8, 1, 8)).build()?;
    let builder = View::builder(gl);
    for vertex in [3, 4] {
        let constant = builder.clone().constant("vertex", vertex).build()?;
        let array = VertexArray::new(gl, (&constant, &each))?;
        shows(rig, &[12, 13, 14, 15, 16], [9, vertex], || {
            program.bind().draw_counted(&array, &counted)
        })?;
    }
    Ok(())
}

fn feedback_captures_fetched_records_and_a_block(rig: &Rig) -> Outcome {
    let (gl, glow) = (&rig.gl, &rig.glow);
    let vertex = "#pragma vertex_layout\n#include <shift>
        flat out uint sum; void main() { sum = first + shift; }";
    let shaders = Shaders::new(vertex, super::WHITE).headers(headers()).feedback(&["sum"]);
    let program = Program::<Fetched>::link(gl, &shaders)?;
    let mut block = Block::new(gl, &Shift { shift: 0 })?;
    program.attach("Shift", &block)?;
    let mut stream = Stream::<Fetched>::new(gl)?;
    let array = VertexArray::new(gl, &stream)?;
    let sums = Buffer::<Each>::zeroed(gl, 300)?;
    rig.picture(|| unsafe {
        let pass = program.bind();
        glow.bind_buffer_base(glow::TRANSFORM_FEEDBACK_BUFFER, 0, Some(sums.glow_handle()));
        glow.begin_transform_feedback(glow::POINTS);
        for (shift, len) in [(0, 100), (100, 200)] {
            block.write(&Shift { shift })?;
            stream.write(&records(0..len))?;
            pass.draw(&array, ONE)?;
        }
        glow.end_transform_feedback();
        glow.bind_buffer_base(glow::TRANSFORM_FEEDBACK_BUFFER, 0, None);
        Ok(())
    })?;
    assert_eq!(bytemuck::cast_slice::<_, u32>(&sums.read()?), Vec::from_iter(0..300));
    Ok(())
}

fn a_sampler_cannot_take_the_unit_of_fetched_records(rig: &Rig) -> Outcome {
    let fragment = "uniform usampler2D image; flat in uvec4 seen; out uvec4 words;
        void main() { words = seen + texelFetch(image, ivec2(0), 0); }";
    let program = Program::<(Vertex, Fetched)>::link(&rig.gl, &shaders(fragment))?;
    let image = program.uniform::<i32>("image")?;
    let units = unsafe { rig.glow.get_parameter_i32(glow::MAX_COMBINED_TEXTURE_IMAGE_UNITS) };
    refused(program.bind().set(&image, units - 1), Range, &[&format!("0..{}", units - 1)]);
    program.bind().set(&image, units - 2)
}

fn mistakes_with_generated_text_get_a_cure(rig: &Rig) -> Outcome {
    #[derive(UniformBlock)]
    struct Clash {
        vertex: u32,
    }
    let link = |text: &str, feedback: &[&str]| {
        let vertex =
            format!("#pragma vertex_layout\n{text}\nvoid main() {{ gl_Position = vec4(vertex); }}");
        let headers = Headers::new().add_block::<Clash>("clash");
        let shaders = Shaders::new(vertex, super::WHITE).headers(headers).feedback(feedback);
        Program::<Vertex>::link(&rig.gl, &shaders)
    };
    refused(link("#include <clash>", &[]), Shader, &["global names"]);
    refused(link("flat out uint vertex;", &["vertex"]), Shader, &["global names"]);
    refused(link("", &["vertex"]), Shader, &["`feedback` names an input"]);
    let own = link("float twice; float twice;", &[]).unwrap_err();
    assert!(!own.to_string().contains("global names"), "{own}");
    Ok(())
}

fn a_store_in_a_vertex_shader_gets_a_hint(rig: &Rig) -> Outcome {
    let vertex = "#include <all>\nvoid main() { all_store(0, Each(1u)); gl_Position = vec4(0); }";
    let headers = Headers::new().add_storage::<Each>("all", "all");
    let shaders = Shaders::new(vertex, super::WHITE).headers(headers);
    refused(Program::<()>::link(&rig.gl, &shaders), Shader, &["only a compute shader"]);
    Ok(())
}

fn an_abandoned_context_refuses_each_call(rig: &Rig) -> Outcome {
    let rig = &rig.twin();
    let gl = &rig.gl;
    let program = Program::<(Vertex, Fetched)>::link(gl, &shaders(COPY))?;
    let mut block = Block::new(gl, &Shift { shift: 1 })?;
    program.attach("Shift", &block)?;
    let (mut mesh, mut indices) = (counting::<Vertex>(gl, 1)?, IndexBuffer::new(gl, &[0u8])?);
    let view = counting::<Each>(gl, 100)?.view::<Fetched>();
    let array = VertexArray::indexed(gl, (&mesh, &view), &indices)?;
    let pass = program.bind();
    shows(rig, &Vec::from_iter(0..100), [1, 0], || pass.draw(&array, ONE))?;

    gl.abandon();
    mesh.truncate(0);
    indices.truncate(0);
    for outcome in [
        pass.draw(&array, ONE),
        pass.draw_many(&array, &[]),
        program.attach("Shift", &block),
        block.write(&Shift { shift: 2 }),
        mesh.extend(&[]),
        mesh.read().map(drop),
        indices.extend(&[0]),
        indices.update(0, &[]),
        Block::new(gl, &Shift { shift: 1 }).map(drop),
        Buffer::<Each>::zeroed(gl, 0).map(drop),
        Bytes::new(gl, &[]).map(drop),
        View::<Each>::builder(gl).constant("first", 1u32).build().map(drop),
        VertexArray::<Fetched>::new(gl, &view).map(drop),
    ] {
        refused(outcome, Lost, &[]);
    }
    Ok(())
}
