//! Interns the attributes that instances share, so that the index stores one 32-bit tag for each.

use glam::Mat4;
use rustc_hash::FxHashMap;
use slab::Slab;

use crate::bounds::{MeshBounds, Sphere};
use crate::index::Entry;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct GroupKey {
    pub(crate) mesh_slot: u32,
    pub(crate) material: u32,
    pub(crate) layers: u32,
    pub(crate) is_visible: bool,
}

impl GroupKey {
    pub(crate) fn matches_layers(&self, layers: u32) -> bool {
        self.is_visible && self.layers & layers != 0
    }
}

/// The instances that have one key.
pub(crate) struct Group {
    pub(crate) key: GroupKey,
    /// The mesh's bounds, as of the last computation of the instances' spheres.
    pub(crate) bounds: MeshBounds,
    /// Whether the instances' spheres are out of date.
    pub(crate) is_stale: bool,
    instance_count: u32,
}

/// Splits an instance's tag into its group's index, and 1 if it is mirrored or else 0.
#[inline]
pub(crate) fn split_tag(tag: u32) -> (usize, usize) {
    (tag as usize >> 1, tag as usize & 1)
}

/// The inverse of [`split_tag`].
#[inline]
fn create_tag(group_index: usize, is_mirrored: bool) -> u32 {
    (group_index as u32) << 1 | u32::from(is_mirrored)
}

#[derive(Default)]
pub(crate) struct GroupTable {
    pub(crate) groups: Slab<Group>,
    index_by_key: FxHashMap<GroupKey, u32>,
}

impl GroupTable {
    /// Counts an instance in the group of `key`, and returns its tag if not mirrored.
    pub(crate) fn acquire(&mut self, key: GroupKey, bounds: MeshBounds) -> u32 {
        let index = *self.index_by_key.entry(key).or_insert_with(|| {
            self.groups.insert(Group { key, bounds, is_stale: false, instance_count: 0 }) as u32
        });
        self.groups[index as usize].instance_count += 1;
        create_tag(index as usize, false)
    }

    pub(crate) fn release(&mut self, index: usize) {
        self.groups[index].instance_count -= 1;
        if self.groups[index].instance_count == 0 {
            self.index_by_key.remove(&self.groups.remove(index).key);
        }
    }

    pub(crate) fn shrink_to_fit(&mut self) {
        self.groups.shrink_to_fit();
        self.index_by_key.shrink_to_fit();
    }

    /// As [`Self::compute_spheres`], for one entry.
    pub(crate) fn compute_sphere(&self, entry: Entry, transform: [[f32; 4]; 4]) -> (Sphere, Entry) {
        self.compute_spheres([entry; _], |_| transform)[0]
    }

    /// Returns the spheres of `entries`, one for each SIMD lane, with their tags updated for mirroring.
    #[inline(always)]
    pub(crate) fn compute_spheres(
        &self,
        entries: [Entry; 4],
        get_transform: impl Fn(u32) -> [[f32; 4]; 4],
    ) -> [(Sphere, Entry); 4] {
        let (mut bounds, mut transforms) = ([MeshBounds::default(); 4], [Mat4::ZERO; 4]);
        for (lane, Entry { item, tag }) in entries.into_iter().enumerate() {
            bounds[lane] = self.groups[split_tag(tag).0].bounds;
            transforms[lane] = Mat4::from_cols_array_2d(&get_transform(item));
        }
        let (spheres, mirrored_lanes) = MeshBounds::to_world(bounds, transforms);
        std::array::from_fn(|lane| {
            let Entry { item, tag } = entries[lane];
            let tag = create_tag(split_tag(tag).0, mirrored_lanes >> lane & 1 == 1);
            (spheres[lane], Entry { item, tag })
        })
    }
}
