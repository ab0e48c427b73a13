//! The options of a cull, and the planes and sort key that follow from them.

use glam::{DMat4, DVec3, DVec4, Mat4, Vec3, Vec3A, Vec4};

use crate::error::{Error, check_non_negative};
use crate::simd::compute_dot_products;

/// The order of the instances in a [`DrawList`](crate::DrawList).
///
/// The sorted orders are exact across meshes and materials. The key is the distance from the eye
/// to the instance's translation, or its depth under an orthographic matrix. Instances with equal
/// keys keep their relative order between frames.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum DrawOrder {
    /// One batch per material, in ascending order of material, with the fewest draws.
    #[default]
    Unordered,
    /// The nearest instance first.
    FrontToBack,
    /// The farthest instance first, for blending.
    BackToFront,
}

/// The camera and the filters for [`Scene::cull_instances`](crate::Scene::cull_instances).
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct CullOptions {
    view_projection: Mat4,
    eye: Vec3,
    pub(crate) layers: u32,
    pub(crate) order: DrawOrder,
    lod_scale: f32,
    is_depth_reversed: Option<bool>,
}

impl CullOptions {
    /// Culls against the clip volume of the column-major `view_projection`, and measures distances
    /// from `eye`, in world space. A shadow pass gives the light's matrix and the main camera's eye.
    pub fn new(view_projection: [[f32; 4]; 4], eye: [f32; 3]) -> Self {
        Self {
            view_projection: Mat4::from_cols_array_2d(&view_projection),
            eye: eye.into(),
            layers: u32::MAX,
            order: DrawOrder::Unordered,
            lod_scale: 1.0,
            is_depth_reversed: None,
        }
    }

    /// Selects only instances whose layers share a bit with `layers`. The default is all bits.
    pub fn with_layers(self, layers: u32) -> Self {
        Self { layers, ..self }
    }

    /// Sets the draw order. The default is [`DrawOrder::Unordered`].
    pub fn with_order(self, order: DrawOrder) -> Self {
        Self { order, ..self }
    }

    /// Multiplies distances by `lod_scale` when levels of detail are selected. The default is 1.
    pub fn with_lod_scale(self, lod_scale: f32) -> Self {
        Self { lod_scale, ..self }
    }

    /// States whether an orthographic matrix maps near to the greater depth, for the sorted orders.
    ///
    /// By default the depth counts as reversed if it is so for a right-handed world, and the eye is
    /// in line with the view volume, at or before the end with the greater depth.
    pub fn with_reversed_depth(self, is_reversed: bool) -> Self {
        Self { is_depth_reversed: Some(is_reversed), ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        let check_finite = |parameter, values: &[f32]| {
            let non_finite = values.iter().find(|value| !value.is_finite());
            non_finite.map_or(Ok(()), |&value| Err(Error::NonFiniteCamera { parameter, value }))
        };
        check_finite("view_projection", self.view_projection.as_ref())?;
        check_finite("eye", self.eye.as_ref())?;
        check_non_negative("lod_scale", self.lod_scale)
    }

    /// Returns the planes of `-w <= x, y, z <= w` in world space, with unit normals that point
    /// inward. That volume contains the one of a 0-to-1 depth range.
    pub(crate) fn compute_planes(&self) -> [Vec4; 6] {
        let matrix = self.view_projection.as_dmat4();
        std::array::from_fn(|index| {
            let plane = matrix.row(3) + matrix.row(index / 2) * [1.0, -1.0][index % 2];
            let normalized = (plane / plane.truncate().length()).as_vec4();
            // The far plane of an infinite projection has no normal, and rejects nothing.
            if normalized.is_finite() {
                normalized
            } else {
                Vec4::W * f32::MAX.copysign(plane.w as f32)
            }
        })
    }

    /// Returns the view direction if the matrix is orthographic.
    fn compute_depth_axis(&self) -> Option<Vec3> {
        let matrix = self.view_projection.as_dmat4();
        (matrix.row(3).truncate() == DVec3::ZERO).then(|| {
            let axis = matrix.row(2).truncate().normalize_or_zero().as_vec3();
            let infer_reversal = || has_reversed_depth(&matrix, self.eye.into());
            if self.is_depth_reversed.unwrap_or_else(infer_reversal) { -axis } else { axis }
        })
    }
}

/// An orthographic matrix does not say which end of its depth range is near. Reversal makes the
/// determinant positive, but so does a flipped y axis. It puts the eye at or past `z = w`, but a
/// light's matrix can have the main camera's eye there too. So both conditions are required.
fn has_reversed_depth(matrix: &DMat4, eye: DVec3) -> bool {
    const TOLERANCE: f64 = 1e-3;
    let DVec4 { x, y, z, w } = matrix * eye.extend(1.0);
    let is_within_xy_range = x.abs().max(y.abs()) <= w * (1.0 + TOLERANCE);
    z >= w * (1.0 - TOLERANCE) && is_within_xy_range && matrix.determinant() > 0.0
}

/// The distances and depths of translations, four at a time.
pub(crate) struct DistanceMetric {
    eye: Vec3A,
    lod_scale: f32,
    depth_axis: Option<Vec3A>,
    /// The factor from a depth to a sort key, if the order is sorted.
    pub(crate) key_sign: Option<f32>,
}

impl DistanceMetric {
    pub(crate) fn new(options: &CullOptions) -> Self {
        let key_sign = match options.order {
            DrawOrder::Unordered => None,
            DrawOrder::FrontToBack => Some(1.0),
            DrawOrder::BackToFront => Some(-1.0),
        };
        let depth_axis = options.compute_depth_axis().map(Vec3A::from);
        Self { eye: options.eye.into(), lod_scale: options.lod_scale, depth_axis, key_sign }
    }

    #[inline]
    fn compute_squared_distances(&self, [x, y, z]: [Vec4; 3]) -> Vec4 {
        let (x, y, z) = (x - self.eye.x, y - self.eye.y, z - self.eye.z);
        (x * x + y * y + z * z).min(Vec4::MAX)
    }

    #[inline]
    pub(crate) fn compute_lod_distances(&self, translations: [Vec4; 3]) -> Vec4 {
        self.compute_squared_distances(translations).sqrt() * self.lod_scale
    }

    /// Returns values that increase from front to back.
    #[inline]
    pub(crate) fn compute_depths(&self, translations: [Vec4; 3]) -> Vec4 {
        match self.depth_axis {
            Some(axis) => compute_dot_products(translations, axis),
            None => self.compute_squared_distances(translations),
        }
    }
}
