use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    position: [f32; 3],
    #[layout(skip)]
    history: [f32; 510],
}

#[derive(VertexLayout)]
struct Twins {
    position: f32,
    #[layout(skip)]
    past: [f32; 256],
    #[layout(skip)]
    future: [f32; 256],
}

#[derive(VertexLayout)]
struct JustFits {
    position: f32,
    #[layout(skip)]
    history: [f32; 511],
}

fn main() {}
