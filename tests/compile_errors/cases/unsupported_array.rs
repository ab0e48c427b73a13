use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    model: [f32; 16],
    none: [f32; 0],
    bones: [[f32; 4]; 5],
    column: [[f32; 1]; 3],
    poses: [[[f32; 2]; 2]; 2],
}

fn main() {}
