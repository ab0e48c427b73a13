use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Seventeen {
    position: [f32; 3],
    a: [[f32; 4]; 4],
    b: [[f32; 4]; 4],
    c: [[f32; 4]; 4],
    d: [[f32; 4]; 4],
}

#[derive(VertexLayout)]
struct Pinned {
    #[location(4294967295)]
    model: [[f32; 4]; 4],
}

#[derive(VertexLayout)]
#[layout(max_locations = 2)]
struct Small {
    model: [[f32; 4]; 4],
    follows: f32,
    #[location(9)]
    pinned: f32,
}

fn main() {}
