//! The result of a cull.

use std::fmt;

use instancing_core::{Draw, Pass, VertexArray};

use crate::error::Error;
use crate::ids::{IdTable, InstanceId};
use crate::paged_vec::PagedVec;
use crate::selection::Selection;
use crate::upload::Upload;
use crate::{SceneInstance, SceneVertex};

/// The instances that [`Scene::cull_instances`](crate::Scene::cull_instances) selected, sorted and
/// uploaded. It borrows the scene, so it cannot go stale. It may be drawn any number of times.
#[must_use = "a draw list draws nothing by itself"]
pub struct DrawList<'a, V, I> {
    pub(crate) selection: &'a Selection,
    pub(crate) ids: &'a IdTable,
    pub(crate) records: &'a PagedVec<I>,
    pub(crate) upload: Upload<'a, V, I>,
}

impl<'a, V: SceneVertex, I: SceneInstance> DrawList<'a, V, I> {
    /// Draws every batch with the program of `pass`, whatever its material.
    ///
    /// # Errors
    ///
    /// As [`Pass::draw_many`].
    pub fn draw_all(&self, pass: &Pass<'_, (V, I)>) -> Result<(), Error> {
        Ok(pass.draw_many(self.upload.array, &self.selection.commands.draws)?)
    }

    /// The number of instances in the list.
    #[must_use]
    pub fn instance_count(&self) -> usize {
        self.selection.items.len()
    }

    /// The ids of the instances, in draw order.
    pub fn instance_ids(&self) -> impl ExactSizeIterator<Item = InstanceId> + use<'a, V, I> {
        let ids = self.ids;
        self.selection.items.iter().map(|&item| ids.get_id(item))
    }

    /// The id and the record of each instance, in draw order.
    pub fn instances(&self) -> impl ExactSizeIterator<Item = (InstanceId, &'a I)> + use<'a, V, I> {
        let (ids, records) = (self.ids, self.records);
        self.selection.items.iter().map(|&item| (ids.get_id(item), &records[item]))
    }

    /// The runs of one material, in draw order.
    pub fn batches(&self) -> impl ExactSizeIterator<Item = Batch<'a, V, I>> + use<'a, V, I> {
        let (array, commands) = (self.upload.array, &self.selection.commands);
        commands.batches.iter().map(move |batch| Batch {
            material: batch.material,
            array,
            draws: &commands.draws[batch.draws.clone()],
        })
    }

    /// The bytes of records and record indices that the cull wrote to the GPU, for profiling.
    #[must_use]
    pub fn uploaded_bytes(&self) -> usize {
        self.upload.byte_count
    }
}

impl<V, I> fmt::Debug for DrawList<'_, V, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("DrawList"))
            .field("instance_count", &self.selection.items.len())
            .field("draw_count", &self.selection.commands.draws.len())
            .field("batch_count", &self.selection.commands.batches.len())
            .finish()
    }
}

/// Consecutive instances of a [`DrawList`] that have the same material.
pub struct Batch<'a, V, I> {
    material: u32,
    array: &'a VertexArray<(V, I)>,
    draws: &'a [Draw],
}

impl<V: SceneVertex, I: SceneInstance> Batch<'_, V, I> {
    /// The key that [`Scene::set_material`](crate::Scene::set_material) gave the instances.
    #[must_use]
    pub fn material(&self) -> u32 {
        self.material
    }

    /// Draws the instances with the program of `pass`.
    ///
    /// # Errors
    ///
    /// As [`Pass::draw_many`].
    pub fn draw_instances(&self, pass: &Pass<'_, (V, I)>) -> Result<(), Error> {
        Ok(pass.draw_many(self.array, self.draws)?)
    }
}

impl<V, I> fmt::Debug for Batch<'_, V, I> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        (formatter.debug_struct("Batch"))
            .field("material", &self.material)
            .field("draw_count", &self.draws.len())
            .finish()
    }
}
