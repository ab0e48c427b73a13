use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    position: [f32; 3],
    normal: [f32; 3],
}

#[derive(VertexLayout)]
#[per_instance]
struct Instance {
    #[location(1)]
    offset: [f32; 3],
}

fn main() {
    let _ = <(Vertex, Instance)>::GLSL;
}
