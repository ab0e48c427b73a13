use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Alone {
    #[layout(join = "place")]
    x: f32,
}

#[derive(VertexLayout)]
struct Five {
    #[layout(join = "place")]
    a: f32,
    #[layout(join = "place")]
    b: f32,
    #[layout(join = "place")]
    c: f32,
    #[layout(join = "place")]
    d: f32,
    #[layout(join = "place")]
    e: f32,
}

#[derive(VertexLayout)]
struct Apart {
    #[layout(join = "place")]
    x: f32,
    size: f32,
    #[layout(join = "place")]
    y: f32,
}

#[derive(VertexLayout)]
struct Rates {
    #[layout(join = "place")]
    x: f32,
    #[per_instance]
    #[layout(join = "place")]
    y: f32,
}

#[derive(VertexLayout)]
struct Conversions {
    #[normalized]
    #[layout(join = "place")]
    x: u8,
    #[layout(join = "place")]
    y: u8,
}

#[derive(VertexLayout)]
struct Pinned {
    #[layout(join = "place")]
    x: f32,
    #[location(3)]
    #[layout(join = "place")]
    y: f32,
}

#[derive(VertexLayout)]
struct Renamed {
    #[layout(join = "place")]
    x: f32,
    #[layout(join = "place", rename = "why")]
    y: f32,
}

#[derive(VertexLayout)]
struct Skipped {
    #[layout(join = "place")]
    x: f32,
    #[layout(join = "place", skip)]
    y: f32,
}

#[derive(VertexLayout)]
struct Malformed {
    #[layout(join = "place")]
    x: f32,
    #[layout(join = place)]
    y: f32,
}

#[derive(VertexLayout)]
struct Reserved {
    #[layout(join = "in")]
    x: f32,
    #[layout(join = "in")]
    y: f32,
}

fn main() {}
