//! The cases of `instancing-scene`, and the records and program that they share.

pub(super) mod faults;
pub(super) mod model;

use glam::{Mat4, Vec3};
use glow::HasContext;
use instancing_core::{Program, Uniform, VertexLayout};
use instancing_scene::{DrawList, SceneInstance, SceneVertex};

use crate::probe::COPY;
use crate::{Outcome, Rig};

const PIXEL_COUNT: u32 = 64 * 64;

#[derive(Clone, Copy, VertexLayout)]
struct Vertex {
    position: Vec3,
    /// 0, 1 or 2, counterclockwise.
    corner: u32,
    /// Identifies the vertex among those of all meshes and levels.
    marker: u32,
}

impl SceneVertex for Vertex {
    fn position(&self) -> [f32; 3] {
        self.position.into()
    }
}

/// An instance record with the shader inputs `model`, `serial` and `payload`.
trait TestRecord: SceneInstance + PartialEq + std::fmt::Debug {
    /// A GLSL expression that recovers the argument of `new` from the input `payload`.
    const DECODED_PAYLOAD: &str;

    fn new(model: Mat4, serial: u32, payload: u8) -> Self;
}

macro_rules! test_records {
    ($($(#[$layout:meta])* $name:ident { $(#[$conversion:meta])* $payload:ty = $encode:expr => $decode:literal })*) => {$(
        #[derive(Clone, Copy, Debug, VertexLayout)]
        #[per_instance]
        $(#[$layout])*
        struct $name {
            model: Mat4,
            serial: u32,
            $(#[$conversion])*
            payload: $payload,
        }

        /// Compares bits, since `model` may have a NaN.
        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                bytemuck::bytes_of(&self.model) == bytemuck::bytes_of(&other.model)
                    && (self.serial, self.payload) == (other.serial, other.payload)
            }
        }

        impl SceneInstance for $name {
            fn transform(&self) -> [[f32; 4]; 4] {
                self.model.to_cols_array_2d()
            }
        }

        impl TestRecord for $name {
            const DECODED_PAYLOAD: &str = $decode;

            fn new(model: Mat4, serial: u32, payload: u8) -> Self {
                Self { model, serial, payload: ($encode)(payload) }
            }
        }
    )*};
}

test_records! {
    Plain { [u32; 3] = |payload: u8| [1, 2, payload.into()] => "payload.z" }
    Padded { #[normalized] u8 = |payload| payload => "uint(payload * 255.0 + 0.5)" }
    #[layout(fetch)]
    Fetched { [u16; 3] = |payload: u8| [1, 2, payload.into()] => "payload.z" }
    // A storage load and store would round its payload to 24 bits.
    Inexact { #[normalized] u32 = |payload| u32::from(payload) << 22 => "uint(payload * 1024.0 + 0.5)" }
}

/// What the shaders received for the last triangle that was drawn at a pixel.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Fragment {
    serial: u32,
    payload: u32,
    model_hash: u32,
    /// Of the provoking vertex.
    marker: u32,
    material: u32,
}

fn hash_matrix(model: &Mat4) -> u32 {
    let elements = model.to_cols_array().into_iter();
    elements.fold(0, |hash: u32, element| hash.wrapping_mul(31).wrapping_add(element.to_bits()))
}

/// Draws all triangles of an instance over the one pixel `serial % pixel_count`, mirrored if the
/// instance is. Back faces are culled, so an instance with the wrong winding leaves no fragment.
struct SceneProbe<'a, I> {
    rig: &'a Rig,
    program: Program<(Vertex, I)>,
    pixel_count: Uniform<u32>,
    material: Uniform<u32>,
}

impl<'a, I: TestRecord> SceneProbe<'a, I> {
    fn new(rig: &'a Rig) -> Outcome<Self> {
        unsafe { rig.glow.enable(glow::CULL_FACE) };
        let vertex_shader = "
            #pragma vertex_layout
            uniform uint pixel_count, material;
            flat out uvec4 seen;
            void main() {
                uint hash = 0u, pixel = serial % pixel_count;
                for (int i = 0; i < 16; i++) hash = hash * 31u + floatBitsToUint(model[i / 4][i % 4]);
                seen = uvec4((serial + 1u) << 8 | PAYLOAD, hash, marker, material);
                vec2 offset = corner == 0u ? vec2(-0.4, -0.4) : corner == 1u ? vec2(0.4, -0.4) : vec2(0, 0.4);
                if (determinant(mat3(model)) < 0.0) offset.x = -offset.x;
                gl_Position = vec4((vec2(pixel % 64u, pixel / 64u) + 0.5 + offset) / 32.0 - 1.0, 0, 1);
            }";
        let vertex_shader = vertex_shader.replace("PAYLOAD", I::DECODED_PAYLOAD);
        let program = Program::new(&rig.gl, &vertex_shader, COPY)?;
        let (pixel_count, material) =
            (program.uniform("pixel_count")?, program.uniform("material")?);
        Ok(Self { rig, program, pixel_count, material })
    }

    /// Draws `list` batch by batch with each one's material, or else at once with material 0.
    fn read_fragments(
        &self,
        list: &DrawList<'_, Vertex, I>,
        pixel_count: u32,
        by_batch: bool,
    ) -> Outcome<Vec<Option<Fragment>>> {
        let pixels = self.rig.words(|| {
            let pass = self.program.bind();
            pass.set(&self.pixel_count, pixel_count)?;
            pass.set(&self.material, 0)?;
            if !by_batch {
                list.draw_all(&pass).unwrap();
                return Ok(());
            }
            for batch in list.batches() {
                pass.set(&self.material, batch.material())?;
                batch.draw_instances(&pass).unwrap();
            }
            Ok(())
        })?;
        let decode_pixel = |[identity, model_hash, marker, material]: [u32; 4]| {
            Some(Fragment {
                serial: (identity >> 8).checked_sub(1)?,
                payload: identity & 0xFF,
                model_hash,
                marker,
                material,
            })
        };
        Ok(pixels.into_iter().map(decode_pixel).collect())
    }
}
