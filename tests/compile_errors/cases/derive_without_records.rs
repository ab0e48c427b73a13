#[derive(instancing_core::VertexLayout)]
#[layout(derive(Debug))]
struct Vertex {
    position: [f32; 3],
}

fn main() {}
