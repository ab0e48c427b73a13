use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vectors {
    #[layout(join = "place")]
    x: [f32; 2],
    #[layout(join = "place")]
    y: [f32; 2],
}

#[derive(VertexLayout)]
struct Types {
    #[layout(join = "place")]
    x: f32,
    #[layout(join = "place")]
    y: u32,
    #[layout(join = "place")]
    z: u32,
}

#[derive(VertexLayout)]
struct Unreadable {
    #[layout(join = "place")]
    x: u8,
    #[layout(join = "place")]
    y: bool,
}

#[derive(VertexLayout)]
struct Floats {
    #[normalized]
    #[layout(join = "place")]
    x: f32,
    #[normalized]
    #[layout(join = "place")]
    y: f32,
}

// The compiler moves a `bool`, whose spare values it can use, away from the middle.
#[derive(VertexLayout)]
struct Reordered {
    #[layout(join = "place")]
    x: u8,
    #[layout(join = "place", as = u8)]
    y: bool,
    #[layout(join = "place")]
    z: u8,
}

fn main() {}
