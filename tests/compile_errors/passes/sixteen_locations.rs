use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Sixteen {
    a: [[f32; 4]; 4],
    b: [[f32; 4]; 4],
    c: [[f32; 4]; 4],
    d: [[f32; 4]; 4],
}

fn main() {
    assert_eq!(Sixteen::ATTRIBUTES[3].location, 12);
}
