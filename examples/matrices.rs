//! 10,000 copies of one mesh, each with its own matrix. The shader declares its inputs by hand, and
//! is checked against the struct when it links.

use glam::{Mat4, Quat, Vec3};
use instancing_core::{Buffer, Draw, IndexBuffer, Program, VertexArray, VertexLayout};

#[derive(VertexLayout)]
struct Gem {
    #[layout(rename = "aPos")]
    position: Vec3,
    #[layout(rename = "aNormal")]
    normal: Vec3,
    #[per_instance]
    #[layout(rename = "aInstanceMatrix")]
    model: Mat4,
}

const VERTEX: &str = "#version 330 core
    layout(location = 0) in vec3 aPos;
    layout(location = 1) in vec3 aNormal;
    layout(location = 2) in mat4 aInstanceMatrix;
    uniform mat4 uViewProjection;
    out vec3 shade;
    void main() {
        shade = normalize(mat3(aInstanceMatrix) * aNormal) * 0.45 + 0.55;
        gl_Position = uViewProjection * aInstanceMatrix * vec4(aPos, 1);
    }
";
const FRAGMENT: &str = "in vec3 shade; out vec4 color; void main() { color = vec4(shade, 1); }";

fn main() {
    stage::run("matrices", "10,000 copies of one mesh, each with its own matrix", |gl| {
        let tips = [Vec3::X, Vec3::Y, Vec3::Z, -Vec3::X, -Vec3::Y, -Vec3::Z];
        let mesh =
            Buffer::new(gl, &tips.map(|tip| GemPerVertex { position: tip * 0.4, normal: tip }))?;
        let faces = [0u8, 1, 2, 2, 1, 3, 3, 1, 5, 5, 1, 0, 2, 4, 0, 3, 4, 2, 5, 4, 3, 0, 4, 5];
        let faces = IndexBuffer::new(gl, &faces)?;

        let place = |i: u16| {
            let (x, z) = (f32::from(i % 100) - 49.5, f32::from(i / 100) - 49.5);
            let at = Vec3::new(x, (x.hypot(z) * 0.3).cos() * 2.0, z);
            GemPerInstance {
                model: Mat4::from_rotation_translation(Quat::from_rotation_y(x * z), at),
            }
        };
        let models = Buffer::new(gl, &(0..10_000).map(place).collect::<Vec<_>>())?;
        let gems = VertexArray::<Gem>::indexed(gl, (&mesh, &models), &faces)?;

        let program = Program::<Gem>::new(gl, VERTEX, FRAGMENT)?;
        let view_projection = program.uniform::<Mat4>("uViewProjection")?;
        Ok(Box::new(move |frame| {
            let pass = program.bind();
            pass.set(&view_projection, frame.camera(Vec3::ZERO, 60.0, 0.5))?;
            Ok(pass.draw(&gems, Draw::triangles())?)
        }))
    });
}
