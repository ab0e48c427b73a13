//! The error for a record that was meant to have `#[per_instance]`.

use instancing_core::ErrorKind::Range;
use instancing_core::{Draw, IndexBuffer, VertexArray};

use crate::probe::{Each, Probe, Vertex, counting};
use crate::{Outcome, Rig, refused};

crate::cases![
    unequal_vertex_buffers_suggest_per_instance,
    index_past_one_vertex_buffer_suggests_per_instance,
    single_short_buffer_does_not_suggest_per_instance,
];

crate::numbers! { Offset { first } 0; }

fn unequal_vertex_buffers_suggest_per_instance(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Offset)>::new(rig)?);
    for (vertex_count, offset_count) in [(3, 10), (36, 10)] {
        let buffers = (&counting(gl, vertex_count)?, &counting(gl, offset_count)?);
        let (array, pass) = (VertexArray::new(gl, buffers)?, probe.program.bind());
        let counts = [vertex_count, offset_count].map(|count| count.to_string());
        let expected = ["`Vertex`", "`Offset`", "#[per_instance]", &counts[0], &counts[1]];
        refused(pass.draw(&array, Draw::points()), Range, &expected);
        refused(pass.draw_many(&array, &[Draw::points(); 2]), Range, &expected);
    }
    Ok(())
}

fn index_past_one_vertex_buffer_suggests_per_instance(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Offset)>::new(rig)?);
    let buffers = (&counting(gl, 24)?, &counting(gl, 10)?);
    let array = VertexArray::indexed(gl, buffers, &IndexBuffer::new(gl, &[0_u16, 23])?)?;
    let expected = ["`Vertex`", "`Offset`", "#[per_instance]"];
    refused(probe.reads(&array, Draw::points()), Range, &expected);
    Ok(())
}

fn single_short_buffer_does_not_suggest_per_instance(rig: &Rig) -> Outcome {
    let (gl, probe) = (&rig.gl, Probe::<(Vertex, Each)>::new(rig)?);
    let array = VertexArray::new(gl, (&counting(gl, 3)?, &counting(gl, 10)?))?;
    let message = probe.reads(&array, Draw::points().vertices(0..4)).unwrap_err().to_string();
    assert!(message.contains("`Vertex`") && !message.contains("per_instance"), "{message}");
    Ok(())
}
