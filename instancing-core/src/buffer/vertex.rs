//! Vertex and instance records that stay on the GPU.

use std::borrow::Cow;
use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::RawBuffer;
use crate::context::{Context, handle_getters};
use crate::error::Error;
use crate::layout::bytes::{WriteOnlyBytes, as_bytes};
use crate::layout::padding::check_readback;
use crate::layout::{Record, Storable};

/// Records that stay on the GPU, such as a mesh. For data that changes each frame, use a
/// [`Stream`](crate::Stream). It holds less than 2 GiB.
///
/// Your own GL calls, such as transform feedback, may write its contents, but may not resize or
/// delete it. The next draw reads what they wrote.
///
/// ```
/// use instancing_core::{Buffer, Context, Error, VertexLayout};
///
/// #[derive(Clone, Copy, VertexLayout)]
/// struct Vertex {
///     position: [f32; 2],
/// }
///
/// fn edit_line(gl: &Context) -> Result<(), Error> {
///     let mut line = Buffer::new(gl, &[Vertex { position: [0.0, 0.0] }; 2])?;
///     line.update(1, &[Vertex { position: [1.0, 1.0] }])?;
///     assert!(line.update(2, &[Vertex { position: [1.0, 0.0] }]).is_err());
///     line.extend(&[Vertex { position: [1.0, 0.0] }])?;
///     assert_eq!(line.len(), 3);
///     Ok(())
/// }
/// # edit_line(&stage::headless().unwrap().1).unwrap();
/// ```
pub struct Buffer<R> {
    pub(crate) raw: Rc<RawBuffer>,
    record_type: PhantomData<R>,
}

impl<R: Storable> Buffer<R> {
    /// Uploads `records`, which may be empty.
    ///
    /// # Errors
    ///
    /// If the allocation fails, or the context is lost.
    pub fn new(gl: &Context, records: &[R]) -> Result<Self, Error> {
        let mut buffer = Self::empty(gl)?;
        buffer.write(records)?;
        Ok(buffer)
    }

    fn empty(gl: &Context) -> Result<Self, Error> {
        // This fails the build if `R` is not a valid record.
        as_bytes::<R>(&[]);
        let raw = RawBuffer::new(gl.device(), R::BUFFERS[0].record, size_of::<R>())?;
        Ok(Self { raw: Rc::new(raw), record_type: PhantomData })
    }

    /// A buffer of `len` records whose bytes are all zero, for the GPU to fill.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn zeroed(gl: &Context, len: usize) -> Result<Self, Error> {
        let buffer = Self::empty(gl)?;
        buffer.raw.fill_with_zeros(len)?;
        Ok(buffer)
    }

    /// Replaces all records with `records`, of any length. Vertex arrays read the new ones.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new). The old records stay, unless GL frees them in a failed reallocation,
    /// which leaves the buffer empty.
    pub fn write(&mut self, records: &[R]) -> Result<(), Error> {
        self.raw.checked_size(records.len())?;
        self.raw.replace(&self.encode_records(records)?)
    }

    /// Overwrites the records from index `start` on.
    ///
    /// # Errors
    ///
    /// If `start + records.len()` exceeds the length, or the context is lost.
    #[inline]
    pub fn update(&mut self, start: usize, records: &[R]) -> Result<(), Error> {
        self.raw.check_range(start, records.len())?;
        self.raw.upload(start * size_of::<R>(), &self.encode_records(records)?)
    }

    /// Appends `records`. Like a `Vec`, it doubles its capacity when that is exceeded. It keeps its
    /// GL name, and the old records are copied on the GPU.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write).
    pub fn extend(&mut self, records: &[R]) -> Result<(), Error> {
        self.raw.checked_size(self.len() + records.len())?;
        self.raw.append(&self.encode_records(records)?, None)
    }

    /// As [`record_bytes`](crate::record_bytes), but a failed allocation is an error.
    #[inline]
    fn encode_records<'a>(&self, records: &'a [R]) -> Result<Cow<'a, [u8]>, Error> {
        if let Some(bytes) = as_bytes(records) {
            return Ok(bytes.into());
        }
        let mut bytes = Vec::new();
        self.raw.grow_staging(&mut bytes, size_of_val(records))?;
        WriteOnlyBytes::from(&mut bytes[..]).write_records(records);
        Ok(bytes.into())
    }
}

impl<R> Buffer<R> {
    /// Reads the records back from the GPU. It waits for earlier GL calls that write them.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    // The bound is on the method, since only there does rustc show `Record`'s own message.
    pub fn read(&self) -> Result<Vec<R>, Error>
    where
        R: Record,
    {
        const { check_readback::<R>() };
        let mut records = bytemuck::allocation::try_zeroed_vec(self.len())
            .map_err(|()| self.raw.out_of_memory_error(self.raw.size()))?;
        self.raw.download(bytemuck::cast_slice_mut::<R, u8>(&mut records))?;
        Ok(records)
    }

    /// Removes the records from index `len` on, if there are any. The capacity is unchanged.
    pub fn truncate(&mut self, len: usize) {
        self.raw.truncate(len);
    }

    /// The number of records.
    #[must_use]
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether it has no records.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    handle_getters!(GlowBuffer, |buffer| buffer.raw.expose_handle());
}

impl<R> fmt::Debug for Buffer<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Buffer")
            .field("record", &self.raw.record_name)
            .field("len", &self.len())
            .finish()
    }
}
