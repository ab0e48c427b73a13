use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[location(0)]
struct Vertex {
    #[layout(prefix = "a_")]
    position: [f32; 3],
    #[layout(normalized)]
    color: [u8; 4],
}

fn main() {}
