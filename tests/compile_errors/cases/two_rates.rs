use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    #[divisor(2)]
    tint: [f32; 3],
}

fn main() {
    let _ = RockPerInstance { tint: [0.0; 3] };
}
