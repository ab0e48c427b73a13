//! Adding, changing, reading and removing instances.

use super::Scene;
use crate::error::Error;
use crate::groups::{GroupKey, split_tag};
use crate::ids::{InstanceId, MeshId};
use crate::index::{BATCH_LEN, Entry, UpdateBatch};
use crate::simd::prefetch;
use crate::{SceneInstance, SceneVertex};

/// Keeps locations in the index and tags within 32 bits.
const MAX_INSTANCE_COUNT: usize = 1 << 27;

impl<V: SceneVertex, I: SceneInstance> Scene<V, I> {
    /// Adds a visible instance of `mesh`, with material 0 and layers 1.
    ///
    /// # Errors
    ///
    /// If `mesh` is not in the scene, or the scene has 2<sup>27</sup> instances.
    pub fn add_instance(&mut self, mesh: MeshId, record: I) -> Result<InstanceId, Error> {
        self.pool.find_mesh(mesh)?;
        if self.records.len() == MAX_INSTANCE_COUNT {
            return Err(Error::TooManyInstances { limit: MAX_INSTANCE_COUNT });
        }
        let transform = record.transform();
        let key = GroupKey { mesh_slot: mesh.slot, material: 0, layers: 1, is_visible: true };
        let entry = Entry { item: self.records.push(record), tag: self.join_group(key) };
        let (sphere, entry) = self.groups.compute_sphere(entry, transform);
        self.index.push(sphere, entry.tag);
        self.peak_instance_count = self.peak_instance_count.max(self.records.len());
        Ok(self.ids.push())
    }

    /// Removes an instance, and returns its record. A scene that falls below a quarter of its
    /// largest count also deletes GL buffers, so the context must be current.
    ///
    /// # Errors
    ///
    /// If `id` is not in the scene.
    pub fn remove_instance(&mut self, id: InstanceId) -> Result<I, Error> {
        let item = self.find_item(id)?;
        self.index.prefetch_item(item);
        prefetch(&self.records[item]);
        self.apply_moves();
        self.leave_group(self.get_group_index(item));
        self.index.swap_remove(item);
        self.ids.swap_remove(item);
        let record = self.records.swap_remove(item);
        // The last record has moved to `item`, and a new instance can take its old index.
        self.invalidate_record(item);
        self.invalidate_record(self.records.len() as u32);
        self.shrink_if_underused();
        Ok(record)
    }

    /// Replaces the record of an instance.
    ///
    /// # Errors
    ///
    /// If `id` is not in the scene.
    #[inline]
    pub fn set_instance(&mut self, id: InstanceId, record: I) -> Result<(), Error> {
        self.update_instance(id, |stored| *stored = record)
    }

    /// Changes the record of an instance in place, and returns the result of `update`. If `update`
    /// panics, the changes that it has made take effect.
    ///
    /// # Errors
    ///
    /// If `id` is not in the scene.
    #[inline]
    pub fn update_instance<T>(
        &mut self,
        id: InstanceId,
        update: impl FnOnce(&mut I) -> T,
    ) -> Result<T, Error> {
        let item = self.find_item(id)?;
        if self.moved_items.is_full() {
            self.apply_moves();
        }
        self.moved_items.push(item);
        self.index.prefetch_item(item);
        Ok(update(&mut self.records[item]))
    }

    /// Calls `update(index, record)` for each `ids[index]`, in order. A repeated id gets a call for
    /// each occurrence. If `update` panics, the changes that it has made take effect.
    ///
    /// For hundreds of scattered instances, this is faster than [`update_instance`](Self::update_instance)
    /// for each: it prefetches their records, so the cache misses overlap.
    ///
    /// # Errors
    ///
    /// If any of `ids` is not in the scene. Then `update` is not called.
    pub fn update_instances_by_id(
        &mut self,
        ids: &[InstanceId],
        mut update: impl FnMut(usize, &mut I),
    ) -> Result<(), Error> {
        ids.iter().try_for_each(|&id| self.find_item(id).map(drop))?;
        for (start, batch) in (0..).step_by(BATCH_LEN).zip(ids.chunks(BATCH_LEN)) {
            self.apply_moves();
            for &id in batch {
                let item = self.find_item(id)?;
                self.moved_items.push(item);
                self.index.prefetch_item(item);
                prefetch(&self.records[item]);
            }
            for (index, &item) in (start..).zip(&self.moved_items) {
                update(index, &mut self.records[item]);
            }
        }
        Ok(())
    }

    /// Returns the record of an instance, or `None` if `id` is not in the scene.
    #[inline]
    #[must_use]
    pub fn get_instance(&self, id: InstanceId) -> Option<&I> {
        self.ids.find_item(id).map(|item| &self.records[item])
    }

    /// Calls `update` once for every instance, hidden ones included, in an unspecified order.
    ///
    /// If `update` panics, the changes that it has made take effect, and the scene remains usable.
    pub fn update_instances(&mut self, mut update: impl FnMut(InstanceId, &mut I)) {
        self.apply_moves();
        if let Some(uploader) = &mut self.uploader {
            uploader.invalidate_all_records();
        }
        self.recompute_spheres(|scene, item| {
            update(scene.ids.get_id(item), &mut scene.records[item]);
            true
        });
    }

    /// Changes the mesh of an instance.
    ///
    /// # Errors
    ///
    /// If `id` or `mesh` is not in the scene.
    pub fn set_mesh(&mut self, id: InstanceId, mesh: MeshId) -> Result<(), Error> {
        self.pool.find_mesh(mesh)?;
        self.change_group(id, |key| key.mesh_slot = mesh.slot)
    }

    /// Sets the key by which [`DrawList::batches`](crate::DrawList::batches) groups the instance. Its meaning is the caller's.
    ///
    /// # Errors
    ///
    /// If `id` is not in the scene.
    pub fn set_material(&mut self, id: InstanceId, material: u32) -> Result<(), Error> {
        self.change_group(id, |key| key.material = material)
    }

    /// Sets the instance's bit mask. A cull or a ray selects it if their masks share a bit.
    ///
    /// # Errors
    ///
    /// If `id` is not in the scene.
    pub fn set_layers(&mut self, id: InstanceId, layers: u32) -> Result<(), Error> {
        self.change_group(id, |key| key.layers = layers)
    }

    /// Shows or hides an instance. A hidden instance is neither drawn nor hit by rays.
    ///
    /// # Errors
    ///
    /// If `id` is not in the scene.
    pub fn set_visible(&mut self, id: InstanceId, is_visible: bool) -> Result<(), Error> {
        self.change_group(id, |key| key.is_visible = is_visible)
    }

    /// Returns the mesh of an instance, or `None` if `id` is not in the scene.
    #[must_use]
    pub fn get_mesh(&self, id: InstanceId) -> Option<MeshId> {
        let slot = self.find_group_key(id)?.mesh_slot;
        Some(MeshId { serial: self.pool.meshes[slot as usize].serial, slot })
    }

    /// Returns the material of an instance, or `None` if `id` is not in the scene.
    #[must_use]
    pub fn get_material(&self, id: InstanceId) -> Option<u32> {
        self.find_group_key(id).map(|key| key.material)
    }

    /// Returns the layers of an instance, or `None` if `id` is not in the scene.
    #[must_use]
    pub fn get_layers(&self, id: InstanceId) -> Option<u32> {
        self.find_group_key(id).map(|key| key.layers)
    }

    /// Returns what [`set_visible`](Self::set_visible) last set, or `None` if `id` is not in the scene.
    #[must_use]
    pub fn is_visible(&self, id: InstanceId) -> Option<bool> {
        self.find_group_key(id).map(|key| key.is_visible)
    }

    /// Iterates over the id and the record of every instance, hidden ones included, in an
    /// unspecified order.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = (InstanceId, &I)> {
        (0..self.records.len() as u32).map(|item| (self.ids.get_id(item), &self.records[item]))
    }

    /// The number of instances, hidden ones included.
    #[must_use]
    pub fn instance_count(&self) -> usize {
        self.records.len()
    }

    #[inline]
    fn find_item(&self, id: InstanceId) -> Result<u32, Error> {
        let Some(item) = self.ids.find_item(id) else { return Err(Error::UnknownInstance(id)) };
        Ok(item)
    }

    #[inline]
    pub(super) fn get_group_index(&self, item: u32) -> usize {
        split_tag(self.index.get_entry(item).tag).0
    }

    fn find_group_key(&self, id: InstanceId) -> Option<GroupKey> {
        let group_index = self.get_group_index(self.ids.find_item(id)?);
        Some(self.groups.groups[group_index].key)
    }

    fn join_group(&mut self, key: GroupKey) -> u32 {
        let mesh = &mut self.pool.meshes[key.mesh_slot as usize];
        mesh.instance_count += 1;
        self.groups.acquire(key, mesh.bounds())
    }

    fn leave_group(&mut self, group_index: usize) {
        let mesh_slot = self.groups.groups[group_index].key.mesh_slot;
        self.pool.meshes[mesh_slot as usize].instance_count -= 1;
        self.groups.release(group_index);
    }

    fn change_group(
        &mut self,
        id: InstanceId,
        change_key: impl FnOnce(&mut GroupKey),
    ) -> Result<(), Error> {
        let item = self.find_item(id)?;
        let transform = self.records[item].transform();
        let old_group_index = self.get_group_index(item);
        let mut key = self.groups.groups[old_group_index].key;
        change_key(&mut key);
        let entry = Entry { item, tag: self.join_group(key) };
        self.leave_group(old_group_index);
        let update = self.groups.compute_sphere(entry, transform);
        self.index.update_entries(UpdateBatch::from_iter([update]));
        Ok(())
    }
}
