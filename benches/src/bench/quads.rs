//! The mesh, records and shaders that the tables of the core share.

use anyhow::Result;
use bytemuck::{Pod, Zeroable};
use instancing_core::{Buffer, Context, IndexBuffer, Program, Storable, VertexArray, VertexLayout};

#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
pub(crate) struct Corner {
    pub(crate) corner: [f32; 2],
}

/// A quad of about 4 by 2 pixels.
pub(crate) const CORNERS: [Corner; 4] = [
    Corner { corner: [0.0, 0.0] },
    Corner { corner: [0.004, 0.0] },
    Corner { corner: [0.0, 0.004] },
    Corner { corner: [0.004, 0.004] },
];
pub(crate) const INDICES: [u32; 6] = [0, 1, 2, 2, 1, 3];

pub(crate) const FRAGMENT_SHADER: &str =
    "in vec3 shade; out vec4 fragment; void main() { fragment = vec4(shade, 1); }";

/// A per-instance record, drawn with [`Corner`] at location 0.
pub(crate) trait Instance: Storable + 'static {
    const VERTEX_SHADER: &str;
    /// The sizes of the consecutive float vectors that the shader reads, from location 1 on.
    const COMPONENT_COUNTS: &[i32];

    /// `seed` has components in 0..1.
    fn from_seed(seed: &[f32; 3]) -> Self;
}

/// 20 bytes.
#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
pub(crate) struct Quad {
    pub(crate) offset: [f32; 2],
    pub(crate) color: [f32; 3],
}

impl Instance for Quad {
    const VERTEX_SHADER: &str = "
        layout(location = 0) in vec2 corner;
        layout(location = 1) in vec2 offset;
        layout(location = 2) in vec3 color;
        uniform vec2 shift;
        out vec3 shade;
        void main() { shade = color; gl_Position = vec4(corner + offset + shift, 0, 1); }";
    const COMPONENT_COUNTS: &[i32] = &[2, 3];

    fn from_seed(&[x, y, z]: &[f32; 3]) -> Self {
        Self { offset: [x - 1.0, y - 1.0], color: [x, y, z] }
    }
}

/// 80 bytes.
#[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
#[repr(C)]
#[per_instance]
pub(crate) struct Body {
    model: [[f32; 4]; 4],
    color: [f32; 4],
}

impl Instance for Body {
    const VERTEX_SHADER: &str = "
        layout(location = 0) in vec2 corner;
        layout(location = 1) in mat4 model;
        layout(location = 5) in vec4 color;
        out vec3 shade;
        void main() { shade = color.rgb; gl_Position = model * vec4(corner, 0, 1); }";
    const COMPONENT_COUNTS: &[i32] = &[4; 5];

    fn from_seed(&[x, y, z]: &[f32; 3]) -> Self {
        let translation = [x * 2.0 - 1.0, y * 2.0 - 1.0, 0.0, 1.0];
        let model = [[1.0, z, 0.0, 0.0], [-z, 1.0, 0.0, 0.0], [0.0, 0.0, 1.0, 0.0], translation];
        Self { model, color: [x, y, z, 1.0] }
    }
}

/// Components in 0..1, the same in each call.
pub(crate) fn generate_seeds<const N: usize>(count: usize) -> Vec<[f32; N]> {
    let mut random = fastrand::Rng::with_seed(N as u64);
    (0..count).map(|_| std::array::from_fn(|_| random.f32())).collect()
}

pub(crate) fn generate_records<R: Instance>(count: usize) -> Vec<R> {
    generate_seeds(count).iter().map(R::from_seed).collect()
}

pub(crate) fn link_program<R: Instance>(gl: &Context) -> Result<Program<(Corner, R)>> {
    Ok(Program::new(gl, R::VERTEX_SHADER, FRAGMENT_SHADER)?)
}

/// The library's buffers of [`CORNERS`] and [`INDICES`].
pub(crate) struct QuadMesh {
    pub(crate) corners: Buffer<Corner>,
    pub(crate) indices: IndexBuffer<u32>,
}

impl QuadMesh {
    pub(crate) fn new(gl: &Context) -> Result<Self> {
        Ok(Self { corners: Buffer::new(gl, &CORNERS)?, indices: IndexBuffer::new(gl, &INDICES)? })
    }

    pub(crate) fn create_array(
        &self,
        gl: &Context,
        quads: &Buffer<Quad>,
    ) -> Result<VertexArray<(Corner, Quad)>> {
        Ok(VertexArray::indexed(gl, (&self.corners, quads), &self.indices)?)
    }
}
