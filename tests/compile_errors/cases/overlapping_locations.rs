use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    #[location(0)]
    model: [[f32; 4]; 4],
    #[location(1)]
    color: [f32; 4],
}

fn main() {}
