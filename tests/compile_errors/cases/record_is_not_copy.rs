use instancing_core::{VertexLayout, record_bytes};

#[derive(VertexLayout)]
struct Vertex {
    position: [f32; 3],
}

fn main() {
    let _ = record_bytes(&[Vertex { position: [0.0; 3] }]);
}
