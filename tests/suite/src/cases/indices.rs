//! The values in index buffers.

use instancing_core::{
    Buffer, Draw, ErrorKind, Index, IndexBuffer, Primitive, Program, VertexArray,
};

use super::WHITE;
use crate::probe::{Probe, Vertex, counting, records};
use crate::{Outcome, Rig, refused};

crate::cases![
    base_vertex,
    an_index_past_the_end,
    merged_meshes,
    a_mesh_can_be_taken_off_the_end,
    the_largest_value_in_a_list,
    restart
];

fn base_vertex(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let array = VertexArray::indexed(gl, &counting(gl, 7)?, &IndexBuffer::new(gl, &[0u8, 1, 2])?)?;
    assert_eq!(probe.vertices(&array, Draw::points().base_vertex(4))?, [4, 5, 6]);
    assert_eq!(probe.vertices(&array, Draw::points())?, [0, 1, 2]);
    let past = probe.reads(&array, Draw::points().base_vertex(5));
    refused(past, ErrorKind::Range, &["index 2 from base vertex 5", "has 7"]);
    Ok(())
}

fn an_index_past_the_end(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let (mut vertices, mut indices) = (counting(gl, 3)?, IndexBuffer::new(gl, &[0u16, 1, 3])?);
    let array = VertexArray::indexed(gl, &vertices, &indices)?;
    refused(probe.reads(&array, Draw::points()), ErrorKind::Range, &["index 3", "has 3"]);
    indices.write(&[2, 1])?;
    assert_eq!((indices.len(), probe.vertices(&array, Draw::points())?), (2, vec![1, 2]));
    refused(
        probe.reads(&array, Draw::points().vertices(1..3)),
        ErrorKind::Range,
        &["needs 3 indices", "has 2"],
    );
    vertices.write(&records(0..2))?;
    refused(probe.reads(&array, Draw::points()), ErrorKind::Range, &["index 2", "has 2"]);
    Ok(())
}

/// One bad index refuses exactly the ranges that hold it.
fn merged_meshes(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let indices: Vec<u32> = (0..1000).map(|i| if i == 450 { 1000 } else { i }).collect();
    let array = VertexArray::indexed(gl, &counting(gl, 1000)?, &IndexBuffer::new(gl, &indices)?)?;
    for range in [0..450, 449..450, 451..452, 451..1000] {
        let read = probe.vertices(&array, Draw::points().vertices(range.clone()))?;
        assert_eq!(read, indices[range]);
    }
    for range in [0..451, 450..451, 450..1000, 1..999] {
        refused(
            probe.reads(&array, Draw::points().vertices(range)),
            ErrorKind::Range,
            &["index 1000"],
        );
    }
    Ok(())
}

fn a_mesh_can_be_taken_off_the_end(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let mut vertices = counting(gl, 200)?;
    let mut indices = IndexBuffer::new(gl, &Vec::from_iter(0..200u8))?;
    let array = VertexArray::indexed(gl, &vertices, &indices)?;
    let read = probe.watch(|pass| {
        vertices.truncate(3);
        refused(pass.draw(&array, Draw::points()), ErrorKind::Range, &["index 199"]);
        indices.truncate(2);
        pass.draw(&array, Draw::points())
    })?;
    assert_eq!(read.len(), 2);
    indices.truncate(9);
    indices.extend(&[2])?;
    assert_eq!(probe.vertices(&array, Draw::points())?, [0, 1, 2]);
    indices.truncate(0);
    assert_eq!(probe.vertices(&array, Draw::points())?, []);
    Ok(())
}

fn the_largest_value_in_a_list(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<Vertex>::new(rig)?);
    let array = VertexArray::indexed(
        gl,
        &counting(gl, 65536)?,
        &IndexBuffer::new(gl, &[0u16, 65534, 65535])?,
    )?;
    for primitive in [Primitive::Triangles, Primitive::Lines, Primitive::Points] {
        refused(probe.reads(&array, Draw::new(primitive)), ErrorKind::Range, &["65535", "`u32`"]);
    }
    assert_eq!(probe.vertices(&array, Draw::points().vertices(0..2))?, [0, 65534]);
    Ok(())
}

fn restart(rig: &Rig) -> Outcome {
    two_strips(rig, u8::MAX)?;
    two_strips(rig, u16::MAX)?;
    two_strips(rig, u32::MAX)
}

/// A quad on each side, with a gap that one long strip would fill.
fn two_strips<I: Index + From<u8>>(rig: &Rig, restart: I) -> Outcome {
    let gl = &rig.gl;
    let vertex = "#pragma vertex_layout
                  void main() { gl_Position = vec4(float(vertex / 2u) * 0.6 - 0.9, float(vertex % 2u) - 0.5, 0, 1); }";
    let program = Program::<Vertex>::new(gl, vertex, WHITE)?;
    let mut indices: Vec<I> = (0..8).map(I::from).collect();
    indices.insert(4, restart);
    let vertices = Buffer::new(gl, &records([99, 99].into_iter().chain(0..8)))?;
    let array = VertexArray::indexed(gl, &vertices, &IndexBuffer::new(gl, &indices)?)?;
    let strip = Draw::new(Primitive::TriangleStrip).base_vertex(2);
    let lines = Draw::new(Primitive::Lines).vertices(0..1);
    let left = strip.vertices(0..4);
    for list in [
        &[strip][..],
        &[left, strip],
        &[lines, left, strip],
        &[left, strip.vertices(4..5), strip.vertices(5..9)],
    ] {
        let picture = rig.picture(|| program.bind().draw_many(&array, list));
        if gl.capabilities().primitive_restart {
            let picture = picture?;
            assert_eq!(
                [-0.6, 0.0, 0.6].map(|x| picture.is_drawn_at(x, 0.0)),
                [true, false, true],
                "{list:?}"
            );
        } else {
            refused(picture, ErrorKind::Unsupported, &["restarts the TriangleStrip", "GL 4.3"]);
        }
    }
    Ok(())
}
