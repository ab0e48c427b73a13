use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    #[location(0)]
    #[location(1)]
    position: [f32; 3],
}

fn main() {}
