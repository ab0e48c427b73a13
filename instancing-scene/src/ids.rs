//! Ids, and the table that maps instance ids to dense indices.

use std::sync::atomic::{AtomicU64, Ordering};

use crate::paged_vec::PagedVec;

/// Ends the list of free slots.
const NO_SLOT: u32 = u32::MAX;

/// Identifies a mesh of one [`Scene`](crate::Scene), until the mesh is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct MeshId {
    pub(crate) serial: u64,
    pub(crate) slot: u32,
}

/// Identifies an instance of one [`Scene`](crate::Scene), until the instance is removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct InstanceId {
    scene: u64,
    slot: u32,
    generation: u32,
}

/// Returns a number that is unique in the process.
pub(crate) fn allocate_serial() -> u64 {
    static NEXT_SERIAL: AtomicU64 = AtomicU64::new(0);
    NEXT_SERIAL.fetch_add(1, Ordering::Relaxed)
}

#[derive(Clone, Copy)]
struct Slot {
    /// Incremented by each removal. At `u32::MAX`, the slot is never used again.
    generation: u32,
    /// The instance's item or, in a free slot, the next free slot.
    item: u32,
}

/// Maps between ids and items. An item is an instance's index in the scene's dense arrays, which
/// all use `swap_remove`. Unlike a `SlotMap`, it can shrink, and never repeats an id.
pub(crate) struct IdTable {
    scene: u64,
    slots: PagedVec<Slot>,
    slot_by_item: PagedVec<u32>,
    first_free_slot: u32,
    /// The generation of a new slot. No id of a dropped slot has reached it.
    initial_generation: u32,
}

impl IdTable {
    pub(crate) fn new() -> Self {
        Self {
            scene: allocate_serial(),
            slots: PagedVec::default(),
            slot_by_item: PagedVec::default(),
            first_free_slot: NO_SLOT,
            initial_generation: 0,
        }
    }

    /// Creates the id of a new last item.
    pub(crate) fn push(&mut self) -> InstanceId {
        if self.first_free_slot == NO_SLOT {
            let generation = self.initial_generation;
            self.first_free_slot = self.slots.push(Slot { generation, item: NO_SLOT });
        }
        let slot = self.first_free_slot;
        let item = self.slot_by_item.push(slot);
        self.first_free_slot = std::mem::replace(&mut self.slots[slot].item, item);
        self.get_id(item)
    }

    pub(crate) fn swap_remove(&mut self, item: u32) {
        let slot = self.slot_by_item.swap_remove(item);
        self.slots[slot].generation += 1;
        self.free_slot(slot);
        if let Some(&moved_slot) = self.slot_by_item.get(item) {
            self.slots[moved_slot].item = item;
        }
    }

    fn free_slot(&mut self, slot: u32) {
        if self.slots[slot].generation < u32::MAX {
            self.slots[slot].item = std::mem::replace(&mut self.first_free_slot, slot);
        }
    }

    pub(crate) fn slot_count(&self) -> usize {
        self.slots.len()
    }

    /// Drops the free slots after the last occupied one, and reuses the others lowest first.
    pub(crate) fn shrink_to_fit(&mut self) {
        self.first_free_slot = NO_SLOT;
        for slot in (0..self.slots.len() as u32).rev() {
            let Slot { generation, item } = self.slots[slot];
            if self.slot_by_item.get(item) == Some(&slot) {
                continue;
            }
            // The limit leaves every new slot at least half of the generations.
            if slot as usize + 1 == self.slots.len() && generation < u32::MAX / 2 {
                self.slots.swap_remove(slot);
                self.initial_generation = self.initial_generation.max(generation);
            } else {
                self.free_slot(slot);
            }
        }
    }

    #[inline]
    pub(crate) fn find_item(&self, id: InstanceId) -> Option<u32> {
        let Slot { generation, item } = *self.slots.get(id.slot)?;
        (id.scene == self.scene && id.generation == generation).then_some(item)
    }

    /// Unlike its item, an instance's slot never changes.
    #[inline]
    pub(crate) fn get_slot(&self, item: u32) -> u32 {
        self.slot_by_item[item]
    }

    #[inline]
    pub(crate) fn get_id(&self, item: u32) -> InstanceId {
        let slot = self.get_slot(item);
        InstanceId { scene: self.scene, slot, generation: self.slots[slot].generation }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_do_not_repeat_after_shrinking_or_at_the_last_generation() {
        for initial_generation in [0, u32::MAX - 3] {
            let mut table = IdTable { initial_generation, ..IdTable::new() };
            let mut removed_ids = Vec::new();
            for round in 0..20 {
                let ids = [(); 3].map(|()| table.push());
                assert_eq!(ids.map(|id| table.find_item(id)), [0, 1, 2].map(Some));
                assert!(removed_ids.iter().all(|&id| table.find_item(id).is_none()));
                (0..3).for_each(|_| table.swap_remove(0));
                removed_ids.extend(ids);
                if round % 2 == 1 {
                    table.shrink_to_fit();
                    assert_eq!(table.slot_count() == 0, initial_generation == 0);
                }
            }
        }
    }
}
