use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    color: [f32; 3],
}

#[derive(VertexLayout)]
#[per_instance]
struct Instance {
    color: [f32; 3],
}

fn main() {
    let _ = <(Vertex, Instance)>::BUFFERS;
}
