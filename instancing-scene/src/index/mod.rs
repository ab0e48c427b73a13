//! The spatial index: an R-tree of bounding spheres, whose nodes and leaves are tested with SIMD.
//!
//! Every operation on one item is O(log n), and a move within the item's leaf is O(1). A bulk
//! update only refits the boxes. If that leaves too many of them loose, the tree becomes the old tree, and
//! [`SpatialIndex::advance_rebuild`] moves its items to a new tree over several frames. Queries
//! visit both trees meanwhile.

mod leaf;
mod node;
mod query;
mod structure;
#[cfg(test)]
mod tests;

use arrayvec::ArrayVec;
use slab::Slab;

use crate::bounds::Sphere;
use crate::paged_vec::PagedVec;
use crate::simd::prefetch;
pub(crate) use leaf::{Entry, LEAF_CAPACITY, Leaf};
use node::Node;

/// A leaf with fewer items is removed, and they are reinserted, which bounds the memory per item.
const MIN_LEAF_LEN: usize = LEAF_CAPACITY * 3 / 8;
/// Slightly below the mean lengths that leaves and nodes reach under random moves.
const RESERVED_LEAF_LEN: usize = 45;
const RESERVED_NODE_LEN: usize = 7;
/// A leaf's box is recomputed after this many removals.
const REFIT_INTERVAL: u32 = 8;
/// A moved item is reinserted if its leaf would grow past this multiple of its `base_extent`.
const MAX_MOVE_GROWTH: f32 = 1.25;
/// A leaf is loose if a bulk update grew it past this multiple of its `base_extent`.
const LOOSE_GROWTH: f32 = 2.0;
/// A rebuild starts when more than one in this many leaves is loose.
const LOOSE_LEAF_DIVISOR: usize = 32;
/// A rebuild takes about this many calls of `advance_rebuild`.
const REBUILD_STEP_COUNT: usize = 128;

/// Items are updated in batches of up to this many. Each stage runs over a whole batch and prefetches
/// what the next one reads, so that the cache misses of different items overlap.
pub(crate) const BATCH_LEN: usize = 32;

/// New spheres and tags. An item that occurs twice has the same values both times.
pub(crate) type UpdateBatch = ArrayVec<(Sphere, Entry), BATCH_LEN>;

/// Where an item is in the tree.
#[derive(Clone, Copy)]
#[repr(align(8))]
struct Location {
    /// The leaf's index and the lane.
    position: u32,
    /// A copy of the entry's tag, so that a move does not have to load the entry.
    tag: u32,
}

impl Location {
    #[inline]
    fn new(leaf_index: u32, lane: usize, tag: u32) -> Self {
        Self { position: leaf_index * LEAF_CAPACITY as u32 + lane as u32, tag }
    }

    #[inline]
    fn split(self) -> (u32, usize) {
        (self.position / LEAF_CAPACITY as u32, self.position as usize % LEAF_CAPACITY)
    }
}

/// Holds a sphere and a tag for each item in `0..len`.
#[derive(Default)]
pub(crate) struct SpatialIndex {
    nodes: Slab<Node>,
    leaves: PagedVec<Leaf, 16>,
    locations: PagedVec<Location>,
    /// The tree that takes insertions.
    root: Option<u32>,
    /// The tree that a rebuild is emptying.
    old_root: Option<u32>,
    is_rebuild_requested: bool,
}

impl SpatialIndex {
    /// Adds a new last item.
    pub(crate) fn push(&mut self, sphere: Sphere, tag: u32) {
        let item = self.locations.push(Location { position: 0, tag });
        self.insert_entry(sphere, Entry { item, tag });
        self.reserve_for_moves();
    }

    /// Moves lower the mean length of leaves. This capacity lets them do so without allocating.
    fn reserve_for_moves(&mut self) {
        let leaf_count = self.locations.len().div_ceil(RESERVED_LEAF_LEN);
        self.leaves.set_min_capacity(leaf_count, &Leaf::EMPTY);
        let node_count = leaf_count / RESERVED_NODE_LEN;
        if node_count > self.nodes.capacity() {
            // Doubling would waste up to 1.5 bytes for each item.
            self.nodes.reserve_exact(node_count + node_count / 16 - self.nodes.len());
        }
    }

    /// Removes `item`, and renumbers the last item to take its index.
    pub(crate) fn swap_remove(&mut self, item: u32) {
        self.remove_entry(self.locations[item]);
        self.locations.swap_remove(item);
        self.reserve_for_moves();
        if let Some(location) = self.locations.get(item) {
            let (leaf_index, lane) = location.split();
            self.leaves[leaf_index].entries[lane].item = item;
        }
    }

    #[inline]
    pub(crate) fn get_entry(&self, item: u32) -> Entry {
        Entry { item, tag: self.locations[item].tag }
    }

    /// Prefetches what [`Self::get_entry`] and [`Self::prefetch_sphere`] read.
    #[inline]
    pub(crate) fn prefetch_item(&self, item: u32) {
        prefetch(&self.locations[item]);
    }

    /// Prefetches what [`Self::write_entry`] writes.
    #[inline]
    pub(crate) fn prefetch_sphere(&self, item: u32) {
        let (leaf_index, lane) = self.locations[item].split();
        prefetch(&self.leaves[leaf_index].blocks[lane / 4]);
    }

    /// Applies `updates`, and moves the items that have left their leaves.
    pub(crate) fn update_entries(&mut self, mut updates: UpdateBatch) {
        for (_, entry) in &updates {
            prefetch(&self.leaves[self.locations[entry.item].split().0].occupied_lanes);
        }
        updates.retain(|&mut (sphere, entry)| !self.try_update_in_place(sphere, entry));
        if !updates.is_empty() {
            updates.sort_unstable_by_key(|(_, entry)| entry.item);
            let mut previous_item = None;
            updates.retain(|(_, entry)| previous_item.replace(entry.item) != Some(entry.item));
            self.reinsert_entries(&updates);
        }
    }

    #[inline]
    fn try_update_in_place(&mut self, sphere: Sphere, entry: Entry) -> bool {
        let (leaf_index, _) = self.locations[entry.item].split();
        let leaf = &self.leaves[leaf_index];
        let bounds = leaf.bounds.union(sphere.to_aabb());
        let fits = bounds == leaf.bounds || bounds.extent() <= leaf.base_extent * MAX_MOVE_GROWTH;
        if fits {
            self.write_entry(sphere, entry);
            self.set_leaf_bounds(leaf_index, bounds);
        }
        fits
    }

    /// Overwrites an item's sphere and tag. The caller must then update the boxes.
    #[inline(always)]
    pub(crate) fn write_entry(&mut self, sphere: Sphere, entry: Entry) {
        let location = &mut self.locations[entry.item];
        let (leaf_index, lane) = location.split();
        let leaf = &mut self.leaves[leaf_index];
        leaf.set_sphere(lane, sphere);
        if location.tag != entry.tag {
            (location.tag, leaf.entries[lane].tag) = (entry.tag, entry.tag);
        }
    }

    /// Recomputes every box, and requests a rebuild if too many are loose.
    pub(crate) fn refit_all(&mut self) {
        let mut loose_count = 0;
        for leaf_index in 0..self.leaves.len() as u32 {
            let leaf = &mut self.leaves[leaf_index];
            leaf.bounds = leaf.refit();
            loose_count += usize::from(leaf.bounds.extent() > leaf.base_extent * LOOSE_GROWTH);
            let parent = &mut self.nodes[leaf.parent as usize];
            parent.set_bounds(parent.find_lane(leaf_index), leaf.bounds);
        }
        for root in [self.root, self.old_root].into_iter().flatten() {
            self.refit_subtree(root);
        }
        self.is_rebuild_requested = loose_count > self.leaves.len() / LOOSE_LEAF_DIVISOR;
    }

    /// Does a bounded part of the current or requested rebuild, if there is one.
    pub(crate) fn advance_rebuild(&mut self) {
        if self.old_root.is_none() && std::mem::take(&mut self.is_rebuild_requested) {
            self.old_root = self.root.take();
        }
        for _ in 0..self.leaves.len().div_ceil(REBUILD_STEP_COUNT) {
            let Some(root) = self.old_root else { return };
            self.reinsert_leaf_items(self.find_leaf(root, |node| node.children()[0]));
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.nodes.shrink_to_fit();
    }

    /// Descends from `root` through the children that `choose_child` returns.
    #[inline]
    fn find_leaf(&self, root: u32, choose_child: impl Fn(&Node) -> u32) -> u32 {
        let mut node = &self.nodes[root as usize];
        while !node.has_leaves {
            node = &self.nodes[choose_child(node) as usize];
        }
        choose_child(node)
    }

    fn reinsert_entries(&mut self, updates: &UpdateBatch) {
        for (_, entry) in updates {
            self.remove_entry(self.locations[entry.item]);
        }
        // All leaves are at the same depth, so the descents advance in step.
        let root = self.root.unwrap_or_else(|| self.create_root());
        let (mut targets, mut has_leaves) = ([root; BATCH_LEN], false);
        while !has_leaves {
            for (target, (sphere, _)) in targets.iter_mut().zip(updates) {
                let node = &self.nodes[*target as usize];
                (*target, has_leaves) = (node.choose_child(sphere.to_aabb()), node.has_leaves);
                match has_leaves {
                    true => prefetch(&self.leaves[*target].occupied_lanes),
                    false => prefetch(&self.nodes[*target as usize]),
                }
            }
        }
        for &leaf_index in &targets[..updates.len()] {
            let leaf = &self.leaves[leaf_index];
            prefetch(&leaf.blocks[leaf.find_vacant_lane() / 4]);
            prefetch(&leaf.entries[leaf.find_vacant_lane()]);
        }
        for (leaf_index, &(sphere, entry)) in targets.into_iter().zip(updates) {
            self.insert_at_leaf(leaf_index, sphere, entry);
        }
    }

    fn insert_entry(&mut self, sphere: Sphere, entry: Entry) {
        let root = self.root.unwrap_or_else(|| self.create_root());
        let bounds = sphere.to_aabb();
        self.insert_at_leaf(self.find_leaf(root, |node| node.choose_child(bounds)), sphere, entry);
    }

    fn insert_at_leaf(&mut self, leaf_index: u32, sphere: Sphere, entry: Entry) {
        let leaf = &mut self.leaves[leaf_index];
        if leaf.occupied_lanes == u64::MAX {
            self.split_or_rebalance_leaf(leaf_index);
            return self.insert_entry(sphere, entry);
        }
        self.locations[entry.item] =
            Location::new(leaf_index, leaf.insert(sphere, entry), entry.tag);
        let bounds = leaf.bounds.union(sphere.to_aabb());
        if bounds != leaf.bounds {
            leaf.base_extent += bounds.extent() - leaf.bounds.extent().max(0.0);
            self.set_leaf_bounds(leaf_index, bounds);
        }
    }

    fn remove_entry(&mut self, location: Location) {
        let (leaf_index, lane) = location.split();
        let min_len = if self.leaves.len() == 1 { 1 } else { MIN_LEAF_LEN };
        let leaf = &mut self.leaves[leaf_index];
        leaf.remove(lane);
        leaf.removals_since_refit += 1;
        if leaf.len() < min_len {
            self.reinsert_leaf_items(leaf_index);
        } else if leaf.removals_since_refit >= REFIT_INTERVAL {
            self.refit_leaf(leaf_index);
        }
    }

    fn refit_leaf(&mut self, leaf_index: u32) {
        let bounds = self.leaves[leaf_index].refit();
        self.set_leaf_bounds(leaf_index, bounds);
    }
}
