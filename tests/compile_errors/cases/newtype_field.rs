use instancing_core::VertexLayout;

#[derive(Clone, Copy)]
struct EntityId(u32);

#[derive(Clone, Copy, VertexLayout)]
struct Instance {
    id: EntityId,
}

fn main() {}
