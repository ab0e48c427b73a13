use instancing_core::{VertexArray, VertexLayout};

#[derive(VertexLayout)]
#[per_instance]
#[layout(fetch)]
struct Sprite {
    position: [f32; 2],
}

fn get_name(array: &VertexArray<Sprite>) {
    let _ = array.id();
}

fn main() {
    std::hint::black_box(get_name as fn(_));
}
