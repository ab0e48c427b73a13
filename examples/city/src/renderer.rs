//! The render passes. Each culls the same scene with its own matrix and layers.

use std::rc::Rc;

use anyhow::Result;
use glam::{Mat4, UVec2, Vec3};
use glow::HasContext;
use instancing_core::{Block, Context, Draw, VertexArray};
use instancing_scene::{CullOptions, DrawOrder};

use crate::camera::{Camera, SHADOW_MAP_SIZE, SUN_DIRECTION};
use crate::map::WATER_LEVEL;
use crate::programs::{Programs, REFLECTION_TEXTURE_UNIT, SHADOW_TEXTURE_UNIT, View};
use crate::records::{CityScene, layer};
use crate::render_target::RenderTarget;

const REFLECTION_MAP_SIZE: UVec2 = UVec2::new(1024, 512);

pub(crate) struct Renderer {
    glow: Rc<glow::Context>,
    programs: Programs,
    view: Block<View>,
    empty_array: VertexArray<()>,
    shadow_map: RenderTarget,
    reflection_map: RenderTarget,
}

impl Renderer {
    pub(crate) fn new(gl: &Context, glow: Rc<glow::Context>) -> Result<Self> {
        let view = Block::new(gl, &View::default())?;
        Ok(Self {
            programs: Programs::new(gl, &view)?,
            view,
            empty_array: VertexArray::new(gl, ())?,
            shadow_map: RenderTarget::new(&glow, SHADOW_MAP_SIZE)?
                .with_depth(SHADOW_TEXTURE_UNIT)?,
            reflection_map: RenderTarget::new(&glow, REFLECTION_MAP_SIZE)?
                .with_depth(REFLECTION_TEXTURE_UNIT)?
                .with_color(REFLECTION_TEXTURE_UNIT)?,
            glow,
        })
    }

    /// Returns the number of objects that the main camera drew.
    pub(crate) fn draw_frame(
        &mut self,
        scene: &mut CityScene,
        camera: &Camera,
        seconds: f32,
    ) -> Result<usize> {
        let view = View {
            view_projection: camera.view_projection,
            shadow_matrix: camera.compute_shadow_matrix(),
            eye: camera.eye,
            seconds,
            sun_direction: SUN_DIRECTION,
        };
        self.draw_shadow_map(scene, view)?;
        self.draw_reflection_map(scene, view)?;

        self.begin_pass(None, camera.viewport_size, glow::CCW);
        let options = self.set_view(view)?;
        let opaque_list = scene.cull_instances(&options.with_layers(layer::OPAQUE))?;
        let opaque_count = self.programs.opaque.draw_list(&opaque_list)?;
        self.programs
            .background
            .bind()
            .draw(&self.empty_array, Draw::triangles().vertices(0..3))?;

        self.set_blending(true);
        let glass_options = options.with_layers(layer::GLASS).with_order(DrawOrder::BackToFront);
        let glass_count = self.programs.glass.draw_list(&scene.cull_instances(&glass_options)?)?;
        Ok(opaque_count + glass_count)
    }

    /// Culls with the sun's matrix and the camera's eye, so that an object has the same level of
    /// detail as its shadow.
    fn draw_shadow_map(&mut self, scene: &mut CityScene, view: View) -> Result<()> {
        self.begin_pass(Some(self.shadow_map.framebuffer), self.shadow_map.size, glow::CCW);
        let options = self.set_view(View { view_projection: view.shadow_matrix, ..view })?;
        let list = scene.cull_instances(&options.with_layers(layer::SHADOW_CASTER))?;
        Ok(list.draw_all(&self.programs.shadow.bind())?)
    }

    /// Draws the city mirrored in the water. The ripples hide coarser levels and opaque glass.
    fn draw_reflection_map(&mut self, scene: &mut CityScene, view: View) -> Result<()> {
        let mirror = Mat4::from_translation(Vec3::Y * 2.0 * WATER_LEVEL)
            * Mat4::from_scale(Vec3::new(1.0, -1.0, 1.0));
        self.begin_pass(Some(self.reflection_map.framebuffer), self.reflection_map.size, glow::CW);
        let options = self.set_view(View {
            view_projection: view.view_projection * mirror,
            eye: mirror.transform_point3(view.eye),
            ..view
        })?;
        let list =
            scene.cull_instances(&options.with_layers(layer::REFLECTED).with_lod_scale(3.0))?;
        self.programs.opaque.draw_list(&list)?;
        Ok(())
    }

    /// Gives `view` to the shaders, and returns the options that cull for it.
    fn set_view(&mut self, view: View) -> Result<CullOptions> {
        self.view.write(&view)?;
        Ok(CullOptions::new(view.view_projection.to_cols_array_2d(), view.eye.into()))
    }

    /// Binds and clears `framebuffer`, and sets the state for opaque geometry.
    fn begin_pass(&self, framebuffer: Option<glow::Framebuffer>, size: UVec2, front_face: u32) {
        self.set_blending(false);
        let glow = &self.glow;
        // SAFETY: the caller of `City::new` keeps the context current.
        unsafe {
            glow.bind_framebuffer(glow::FRAMEBUFFER, framebuffer);
            glow.viewport(0, 0, size.x as i32, size.y as i32);
            glow.clear_color(0.0, 0.0, 0.0, 0.0);
            glow.clear(glow::COLOR_BUFFER_BIT | glow::DEPTH_BUFFER_BIT);
            glow.enable(glow::DEPTH_TEST);
            glow.depth_func(glow::LEQUAL);
            glow.enable(glow::CULL_FACE);
            glow.front_face(front_face);
        }
    }

    fn set_blending(&self, is_enabled: bool) {
        let glow = &self.glow;
        // SAFETY: the caller of `City::new` keeps the context current.
        unsafe {
            if is_enabled {
                glow.enable(glow::BLEND)
            } else {
                glow.disable(glow::BLEND)
            }
            glow.blend_func_separate(
                glow::SRC_ALPHA,
                glow::ONE_MINUS_SRC_ALPHA,
                glow::ZERO,
                glow::ONE,
            );
        }
    }
}
