use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(fetch)]
struct Sprite {
    #[location(3)]
    corner: [f32; 2],
    #[per_instance]
    #[location(3)]
    place: [f32; 2],
}

fn main() {}
