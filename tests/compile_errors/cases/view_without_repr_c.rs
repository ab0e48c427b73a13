use instancing_core::{Buffer, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
struct Source {
    a: u16,
    b: u32,
    c: u16,
}

#[derive(Clone, Copy, VertexLayout)]
struct Target {
    x: u16,
    y: [u16; 2],
    z: u16,
}

fn create_view(buffer: &Buffer<Source>) {
    let _ = buffer.view::<Target>();
}

fn main() {
    std::hint::black_box(create_view as fn(_));
}
