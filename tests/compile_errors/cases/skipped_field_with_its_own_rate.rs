use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[per_instance]
    #[layout(skip)]
    id: u32,
}

fn main() {}
