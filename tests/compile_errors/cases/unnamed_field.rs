use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex(#[layout(rename = "position")] [f32; 3], [f32; 2]);

fn main() {}
