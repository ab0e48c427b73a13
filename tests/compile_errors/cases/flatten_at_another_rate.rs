use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[divisor(4)]
struct Tint {
    tint: [f32; 3],
}

#[derive(VertexLayout)]
#[per_instance]
struct Instance {
    #[layout(flatten)]
    tint: Tint,
}

fn main() {}
