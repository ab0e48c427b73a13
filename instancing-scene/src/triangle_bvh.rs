//! A bounding volume hierarchy over the triangles of one mesh.
//!
//! It splits at medians, so its build is O(n log n) and its depth O(log n) for any mesh.
//! Agglomerative builders, such as that of `obvhs`, take quadratic time on a regular strip of quads.

use glam::{Vec3, Vec4};

use crate::bounds::split_at_median;

const MAX_LEAF_LEN: usize = 8;

/// A complete binary tree. The children of node `n` are `2n + 1` and `2n + 2`, and each has one half
/// of its triangles.
pub(crate) struct TriangleBvh {
    /// The minimum and maximum corner of each node.
    boxes: Box<[[Vec3; 2]]>,
    triangle_indices: Box<[u32]>,
}

struct BuildItem {
    corners: [Vec3; 2],
    triangle_index: u32,
}

fn compute_union([a, b]: [[Vec3; 2]; 2]) -> [Vec3; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

impl TriangleBvh {
    pub(crate) fn new(triangles: impl Iterator<Item = [Vec3; 3]>) -> Self {
        let mut items: Vec<_> = (triangles.zip(0..))
            .map(|([a, b, c], triangle_index)| BuildItem {
                corners: [a.min(b).min(c), a.max(b).max(c)],
                triangle_index,
            })
            .collect();
        let leaf_count = items.len().div_ceil(MAX_LEAF_LEN).next_power_of_two();
        let mut boxes: Box<[_]> = vec![[Vec3::ZERO; 2]; 2 * leaf_count - 1].into();
        build_node(&mut boxes, 0, &mut items);
        Self { boxes, triangle_indices: items.iter().map(|item| item.triangle_index).collect() }
    }

    /// Calls `visit` for the triangles of each leaf whose entry distance is less than `max_distance`,
    /// roughly nearest first. `visit` returns the new `max_distance`.
    pub(crate) fn traverse(
        &self,
        mut max_distance: f64,
        get_entry_distance: &impl Fn([Vec3; 2]) -> f64,
        visit: &mut impl FnMut(usize) -> f64,
    ) {
        let test_node =
            |node: usize, indices| (get_entry_distance(self.boxes[node]), node, indices);
        let root = test_node(0, &self.triangle_indices[..]);
        if root.0 >= max_distance {
            return;
        }
        // It holds at most one node per level, and a mesh has fewer than 2^32 triangles.
        let (mut stack, mut stack_len) = ([root; 32], 1);
        while stack_len > 0 {
            stack_len -= 1;
            let (entry_distance, node, indices) = stack[stack_len];
            if entry_distance >= max_distance {
                continue;
            }
            if 2 * node + 1 >= self.boxes.len() {
                indices.iter().for_each(|&index| max_distance = visit(index as usize));
                continue;
            }
            let (left, right) = indices.split_at(indices.len() / 2);
            let (left, right) = (test_node(2 * node + 1, left), test_node(2 * node + 2, right));
            [stack[stack_len], stack[stack_len + 1]] =
                if left.0 < right.0 { [right, left] } else { [left, right] };
            stack_len += 2;
        }
    }
}

fn build_node(boxes: &mut [[Vec3; 2]], node: usize, items: &mut [BuildItem]) -> [Vec3; 2] {
    boxes[node] = if 2 * node + 1 >= boxes.len() {
        let corners = items.iter().map(|item| item.corners);
        corners.reduce(|a, b| compute_union([a, b])).unwrap_or_default()
    } else {
        let get_center =
            |item: &BuildItem| Vec4::from((item.corners[0].midpoint(item.corners[1]), 0.0));
        let [left, right] = split_at_median(items, get_center);
        compute_union([
            build_node(boxes, 2 * node + 1, left),
            build_node(boxes, 2 * node + 2, right),
        ])
    };
    boxes[node]
}
