use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    size: f32,
    #[per_instance]
    kind: u8,
}

fn needs_a_record<R: instancing_core::Record>() {}

fn main() {
    needs_a_record::<RockPerInstance>();
    let _: RockPerInstance = bytemuck::cast([0_u32; 2]);
}
