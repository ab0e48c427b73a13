use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Tint {
    #[location(3)]
    tint: [f32; 3],
}

#[derive(VertexLayout)]
struct Vertex {
    #[location(1)]
    #[layout(flatten)]
    tint: Tint,
}

fn main() {}
