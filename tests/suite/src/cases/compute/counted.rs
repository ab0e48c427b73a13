//! Draws whose instances a compute shader claims.

use bytemuck::{Pod, Zeroable};
use glow::HasContext;
use instancing_core::ErrorKind::{Foreign, Range, Unsupported};
use instancing_core::glsl::Headers;
use instancing_core::{
    Block, Buffer, Compute, CountedDraws, Draw, IndexBuffer, Primitive, Program, Shaders,
    UniformBlock, VertexArray, VertexLayout,
};

use super::kernel;
use crate::probe::{COPY, Each, ONE, Probe, SHOW, Triple, Vertex, counting};
use crate::{Outcome, Rig, refused};

crate::cases![
    a_simulation_and_its_culling_match_the_cpu if COMPUTE,
    counted_draws_read_what_a_list_of_their_counts_reads if COMPUTE,
    claims_stay_inside_their_rooms if COMPUTE,
    no_shader_can_raise_a_count_past_its_room if COMPUTE,
    fetched_instances_see_stores_and_are_not_counted if COMPUTE,
    mistakes_are_refused if COMPUTE,
];

/// Makes `wanted[n]` claims of draw `n`.
fn claiming(rig: &Rig, counted: &CountedDraws, wanted: &[usize]) -> Outcome<Program<Compute>> {
    let claims = wanted
        .iter()
        .enumerate()
        .map(|(draw, count)| format!("if (i < {count}) seen_claim({draw});"));
    let program = kernel(
        rig,
        Headers::new().add_counter("seen", "seen"),
        &["seen"],
        &claims.collect::<String>(),
    )?;
    program.attach("seen", counted).map(|()| program)
}

fn a_simulation_and_its_culling_match_the_cpu(rig: &Rig) -> Outcome {
    // The obvious std430 struct for this has 32 bytes.
    #[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable, VertexLayout)]
    #[repr(C)]
    #[per_instance]
    struct Particle {
        position: [f32; 3],
        velocity: [f32; 3],
        id: u32,
    }
    #[derive(UniformBlock)]
    struct Step {
        gravity: [f32; 3],
        seconds: f32,
    }
    const COUNT: usize = 4000;
    let gl = &rig.gl;
    // Each number is a small multiple of a power of two, so every sum is exact.
    let mut random = fastrand::Rng::with_seed(5);
    let mut vector = || [(); 3].map(|()| f32::from(random.i8(..)) / 8.0);
    let mut expected: Vec<_> = (0..COUNT as u32)
        .map(|id| Particle { position: vector(), velocity: vector(), id })
        .collect();
    let (all, seen) = (Buffer::new(gl, &expected)?, Buffer::<Particle>::zeroed(gl, 2 * COUNT)?);
    let levels =
        [ONE.instances(0..COUNT), Draw::points().vertices(1..2).instances(COUNT..2 * COUNT)];
    let mut visible = CountedDraws::new(gl, &levels)?;
    let mut step = Block::new(gl, &Step { gravity: [0.0; 3], seconds: 0.0 })?;

    let headers = Headers::new()
        .add_storage::<Particle>("all", "all")
        .add_storage::<Particle>("seen", "seen");
    let headers = headers.add_counter("visible", "visible").add_block::<Step>("step");
    let body = "if (i >= all_len()) return;
        Particle it = all_load(i);
        it.velocity += gravity * seconds;
        it.position += it.velocity * seconds;
        all_store(i, it);
        if (abs(it.position.x) < 10.0) seen_store(visible_claim(it.position.z < 0.0 ? 0 : 1), it)";
    let simulate = kernel(rig, headers, &["all", "seen", "visible", "step"], body)?;
    simulate.attach("all", &all)?;
    simulate.attach("seen", &seen)?;
    simulate.attach("visible", &visible)?;
    simulate.attach("Step", &step)?;
    let vertex = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(id, uvec4(gl_VertexID + 1, floatBitsToUint(position))); }}"
    );
    let (program, array) =
        (Program::<Particle>::new(gl, &vertex, COPY)?, VertexArray::new(gl, &seen)?);

    for seconds in [0.5, 0.25, 0.5, 1.0] {
        let gravity = [0.5, -2.0, 0.25];
        step.write(&Step { gravity, seconds })?;
        visible.clear()?;
        simulate.bind().dispatch([COUNT.div_ceil(64) as u32, 1, 1])?;
        let drawn = rig.words(|| program.bind().draw_counted(&array, &visible))?;
        let mut counts = [0; 2];
        for (it, drawn) in expected.iter_mut().zip(drawn) {
            it.velocity = std::array::from_fn(|axis| it.velocity[axis] + gravity[axis] * seconds);
            it.position =
                std::array::from_fn(|axis| it.position[axis] + it.velocity[axis] * seconds);
            let level = (it.position[0].abs() < 10.0).then_some(usize::from(it.position[2] >= 0.0));
            let [x, y, z] = it.position.map(f32::to_bits);
            assert_eq!(drawn, level.map_or([0; 4], |level| [level as u32 + 1, x, y, z]));
            level.into_iter().for_each(|level| counts[level] += 1);
        }
        assert!(counts.iter().all(|&count| count > 200) && visible.counts()? == counts);
    }
    assert!(all.read()? == expected);
    Ok(())
}

fn counted_draws_read_what_a_list_of_their_counts_reads(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let probe = Probe::<(Vertex, Each, Triple)>::new(rig)?;
    let (mut mesh, each, triples) = (counting(gl, 9)?, counting(gl, 40)?, counting(gl, 14)?);
    let plain = VertexArray::new(gl, (&mesh, &each, &triples))?;
    let indexed = VertexArray::indexed(
        gl,
        (&mesh, &each, &triples),
        &IndexBuffer::new(gl, &[4u16, 1, 0, 3, 2])?,
    )?;
    let rooms = [
        Draw::points().instances(0..6),
        Draw::points().vertices(1..3).base_vertex(4).instances(0..3),
        Draw::points().vertices(2..2).instances(6..9),
        Draw::points().vertices(2..5).instances(9..30),
        ONE.instances(30..30),
        ONE.base_vertex(2).instances(31..33),
        ONE.instances(33..40),
    ];
    let mut counted = CountedDraws::new(gl, &rooms)?;
    let program = claiming(rig, &counted, &[4, 1, 1, 11, 5, 64, 0])?;
    assert_eq!(probe.watch(|pass| pass.draw_counted(&plain, &counted))?, []);
    for counts in [[4, 1, 1, 11, 0, 2, 0], [6, 2, 2, 21, 0, 2, 0]] {
        program.bind().dispatch([1, 1, 1])?;
        assert_eq!(counted.counts()?, counts);
        let part = |(room, count): (&Draw, usize)| {
            let first = room.instance_range().unwrap().start;
            room.instances(first..first + count)
        };
        let list: Vec<_> = rooms.iter().zip(counts).map(part).collect();
        for array in [&plain, &indexed, &plain] {
            let reads = probe.watch(|pass| pass.draw_counted(array, &counted))?;
            assert!(reads.len() > 50 && reads == probe.watch(|pass| pass.draw_many(array, &list))?);
        }
        mesh.write(&crate::probe::records(20..32))?;
    }
    counted.clear()?;
    assert_eq!(probe.watch(|pass| pass.draw_counted(&plain, &counted))?, []);
    assert_eq!(counted.counts()?, [0; 7]);

    // With one divisor, neighbouring draws share a GL call. Strips restart in it.
    let vertex = "#pragma vertex_layout\nvoid main() {
        gl_Position = vec4(float(vertex % 4u) * 0.4 - 0.8, float(first) * 0.2 + float(vertex / 4u) * 0.05 - 0.9, 0, 1); }";
    let lines = Program::<(Vertex, Each)>::new(gl, vertex, crate::cases::WHITE)?;
    let strips = IndexBuffer::new(gl, &[0u8, 1, 255, 2, 3])?;
    let strips = VertexArray::indexed(gl, (&counting(gl, 8)?, &each), &strips)?;
    let strip = Draw::new(Primitive::LineStrip);
    let counted =
        CountedDraws::new(gl, &[strip.instances(0..4), strip.base_vertex(4).instances(4..8)])?;
    claiming(rig, &counted, &[2, 3])?.bind().dispatch([1, 1, 1])?;
    let list = [strip.instances(0..2), strip.base_vertex(4).instances(4..7)];
    let picture = rig.picture(|| lines.bind().draw_counted(&strips, &counted))?;
    assert!(
        picture == rig.picture(|| lines.bind().draw_many(&strips, &list))?
            && picture != rig.picture(|| Ok(()))?
    );
    Ok(())
}

fn claims_stay_inside_their_rooms(rig: &Rig) -> Outcome {
    let counted = CountedDraws::new(&rig.gl, &[ONE.instances(10..13), ONE.instances(50..250)])?;
    let headers = Headers::new().add_counter("seen", "seen").add_storage::<Each>("got", "got");
    let body = "got_store(i, Each(uint(seen_claim(int[](0, 1, 2, -1, 0x55555556)[i % 5]))))";
    let program = kernel(rig, headers, &["seen", "got"], body)?;
    let got = Buffer::<Each>::zeroed(&rig.gl, 320)?;
    program.attach("seen", &counted)?;
    program.attach("got", &got)?;
    program.bind().dispatch([5, 1, 1])?;
    let got = super::numbers(&got)?;
    for (draw, expected) in [10..13, 50..114, 0..0, 0..0, 0..0].into_iter().enumerate() {
        let mut given: Vec<_> =
            got.iter().copied().skip(draw).step_by(5).filter(|&at| at != u32::MAX).collect();
        given.sort_unstable();
        assert_eq!(given, Vec::from_iter(expected));
    }
    assert_eq!(counted.counts()?, [3, 64]);
    Ok(())
}

fn no_shader_can_raise_a_count_past_its_room(rig: &Rig) -> Outcome {
    let (probe, array) =
        (Probe::<Each>::new(rig)?, VertexArray::new(&rig.gl, &counting(&rig.gl, 9)?)?);
    let mut counted = CountedDraws::new(&rig.gl, &[ONE.instances(2..5)])?;
    let body = "for (int claim = 0; claim < 1000; claim++) seen_claim(0)";
    let program = kernel(rig, Headers::new().add_counter("seen", "seen"), &["seen"], body)?;
    program.attach("seen", &counted)?;
    program.bind().dispatch([1, 1, 1])?;
    let firsts = |counted: &_| {
        probe.watch(|pass| pass.draw_counted(&array, counted)).map(crate::probe::firsts)
    };
    assert_eq!(firsts(&counted)?, [2, 3, 4]);

    // These would overwrite a buffer that the library had left bound.
    let top = unsafe { rig.glow.get_parameter_i32(glow::MAX_SHADER_STORAGE_BUFFER_BINDINGS) };
    for binding in [top - 1, top - 2] {
        let source = "layout(local_size_x = 64) in; layout(std430, binding = AT) buffer Any { uint any_words[]; };
            void main() { int i = int(gl_GlobalInvocationID.x); if (i < any_words.length()) any_words[i] = 8u; }";
        let program = Program::compute(&rig.gl, &Shaders::compute(source).define("AT", binding))?;
        refused(
            program.bind().dispatch([1, 1, 1]),
            instancing_core::ErrorKind::Mismatch,
            &["`Any`", "no buffer"],
        );
        assert_eq!(firsts(&counted)?, [2, 3, 4]);
    }
    counted.clear()?;
    claiming(rig, &counted, &[2])?.bind().dispatch([1, 1, 1])?;
    assert_eq!(firsts(&counted)?, [2, 3]);
    Ok(())
}

fn fetched_instances_see_stores_and_are_not_counted(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[per_instance]
    #[layout(fetch)]
    struct Fetched {
        first: u32,
    }
    let records = Buffer::<Fetched>::zeroed(&rig.gl, 3)?;
    let (probe, array) = (Probe::<Fetched>::new(rig)?, VertexArray::new(&rig.gl, &records)?);
    let headers = Headers::new().add_storage::<Fetched>("each", "each");
    let program = kernel(
        rig,
        headers,
        &["each"],
        "each_store(i, Fetched(each_load(i).first + uint(i + 1)))",
    )?;
    program.attach("each", &records)?;
    for expected in [[1, 2, 3], [2, 4, 6]] {
        program.bind().dispatch([1, 1, 1])?;
        assert_eq!(probe.firsts(&array, ONE)?, expected);
    }
    let counted = CountedDraws::new(&rig.gl, &[ONE.instances(0..3)])?;
    refused(
        probe.program.bind().draw_counted(&array, &counted),
        Unsupported,
        &["`Fetched`", "fetch"],
    );
    Ok(())
}

fn mistakes_are_refused(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let good = ONE.instances(0..4);
    let (start, end) = (3, 2);
    for (bad, word) in [
        (ONE, "no `.instances`"),
        (good.base_instance(1), "`.base_instance`"),
        (ONE.instances(start..end), "start <= end"),
        (ONE.instances(0..usize::MAX), "2147483647"),
    ] {
        refused(CountedDraws::new(gl, &[good, bad]), Range, &["draw 1 of the list", word]);
    }
    let (probe, mut each) = (Probe::<Each>::new(rig)?, counting(gl, 8)?);
    let array = VertexArray::new(gl, &each)?;
    let counted = CountedDraws::new(gl, &[good, ONE.instances(4..8)])?;
    claiming(rig, &counted, &[1, 1])?.bind().dispatch([1, 1, 1])?;
    assert_eq!(probe.watch(|pass| pass.draw_counted(&array, &counted))?.len(), 2);
    // What is claimed would still fit, but the room would not.
    each.truncate(7);
    let reads = probe.watch(|pass| {
        refused(pass.draw_counted(&array, &counted), Range, &["draw 1 of the list"]);
        refused(
            pass.draw_counted(&array, &CountedDraws::new(&rig.twin().gl, &[good])?),
            Foreign,
            &["`CountedDraws`"],
        );
        pass.draw_counted(&array, &CountedDraws::new(gl, &[])?)
    })?;
    assert_eq!(reads, []);
    Ok(())
}
