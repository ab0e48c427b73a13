use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    #[layout(flatten)]
    position: [f32; 3],
}

fn main() {}
