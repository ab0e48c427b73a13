use instancing_core::{Stream, VertexLayout};

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    size: f32,
    #[per_instance]
    kind: u8,
}

fn _fill(rocks: &mut Stream<RockPerInstance>) {
    let _ = rocks.write_with(1, |rocks| rocks[0] = RockPerInstance { size: 1.0, kind: 0 });
}

fn main() {}
