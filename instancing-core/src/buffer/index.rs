//! Indices on the GPU, with the CPU copy that draws are validated against.

use std::cell::RefCell;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use bytemuck::cast_slice;

use super::RawBuffer;
use crate::context::{Context, Device, handle_getters};
use crate::error::Error;
use crate::validate::{Index, IndexTree};

/// Indices of type `u8`, `u16` or `u32`. It holds less than 2 GiB.
///
/// It keeps a copy and a tree of maxima in CPU memory, so that each draw can check the values in its
/// own range without scanning them. The type's largest value restarts a strip, fan or loop, and is
/// an error in a list of points, lines or triangles.
///
/// ```
/// use instancing_core::{Context, Error, IndexBuffer};
///
/// fn create_strips(gl: &Context) -> Result<(), Error> {
///     let two_strips = IndexBuffer::new(gl, &[0, 1, 2, u16::MAX, 3, 4, 5])?;
///     assert_eq!(two_strips.len(), 7);
///     Ok(())
/// }
/// # create_strips(&stage::headless().unwrap().1).unwrap();
/// ```
pub struct IndexBuffer<I> {
    pub(crate) raw: RawIndexBuffer,
    index_type: PhantomData<I>,
}

/// What a vertex array shares of an index buffer. The tree always holds what the buffer does.
#[derive(Clone)]
pub(crate) struct RawIndexBuffer {
    pub(crate) buffer: Rc<RawBuffer>,
    pub(crate) tree: Rc<RefCell<IndexTree>>,
}

impl<I: Index> IndexBuffer<I> {
    /// Uploads `indices`, which may be empty.
    ///
    /// # Errors
    ///
    /// If the allocation fails, or the context is lost.
    pub fn new(gl: &Context, indices: &[I]) -> Result<Self, Error> {
        let mut buffer = Self::empty(gl.device())?;
        buffer.write(indices)?;
        Ok(buffer)
    }

    pub(crate) fn empty(device: &Rc<Device>) -> Result<Self, Error> {
        let buffer = RawBuffer::new(device, std::any::type_name::<I>(), size_of::<I>())?;
        let tree = Rc::new(RefCell::new(IndexTree::new(I::TYPE)));
        let raw = RawIndexBuffer { buffer: Rc::new(buffer.into_index_buffer()), tree };
        Ok(Self { raw, index_type: PhantomData })
    }

    /// Replaces all indices with `indices`, of any length. Vertex arrays read the new ones.
    ///
    /// # Errors
    ///
    /// As [`Buffer::write`](crate::Buffer::write).
    pub fn write(&mut self, indices: &[I]) -> Result<(), Error> {
        self.modify(|buffer, tree| {
            let size = buffer.checked_size(indices.len())?;
            let mut new_tree = IndexTree::new(I::TYPE);
            new_tree.try_reserve(indices.len()).map_err(|_| buffer.out_of_memory_error(size))?;
            buffer.replace(cast_slice(indices))?;
            new_tree.write(0, indices);
            *tree = new_tree;
            Ok(())
        })
    }

    /// Overwrites the indices from position `start` on, in time proportional to `indices.len()`.
    ///
    /// # Errors
    ///
    /// If `start + indices.len()` exceeds the length, or the context is lost.
    pub fn update(&mut self, start: usize, indices: &[I]) -> Result<(), Error> {
        self.modify(|buffer, tree| {
            buffer.check_range(start, indices.len())?;
            buffer.upload(start * size_of::<I>(), cast_slice(indices))?;
            tree.write(start, indices);
            Ok(())
        })
    }

    /// Appends `indices`. Like a `Vec`, it doubles its capacity when that is exceeded.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write).
    pub fn extend(&mut self, indices: &[I]) -> Result<(), Error> {
        self.modify(|buffer, tree| {
            let size = buffer.checked_size(tree.len() + indices.len())?;
            tree.try_reserve(indices.len()).map_err(|_| buffer.out_of_memory_error(size))?;
            buffer.append(cast_slice(indices), Some(tree.as_bytes()))?;
            tree.write(tree.len(), indices);
            Ok(())
        })
    }

    /// Removes the indices from position `len` on, if there are any. The capacity is unchanged.
    pub fn truncate(&mut self, len: usize) {
        self.modify(|buffer, _| buffer.truncate(len));
    }

    fn modify<T>(&mut self, modify: impl FnOnce(&RawBuffer, &mut IndexTree) -> T) -> T {
        let (buffer, mut tree) = (&self.raw.buffer, self.raw.tree.borrow_mut());
        let result = modify(buffer, &mut tree);
        // The buffer was truncated, or emptied by a failed allocation.
        if buffer.len() < tree.len() {
            tree.truncate(buffer.len());
        }
        buffer.device.advance_buffer_generation();
        result
    }
}

impl<I> IndexBuffer<I> {
    /// The number of indices.
    #[must_use]
    pub fn len(&self) -> usize {
        self.raw.buffer.len()
    }

    /// Whether it has no indices.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    handle_getters!(GlowBuffer, |indices| indices.raw.buffer.address().handle);
}

impl<I> fmt::Debug for IndexBuffer<I> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("IndexBuffer")
            .field("index", &self.raw.buffer.record_name)
            .field("len", &self.len())
            .finish()
    }
}
