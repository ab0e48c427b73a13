//! Bounding spheres and boxes.

use glam::{DVec3, Mat4, Vec3, Vec3A, Vec4};

use crate::simd::get_lane;

/// Boxes are clamped to this magnitude, so that sums of their coordinates stay finite.
const MAX_COORDINATE: f32 = f32::MAX / 16.0;

/// Covers the rounding errors of the bounds, of the tests against them, and of the vertex shader,
/// relative to the magnitude of the operands.
pub(crate) const ROUNDING_TOLERANCE: f32 = 8.0 * f32::EPSILON;

/// A center in `xyz` and a radius in `w`. The center is finite, and the radius is not NaN.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Sphere(pub(crate) Vec4);

impl Sphere {
    /// Intersects nothing, and enlarges no box.
    pub(crate) const EMPTY: Self = Self(Vec4::new(0.0, 0.0, 0.0, f32::NEG_INFINITY));

    #[inline]
    pub(crate) fn to_aabb(self) -> Aabb {
        let center = Vec3A::from_vec4(self.0);
        Aabb::clamped(center - self.0.w, center + self.0.w)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Aabb {
    pub(crate) min: Vec3A,
    pub(crate) max: Vec3A,
}

impl Aabb {
    pub(crate) const EMPTY: Self =
        Self { min: Vec3A::splat(MAX_COORDINATE), max: Vec3A::splat(-MAX_COORDINATE) };

    #[inline]
    pub(crate) fn clamped(min: Vec3A, max: Vec3A) -> Self {
        let clamp = |corner: Vec3A| corner.max(Self::EMPTY.max).min(Self::EMPTY.min);
        Self { min: clamp(min), max: clamp(max) }
    }

    #[inline]
    pub(crate) fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    /// The sum of the side lengths. Unlike area and volume, it also ranks flat and collinear boxes.
    #[inline]
    pub(crate) fn extent(self) -> f32 {
        (self.max - self.min).element_sum()
    }
}

/// Partitions `elements` at the median of the component in which their keys spread most.
pub(crate) fn split_at_median<T>(
    elements: &mut [T],
    get_key: impl Fn(&T) -> Vec4,
) -> [&mut [T]; 2] {
    let keys = elements.iter().map(&get_key);
    let (min, max) =
        keys.fold((Vec4::MAX, Vec4::MIN), |(min, max), key| (min.min(key), max.max(key)));
    let (axis, middle) = ((max - min).max_position(), elements.len() / 2);
    elements.select_nth_unstable_by(middle, |a, b| {
        get_lane(&get_key(a), axis).total_cmp(&get_lane(&get_key(b), axis))
    });
    elements.split_at_mut(middle).into()
}

/// A bounding sphere in mesh space: a center in `xyz` and a radius in `w`.
///
/// The center is the origin if possible. An instance's sphere is then centered on its translation,
/// so culling gets the distance for levels of detail and sorting without reading the record.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct MeshBounds(Vec4);

impl MeshBounds {
    /// A sphere around the origin is used unless it is this many times the size of a centered one.
    /// A mesh whose origin is within its own bounds, such as at the foot of a tree, has at most 2.
    const MAX_ORIGIN_RADIUS_RATIO: f64 = 2.1;

    pub(crate) fn new(positions: impl Iterator<Item = Vec3> + Clone) -> Self {
        let center = (positions.clone().reduce(Vec3::min).unwrap_or_default() * 0.5)
            + (positions.clone().reduce(Vec3::max).unwrap_or_default() * 0.5);
        let compute_radius = |center: DVec3| {
            let distances = positions.clone().map(|point| center.distance_squared(point.into()));
            distances.fold(0.0, f64::max).sqrt()
        };
        let (radius, origin_radius) = (compute_radius(center.into()), compute_radius(DVec3::ZERO));
        if origin_radius <= radius * Self::MAX_ORIGIN_RADIUS_RATIO {
            return Self(Vec4::ZERO.with_w(origin_radius as f32));
        }
        // The transformed center has a rounding error in proportion to its distance from the origin.
        let radius = radius + origin_radius * f64::from(ROUNDING_TOLERANCE);
        Self(center.extend(radius as f32))
    }

    pub(crate) fn with_margin(self, margin: f32) -> Self {
        Self(self.0.with_w(self.0.w + margin))
    }

    pub(crate) fn is_centered_on_origin(&self) -> bool {
        self.0.truncate() == Vec3::ZERO
    }

    /// For four pairs of bounds and transforms, returns a sphere that contains each transformed
    /// mesh, and the mask of the transforms that reverse winding. A non-finite matrix gives the
    /// empty sphere.
    #[inline(always)]
    pub(crate) fn to_world(bounds: [Self; 4], [a, b, c, d]: [Mat4; 4]) -> ([Sphere; 4], u32) {
        // From here on, each SIMD lane has one instance.
        let transpose = |a, b, c, d| Mat4::from_cols(a, b, c, d).transpose();
        let [u, v, w, translation] = [
            transpose(a.x_axis, b.x_axis, c.x_axis, d.x_axis),
            transpose(a.y_axis, b.y_axis, c.y_axis, d.y_axis),
            transpose(a.z_axis, b.z_axis, c.z_axis, d.z_axis),
            transpose(a.w_axis, b.w_axis, c.w_axis, d.w_axis),
        ];
        let local = transpose(bounds[0].0, bounds[1].0, bounds[2].0, bounds[3].0);
        let get_center = |row| {
            u.col(row) * local.x_axis
                + v.col(row) * local.y_axis
                + w.col(row) * local.z_axis
                + translation.col(row)
        };
        let (x, y, z) = (get_center(0), get_center(1), get_center(2));
        let radius = local.w_axis * compute_max_scales(&u, &v, &w);
        // Every element above the last row contributes to this sum, so it is finite only if they are.
        let magnitude = x.abs() + y.abs() + z.abs() + radius;
        let w_deviation =
            u.w_axis.abs() + v.w_axis.abs() + w.w_axis.abs() + (translation.w_axis - 1.0).abs();
        let is_finite_affine = w_deviation.cmpeq(Vec4::ZERO) & magnitude.cmplt(Vec4::INFINITY);

        let world = transpose(x, y, z, radius + magnitude * ROUNDING_TOLERANCE);
        let mut spheres = [
            Sphere(world.x_axis),
            Sphere(world.y_axis),
            Sphere(world.z_axis),
            Sphere(world.w_axis),
        ];
        if !is_finite_affine.all() {
            for (lane, transform) in [a, b, c, d].into_iter().enumerate() {
                if !is_finite_affine.test(lane) {
                    spheres[lane] = bounds[lane].to_world_general(&transform, spheres[lane]);
                }
            }
        }
        let get_minor = |i, j| v.col(i) * w.col(j) - v.col(j) * w.col(i);
        let determinant =
            u.x_axis * get_minor(1, 2) + u.y_axis * get_minor(2, 0) + u.z_axis * get_minor(0, 1);
        (spheres, determinant.cmplt(Vec4::ZERO).bitmask())
    }

    /// Handles a matrix that is projective or non-finite, or whose bounds overflow.
    #[cold]
    fn to_world_general(self, transform: &Mat4, Sphere(affine): Sphere) -> Sphere {
        // The zero matrix is a common way to hide an instance.
        if !transform.is_finite() || *transform == Mat4::ZERO {
            return Sphere::EMPTY;
        }
        let (center, radius) = (affine.truncate(), affine.w);
        let mesh_radius = self.0.truncate().length() + self.0.w;
        let w_row = transform.row(3);
        // Over the mesh, the homogeneous coordinate differs from 1 by at most this.
        let w_deviation = (w_row.w - 1.0).abs() + w_row.truncate().length() * mesh_radius;
        let deviation = w_deviation + ROUNDING_TOLERANCE;
        let radius = (radius + (center.abs() * deviation).element_sum()) / (1.0 - deviation);
        if deviation < 1.0 && radius.is_finite() {
            return Sphere(center.extend(radius));
        }
        Sphere(transform.w_axis.with_w(f32::INFINITY))
    }
}

/// Returns an upper bound on the largest singular value of four 3 by 3 matrices, given their
/// columns with one matrix in each lane.
///
/// It is Gershgorin's bound on the eigenvalues of the columns' Gram matrix, and is exact for
/// orthogonal columns. The longest column alone is too small under shear.
#[inline(always)]
fn compute_max_scales(u: &Mat4, v: &Mat4, w: &Mat4) -> Vec4 {
    let dot = |a: &Mat4, b: &Mat4| a.x_axis * b.x_axis + a.y_axis * b.y_axis + a.z_axis * b.z_axis;
    let (uv, vw, wu) = (dot(u, v).abs(), dot(v, w).abs(), dot(w, u).abs());
    let (u_sum, v_sum, w_sum) = (dot(u, u) + uv + wu, dot(v, v) + uv + vw, dot(w, w) + vw + wu);
    // `max` may drop a NaN from an overflow, which the zero product restores.
    (u_sum.max(v_sum).max(w_sum) + (uv + vw + wu) * 0.0).sqrt()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The other lanes have other values, which must not affect the result.
    fn compute_sphere(bounds: MeshBounds, transform: Mat4, lane: usize) -> Sphere {
        let mut all_bounds = [MeshBounds(Vec4::ONE); 4];
        let mut transforms = [Mat4::IDENTITY, Mat4::NAN, Mat4::ZERO, Mat4::IDENTITY];
        (all_bounds[lane], transforms[lane]) = (bounds, transform);
        let (spheres, mirrored_lanes) = MeshBounds::to_world(all_bounds, transforms);
        if transform.is_finite() {
            let is_mirrored = glam::Mat3::from_mat4(transform).determinant() < 0.0;
            assert_eq!(mirrored_lanes, u32::from(is_mirrored) << lane);
        }
        spheres[lane]
    }

    /// Returns a vector with components in `-range..range`.
    fn generate_vector(rng: &mut fastrand::Rng, range: f32) -> Vec3 {
        Vec3::from([(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * range))
    }

    /// The vertices cover the mesh's sphere, so that every term of the bound is needed for some.
    #[test]
    fn world_sphere_contains_every_vertex() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for round in 0..4000 {
            let offset = Vec3::splat(rng.choice([0.0, 0.5, 3.0, 1000.0]).unwrap());
            let points = [(); 60].map(|()| offset + generate_vector(rng, 1.0).normalize());
            let mut transform = Mat4::IDENTITY;
            for column in 0..4 {
                let range = rng.choice([0.0, 1.0, 3.0, if column == 3 { 1e5 } else { 3.0 }]);
                *transform.col_mut(column) += generate_vector(rng, range.unwrap()).extend(0.0);
                let w_range = rng.choice([0.0, 0.0, 0.0, 0.0, 1e-6, 0.3, 2.0]).unwrap();
                transform.col_mut(column).w += generate_vector(rng, w_range).x;
            }
            let Sphere(sphere) =
                compute_sphere(MeshBounds::new(points.into_iter()), transform, round % 4);
            for point in points {
                let point = transform.as_dmat4().project_point3(point.into());
                assert!(point.distance(sphere.truncate().into()) <= sphere.w.into(), "{transform}");
            }
        }
    }

    #[test]
    fn equal_elements_of_the_last_row_do_not_cancel() {
        let bounds = MeshBounds::new([Vec3::X, Vec3::NEG_X].into_iter());
        for column in 1..4 {
            let mut transform = Mat4::IDENTITY;
            transform.x_axis.w = 0.25;
            transform.col_mut(column).w += 0.25;
            assert!(compute_sphere(bounds, transform, 0).0.w > 1.3, "{transform}");
        }
    }

    /// The dot product of two columns is then `inf - inf`.
    #[test]
    fn overflow_of_the_scale_gives_an_infinite_sphere() {
        let bounds = MeshBounds::new([Vec3::X, Vec3::NEG_X].into_iter());
        for column in 0..3 {
            let mut transform = Mat4::IDENTITY;
            *transform.col_mut(column) = Vec4::new(1e30, 1e30, 0.0, 0.0);
            *transform.col_mut((column + 1) % 3) = Vec4::new(1e30, -1e30, 0.0, 0.0);
            assert_eq!(compute_sphere(bounds, transform, 0).0.w, f32::INFINITY);
        }
    }

    /// The center is rounded to `f32`, which here moves it by more than the mesh's radius.
    #[test]
    fn radius_covers_the_rounding_of_the_center() {
        for axis in Vec3::AXES {
            let points = [0.1, 0.1001].map(|distance| axis * distance);
            let transform = Mat4::from_translation(axis * 1e7);
            let Sphere(sphere) = compute_sphere(MeshBounds::new(points.into_iter()), transform, 0);
            assert_eq!(sphere.truncate(), axis * 1e7);
            assert!(sphere.w > 0.1001, "{sphere}");
        }
    }

    /// An inverted matrix often has a last row that is slightly off.
    #[test]
    fn sphere_is_tight_without_shear() {
        let bounds = MeshBounds::new([Vec3::X, Vec3::NEG_X].into_iter());
        let rotation = glam::Quat::from_rotation_y(0.7);
        let mut transform =
            Mat4::from_scale_rotation_translation(Vec3::new(1.0, 3.0, 2.0), rotation, Vec3::ONE);
        for w in [1.0, 1.000_001] {
            transform.w_axis.w = w;
            let Sphere(sphere) = compute_sphere(bounds, transform, 0);
            assert!(sphere.abs_diff_eq(Vec3::ONE.extend(3.0), 1e-3), "{sphere}");
        }
    }

    #[test]
    fn any_non_finite_element_gives_the_empty_sphere() {
        for offset in [0.0, 100.0] {
            let bounds = MeshBounds::new([-1.0, 1.0].map(|x| Vec3::X * (x + offset)).into_iter());
            for index in 0..16 {
                for value in [f32::NAN, f32::INFINITY, f32::NEG_INFINITY] {
                    let mut elements = Mat4::IDENTITY.to_cols_array();
                    elements[index] = value;
                    assert_eq!(
                        compute_sphere(bounds, Mat4::from_cols_array(&elements), index % 4),
                        Sphere::EMPTY
                    );
                }
            }
        }
    }
}
