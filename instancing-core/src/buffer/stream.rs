//! Vertex and instance records that are rewritten each frame.

use std::alloc::Layout;
use std::fmt;
use std::marker::PhantomData;
use std::ops::ControlFlow;
use std::rc::Rc;

use super::{RawBuffer, StreamingBuffer};
use crate::context::{Context, handle_getters};
use crate::error::Error;
use crate::layout::bytes::{WriteOnlyBytes, as_bytes};
use crate::layout::{Record, Storable};

/// Records that are rewritten each frame, or many times a frame, without waiting for the draws that
/// read the previous ones. With persistent mapping (GL 4.4), writes go into a ring buffer of three
/// fenced segments. Otherwise each write orphans the buffer.
///
/// New records become visible only when a write succeeds. Until then, and if it fails or panics,
/// draws read the old ones. If GL runs out of memory while orphaning, the stream becomes empty.
///
/// ```
/// use instancing_core::{Context, Error, Stream, VertexLayout};
///
/// #[derive(Clone, Copy, VertexLayout)]
/// #[per_instance]
/// struct Spark {
///     height: f32,
/// }
///
/// fn write_sparks(gl: &Context) -> Result<(), Error> {
///     let mut sparks = Stream::new(gl)?;
///     let heights = [0.5, -2.0, 1.5];
///     sparks.write_iter(heights.iter().filter(|&&height| height > 0.0).map(|&height| Spark { height }))?;
///     assert_eq!(sparks.len(), 2);
///     Ok(())
/// }
/// # write_sparks(&stage::headless().unwrap().1).unwrap();
/// ```
///
/// One write holds up to 512 MiB. An empty stream takes no memory. A mapped one takes 4.5 times its
/// largest recent write, and up to 12 MiB if many small writes would otherwise wait for the GPU. It
/// shrinks after 1,000 consecutive writes that are under a quarter of that size.
pub struct Stream<R> {
    buffer: StreamingBuffer,
    record_type: PhantomData<R>,
}

impl<R: Storable> Stream<R> {
    /// An empty stream.
    ///
    /// # Errors
    ///
    /// If the allocation fails, or the context is lost.
    pub fn new(gl: &Context) -> Result<Self, Error> {
        Self::with_capacity(gl, 0)
    }

    /// An empty stream with a capacity of three frames of `records` each. A stream sizes itself by its
    /// largest write, so this helps one that is written many times a frame: it then waits only when
    /// the GPU is more than two frames behind, and never shrinks below this capacity.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn with_capacity(gl: &Context, records: usize) -> Result<Self, Error> {
        // This fails the build if `R` is not a valid record.
        as_bytes::<R>(&[]);
        // Any write may later be bound as storage.
        let alignment = align_of::<R>().max(gl.capabilities().storage_alignment);
        let name = R::BUFFERS[0].record;
        let buffer =
            StreamingBuffer::new(gl.device(), name, Layout::new::<R>(), alignment, records)?;
        Ok(Self { buffer, record_type: PhantomData })
    }

    /// Replaces the records with a copy of `records`.
    ///
    /// # Errors
    ///
    /// If the allocation fails, the write exceeds 512 MiB, the GPU does not finish earlier draws in
    /// 10 seconds, or the context is lost.
    #[inline]
    pub fn write(&mut self, records: &[R]) -> Result<(), Error> {
        if let Some(bytes) = as_bytes(records) {
            return self.buffer.write(bytes, records.len());
        }
        let mut reservation = self.buffer.reserve(records.len())?;
        reservation.bytes().write_records(records);
        reservation.commit(records.len())
    }

    /// Replaces the records with all that `records` yields, so `.filter()` culls.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write).
    #[inline]
    pub fn write_iter(&mut self, records: impl IntoIterator<Item = R>) -> Result<(), Error> {
        let mut records = records.into_iter();
        let (min_len, max_len) = records.size_hint();
        // A filter's upper bound is far too high, so the estimate never grows the buffer.
        let estimate = (self.len() + self.len() / 4 + 1)
            .min(self.buffer.write_capacity() / size_of::<R>())
            .min(max_len.unwrap_or(usize::MAX));
        let mut reservation = self.buffer.reserve(min_len.max(estimate))?;
        let mut len = 0;
        let mut overflow = write_until_full(reservation.bytes(), &mut records, &mut len);
        while let ControlFlow::Break(next) = overflow {
            let mut remaining = std::iter::once(next).chain(&mut records);
            overflow = write_until_full(reservation.grow(len)?, &mut remaining, &mut len);
        }
        reservation.commit(len)
    }
}

/// Writes `records` to `output`, and adds their number to `len`. Breaks with the first that does not fit.
#[inline]
fn write_until_full<R: Storable>(
    mut output: WriteOnlyBytes<'_>,
    records: &mut impl Iterator<Item = R>,
    len: &mut usize,
) -> ControlFlow<R> {
    let initial_size = output.len();
    let overflow = records.try_for_each(|record| {
        let Some(slot) = output.split_off_front(size_of::<R>()) else {
            return ControlFlow::Break(record);
        };
        slot.write_record(&record);
        ControlFlow::Continue(())
    });
    *len += (initial_size - output.len()) / size_of::<R>();
    overflow
}

impl<R> Stream<R> {
    /// Replaces the records with the `len` that `fill` writes in place. The slice initially holds
    /// valid but unspecified records, so set them all.
    ///
    /// # Errors
    ///
    /// As [`write`](Self::write).
    // The bound is on the method, since only there does rustc show `Record`'s own message.
    #[inline]
    pub fn write_with(&mut self, len: usize, fill: impl FnOnce(&mut [R])) -> Result<(), Error>
    where
        R: Record,
    {
        self.buffer.write_readable(len, |bytes| fill(bytemuck::cast_slice_mut(bytes)))
    }

    /// The number of records in the last successful write.
    #[must_use]
    pub fn len(&self) -> usize {
        self.raw().len()
    }

    /// Whether it has no records.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The offset of the first record in the GL buffer. It is valid until the next write.
    #[must_use]
    pub fn byte_offset(&self) -> usize {
        self.raw().address().offset as usize
    }

    pub(crate) fn raw(&self) -> &Rc<RawBuffer> {
        self.buffer.raw()
    }

    handle_getters!(
        /// It is valid until the next write.
        GlowBuffer,
        |stream| stream.raw().address().handle
    );
}

impl<R> fmt::Debug for Stream<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stream")
            .field("record", &self.raw().record_name)
            .field("len", &self.len())
            .finish()
    }
}
