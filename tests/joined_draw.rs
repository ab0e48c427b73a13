//! What a shader receives from joined fields.

use instancing_core::{Buffer, Draw, Primitive, Program, VertexArray, VertexLayout};

#[derive(VertexLayout)]
struct Cover {
    #[layout(join = "corner")]
    x: f32,
    #[layout(join = "corner")]
    y: f32,
    #[per_instance]
    #[layout(skip)]
    id: u8,
    #[per_instance]
    #[normalized]
    #[layout(join = "tint")]
    red: u8,
    #[per_instance]
    #[normalized]
    #[layout(join = "tint")]
    green: u8,
    #[per_instance]
    #[normalized]
    #[layout(join = "tint")]
    blue: u8,
}

const VERTEX: &str = "#pragma vertex_layout
    flat out vec3 seen;
    void main() { seen = tint; gl_Position = vec4(corner, 0, 1); }";
const FRAGMENT: &str = "flat in vec3 seen; out vec4 color; void main() { color = vec4(seen, 1); }";

#[test]
fn each_joined_field_is_its_own_component() -> anyhow::Result<()> {
    let (screen, gl) = stage::headless()?;
    let corners = [(-1.0, -1.0), (3.0, -1.0), (-1.0, 3.0)].map(|(x, y)| CoverPerVertex { x, y });
    let tints =
        [10, 50].map(|red| CoverPerInstance { id: 1, red, green: red + 10, blue: red + 20 });
    let corners = Buffer::new(&gl, &corners)?;
    let tints = Buffer::new(&gl, &tints)?;
    let array = VertexArray::<Cover>::new(&gl, (&corners, &tints))?;
    let program = Program::<Cover>::new(&gl, VERTEX, FRAGMENT)?;
    program.bind().draw(&array, Draw::new(Primitive::Triangles))?;
    let mut colors = screen.pixels();
    colors.dedup();
    assert_eq!(colors, [[50, 60, 70, 255]]);
    Ok(())
}
