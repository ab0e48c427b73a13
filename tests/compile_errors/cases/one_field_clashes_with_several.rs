use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    tint: f32,
    #[layout(rename = "tint")]
    shade: f32,
    #[location(0)]
    #[layout(rename = "tint")]
    turn: [[f32; 2]; 2],
}

fn main() {}
