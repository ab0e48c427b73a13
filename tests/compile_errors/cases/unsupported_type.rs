use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    visible: bool,
    index: usize,
    name: String,
    pair: (f32, f32),
    wide: u64,
}

fn main() {}
