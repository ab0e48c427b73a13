//! The flying camera, and the sun's.

use std::f32::consts::TAU;

use glam::camera::rh::proj::opengl::{orthographic, perspective};
use glam::camera::rh::view::look_to_mat4;
use glam::{EulerRot, Mat4, Quat, UVec2, Vec2, Vec3};

use crate::map::CANAL_RADIUS;

/// The distance at which the haze is opaque.
pub(crate) const FAR_DISTANCE: f32 = 6000.0;
/// The unit vector towards the sun.
pub(crate) const SUN_DIRECTION: Vec3 = Vec3::new(-0.9216, 0.28, -0.2688);
pub(crate) const SHADOW_MAP_SIZE: UVec2 = UVec2::new(4096, 2048);
const SHADOW_TEXEL_SIZE: f32 = 0.65;
const LAP_SECONDS: f32 = 240.0;
const START_AZIMUTH: f32 = -0.6;

#[derive(Clone, Copy, Debug)]
pub struct Camera {
    pub(crate) eye: Vec3,
    pub(crate) view_projection: Mat4,
    pub(crate) viewport_size: UVec2,
    rotation: Quat,
    projection: Mat4,
}

impl Camera {
    /// Returns the camera at `seconds` into its flight around the centre. `yaw` turns it left and
    /// `pitch` turns it down, in radians. `viewport_size` is in pixels.
    pub fn new(seconds: f32, yaw: f32, pitch: f32, viewport_size: [u32; 2]) -> Self {
        let lap_angle = TAU * seconds / LAP_SECONDS;
        let azimuth = START_AZIMUTH + lap_angle;
        // From 0, low over the canal, to 1, high over the outer districts.
        let climb = 0.5 + 0.5 * (3.0 * lap_angle - 0.7).cos();
        let offset = Vec3::new(0.0, 75.0 + 175.0 * climb, CANAL_RADIUS + 620.0 * climb);
        let eye = Quat::from_rotation_y(azimuth) * offset;
        let (yaw, pitch) = (azimuth - 0.6 + 0.4 * climb + yaw, 0.03 + 0.2 * climb + pitch);
        let rotation = Quat::from_euler(EulerRot::YXZ, yaw, -pitch, 0.0);
        let viewport_size = UVec2::from(viewport_size);
        let aspect = viewport_size.x as f32 / viewport_size.y as f32;
        let projection = perspective(0.8, aspect, 10.0, FAR_DISTANCE);
        let view_projection = projection * Mat4::from_rotation_translation(rotation, eye).inverse();
        Self { eye, view_projection, viewport_size, rotation, projection }
    }

    /// Returns the world-space direction through `pixel`, whose origin is at the top left.
    pub(crate) fn compute_ray_direction(&self, pixel: [f32; 2]) -> Vec3 {
        let ndc = Vec2::from(pixel) / self.viewport_size.as_vec2() * 2.0 - 1.0;
        self.rotation * self.projection.inverse().project_point3(Vec3::new(ndc.x, -ndc.y, 0.0))
    }

    /// Returns the sun's view-projection matrix, which covers the area in front of this camera.
    pub(crate) fn compute_shadow_matrix(&self) -> Mat4 {
        let view = look_to_mat4(Vec3::ZERO, -SUN_DIRECTION, Vec3::Y);
        let target = (self.eye + self.rotation * Vec3::NEG_Z * 1000.0).with_y(100.0);
        // Moving by whole texels keeps the edges of shadows from shimmering.
        let center =
            (view.transform_point3(target) / SHADOW_TEXEL_SIZE).round() * SHADOW_TEXEL_SIZE;
        let half_size = (SHADOW_MAP_SIZE.as_vec2() * SHADOW_TEXEL_SIZE / 2.0).extend(3000.0);
        let (min, max) = (center - half_size, center + half_size);
        orthographic(min.x, max.x, min.y, max.y, -max.z, -min.z) * view
    }
}
