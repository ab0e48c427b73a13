//! Links the shaders, and attaches the uniform block that they share.

use anyhow::Result;
use glam::{Mat4, Vec3};
use instancing_core::glsl::Headers;
use instancing_core::{Block, Context, Program, Shaders, Uniform, UniformBlock};
use instancing_scene::DrawList;

use crate::camera::FAR_DISTANCE;
use crate::map::{BLOCK_SIZE, WATER_LEVEL};
use crate::records::{Object, Surface, Vertex, material};

pub(crate) const SHADOW_TEXTURE_UNIT: i32 = 0;
pub(crate) const REFLECTION_TEXTURE_UNIT: i32 = 1;

#[derive(Clone, Copy, Default, UniformBlock)]
pub(crate) struct View {
    pub(crate) view_projection: Mat4,
    pub(crate) shadow_matrix: Mat4,
    pub(crate) eye: Vec3,
    pub(crate) seconds: f32,
    pub(crate) sun_direction: Vec3,
}

pub(crate) struct Programs {
    pub(crate) shadow: Program<(Vertex, Object)>,
    pub(crate) opaque: LitProgram,
    pub(crate) glass: LitProgram,
    /// The sky and the water.
    pub(crate) background: Program<()>,
}

impl Programs {
    pub(crate) fn new(gl: &Context, view: &Block<View>) -> Result<Self> {
        let create_shaders =
            |vertex, fragment| Shaders::new(vertex, fragment).headers(create_headers());
        let link_object_program = |fragment| -> Result<_> {
            let program = Program::link(
                gl,
                &create_shaders(include_str!("../shaders/object.vert"), fragment),
            )?;
            program.attach("View", view)?;
            Ok(program)
        };
        let background = Program::link(
            gl,
            &create_shaders(
                include_str!("../shaders/background.vert"),
                include_str!("../shaders/background.frag"),
            ),
        )?;
        background.attach("View", view)?;
        set_sampler(&background, "shadow_map", SHADOW_TEXTURE_UNIT)?;
        set_sampler(&background, "reflection_map", REFLECTION_TEXTURE_UNIT)?;
        Ok(Self {
            shadow: link_object_program("void main() {}")?,
            opaque: LitProgram::new(link_object_program(include_str!("../shaders/opaque.frag"))?)?,
            glass: LitProgram::new(link_object_program(include_str!("../shaders/glass.frag"))?)?,
            background,
        })
    }
}

/// A program that receives shadows and shows the highlight.
pub(crate) struct LitProgram {
    program: Program<(Vertex, Object)>,
    is_highlighted: Uniform<bool>,
}

impl LitProgram {
    fn new(program: Program<(Vertex, Object)>) -> Result<Self> {
        set_sampler(&program, "shadow_map", SHADOW_TEXTURE_UNIT)?;
        Ok(Self { is_highlighted: program.uniform("is_highlighted")?, program })
    }

    /// Draws `list` one material at a time, and returns its instance count.
    pub(crate) fn draw_list(&self, list: &DrawList<'_, Vertex, Object>) -> Result<usize> {
        let pass = self.program.bind();
        for batch in list.batches() {
            pass.set(&self.is_highlighted, batch.material() == material::HIGHLIGHTED)?;
            batch.draw_instances(&pass)?;
        }
        Ok(list.instance_count())
    }
}

fn set_sampler<L>(program: &Program<L>, name: &str, texture_unit: i32) -> Result<()> {
    let sampler = program.uniform(name)?;
    Ok(program.bind().set(&sampler, texture_unit)?)
}

fn create_headers() -> Headers {
    Headers::new()
        .add_block::<View>("view.glsl")
        .add_text("lighting.glsl", include_str!("../shaders/lighting.glsl"))
        .add_text("surface.glsl", include_str!("../shaders/surface.glsl"))
        .define("BLOCK_SIZE", BLOCK_SIZE)
        .define("FAR_DISTANCE", FAR_DISTANCE)
        .define("WATER_LEVEL", WATER_LEVEL)
        .define("SURFACE_TINTED", Surface::Tinted as i32)
        .define("SURFACE_FACADE", Surface::Facade as i32)
        .define("SURFACE_GROUND", Surface::Ground as i32)
        .define("SURFACE_EMISSIVE", Surface::Emissive as i32)
}
