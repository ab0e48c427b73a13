use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    visible: bool,
    #[normalized]
    normal: [f32; 3],
    input: f32,
    #[divisor(x)]
    size: f32,
}

fn main() {
    let _ = <Rock>::GLSL;
}
