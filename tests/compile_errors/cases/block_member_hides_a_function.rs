use instancing_core::UniformBlock;
use instancing_core::glsl::Headers;

#[derive(UniformBlock)]
struct Fog {
    distance: f32,
}

fn main() {
    let _ = Headers::new().add_block::<Fog>("fog.glsl");
}
