//! `Draw::lines`.

use instancing_core::{Draw, Program, VertexArray};

use super::WHITE;
use crate::{Outcome, Rig};

crate::cases![lines_join_pairs_of_vertices];

fn lines_join_pairs_of_vertices(rig: &Rig) -> Outcome {
    let vertex =
        "void main() { gl_Position = vec4(float(gl_VertexID) * 0.5 - 0.75, 0.005, 0, 1); }";
    let program = Program::<()>::new(&rig.gl, vertex, WHITE)?;
    let array = VertexArray::new(&rig.gl, ())?;
    let picture = rig.picture(|| program.bind().draw(&array, Draw::lines().vertices(0..4)))?;
    assert_eq!([-0.5, 0.0, 0.5].map(|x| picture.is_drawn_at(x, 0.005)), [true, false, true]);
    Ok(())
}
