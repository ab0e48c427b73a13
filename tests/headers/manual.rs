//! Runs the examples that docs/shaders.md quotes.

use instancing_core::glsl::Headers;
use instancing_core::{Buffer, Context, Draw, Error, Program, Shaders, VertexArray, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
struct Blade {
    position: [f32; 2],
}

fn link_grass(gl: &Context, has_wind: bool) -> Result<Program<Blade>, Error> {
    let vertex = "
        #pragma vertex_layout
        #include <wind.glsl>
        void main() {
            gl_Position = vec4(position, 0, 1);
            #if HAS_WIND
            gl_Position.x += wind(position.y);
            #endif
        }";
    let fragment = "out vec4 color; void main() { color = vec4(0, 1, 0, 1); }";
    let wind = "float wind(float height) { return STRENGTH * height * height; }";
    let shaders = Shaders::new(vertex, fragment)
        .define("HAS_WIND", has_wind)
        .define("STRENGTH", 0.5)
        .headers(Headers::new().add_text("wind.glsl", wind));
    Program::link(gl, &shaders)
}

#[test]
fn both_grass_variants_link_and_draw() {
    let (_display, gl) = stage::headless().unwrap();
    let blades = [[-0.1, 0.0], [0.1, 0.0], [0.0, 1.0]].map(|position| Blade { position });
    let array = VertexArray::new(&gl, &Buffer::new(&gl, &blades).unwrap()).unwrap();
    for has_wind in [false, true] {
        link_grass(&gl, has_wind).unwrap().bind().draw(&array, Draw::triangles()).unwrap();
    }
}
