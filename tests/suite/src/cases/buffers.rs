//! Buffers that grow and are read back, and records with padding.

use glow::HasContext;
use instancing_core::{
    Buffer, Draw, ErrorKind, IndexBuffer, Program, Shaders, Stream, VertexArray, VertexLayout,
};

use crate::probe::{COPY, Each, ONE, Probe, SHOW, Vertex, counting, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    a_buffer_grows_under_one_name,
    zeros_replace_whatever_the_memory_held,
    indices_are_checked_exactly_after_each_change,
    padding_is_uploaded_as_zeros,
    a_layout_may_have_no_inputs,
    transform_feedback_may_write_a_buffer,
];

fn numbers(buffer: &Buffer<Each>) -> Outcome<Vec<u32>> {
    Ok(bytemuck::cast_slice(&buffer.read()?).to_vec())
}

fn a_buffer_grows_under_one_name(rig: &Rig) -> Outcome {
    let (probe, mut buffer) = (Probe::<Each>::new(rig)?, counting::<Each>(&rig.gl, 0)?);
    let (array, handle) =
        (VertexArray::new(&rig.gl, &buffer)?, buffer.glow_handle::<glow::Buffer>());
    assert_eq!(numbers(&buffer)?, []);
    for more in [0, 1, 1, 1, 7, 0, 100, 2, 900] {
        let len = buffer.len() as u32;
        buffer.extend(&records(len..len + more))?;
        assert!(numbers(&buffer)?.into_iter().eq(0..len + more));
        assert!(probe.firsts(&array, ONE)?.into_iter().eq(0..len + more));
    }
    buffer.truncate(5000);
    assert_eq!(buffer.len(), 1012);
    buffer.truncate(2);
    refused(probe.firsts(&array, ONE.instances(0..3)), ErrorKind::Range, &["has 2"]);
    buffer.extend(&records([77]))?;
    assert_eq!(probe.firsts(&array, ONE)?, [0, 1, 77]);
    assert_eq!(buffer.glow_handle::<glow::Buffer>(), handle);
    Ok(())
}

fn zeros_replace_whatever_the_memory_held(rig: &Rig) -> Outcome {
    for len in [0, 5, 300_000] {
        drop(Buffer::<Each>::new(&rig.gl, &records(vec![u32::MAX; len]))?);
        assert_eq!(numbers(&Buffer::zeroed(&rig.gl, len)?)?, vec![0; len]);
    }
    for len in [1 << 29, usize::MAX] {
        refused(
            Buffer::<Each>::zeroed(&rig.gl, len),
            ErrorKind::Range,
            &["`Each`", "several buffers"],
        );
    }
    Ok(())
}

fn indices_are_checked_exactly_after_each_change(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let mut indices = IndexBuffer::<u16>::new(gl, &[])?;
    let array = VertexArray::indexed(gl, &counting(gl, 9)?, &indices)?;
    for part in [&[3][..], &[4; 5000], &[8]] {
        indices.extend(part)?;
    }
    assert_eq!(probe.vertices(&array, Draw::points())?, [3, 4, 8]);
    indices.update(4100, &[9, 5])?;
    refused(probe.vertices(&array, Draw::points()), ErrorKind::Range, &["index 9"]);
    assert_eq!(probe.vertices(&array, Draw::points().vertices(4101..5002))?, [4, 5, 8]);
    indices.update(4100, &[0])?;
    assert_eq!(probe.vertices(&array, Draw::points())?, [0, 3, 4, 5, 8]);
    refused(indices.update(5001, &[1, 1]), ErrorKind::Range, &["2 `u16`", "buffer of 5002"]);
    indices.extend(&[9])?;
    refused(probe.vertices(&array, Draw::points()), ErrorKind::Range, &["index 9"]);
    Ok(())
}

fn padding_is_uploaded_as_zeros(rig: &Rig) -> Outcome {
    #[derive(Clone, Copy, VertexLayout)]
    #[repr(C)]
    #[per_instance]
    struct Padded {
        second: u8,
        first: u32,
    }
    let (gl, probe) = (&rig.gl, Probe::<Padded>::new(rig)?);
    let padded = |numbers: std::ops::Range<u32>| -> Vec<_> {
        let mut memory = vec![std::mem::MaybeUninit::<Padded>::uninit(); numbers.len()];
        let make = |(record, first): (&mut std::mem::MaybeUninit<Padded>, u32)| unsafe {
            record.as_mut_ptr().write_bytes(0xEE, 1);
            (*record.as_mut_ptr()).first = first;
            (*record.as_mut_ptr()).second = 7;
            record.assume_init()
        };
        memory.iter_mut().zip(numbers).map(make).collect()
    };
    let (mut buffer, mut written, mut iterated) =
        (Buffer::new(gl, &padded(0..2))?, Stream::new(gl)?, Stream::new(gl)?);
    buffer.update(1, &padded(1..2))?;
    buffer.extend(&padded(2..4))?;
    written.write(&padded(0..4))?;
    iterated.write_iter(padded(0..4))?;
    let places = [
        (VertexArray::new(gl, &buffer)?, buffer.glow_handle(), 0),
        (VertexArray::new(gl, &written)?, written.glow_handle(), written.byte_offset()),
        (VertexArray::new(gl, &iterated)?, iterated.glow_handle(), iterated.byte_offset()),
    ];
    for (array, handle, offset) in places {
        assert_eq!(probe.firsts(&array, ONE)?, [0, 1, 2, 3]);
        assert_eq!(probe.seconds(&array, ONE)?, [7; 4]);
        let words = Buffer::<Each>::zeroed(gl, 8)?;
        unsafe {
            rig.glow.bind_buffer(glow::COPY_READ_BUFFER, Some(handle));
            rig.glow.bind_buffer(glow::COPY_WRITE_BUFFER, Some(words.glow_handle()));
            rig.glow.copy_buffer_sub_data(
                glow::COPY_READ_BUFFER,
                glow::COPY_WRITE_BUFFER,
                offset as i32,
                0,
                32,
            );
        }
        assert_eq!(numbers(&words)?, [7, 0, 7, 1, 7, 2, 7, 3]);
    }
    Ok(())
}

fn a_layout_may_have_no_inputs(rig: &Rig) -> Outcome {
    let source = format!(
        "#pragma vertex_layout\n{SHOW} void main() {{ show(uint(gl_VertexID), uvec4(gl_InstanceID + 1)); }}"
    );
    let (program, array) =
        (Program::<()>::new(&rig.gl, &source, COPY)?, VertexArray::<()>::new(&rig.gl, ())?);
    let words =
        rig.words(|| program.bind().draw(&array, Draw::points().vertices(1..3).instances(0..5)))?;
    assert_eq!(words[..4], [[0; 4], [5; 4], [5; 4], [0; 4]]);
    refused(program.bind().draw(&array, Draw::points()), ErrorKind::Range, &[".vertices(0..n)"]);
    Ok(())
}

/// Two buffers take turns, as those of a particle system do.
fn transform_feedback_may_write_a_buffer(rig: &Rig) -> Outcome {
    let (gl, glow) = (&rig.gl, &rig.glow);
    let step = "#pragma vertex_layout\nflat out uint next; void main() { next = vertex * 2u; gl_PointSize = 1.0; gl_Position = vec4(0); }";
    let program =
        Program::<Vertex>::link(gl, &Shaders::new(step, super::WHITE).feedback(&["next"]))?;
    let mut buffers = [counting::<Vertex>(gl, 4)?, Buffer::zeroed(gl, 4)?];
    let arrays = [VertexArray::new(gl, &buffers[0])?, VertexArray::new(gl, &buffers[1])?];
    for turn in 0..3 {
        let target = &mut buffers[(turn + 1) % 2];
        target.update(3, &records([9]))?;
        let pass = program.bind();
        unsafe {
            glow.bind_buffer_base(glow::TRANSFORM_FEEDBACK_BUFFER, 0, Some(target.glow_handle()));
            glow.enable(glow::RASTERIZER_DISCARD);
            glow.begin_transform_feedback(glow::POINTS);
            pass.draw(&arrays[turn % 2], Draw::points().vertices(0..3))?;
            glow.end_transform_feedback();
            glow.disable(glow::RASTERIZER_DISCARD);
            glow.bind_buffer_base(glow::TRANSFORM_FEEDBACK_BUFFER, 0, None);
        }
    }
    assert_eq!(Probe::<Vertex>::new(rig)?.vertices(&arrays[1], Draw::points())?, [0, 8, 9, 16]);
    assert_eq!(bytemuck::cast_slice::<_, u32>(&buffers[1].read()?), [0, 8, 16, 9]);
    Ok(())
}
