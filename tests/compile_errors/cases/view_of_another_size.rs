use instancing_core::{Buffer, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
struct Point {
    position: [f32; 2],
    width: f32,
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
struct Start {
    start: [f32; 2],
}

fn segments(points: &Buffer<Point>) {
    let _ = points.view::<Start>();
}

fn main() {
    std::hint::black_box(segments as fn(_));
}
