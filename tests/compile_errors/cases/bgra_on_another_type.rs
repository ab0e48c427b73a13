use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    #[normalized]
    #[layout(bgra)]
    color: [u8; 3],
}

fn main() {}
