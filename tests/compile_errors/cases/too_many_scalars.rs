use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Scalars {
    a: [[f32; 4]; 4],
    b: [[f32; 4]; 4],
    c: [[f32; 4]; 4],
    d: f32,
    e: f32,
    f: f32,
    g: f32,
    h: f32,
    id: u32,
}

#[derive(VertexLayout)]
struct Unlike {
    x: f32,
    id: u32,
    #[per_instance]
    kind: u32,
    y: f32,
    a: [[f32; 4]; 4],
    b: [[f32; 4]; 4],
    c: [[f32; 4]; 4],
    z: f32,
}

#[derive(VertexLayout)]
struct BeforeAPin {
    x: f32,
    y: f32,
    #[location(13)]
    model: [[f32; 4]; 4],
}

fn main() {}
