use instancing_core::{VertexLayout, record_bytes};

#[derive(Clone, Copy)]
struct EntityId(u32);

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    #[layout(as = u32)]
    id: EntityId,
}

fn main() {
    let _ = record_bytes(&[RockPerInstance { id: EntityId(7) }]);
}
