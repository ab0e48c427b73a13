//! Living in one context with other passes, other `Context`s and other GL code.

use glow::HasContext;
use instancing_core::ErrorKind::{Foreign, Lost, Mismatch, Range};
use instancing_core::{Buffer, Draw, IndexBuffer, Program, Stream, VertexArray, VertexLayout};

use crate::probe::{Each, ONE, Probe, Vertex, counting, firsts, record, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    passes_may_overlap,
    objects_come_and_go_inside_a_pass,
    other_code_between_passes,
    objects_of_another_context,
    an_abandoned_context_gives_errors,
    a_program_of_the_users_own,
    a_vertex_array_of_the_users_own,
];

fn passes_may_overlap(rig: &Rig) -> Outcome {
    for other in [rig, &rig.twin()] {
        let (instances, vertices) = (Probe::<Each>::new(rig)?, Probe::<Vertex>::new(other)?);
        let a = VertexArray::new(&rig.gl, &counting(&rig.gl, 9)?)?;
        let b = VertexArray::new(&other.gl, &counting(&other.gl, 9)?)?;
        let reads = instances.watch(|outer| {
            let inner = vertices.program.bind();
            outer.draw(&a, ONE.instances(1..2))?;
            inner.draw(&b, Draw::points().vertices(2..3))?;
            outer.draw(&a, ONE.instances(3..4))?;
            drop(inner);
            outer.draw(&a, ONE.instances(4..5))?;
            std::mem::forget(vertices.program.bind());
            outer.draw(&a, ONE.instances(5..6))
        })?;
        let reads: Vec<_> = reads.iter().map(|read| (read.first, read.vertex)).collect();
        assert_eq!(reads, [(0, 2), (1, 0), (3, 0), (4, 0), (5, 0)]);
    }
    Ok(())
}

fn objects_come_and_go_inside_a_pass(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let kept = VertexArray::indexed(gl, &counting(gl, 20)?, &IndexBuffer::new(gl, &[0u8])?)?;
    let reads = probe.watch(|pass| {
        for round in 0..5 {
            pass.draw(&kept, ONE.instances(round * 3..round * 3 + 1))?;
            let _unrelated = (IndexBuffer::new(gl, &[0u8; 0])?, Probe::<Vertex>::new(rig)?);
            let brief = VertexArray::new(gl, &Buffer::new(gl, &[record(round as u32 * 3 + 2)])?)?;
            pass.draw(&kept, ONE.instances(round * 3 + 1..round * 3 + 2))?;
            pass.draw(&brief, ONE)?;
        }
        Ok(())
    })?;
    assert!(firsts(reads).into_iter().eq(0..15));
    Ok(())
}

fn other_code_between_passes(rig: &Rig) -> Outcome {
    let (gl, glow, probe, theirs) =
        (&rig.gl, &rig.glow, Probe::<Each>::new(rig)?, Probe::<Vertex>::new(rig)?);
    let (their_array, their_buffer, their_indices) = unsafe {
        (glow.create_vertex_array().ok(), glow.create_buffer().ok(), glow.create_buffer().ok())
    };
    let intrude = || unsafe {
        glow.use_program(Some(theirs.program.glow_handle()));
        glow.bind_vertex_array(their_array);
        glow.bind_buffer(glow::ARRAY_BUFFER, their_buffer);
    };
    intrude();
    unsafe {
        glow.buffer_data_size(glow::ARRAY_BUFFER, 40, glow::STATIC_DRAW);
        glow.bind_buffer(glow::ELEMENT_ARRAY_BUFFER, their_indices);
        glow.vertex_attrib_pointer_f32(0, 3, glow::FLOAT, false, 20, 0);
        glow.vertex_attrib_divisor(0, 7);
    }
    let (mut stream, mut indices) = (Stream::new(gl)?, IndexBuffer::new(gl, &[0u16])?);
    intrude();
    let array = VertexArray::indexed(gl, &stream, &indices)?;
    for start in [10, 20, 30] {
        intrude();
        stream.write(&records(start..start + 3))?;
        indices.write(&[0; 40][..start as usize])?;
        assert_eq!(probe.firsts(&array, ONE.instances(1..3))?, [start + 1, start + 2]);
    }
    intrude();
    assert_eq!(rig.platform.attribute(0), [0, 3, 20, 0, 7]);
    unsafe {
        assert_eq!(glow.get_parameter_buffer(glow::ELEMENT_ARRAY_BUFFER_BINDING), their_indices);
        assert_eq!(glow.get_buffer_parameter_i32(glow::ARRAY_BUFFER, glow::BUFFER_SIZE), 40);
    }
    Ok(())
}

fn objects_of_another_context(rig: &Rig) -> Outcome {
    let (gl, other, probe) = (&rig.gl, rig.twin().gl, Probe::<Vertex>::new(rig)?);
    let (ours, theirs) = (counting::<Vertex>(gl, 1)?, counting::<Vertex>(&other, 1)?);
    refused(VertexArray::<Vertex>::new(gl, &theirs), Foreign, &["`Vertex`", "another `Context`"]);
    refused(
        VertexArray::<Vertex>::indexed(gl, &ours, &IndexBuffer::new(&other, &[0u8])?),
        Foreign,
        &["`u8`"],
    );
    let array = VertexArray::new(&other, &theirs)?;
    refused(probe.reads(&array, ONE), Foreign, &["different `Context`s"]);
    refused(probe.program.bind().draw_many(&array, &[ONE; 2]), Foreign, &[]);
    Ok(())
}

fn an_abandoned_context_gives_errors(rig: &Rig) -> Outcome {
    let gl = &rig.gl;
    let vertex = "uniform vec4 at; void main() { gl_Position = at; }";
    let program = Program::<Vertex>::new(gl, vertex, super::WHITE)?;
    let (mut buffer, mut stream, mut indices) =
        (counting(gl, 1)?, Stream::<Vertex>::new(gl)?, IndexBuffer::new(gl, &[0u8])?);
    let (array, at, pass) =
        (VertexArray::new(gl, &buffer)?, program.uniform("at")?, program.bind());
    rig.picture(|| pass.draw(&array, ONE))?;
    gl.abandon();
    for outcome in [
        pass.draw(&array, ONE),
        pass.draw_many(&array, &[ONE; 2]),
        pass.set(&at, [0.0f32; 4]),
        program.bind().draw(&array, ONE),
        program.uniform::<[f32; 4]>("at").map(drop),
        buffer.write(&[]),
        buffer.update(0, &[]),
        indices.write(&[]),
        stream.write(&[]),
        stream.write_iter([]),
        stream.write_with(1, |_| {}),
        counting::<Vertex>(gl, 1).map(drop),
        Stream::<Vertex>::new(gl).map(drop),
        IndexBuffer::new(gl, &[0u8]).map(drop),
        VertexArray::<Vertex>::new(gl, &buffer).map(drop),
        Program::<Vertex>::new(gl, vertex, super::WHITE).map(drop),
        unsafe { gl.set_pointers::<Vertex>(0, 0) },
    ] {
        refused(outcome, Lost, &["create a new `Context`"]);
    }
    let mut untouched = records(0..3).into_iter();
    refused(stream.write_iter(&mut untouched), Lost, &[]);
    assert_eq!(untouched.len(), 3, "a refused write takes no record");
    Ok(())
}

fn a_program_of_the_users_own(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Each>::new(rig)?);
    let own: glow::Program = probe.program.glow_handle();
    let array = VertexArray::new(gl, &counting(gl, 2)?)?;
    let borrowed = unsafe { Program::<Each>::from_glow(gl, own) }?;
    assert_eq!(firsts(probe.watch_all(|| borrowed.bind().draw(&array, ONE))?), [0, 1]);
    drop(borrowed);
    assert_eq!(probe.firsts(&array, ONE)?, [0, 1], "it is not deleted");
    refused(unsafe { Program::<Vertex>::from_glow(gl, own) }, Mismatch, &["`uint first`"]);
    let unlinked = unsafe { rig.glow.create_program() }.unwrap();
    refused(
        unsafe { Program::<Each>::from_glow(gl, unlinked) },
        Foreign,
        &["not a linked program"],
    );
    Ok(())
}

fn a_vertex_array_of_the_users_own(rig: &Rig) -> Outcome {
    #[derive(VertexLayout)]
    #[repr(C)]
    struct Textured {
        position: [f32; 3],
        uv: [f32; 2],
    }
    #[derive(VertexLayout)]
    struct Placed {
        position: [f32; 3],
        #[per_instance]
        model: [[f32; 4]; 4],
    }
    let (gl, glow) = (&rig.gl, &rig.glow);
    let mut stream = Stream::<Each>::new(gl)?;
    stream.write(&records(0..9))?;
    stream.write(&records(20..23))?;
    let probe = Probe::<Each>::new(rig)?;
    unsafe {
        glow.bind_vertex_array(glow.create_vertex_array().ok());
        glow.bind_buffer(glow::ARRAY_BUFFER, Some(stream.glow_handle()));
        gl.set_pointers::<Each>(0, stream.byte_offset() + 4)?;
        glow.use_program(Some(probe.program.glow_handle()));
        let reads = probe.watch_all(|| {
            glow.draw_arrays_instanced(glow::POINTS, 0, 1, 2);
            Ok(())
        })?;
        assert_eq!(firsts(reads), [21, 22]);

        gl.set_pointers::<Placed>(1, 0)?;
        for (location, offset) in [(1, 0), (2, 16), (3, 32), (4, 48)] {
            assert_eq!(rig.platform.attribute(location), [1, 4, 64, offset, 1]);
        }
        gl.set_pointers::<Textured>(0, 0)?;
        assert_eq!(rig.platform.attribute(0), [1, 3, 20, 0, 0]);
        assert_eq!(rig.platform.attribute(1), [1, 2, 20, 12, 0]);

        refused(gl.set_pointers::<Placed>(2, 0), Range, &["`Placed` has no buffer 2"]);
        refused(gl.set_pointers::<Placed>(1, 2), Range, &["misaligns field `model`"]);
        refused(gl.set_pointers::<Placed>(1, usize::MAX - 3), Range, &["GL's offsets end"]);
    }
    Ok(())
}
