//! Intersects a ray with the triangles of one instance.
//!
//! Vertices are transformed into ray space, where the ray is the positive z axis. That needs no
//! inverse of the instance's matrix, so it also works for an instance that is scaled flat.

use glam::{DMat3, DMat4, DVec3, Mat4, Vec3};

use crate::SceneVertex;
use crate::ids::InstanceId;
use crate::mesh::Mesh;
use crate::triangle_bvh::TriangleBvh;

/// The nearest intersection that [`Scene::cast_ray`](crate::Scene::cast_ray) found.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RayHit {
    /// The instance that was hit.
    pub instance: InstanceId,
    /// The distance from the ray's origin, in world units.
    pub distance: f32,
    /// The index of the triangle in the list that `add_mesh` was given.
    pub triangle_index: usize,
}

/// A ray, and its nearest hit so far.
pub(crate) struct RayCast {
    pub(crate) direction: DVec3,
    world_to_ray: DMat4,
    max_distance: f64,
    pub(crate) hit: Option<RayHit>,
}

impl RayCast {
    /// Returns `None` if an argument is not finite, or `direction` is zero.
    pub(crate) fn new(origin: Vec3, direction: Vec3) -> Option<Self> {
        let direction = direction.as_dvec3().try_normalize().filter(|_| origin.is_finite())?;
        let (x_axis, y_axis) = direction.any_orthonormal_pair();
        let rotation = DMat3::from_cols(x_axis, y_axis, direction).transpose();
        let world_to_ray = DMat4::from_mat3(rotation) * DMat4::from_translation(-origin.as_dvec3());
        let max_distance = f32::MAX.into();
        Some(Self { direction, world_to_ray, max_distance, hit: None })
    }

    pub(crate) fn max_distance(&self) -> f32 {
        (self.max_distance as f32).next_up().min(f32::MAX)
    }

    pub(crate) fn intersect_instance<V: SceneVertex>(
        &mut self,
        instance: InstanceId,
        mesh: &Mesh<V>,
        transform: &Mat4,
    ) {
        if !transform.is_finite() {
            return;
        }
        let mesh_to_ray = self.world_to_ray * transform.as_dmat4();
        let level = &mesh.levels[0];
        let bvh = mesh.triangle_bvh.get_or_init(|| {
            TriangleBvh::new((0..level.triangles.len()).map(|index| level.get_triangle(index)))
        });
        let get_entry_distance = |bounds| intersect_box(bounds, &mesh_to_ray);
        bvh.traverse(self.max_distance, &get_entry_distance, &mut |triangle_index| {
            let corners = level.get_triangle(triangle_index);
            let corners = corners.map(|corner| mesh_to_ray.project_point3(corner.into()));
            if let Some(distance) = intersect_z_axis(corners)
                && (0.0..self.max_distance).contains(&distance)
            {
                self.max_distance = distance;
                self.hit = Some(RayHit { instance, distance: distance as f32, triangle_index });
            }
            self.max_distance
        });
    }
}

/// Returns a lower bound on the distance at which the ray enters `bounds`, or infinity for a miss.
fn intersect_box(corners: [Vec3; 2], mesh_to_ray: &DMat4) -> f64 {
    let [min, max] = corners.map(DVec3::from);
    let center = mesh_to_ray * min.midpoint(max).extend(1.0);
    // The enlargement keeps a ray that grazes the box from being rejected by rounding.
    let half_size = (max - min) * (0.5 + 1e-6);
    let radius = mesh_to_ray.abs() * half_size.extend(0.0);
    let (low, high) = (center - radius, center + radius);
    if low.w <= 0.0 {
        // A projective matrix maps this box through infinity.
        return 0.0;
    }
    let is_hit = low.x.max(low.y) <= 0.0 && high.truncate().min_element() >= 0.0;
    if is_hit { low.z / high.w } else { f64::INFINITY }
}

/// Returns the z at which the z axis crosses a triangle, from either side.
///
/// Two triangles compute exactly opposite values for a shared edge, so no ray passes between them.
fn intersect_z_axis([a, b, c]: [DVec3; 3]) -> Option<f64> {
    let weights = DVec3::from([(b, c), (c, a), (a, b)].map(|(p, q)| p.x * q.y - p.y * q.x));
    let is_inside = weights.min_element() >= 0.0 || weights.max_element() <= 0.0;
    let area = weights.element_sum();
    // The weights of an edge-on or collinear triangle are rounding errors, of any sign.
    let magnitude = a.abs().max(b.abs()).max(c.abs());
    let lateral = magnitude.x.max(magnitude.y);
    let min_area = lateral * (1e-12 * lateral + 1e-14 * magnitude.z);
    (is_inside && area.abs() > min_area).then(|| weights.dot(DVec3::new(a.z, b.z, c.z)) / area)
}
