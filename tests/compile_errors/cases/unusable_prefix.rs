use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(prefix = "gl_")]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
}

fn main() {}
