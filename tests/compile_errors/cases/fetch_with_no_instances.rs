use instancing_core::VertexLayout;

#[derive(VertexLayout)]
#[layout(fetch)]
struct Vertex {
    corner: [f32; 2],
}

#[derive(VertexLayout)]
struct OnAField {
    #[per_instance]
    #[layout(fetch)]
    place: [f32; 2],
}

fn main() {}
