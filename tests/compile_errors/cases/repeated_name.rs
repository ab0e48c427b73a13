use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    position: [f32; 3],
    #[layout(rename = "position")]
    offset: [f32; 3],
}

fn main() {}
