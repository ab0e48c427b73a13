use instancing_core::VertexLayout;

type Matrix = [[f32; 4]; 4];

#[derive(VertexLayout)]
struct Limb {
    position: [f32; 3],
    #[per_instance]
    a: Matrix,
    #[per_instance]
    b: Matrix,
    #[per_instance]
    c: Matrix,
    #[per_instance]
    d: Matrix,
}

fn main() {}
