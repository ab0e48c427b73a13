use instancing_core::{UniformBlock, VertexLayout};

#[derive(UniformBlock)]
struct Light {
    is_enabled: bool,
}

#[derive(UniformBlock)]
struct Settings {
    #[layout(array)]
    scalar: f32,
    #[layout(array)]
    light: Light,
    #[layout(array)]
    nested: [[f32; 5]; 2],
    #[layout(array, skip)]
    skipped: [f32; 4],
}

#[derive(VertexLayout)]
struct Vertex {
    #[layout(array)]
    weights: [f32; 4],
}

fn main() {}
