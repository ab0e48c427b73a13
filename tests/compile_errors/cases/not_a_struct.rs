use instancing_core::VertexLayout;

#[derive(VertexLayout)]
enum Shape {
    Rock,
}

#[derive(VertexLayout)]
union Bits {
    float: f32,
    integer: u32,
}

fn main() {
    let _ = <Shape>::GLSL;
}
