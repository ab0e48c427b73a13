use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Rock {
    position: [f32; 3],
    #[layout(skip)]
    name: String,
    #[per_instance]
    size: f32,
}

fn main() {}
