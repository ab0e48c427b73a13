//! Changes to the structure of the tree: splitting, rebalancing and removing leaves and nodes.

use glam::Vec4;

use super::node::{NODE_CAPACITY, Node};
use super::{Entry, LEAF_CAPACITY, Leaf, Location, SpatialIndex};
use crate::bounds::{Aabb, Sphere, split_at_median};
use crate::simd::prefetch;

/// A full leaf shares its items with a sibling of at most this length, instead of splitting.
const MAX_SIBLING_LEN: usize = LEAF_CAPACITY * 3 / 4;
/// The box around both may have at most this multiple of the full leaf's extent.
const MAX_SIBLING_GROWTH: f32 = 1.6;

impl SpatialIndex {
    /// Creates a tree of one empty leaf.
    #[cold]
    pub(super) fn create_root(&mut self) -> u32 {
        let root = self.nodes.insert(Node::new(None, true)) as u32;
        self.create_leaf(root, Aabb::EMPTY);
        *self.root.insert(root)
    }

    fn create_leaf(&mut self, parent: u32, bounds: Aabb) -> u32 {
        let leaf_index = self.leaves.push(Leaf { bounds, parent, ..Leaf::EMPTY });
        self.attach_child(parent, leaf_index, bounds);
        leaf_index
    }

    #[inline]
    pub(super) fn set_leaf_bounds(&mut self, leaf_index: u32, bounds: Aabb) {
        let leaf = &mut self.leaves[leaf_index];
        if leaf.bounds != bounds {
            leaf.bounds = bounds;
            let parent = leaf.parent;
            self.set_child_bounds(parent, leaf_index, bounds);
        }
    }

    fn set_child_bounds(&mut self, node_index: u32, child: u32, bounds: Aabb) {
        let node = &mut self.nodes[node_index as usize];
        let lane = node.find_lane(child);
        if node.get_bounds(lane) != bounds {
            node.set_bounds(lane, bounds);
            self.refit_node(node_index);
        }
    }

    fn refit_node(&mut self, node_index: u32) {
        let node = &self.nodes[node_index as usize];
        if let Some(parent) = node.parent {
            self.set_child_bounds(parent, node_index, node.compute_bounds());
        }
    }

    /// Recomputes the boxes of the nodes below `node_index` from those of the leaves.
    pub(super) fn refit_subtree(&mut self, node_index: u32) -> Aabb {
        let index = node_index as usize;
        if !self.nodes[index].has_leaves {
            for lane in 0..self.nodes[index].children().len() {
                let bounds = self.refit_subtree(self.nodes[index].children()[lane]);
                self.nodes[index].set_bounds(lane, bounds);
            }
        }
        self.nodes[index].compute_bounds()
    }

    /// Moves items out of a full leaf: to an adjacent sibling if one has space, which keeps leaves
    /// about three quarters full, or else to a new leaf.
    #[inline(never)]
    pub(super) fn split_or_rebalance_leaf(&mut self, leaf_index: u32) {
        let Leaf { parent, bounds, .. } = self.leaves[leaf_index];
        let node = &self.nodes[parent as usize];
        let sibling = (node.children().iter().enumerate())
            .map(|(lane, &sibling)| (node.get_bounds(lane).union(bounds).extent(), sibling))
            .filter(|&(extent, _)| extent <= bounds.extent() * MAX_SIBLING_GROWTH)
            .filter(|&(_, sibling)| self.leaves[sibling].len() <= MAX_SIBLING_LEN)
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let sibling = sibling.map_or_else(|| self.create_leaf(parent, bounds), |(_, index)| index);
        self.redistribute_items([leaf_index, sibling]);
    }

    fn redistribute_items(&mut self, leaf_indices: [u32; 2]) {
        let mut items = [(Sphere::EMPTY, Entry::default()); 2 * LEAF_CAPACITY];
        let mut item_count = 0;
        for leaf_index in leaf_indices {
            let leaf = &mut self.leaves[leaf_index];
            prefetch(leaf);
            for lane in leaf.lanes() {
                prefetch(&self.locations[leaf.entries[lane].item]);
                items[item_count] = (leaf.get_sphere(lane), leaf.entries[lane]);
                item_count += 1;
            }
            *leaf = Leaf {
                bounds: leaf.bounds,
                parent: leaf.parent,
                base_extent: f32::MAX,
                ..Leaf::EMPTY
            };
        }
        // The radius is a fourth axis, so that large spheres are separated from small ones.
        let min_key = Vec4::MIN.with_w(0.0);
        let halves = split_at_median(&mut items[..item_count], |(sphere, _)| sphere.0.max(min_key));
        for (leaf_index, half) in leaf_indices.into_iter().zip(halves) {
            let leaf = &mut self.leaves[leaf_index];
            for &mut (sphere, entry) in half {
                self.locations[entry.item] =
                    Location::new(leaf_index, leaf.insert(sphere, entry), entry.tag);
            }
            self.refit_leaf(leaf_index);
        }
    }

    /// Removes a leaf, and reinserts its items.
    #[inline(never)]
    pub(super) fn reinsert_leaf_items(&mut self, leaf_index: u32) {
        let leaf = self.leaves.swap_remove(leaf_index);
        self.detach_child(leaf.parent, leaf_index);
        if let Some(moved) = self.leaves.get(leaf_index) {
            self.nodes[moved.parent as usize].replace_child(self.leaves.len() as u32, leaf_index);
            for lane in moved.lanes() {
                let Entry { item, tag } = moved.entries[lane];
                self.locations[item] = Location::new(leaf_index, lane, tag);
            }
        }
        for lane in leaf.lanes() {
            self.insert_entry(leaf.get_sphere(lane), leaf.entries[lane]);
        }
    }

    /// Adds `child` to a node of the current tree, and splits the node if it is full.
    fn attach_child(&mut self, node_index: u32, child: u32, bounds: Aabb) {
        let node = &self.nodes[node_index as usize];
        if node.children().len() < NODE_CAPACITY {
            self.push_child(node_index, child, bounds);
            return self.refit_node(node_index);
        }
        let mut children: [_; NODE_CAPACITY + 1] = std::array::from_fn(|lane| {
            node.children().get(lane).map_or((child, bounds), |&old| (old, node.get_bounds(lane)))
        });
        let has_leaves = node.has_leaves;
        let parent = node.parent.unwrap_or_else(|| {
            let root = self.nodes.insert(Node::new(None, false)) as u32;
            self.push_child(root, node_index, Aabb::EMPTY);
            *self.root.insert(root)
        });
        self.nodes[node_index as usize] = Node::new(Some(parent), has_leaves);
        let sibling = self.nodes.insert(Node::new(Some(parent), has_leaves)) as u32;
        let halves =
            split_at_median(&mut children, |(_, Aabb { min, max })| (min + max).extend(0.0));
        for (target, half) in [node_index, sibling].into_iter().zip(halves) {
            half.iter().for_each(|&(child, bounds)| self.push_child(target, child, bounds));
        }
        self.refit_node(node_index);
        self.attach_child(parent, sibling, self.nodes[sibling as usize].compute_bounds());
    }

    fn push_child(&mut self, node_index: u32, child: u32, bounds: Aabb) {
        let node = &mut self.nodes[node_index as usize];
        node.push(child, bounds);
        if node.has_leaves {
            self.leaves[child].parent = node_index;
        } else {
            self.nodes[child as usize].parent = Some(node_index);
        }
    }

    /// Removes `child` from a node. It also removes the node if it becomes empty, or is the root
    /// and is left with one inner node.
    fn detach_child(&mut self, node_index: u32, child: u32) {
        let node = &mut self.nodes[node_index as usize];
        node.remove(child);
        let new_root = match (node.parent, node.children()) {
            (Some(parent), []) => {
                self.nodes.remove(node_index as usize);
                return self.detach_child(parent, node_index);
            }
            (None, []) => None,
            (None, &[only_child]) if !node.has_leaves => Some(only_child),
            _ => return self.refit_node(node_index),
        };
        self.nodes.remove(node_index as usize);
        if let Some(new_root) = new_root {
            self.nodes[new_root as usize].parent = None;
        }
        let root = if self.root == Some(node_index) { &mut self.root } else { &mut self.old_root };
        *root = new_root;
    }
}
