use instancing_core::{Stream, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
#[repr(C)]
struct Point {
    position: [f32; 2],
    kind: u8,
}

#[derive(Clone, Copy, VertexLayout)]
#[repr(C)]
#[per_instance]
struct Start {
    start: [f32; 2],
    start_kind: u32,
}

fn segments(points: &Stream<Point>) {
    let _ = points.view::<Start>();
}

fn main() {
    std::hint::black_box(segments as fn(_));
}
