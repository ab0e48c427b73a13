use instancing_core::VertexLayout;

#[derive(VertexLayout)]
struct Vertex {
    input: f32,
    flat: f32,
    half: f32,
    r#in: f32,
    r#type: f32,
    length: f32,
    main: f32,
    gl_depth: f32,
    two__lines: f32,
    größe: f32,
    #[layout(rename = "x; float y")]
    injected: f32,
}

fn main() {}
