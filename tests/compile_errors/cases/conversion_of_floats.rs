use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    #[normalized]
    normal: [f32; 3],
    #[layout(scaled)]
    size: f32,
}

fn main() {}
