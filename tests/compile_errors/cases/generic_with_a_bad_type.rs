use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex<T> {
    position: T,
}

fn main() {
    let _ = <Vertex<[f32; 5]>>::GLSL;
}
