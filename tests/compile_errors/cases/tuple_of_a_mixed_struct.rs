use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    size: f32,
}

fn main() {
    let _ = <(Rock,) as VertexLayout>::GLSL;
}
