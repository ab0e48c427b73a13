use instancing_core::VertexLayout;

trait Has {
    type Data;
}

macro_rules! data {
    () => {
        <Self as Has>::Data
    };
}

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    size: [f32; 2],
    #[layout(skip)]
    data: data!(),
}

impl Has for Rock {
    type Data = u64;
}

impl Has for RockPerInstance {
    type Data = &'static u64;
}

fn main() {
    let _: RockPerInstance = bytemuck::Zeroable::zeroed();
}
