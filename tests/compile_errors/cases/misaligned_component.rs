use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[repr(C, packed)]
struct Vertex {
    k: u8,
    w: f32,
}

#[derive(VertexLayout)]
#[repr(C, packed)]
struct OddSize {
    w: f32,
    k: u8,
}

#[derive(Clone, Copy, VertexLayout)]
#[repr(C)]
struct Inner {
    flags: [u8; 4],
    weight: f32,
}

#[derive(VertexLayout)]
#[repr(C, packed)]
struct Flattened {
    before: u8,
    #[layout(flatten)]
    inner: Inner,
    after: [u8; 3],
}

fn main() {}
