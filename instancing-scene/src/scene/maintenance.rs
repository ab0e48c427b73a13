//! Deferred work: updating the index after records or meshes change, and releasing unused memory.

use super::Scene;
use crate::bounds::Sphere;
use crate::index::{Entry, UpdateBatch};
use crate::selection::Selection;
use crate::{SceneInstance, SceneVertex};

/// A scene that never had more instances than this keeps its scratch memory.
const MIN_SHRINK_COUNT: usize = 1024;
/// Spheres are computed in chunks of this many items, one in each SIMD lane.
const LANE_COUNT: u32 = 4;
/// A pass over all items prefetches the spheres this many chunks ahead.
const PREFETCH_CHUNK_COUNT: u32 = 4;

impl<V: SceneVertex, I: SceneInstance> Scene<V, I> {
    #[inline]
    pub(super) fn invalidate_record(&mut self, item: u32) {
        if let Some(uploader) = &mut self.uploader {
            uploader.invalidate_record(item);
        }
    }

    /// Updates the index and the uploader for `moved_items`.
    #[inline(never)]
    pub(super) fn apply_moves(&mut self) {
        if self.moved_items.is_empty() {
            return;
        }
        for item in self.moved_items.clone() {
            self.index.prefetch_sphere(item);
            self.invalidate_record(item);
        }
        let mut updates = UpdateBatch::new();
        for items in self.moved_items.chunks(LANE_COUNT as usize) {
            // A short chunk repeats its last item.
            let lanes = self.compute_chunk(|lane| items[(lane as usize).min(items.len() - 1)]);
            updates.extend(lanes.into_iter().take(items.len()));
        }
        self.index.update_entries(updates);
        self.moved_items.clear();
    }

    /// Returns the current sphere and tag of the item that `get_item` returns for each lane.
    #[inline(always)]
    fn compute_chunk(
        &self,
        get_item: impl Fn(u32) -> u32,
    ) -> [(Sphere, Entry); LANE_COUNT as usize] {
        let entries = std::array::from_fn(|lane| self.index.get_entry(get_item(lane as u32)));
        self.groups.compute_spheres(entries, |item| self.records[item].transform())
    }

    /// Calls `prepare_item` for every item, which returns whether the item's sphere is stale. It
    /// recomputes at least those spheres.
    pub(super) fn recompute_spheres(
        &mut self,
        mut prepare_item: impl FnMut(&mut Self, u32) -> bool,
    ) {
        self.has_stale_spheres = true;
        let item_count = self.records.len() as u32;
        // A full chunk is within one page of each array, which the compiler then looks up once.
        let chunk_count = item_count / LANE_COUNT;
        for chunk in 0..chunk_count {
            let prefetched_chunk = (chunk + PREFETCH_CHUNK_COUNT).min(chunk_count - 1);
            for lane in 0..LANE_COUNT {
                self.index.prefetch_sphere(LANE_COUNT * prefetched_chunk + lane);
            }
            let mut is_stale = false;
            for lane in 0..LANE_COUNT {
                is_stale |= prepare_item(self, LANE_COUNT * chunk + lane);
            }
            if is_stale {
                for (sphere, entry) in self.compute_chunk(|lane| LANE_COUNT * chunk + lane) {
                    self.index.write_entry(sphere, entry);
                }
            }
        }
        for item in LANE_COUNT * chunk_count..item_count {
            prepare_item(self, item);
            let transform = self.records[item].transform();
            let (sphere, entry) = self.groups.compute_sphere(self.index.get_entry(item), transform);
            self.index.write_entry(sphere, entry);
        }
        self.index.refit_all();
        self.has_stale_spheres = false;
    }

    /// Brings every sphere up to date with its record and its mesh's bounds.
    pub(super) fn refresh_spheres(&mut self) {
        self.apply_moves();
        if self.has_stale_spheres {
            self.update_instances(|_, _| {});
        }
        if !self.has_stale_groups {
            return;
        }
        let mut has_changed_bounds = false;
        for (_, group) in &mut self.groups.groups {
            let bounds = self.pool.meshes[group.key.mesh_slot as usize].bounds();
            group.is_stale |= std::mem::replace(&mut group.bounds, bounds) != bounds;
            has_changed_bounds |= group.is_stale;
        }
        if has_changed_bounds {
            self.recompute_spheres(|scene, item| {
                scene.groups.groups[scene.get_group_index(item)].is_stale
            });
            self.groups.groups.iter_mut().for_each(|(_, group)| group.is_stale = false);
        }
        self.has_stale_groups = false;
    }

    /// Releases the memory that was sized for an instance count over four times the current one.
    pub(super) fn shrink_if_underused(&mut self) {
        let instance_count = self.records.len();
        let is_underused = self.peak_instance_count > MIN_SHRINK_COUNT.max(4 * instance_count);
        if !is_underused && (instance_count > 0 || self.ids.slot_count() <= MIN_SHRINK_COUNT) {
            return;
        }
        // These scan their slots, which only a comparable number of removals amortizes.
        if instance_count == 0 || self.ids.slot_count() <= 16 * self.peak_instance_count {
            self.ids.shrink_to_fit();
            self.index.shrink_to_fit();
            self.groups.shrink_to_fit();
        }
        self.selection = Selection::default();
        self.uploader = None;
        self.peak_instance_count = instance_count;
    }
}
