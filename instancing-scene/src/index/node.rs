//! An inner node of the spatial index: up to 16 boxes, as a structure of arrays.

use glam::{Vec3A, Vec4};

use crate::bounds::Aabb;
use crate::simd::{get_lane, set_lane};

pub(super) const NODE_CAPACITY: usize = 16;

/// The weight of the distance between centers in the cost of an insertion. Where boxes overlap, the
/// nearest center wins, which makes the overlap shrink as items come and go.
const CENTER_DISTANCE_WEIGHT: f32 = 0.25;

/// Four boxes, one in each SIMD lane.
#[derive(Clone, Copy)]
pub(super) struct AabbBlock {
    pub(super) min: [Vec4; 3],
    pub(super) max: [Vec4; 3],
}

impl AabbBlock {
    #[inline]
    pub(super) fn splat(Aabb { min, max }: Aabb) -> Self {
        let splat_corner = |it: Vec3A| [Vec4::splat(it.x), Vec4::splat(it.y), Vec4::splat(it.z)];
        Self { min: splat_corner(min), max: splat_corner(max) }
    }

    #[inline]
    pub(super) fn extend(&mut self, other: &Self) {
        for axis in 0..3 {
            self.min[axis] = self.min[axis].min(other.min[axis]);
            self.max[axis] = self.max[axis].max(other.max[axis]);
        }
    }

    /// Returns the union of the four boxes.
    #[inline]
    pub(super) fn merge_lanes(&self) -> Aabb {
        let Self { min: [min_x, min_y, min_z], max: [max_x, max_y, max_z] } = self;
        Aabb::clamped(
            Vec3A::new(min_x.min_element(), min_y.min_element(), min_z.min_element()),
            Vec3A::new(max_x.max_element(), max_y.max_element(), max_z.max_element()),
        )
    }

    /// Returns how much `inserted` would enlarge each box, plus a part of its distance from the center.
    #[inline]
    fn compute_insertion_costs(&self, inserted: &Self) -> Vec4 {
        let (mut extent_growth, mut center_distance) = (Vec4::ZERO, Vec4::ZERO);
        for axis in 0..3 {
            let (min, max) = (self.min[axis], self.max[axis]);
            extent_growth += (min - inserted.min[axis]).max(Vec4::ZERO)
                + (inserted.max[axis] - max).max(Vec4::ZERO);
            center_distance += ((min + max) - (inserted.min[axis] + inserted.max[axis])).abs();
        }
        extent_growth + center_distance * CENTER_DISTANCE_WEIGHT
    }
}

/// Children occupy the first `len` lanes. The other lanes hold the empty box.
#[repr(align(64))]
pub(super) struct Node {
    pub(super) blocks: [AabbBlock; NODE_CAPACITY / 4],
    children: [u32; NODE_CAPACITY],
    len: usize,
    pub(super) parent: Option<u32>,
    /// Whether `children` are indices of leaves, and not of nodes.
    pub(super) has_leaves: bool,
}

impl Node {
    pub(super) fn new(parent: Option<u32>, has_leaves: bool) -> Self {
        let blocks = [AabbBlock::splat(Aabb::EMPTY); _];
        Self { blocks, children: [0; _], len: 0, parent, has_leaves }
    }

    #[inline]
    pub(super) fn children(&self) -> &[u32] {
        &self.children[..self.len]
    }

    #[inline]
    pub(super) fn find_lane(&self, child: u32) -> usize {
        self.children()
            .iter()
            .position(|&other| other == child)
            .expect("the parent lists its child")
    }

    pub(super) fn replace_child(&mut self, old_child: u32, new_child: u32) {
        self.children[self.find_lane(old_child)] = new_child;
    }

    #[inline]
    pub(super) fn get_bounds(&self, lane: usize) -> Aabb {
        let AabbBlock { min, max } = &self.blocks[lane / 4];
        let get_corner = |[x, y, z]: &[Vec4; 3]| {
            Vec3A::new(get_lane(x, lane), get_lane(y, lane), get_lane(z, lane))
        };
        Aabb { min: get_corner(min), max: get_corner(max) }
    }

    #[inline]
    pub(super) fn set_bounds(&mut self, lane: usize, bounds: Aabb) {
        let block = &mut self.blocks[lane / 4];
        for axis in 0..3 {
            set_lane(&mut block.min[axis], lane, bounds.min[axis]);
            set_lane(&mut block.max[axis], lane, bounds.max[axis]);
        }
    }

    pub(super) fn compute_bounds(&self) -> Aabb {
        let mut union = self.blocks[0];
        self.blocks[1..].iter().for_each(|block| union.extend(block));
        union.merge_lanes()
    }

    pub(super) fn push(&mut self, child: u32, bounds: Aabb) {
        self.children[self.len] = child;
        self.set_bounds(self.len, bounds);
        self.len += 1;
    }

    pub(super) fn remove(&mut self, child: u32) {
        let lane = self.find_lane(child);
        self.len -= 1;
        self.children[lane] = self.children[self.len];
        self.set_bounds(lane, self.get_bounds(self.len));
        self.set_bounds(self.len, Aabb::EMPTY);
    }

    /// Returns the child with the lowest insertion cost for `bounds`. The node must not be empty.
    #[inline]
    pub(super) fn choose_child(&self, bounds: Aabb) -> u32 {
        let inserted = AabbBlock::splat(bounds);
        let mut costs = [Vec4::ZERO; NODE_CAPACITY / 4];
        for (cost, block) in costs.iter_mut().zip(&self.blocks) {
            *cost = block.compute_insertion_costs(&inserted);
        }
        let [a, b, c, d] = costs;
        let min_cost = Vec4::splat(a.min(b).min(c.min(d)).min_element());
        let mask =
            costs.iter().rev().fold(0, |mask, cost| mask << 4 | cost.cmpeq(min_cost).bitmask());
        // A vacant lane has the lowest cost only if `bounds` is empty or near the coordinate limit.
        self.children[(mask.trailing_zeros() as usize).min(self.len - 1)]
    }
}
