use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(packed)]
struct Vertex {
    #[layout(renmae = "aPos")]
    position: [f32; 3],
}

fn main() {}
