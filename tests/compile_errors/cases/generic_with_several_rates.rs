use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(derive(Debug))]
struct Rock<T> {
    position: T,
    #[per_instance]
    size: f32,
}

fn main() {}
