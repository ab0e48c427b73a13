//! Sixty swaying covers: a tuple of three records, each in a buffer of its own.

use instancing_core::{Buffer, Context, Draw, Error, Program, Uniform, VertexArray, VertexLayout};

#[derive(Clone, Copy, VertexLayout)]
pub(crate) struct Corner {
    corner: [f32; 2],
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
pub(crate) struct Place {
    /// x, y and turn.
    pub(crate) place: [f32; 3],
}

#[derive(Clone, Copy, VertexLayout)]
#[per_instance]
pub(crate) struct Paint {
    pub(crate) paint: [f32; 3],
}

pub(crate) type Cover = (Corner, Place, Paint);

// With no `#version`, these are GLSL ES 300 on the web and GLSL 330 on the desktop.
const VERTEX: &str = "
    #pragma vertex_layout
    uniform float time;
    out vec3 shade;
    void main() {
        float turn = place.z + 0.2 * sin(time * 2.0 + place.x * 5.0 + place.y * 3.0);
        vec2 turned = mat2(cos(turn), sin(turn), -sin(turn), cos(turn)) * corner;
        gl_Position = vec4(place.xy + turned * vec2(0.065, 0.11), 0, 1);
        shade = paint;
    }
";
const FRAGMENT: &str = "in vec3 shade; out vec4 color; void main() { color = vec4(shade, 1); }";

/// The cover in one of 10 columns and 6 rows.
pub(crate) fn cover(index: u8) -> (Place, Paint) {
    let (u, v) = ((f32::from(index % 10) + 0.5) / 10.0, (f32::from(index / 10) + 0.5) / 6.0);
    let turn = f32::from(index * 3 % 7) * 0.04 - 0.12;
    (Place { place: [u * 2.0 - 1.0, v * 2.0 - 1.0, turn] }, Paint { paint: [u, v, 1.0 - u * v] })
}

pub(crate) type Buffers = (Buffer<Corner>, Buffer<Place>, Buffer<Paint>);

pub(crate) fn buffers(gl: &Context) -> Result<Buffers, Error> {
    let corners =
        [[-1.0, -1.0], [1.0, -1.0], [-1.0, 1.0], [1.0, 1.0]].map(|corner| Corner { corner });
    let (places, paints): (Vec<_>, Vec<_>) = (0..60).map(cover).unzip();
    Ok((Buffer::new(gl, &corners)?, Buffer::new(gl, &places)?, Buffer::new(gl, &paints)?))
}

pub(crate) struct Covers {
    pub(crate) program: Program<Cover>,
    time: Uniform<f32>,
    array: VertexArray<Cover>,
}

impl Covers {
    pub(crate) fn new(gl: &Context) -> Result<Self, Error> {
        let (corners, places, paints) = buffers(gl)?;
        let program = Program::new(gl, VERTEX, FRAGMENT)?;
        Ok(Self {
            time: program.uniform("time")?,
            program,
            array: VertexArray::new(gl, (&corners, &places, &paints))?,
        })
    }

    pub(crate) fn draw(&self, seconds: f32) -> Result<(), Error> {
        let pass = self.program.bind();
        pass.set(&self.time, seconds)?;
        pass.draw(&self.array, Draw::triangle_strip())
    }
}
