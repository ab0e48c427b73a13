//! The model's meshes and instances, with brute-force culling and ray casting.

use glam::{DVec3, Mat4, Vec3};
use instancing_scene::{DrawOrder, MeshId};

use crate::cases::scene::Vertex;

pub(super) struct Level {
    pub(super) min_distance: f32,
    pub(super) vertices: Vec<Vertex>,
    pub(super) indices: Vec<u32>,
}

pub(super) struct Mesh {
    /// In the order in which they were added.
    pub(super) levels: Vec<Level>,
    pub(super) margin: f32,
}

#[derive(Debug)]
pub(super) struct Camera {
    pub(super) view_projection: Mat4,
    pub(super) eye: Vec3,
    /// The view direction of an orthographic camera.
    pub(super) depth_axis: Option<Vec3>,
    pub(super) layers: u32,
    pub(super) order: DrawOrder,
    pub(super) lod_scale: f32,
}

impl Camera {
    /// Whether `first` may be drawn before `second` in a sorted list.
    pub(super) fn is_in_order(&self, first: &Instance, second: &Instance) -> bool {
        let [first, second] = [first, second].map(|it| it.transform.w_axis.truncate() - self.eye);
        // Squared distances on the grid are exact, and depths are rounded.
        let (increase, tolerance) = match self.depth_axis {
            Some(axis) => (axis.dot(second - first), 1e-4),
            None => (second.length_squared() - first.length_squared(), 0.0),
        };
        (if self.order == DrawOrder::FrontToBack { increase } else { -increase }) >= -tolerance
    }
}

#[derive(Debug)]
pub(super) struct Instance {
    pub(super) serial: u32,
    pub(super) payload: u8,
    pub(super) transform: Mat4,
    pub(super) mesh: MeshId,
    pub(super) material: u32,
    pub(super) layers: u32,
    pub(super) is_visible: bool,
}

#[derive(Clone, Copy)]
pub(super) struct Hit {
    pub(super) distance: f64,
    pub(super) triangle_index: usize,
}

impl Instance {
    pub(super) fn is_selectable(&self, layers: u32) -> bool {
        self.is_visible && self.layers & layers != 0 && self.transform.is_finite()
    }

    pub(super) fn select_level<'a>(&self, mesh: &'a Mesh, camera: &Camera) -> &'a Level {
        let distance = self.transform.w_axis.truncate().distance(camera.eye) * camera.lod_scale;
        let reached = mesh.levels.iter().filter(|level| level.min_distance <= distance);
        reached.max_by(|a, b| a.min_distance.total_cmp(&b.min_distance)).unwrap()
    }

    /// Returns `None` near the boundary of the frustum, where a conservative test may go either way.
    pub(super) fn is_in_view(&self, mesh: &Mesh, camera: &Camera) -> Option<bool> {
        if !self.is_selectable(camera.layers) || self.select_level(mesh, camera).indices.is_empty()
        {
            return Some(false);
        }
        let positions = || mesh.levels.iter().flat_map(|it| &it.vertices).map(|it| it.position);
        let anchor = mesh.levels[0].vertices[0].position;
        let size = positions().map(|position| position.distance(anchor)).fold(0.0, f32::max);
        let axes = [self.transform.x_axis, self.transform.y_axis, self.transform.z_axis];
        let max_scale = axes.iter().map(|axis| axis.length_squared()).sum::<f32>().sqrt();
        let max_reach = (4.0 * size + 1.5 * mesh.margin) * max_scale;

        let (rows, mut result) = (camera.view_projection.transpose(), Some(true));
        for row in [rows.x_axis, rows.y_axis, rows.z_axis] {
            for plane in [rows.w_axis + row, rows.w_axis - row] {
                let mesh_plane = self.transform.transpose() * plane;
                let get_distance = |position: Vec3| mesh_plane.dot(position.extend(1.0));
                if get_distance(anchor) < -max_reach * plane.truncate().length() {
                    return Some(false);
                }
                let displacement = mesh.margin * mesh_plane.truncate().length();
                if positions().all(|position| get_distance(position) + displacement < 0.0) {
                    result = None;
                }
            }
        }
        result
    }

    /// The Möller-Trumbore test, on every triangle in world space.
    pub(super) fn cast_ray(&self, mesh: &Mesh, origin: Vec3, direction: Vec3) -> Option<Hit> {
        let (origin, direction) = (origin.as_dvec3(), direction.as_dvec3().normalize());
        let (level, transform) = (&mesh.levels[0], self.transform.as_dmat4());
        // No first level reaches farther than this from its instance's translation.
        const MAX_REACH: f64 = 20.0;
        if (transform.w_axis.truncate() - origin).cross(direction).length() > MAX_REACH {
            return None;
        }
        let hits = level.indices.as_chunks().0.iter().enumerate().filter_map(
            |(triangle_index, indices)| {
                let [a, b, c]: [DVec3; 3] = indices.map(|index| {
                    transform.transform_point3(level.vertices[index as usize].position.into())
                });
                let (p, q) = (direction.cross(c - a), (origin - a).cross(b - a));
                let DVec3 { x: u, y: v, z: distance } =
                    DVec3::new((origin - a).dot(p), direction.dot(q), (c - a).dot(q))
                        / (b - a).dot(p);
                (u >= 0.0 && v >= 0.0 && u + v <= 1.0 && distance >= 0.0)
                    .then_some(Hit { distance, triangle_index })
            },
        );
        hits.min_by(|a, b| a.distance.total_cmp(&b.distance))
    }
}
