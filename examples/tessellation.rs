//! 400 pebbles from one patch of four corners. Tessellation rounds each, more finely when it is near.
//! It needs GL 4.0.

use glam::{Mat4, Vec3};
use instancing_core::{Buffer, Draw, Primitive, Program, Shaders, VertexArray, VertexLayout};

#[derive(VertexLayout)]
struct Pebble {
    /// Longitude and latitude, from 0 to 1.
    corner: [f32; 2],
    #[per_instance]
    centre: Vec3,
}

const VERTEX: &str = "
    #pragma vertex_layout
    out vec2 corners;
    out vec3 centres;
    void main() { corners = corner; centres = centre; }
";
const CONTROL: &str = "
    layout(vertices = 4) out;
    uniform mat4 view_projection;
    in vec2 corners[];
    in vec3 centres[];
    out vec2 angles[];
    patch out vec3 place;
    void main() {
        angles[gl_InvocationID] = corners[gl_InvocationID] * radians(vec2(360, 180));
        place = centres[0];
        float depth = (view_projection * vec4(centres[0], 1)).w;
        float level = clamp(DETAIL / (depth * depth), 4.0, 32.0);
        gl_TessLevelOuter = float[](level, level, level, level);
        gl_TessLevelInner = float[](level, level);
    }
";
const EVALUATION: &str = "
    layout(quads) in;
    uniform mat4 view_projection;
    in vec2 angles[];
    patch in vec3 place;
    out vec3 point;
    void main() {
        vec2 at = gl_TessCoord.xy;
        vec2 angle = mix(mix(angles[0], angles[1], at.x), mix(angles[2], angles[3], at.x), at.y);
        point = vec3(cos(angle.x) * sin(angle.y), cos(angle.y) * 0.7, sin(angle.x) * sin(angle.y));
        gl_Position = view_projection * vec4(place + point * 0.42, 1);
    }
";
/// Each triangle has one colour, so that they show.
const FRAGMENT: &str = "
    in vec3 point;
    out vec4 color;
    void main() { color = vec4(normalize(cross(dFdx(point), dFdy(point))) * 0.45 + 0.5, 1); }
";

fn main() {
    let about = "400 pebbles, tessellated from one patch";
    stage::run_on(stage::Profile::Tessellation, "tessellation", about, |gl| {
        let corners = [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]];
        let patch = Buffer::new(gl, &corners.map(|corner| PebblePerVertex { corner }))?;
        let place = |i: u16| PebblePerInstance {
            centre: Vec3::new(f32::from(i % 20) - 9.5, 0.0, f32::from(i / 20) - 14.5),
        };
        let places = Buffer::new(gl, &(0..400).map(place).collect::<Vec<_>>())?;
        let pebbles = VertexArray::<Pebble>::new(gl, (&patch, &places))?;

        let shaders = Shaders::new(VERTEX, FRAGMENT).tessellation(CONTROL, EVALUATION);
        let program = Program::<Pebble>::link(gl, &shaders.define("DETAIL", 500.0))?;
        let view_projection = program.uniform::<Mat4>("view_projection")?;
        Ok(Box::new(move |frame| {
            let pass = program.bind();
            pass.set(&view_projection, frame.camera(Vec3::ZERO, 7.0, 0.4))?;
            Ok(pass.draw(&pebbles, Draw::new(Primitive::Patches(4)))?)
        }))
    });
}
