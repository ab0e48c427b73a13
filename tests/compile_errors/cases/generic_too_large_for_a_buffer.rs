use instancing_core::{VertexLayout, record_bytes};

#[derive(Clone, Copy, VertexLayout)]
struct Vertex<T> {
    size: f32,
    #[layout(skip)]
    extra: T,
}

fn main() {
    let _ = record_bytes::<Vertex<[u8; 4096]>>(&[]);
}
