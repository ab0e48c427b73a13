//! A leaf of the spatial index: up to 64 spheres, as a structure of arrays.

use glam::Vec4;

use super::node::AabbBlock;
use crate::bounds::{Aabb, Sphere};
use crate::simd::{get_lane, iterate_bits, set_lane};

pub(crate) const LEAF_CAPACITY: usize = 64;

/// What the index stores with each sphere.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Entry {
    pub(crate) item: u32,
    /// The caller's data. It is stored here so that culling reads no other per-instance memory.
    pub(crate) tag: u32,
}

/// Four spheres in one cache line, one in each SIMD lane.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct SphereBlock {
    pub(crate) center: [Vec4; 3],
    pub(crate) radius: Vec4,
}

impl SphereBlock {
    const EMPTY: Self = Self { center: [Vec4::ZERO; 3], radius: Vec4::NEG_INFINITY };
}

/// A lane keeps its index until it is removed. A vacant lane holds the empty sphere.
///
/// The fields before `blocks` fill the first cache line.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Leaf {
    pub(super) bounds: Aabb,
    pub(super) occupied_lanes: u64,
    pub(super) parent: u32,
    /// The extent of `bounds` that insertions gave it. Growth beyond this comes from movement.
    pub(super) base_extent: f32,
    pub(super) removals_since_refit: u32,
    pub(super) blocks: [SphereBlock; LEAF_CAPACITY / 4],
    pub(crate) entries: [Entry; LEAF_CAPACITY],
}

impl Leaf {
    pub(super) const EMPTY: Self = Self {
        bounds: Aabb::EMPTY,
        occupied_lanes: 0,
        parent: 0,
        base_extent: 0.0,
        removals_since_refit: 0,
        blocks: [SphereBlock::EMPTY; _],
        entries: [Entry { item: 0, tag: 0 }; _],
    };

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.occupied_lanes.count_ones() as usize
    }

    #[inline]
    pub(super) fn lanes(&self) -> impl Iterator<Item = usize> + use<> {
        iterate_bits(self.occupied_lanes)
    }

    #[inline]
    pub(crate) fn get_sphere(&self, lane: usize) -> Sphere {
        let SphereBlock { center: [x, y, z], radius } = &self.blocks[lane / 4];
        Sphere(Vec4::new(
            get_lane(x, lane),
            get_lane(y, lane),
            get_lane(z, lane),
            get_lane(radius, lane),
        ))
    }

    #[inline]
    pub(super) fn set_sphere(&mut self, lane: usize, sphere: Sphere) {
        let SphereBlock { center: [x, y, z], radius } = &mut self.blocks[lane / 4];
        set_lane(x, lane, sphere.0.x);
        set_lane(y, lane, sphere.0.y);
        set_lane(z, lane, sphere.0.z);
        set_lane(radius, lane, sphere.0.w);
    }

    /// Returns the first vacant lane, or lane 0 if the leaf is full.
    #[inline]
    pub(super) fn find_vacant_lane(&self) -> usize {
        self.occupied_lanes.trailing_ones() as usize % LEAF_CAPACITY
    }

    /// Fills the first vacant lane and returns its index. It does not update `bounds`.
    #[inline]
    pub(super) fn insert(&mut self, sphere: Sphere, entry: Entry) -> usize {
        let lane = self.find_vacant_lane();
        self.set_sphere(lane, sphere);
        self.entries[lane] = entry;
        self.occupied_lanes |= 1 << lane;
        lane
    }

    #[inline]
    pub(super) fn remove(&mut self, lane: usize) {
        self.set_sphere(lane, Sphere::EMPTY);
        self.occupied_lanes &= !(1 << lane);
    }

    pub(super) fn compute_bounds(&self) -> Aabb {
        let mut union = AabbBlock::splat(Aabb::EMPTY);
        for &SphereBlock { center: [x, y, z], radius } in &self.blocks {
            let min = [x - radius, y - radius, z - radius];
            union.extend(&AabbBlock { min, max: [x + radius, y + radius, z + radius] });
        }
        union.merge_lanes()
    }

    /// Returns the tight box, which the caller must store, and resets what depends on it.
    pub(super) fn refit(&mut self) -> Aabb {
        let bounds = self.compute_bounds();
        self.base_extent = self.base_extent.min(bounds.extent()).max(0.0);
        self.removals_since_refit = 0;
        bounds
    }

    /// Returns `compute` of each lane's center, four lanes at a time.
    #[inline]
    pub(crate) fn map_centers(&self, compute: impl Fn([Vec4; 3]) -> Vec4) -> [f32; LEAF_CAPACITY] {
        let mut results = [0.0; LEAF_CAPACITY];
        for (result, block) in results.as_chunks_mut().0.iter_mut().zip(&self.blocks) {
            *result = compute(block.center).to_array();
        }
        results
    }

    /// Returns the mask of the lanes in which `compute_margin` is at least 0.
    #[inline]
    pub(super) fn test_spheres(&self, compute_margin: impl Fn(&SphereBlock) -> Vec4) -> u64 {
        let test_block = |block| u64::from(compute_margin(block).cmpge(Vec4::ZERO).bitmask());
        self.blocks.iter().rev().fold(0, |mask, block| mask << 4 | test_block(block))
    }
}
