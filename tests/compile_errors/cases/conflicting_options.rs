use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Inner {
    uv: [f32; 2],
}

#[derive(VertexLayout)]
struct Vertex {
    #[normalized]
    #[layout(scaled)]
    color: [u8; 4],
    #[layout(bgra)]
    tint: [u8; 4],
    #[layout(skip, rename = "id")]
    id: u32,
    #[layout(flatten)]
    #[normalized]
    inner: Inner,
}

fn main() {}
