use instancing_core::{VertexLayout, record_bytes};

#[derive(Clone, Copy)]
struct Point(f32, f32);

#[derive(Clone, Copy, VertexLayout)]
struct Vertex {
    #[layout(as = [f32; 2])]
    position: Point,
}

#[derive(Clone, Copy, VertexLayout)]
struct Outer {
    #[layout(flatten)]
    vertex: Vertex,
}

fn main() {
    let _ = record_bytes::<Outer>(&[]);
}
