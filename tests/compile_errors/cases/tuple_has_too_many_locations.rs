use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    position: [f32; 3],
}

#[derive(VertexLayout)]
#[per_instance]
struct Instance {
    a: [[f32; 4]; 4],
    b: [[f32; 4]; 4],
    c: [[f32; 4]; 4],
    d: [[f32; 4]; 4],
}

fn main() {
    let _ = <(Vertex, Instance)>::ATTRIBUTES;
}
