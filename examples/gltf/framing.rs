//! Finds where to point the camera.

use glam::{Mat4, Vec3};

pub(crate) struct Sphere {
    pub(crate) middle: Vec3,
    pub(crate) radius: f32,
}

/// A box along the axes.
pub(crate) struct Bounds {
    low: Vec3,
    high: Vec3,
}

impl Bounds {
    /// The box around those of `points` that are finite, or the origin if none is.
    pub(crate) fn of(points: impl Iterator<Item = Vec3>) -> Self {
        let boxes = points.filter(|point| point.is_finite()).map(|point| (point, point));
        let (low, high) = boxes.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        Self { low, high }
    }

    pub(crate) fn ends(&self) -> [Vec3; 2] {
        [self.low, self.high]
    }

    pub(crate) fn sphere(&self, model: Mat4) -> Sphere {
        Sphere {
            middle: model.transform_point3(self.low.midpoint(self.high)),
            radius: model.transform_vector3(self.high - self.low).length() / 2.0,
        }
    }
}

/// One sphere around the objects. In a crowd, the few largest are likely a floor or a sky, and count
/// as points.
pub(crate) fn worth_seeing(mut objects: Vec<Sphere>) -> Sphere {
    objects.retain(|object| object.middle.is_finite() && object.radius.is_finite());
    objects.sort_by(|a, b| b.radius.total_cmp(&a.radius));
    let outsized = objects.len() / 100;
    objects[..outsized].iter_mut().for_each(|object| object.radius = 0.0);
    let ends = objects.iter().flat_map(|one| [one.middle - one.radius, one.middle + one.radius]);
    let middle = Bounds::of(ends).sphere(Mat4::IDENTITY).middle;
    let reaches = objects.iter().map(|object| object.middle.distance(middle) + object.radius);
    Sphere { middle, radius: reaches.fold(1e-6, f32::max) }
}
