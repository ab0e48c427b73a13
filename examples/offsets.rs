//! One triangle, drawn at two places by one call.

use instancing_core::{Buffer, Draw, Program, VertexArray, VertexLayout};

// The fields have two rates, so the derive makes a record for each buffer: `TwinPerVertex` and
// `TwinPerInstance`.
#[derive(VertexLayout)]
struct Twin {
    position: [f32; 3],
    #[per_instance]
    #[location(2)]
    offset: [f32; 3],
}

const VERTEX: &str = "
    #pragma vertex_layout
    void main() { gl_Position = vec4(position + offset, 1); }
";
const FRAGMENT: &str = "out vec4 color; void main() { color = vec4(1, 0.6, 0.2, 1); }";

fn main() {
    stage::run("offsets", "One triangle, drawn at two places by one call", |gl| {
        let corners = [[-0.15, -0.25, 0.0], [0.15, -0.25, 0.0], [0.0, 0.25, 0.0]];
        let triangle = Buffer::new(gl, &corners.map(|position| TwinPerVertex { position }))?;
        let places =
            Buffer::new(gl, &[-0.4, 0.4].map(|x| TwinPerInstance { offset: [x, 0.0, 0.0] }))?;
        let twins = VertexArray::<Twin>::new(gl, (&triangle, &places))?;
        let program = Program::<Twin>::new(gl, VERTEX, FRAGMENT)?;

        if let Err(refusal) = program.bind().draw(&twins, Draw::triangles().instances(0..3)) {
            println!("A third copy is refused: {refusal}");
        }
        Ok(Box::new(move |_| Ok(program.bind().draw(&twins, Draw::triangles())?)))
    });
}
