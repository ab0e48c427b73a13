//! Frustum and ray queries.

use glam::{Vec3A, Vec4};

use super::node::{NODE_CAPACITY, Node};
use super::{Entry, Leaf, SpatialIndex};
use crate::bounds::ROUNDING_TOLERANCE;
use crate::simd::{compute_dot_products, get_lane, iterate_bits, prefetch};

struct Ray {
    origin: Vec3A,
    direction: Vec3A,
    inverse_direction: Vec3A,
}

impl SpatialIndex {
    fn roots(&self) -> impl Iterator<Item = &Node> {
        [self.root, self.old_root].into_iter().flatten().map(|root| &self.nodes[root as usize])
    }

    /// Calls `visit` with each leaf whose box is not wholly behind one of `planes`, and the mask of
    /// its lanes whose spheres are not.
    pub(crate) fn query_frustum(&self, planes: &[Vec4; 6], visit: &mut dyn FnMut(&Leaf, u64)) {
        for root in self.roots() {
            self.query_frustum_node(root, planes, (1 << planes.len()) - 1, visit);
        }
    }

    /// `plane_mask` has the planes that `node` is not wholly in front of.
    fn query_frustum_node(
        &self,
        node: &Node,
        planes: &[Vec4; 6],
        plane_mask: u64,
        visit: &mut dyn FnMut(&Leaf, u64),
    ) {
        let mut visible_lanes = (1 << node.children().len()) - 1;
        let mut crossing_lanes = [0; 6];
        for plane_index in iterate_bits(plane_mask) {
            let plane = planes[plane_index];
            for (block_index, block) in node.blocks.iter().enumerate() {
                let (mut min_distance, mut max_distance) = (Vec4::ZERO, Vec4::ZERO);
                for axis in 0..3 {
                    let (a, b) = (block.min[axis] * plane[axis], block.max[axis] * plane[axis]);
                    min_distance += a.min(b);
                    max_distance += a.max(b);
                }
                let get_lanes_behind = |distance: Vec4| {
                    u64::from(distance.cmplt(Vec4::splat(-plane.w)).bitmask()) << (4 * block_index)
                };
                visible_lanes &= !get_lanes_behind(max_distance);
                crossing_lanes[plane_index] |= get_lanes_behind(min_distance);
            }
        }
        let mut lanes = iterate_bits(visible_lanes).peekable();
        while let Some(lane) = lanes.next() {
            let child = node.children()[lane];
            match lanes.peek().map(|&next_lane| node.children()[next_lane]) {
                Some(next) if node.has_leaves => prefetch(&self.leaves[next]),
                Some(next) => prefetch(&self.nodes[next as usize]),
                None => {}
            }
            let plane_mask =
                crossing_lanes.iter().rev().fold(0, |mask, lanes| mask << 1 | lanes >> lane & 1);
            if node.has_leaves {
                let leaf = &self.leaves[child];
                visit(leaf, cull_spheres(leaf, planes, plane_mask));
            } else {
                self.query_frustum_node(&self.nodes[child as usize], planes, plane_mask, visit);
            }
        }
    }

    /// Calls `visit` with the entries whose spheres the ray intersects, roughly nearest first.
    /// `direction` has unit length. `visit` returns the distance beyond which entries are skipped.
    pub(crate) fn query_ray(
        &self,
        origin: Vec3A,
        direction: Vec3A,
        visit: &mut dyn FnMut(Entry) -> f32,
    ) {
        // A finite reciprocal avoids `0 * inf` for a ray in the plane of a box's face.
        let inverse_direction = direction.recip().clamp(Vec3A::MIN, Vec3A::MAX);
        let ray = Ray { origin, direction, inverse_direction };
        let mut max_distance = f32::MAX;
        for root in self.roots() {
            self.query_ray_node(root, &ray, &mut max_distance, visit);
        }
    }

    fn query_ray_node(
        &self,
        node: &Node,
        ray: &Ray,
        max_distance: &mut f32,
        visit: &mut dyn FnMut(Entry) -> f32,
    ) {
        let entry_distances = node.blocks.each_ref().map(|block| {
            let (mut entry, mut exit) = (Vec4::ZERO, Vec4::INFINITY);
            for axis in 0..3 {
                let [a, b] = [block.min[axis], block.max[axis]]
                    .map(|face| (face - ray.origin[axis]) * ray.inverse_direction[axis]);
                entry = entry.max(a.min(b));
                exit = exit.min(a.max(b));
            }
            entry *= 1.0 - ROUNDING_TOLERANCE;
            let is_hit = entry.cmple(exit) & block.min[0].cmple(block.max[0]);
            Vec4::select(is_hit, entry, Vec4::INFINITY)
        });
        let (mut hits, mut hit_count) = ([(0.0, 0); NODE_CAPACITY], 0);
        for (lane, &child) in node.children().iter().enumerate() {
            hits[hit_count] = (get_lane(&entry_distances[lane / 4], lane), child);
            hit_count += usize::from(hits[hit_count].0 <= *max_distance);
        }
        hits[..hit_count].sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        for &(entry_distance, child) in &hits[..hit_count] {
            if entry_distance > *max_distance {
                break;
            }
            if node.has_leaves {
                let leaf = &self.leaves[child];
                for lane in iterate_bits(intersect_spheres(leaf, ray, *max_distance)) {
                    *max_distance = visit(leaf.entries[lane]);
                }
            } else {
                self.query_ray_node(&self.nodes[child as usize], ray, max_distance, visit);
            }
        }
    }
}

/// Returns the mask of the non-empty spheres that are not wholly behind a plane in `plane_mask`.
fn cull_spheres(leaf: &Leaf, planes: &[Vec4; 6], plane_mask: u64) -> u64 {
    if plane_mask == 0 {
        return leaf.test_spheres(|block| block.radius);
    }
    iterate_bits(plane_mask).fold(u64::MAX, |lanes, plane_index| {
        let plane = planes[plane_index];
        let normal = Vec3A::from_vec4(plane);
        lanes
            & leaf.test_spheres(|block| {
                compute_dot_products(block.center, normal) + plane.w + block.radius
            })
    })
}

/// Returns the mask of the spheres that `ray` intersects before `max_distance`.
fn intersect_spheres(leaf: &Leaf, ray: &Ray, max_distance: f32) -> u64 {
    leaf.test_spheres(|block| {
        let offset = std::array::from_fn(|axis| block.center[axis] - ray.origin[axis]);
        let closest = compute_dot_products(offset, ray.direction)
            .clamp(Vec4::ZERO, Vec4::splat(max_distance));
        let [x, y, z] = std::array::from_fn(|axis| offset[axis] - closest * ray.direction[axis]);
        // The limit keeps an overflow from turning the margin of an infinite sphere into NaN.
        let distance = (x * x + y * y + z * z).sqrt().min(Vec4::MAX);
        block.radius + closest * ROUNDING_TOLERANCE - distance
    })
}
