use instancing_core::{VertexLayout, record_bytes};

#[derive(Clone, Copy, VertexLayout)]
struct Vertex<T> {
    #[layout(as = u8)]
    kind: T,
}

fn main() {
    let _ = record_bytes(&[Vertex { kind: true }]);
}
