//! A generated city in one [`instancing_scene::Scene`], for desktop GL and WebGL2.
//!
//! | module | uses the scene for |
//! |---|---|
//! | `records` | its vertex and instance types |
//! | `models` | meshes and levels of detail |
//! | `generator` | adding instances, and layers |
//! | `traffic` | moving instances |
//! | `renderer` | culling four times a frame, and sorting |
//! | `programs` | drawing by material |
//! | this one | picking and removal |

mod camera;
mod generator;
mod map;
mod models;
mod programs;
mod random;
mod records;
mod render_target;
mod renderer;
mod traffic;

use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use instancing_core::Context;
use instancing_scene::InstanceId;
use web_time::Instant;

pub use camera::Camera;
use records::{CityScene, layer, material};
use renderer::Renderer;
use traffic::Traffic;

pub struct City {
    scene: CityScene,
    traffic: Traffic,
    renderer: Renderer,
    highlighted_id: Option<InstanceId>,
}

impl City {
    /// Generates a city of exactly `object_count` objects. A larger city contains every smaller one.
    ///
    /// # Safety
    ///
    /// The context of `glow` must be current until the city is dropped.
    pub unsafe fn new(glow: Rc<glow::Context>, object_count: usize) -> Result<Self> {
        // SAFETY: the caller keeps the context current.
        let gl = unsafe { Context::from_glow(Rc::clone(&glow)) }?;
        let mut scene = CityScene::new(&gl)?;
        let traffic = generator::populate_scene(&mut scene, object_count)?;
        Ok(Self { scene, traffic, renderer: Renderer::new(&gl, glow)?, highlighted_id: None })
    }

    /// Highlights the object at `pixel`, or removes it if it is already highlighted.
    pub fn handle_click(&mut self, camera: &Camera, pixel: [f32; 2]) -> Result<()> {
        let previous_id = self.highlighted_id.take();
        if let Some(id) = previous_id {
            self.scene.set_material(id, material::DEFAULT)?;
        }
        let direction = camera.compute_ray_direction(pixel);
        let hit = self.scene.cast_ray(camera.eye.into(), direction.into(), layer::PICKABLE);
        match hit.map(|hit| hit.instance) {
            Some(id) if Some(id) == previous_id => {
                self.scene.remove_instance(id)?;
                self.traffic.remove_car(id);
            }
            Some(id) => {
                self.scene.set_material(id, material::HIGHLIGHTED)?;
                self.highlighted_id = Some(id);
            }
            None => {}
        }
        Ok(())
    }

    /// Moves the traffic to its positions at `seconds`, and draws to the default framebuffer.
    pub fn draw_frame(&mut self, camera: &Camera, seconds: f32) -> Result<FrameStats> {
        let start = Instant::now();
        let moved_count = self.traffic.move_cars(&mut self.scene, camera.eye, seconds)?;
        let visible_count = self.renderer.draw_frame(&mut self.scene, camera, seconds)?;
        let object_count = self.scene.instance_count();
        Ok(FrameStats { object_count, visible_count, moved_count, cpu_time: start.elapsed() })
    }
}

#[derive(Clone, Copy, Debug)]
pub struct FrameStats {
    pub object_count: usize,
    /// The objects that the main camera drew.
    pub visible_count: usize,
    pub moved_count: usize,
    /// The time to move, cull, upload and submit. With a software driver, it includes rendering.
    pub cpu_time: Duration,
}

impl fmt::Display for FrameStats {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { object_count, visible_count, moved_count, cpu_time } = self;
        write!(
            formatter,
            "{object_count} objects, {visible_count} visible, {moved_count} moved, {cpu_time:.1?} CPU"
        )
    }
}
