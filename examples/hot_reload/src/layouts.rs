use instancing_core::VertexLayout;
use instancing_core::glsl::Headers;

#[derive(VertexLayout)]
pub struct Bar {
    pub corner: [f32; 2],
    #[per_instance]
    pub column: f32,
}

pub fn headers() -> Headers {
    Headers::new().add::<Bar>("bar.glsl")
}
