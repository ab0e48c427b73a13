//! Views: a record's inputs from another record's bytes, from a file's own formats, or as constants.
//!
//! A vertex array takes each of its buffers as a [`RawView`], whose length never exceeds its source.

mod accessor;
mod builder;

use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;
use std::rc::Rc;

pub use accessor::{Accessor, Bytes};
pub use builder::ViewBuilder;

use super::{Buffer, BufferAddress, RawBuffer, Stream};
use crate::format::{Conversion, Format};
use crate::layout::view::check_view;
use crate::layout::{Attribute, Storable};

/// The inputs of `R`, from a source other than a buffer of `R`. A vertex array takes a `&View<R>`
/// wherever it takes a `&Buffer<R>`. A view shares its source, and draws are checked against its length.
///
/// ```
/// use instancing_core::{Buffer, Context, Error, VertexArray, VertexLayout};
///
/// #[derive(Clone, Copy, VertexLayout)]
/// struct Point { position: [f32; 2] }
/// #[derive(Clone, Copy, VertexLayout)]
/// #[per_instance]
/// struct Start { start: [f32; 2] }
/// #[derive(Clone, Copy, VertexLayout)]
/// #[per_instance]
/// struct End { end: [f32; 2] }
///
/// fn create_segments(gl: &Context) -> Result<(), Error> {
///     let points = Buffer::new(gl, &[Point { position: [0.0; 2] }; 10])?;
///     // Instance i is the segment from point i to point i + 1.
///     let (starts, ends) = (points.view::<Start>().skip_last(1), points.view::<End>().skip(1));
///     let segments = VertexArray::<(Start, End)>::new(gl, (&starts, &ends))?;
///     assert_eq!(ends.len(), Some(9));
///     Ok(())
/// }
/// # create_segments(&stage::headless().unwrap().1).unwrap();
/// ```
///
/// [`View::builder`] creates one from formats that are known only at run time.
pub struct View<R> {
    pub(crate) raw: RawView,
    record_type: PhantomData<fn() -> R>,
}

/// A view without its record type. A whole buffer is one that skips nothing.
#[allow(missing_debug_implementations, reason = "other crates cannot name it")]
#[derive(Clone)]
pub struct RawView {
    pub(crate) source: ViewSource,
    skip: usize,
    skip_last: usize,
}

#[derive(Clone)]
pub(crate) enum ViewSource {
    /// Records with the offsets and formats of the layout.
    Records(Rc<RawBuffer>),
    /// One source for each input, in the layout's order. With only constants there is no `len`.
    Inputs { inputs: Rc<[InputSource]>, len: Option<u32> },
}

/// Where a view's records are stored, or the values of one of its inputs.
#[derive(Clone)]
pub(crate) struct ElementSource {
    pub(crate) buffer: Rc<RawBuffer>,
    /// From the start of the buffer's data to element 0, in bytes.
    pub(crate) offset: u32,
    /// It is 0 for a constant.
    pub(crate) stride: u32,
}

impl ElementSource {
    /// All of `buffer`, with one element for each record.
    pub(crate) fn of_records(buffer: &Rc<RawBuffer>) -> Self {
        Self { buffer: Rc::clone(buffer), offset: 0, stride: buffer.stride as u32 }
    }

    /// The current address of the element at `index`.
    #[inline]
    pub(crate) fn get_address(&self, index: u32) -> BufferAddress {
        self.buffer.address().offset_by(self.offset + index * self.stride)
    }
}

/// One input of a built view.
#[derive(Clone)]
pub(crate) struct InputSource {
    pub(crate) elements: ElementSource,
    pub(crate) format: Format,
    pub(crate) conversion: Conversion,
}

impl InputSource {
    /// `input` with this source's format, at the start of each element.
    pub(crate) fn apply_format(&self, mut input: Attribute) -> Attribute {
        (input.format, input.conversion, input.offset) = (self.format, self.conversion, 0);
        input
    }
}

impl RawView {
    pub(crate) fn new(source: ViewSource) -> Self {
        Self { source, skip: 0, skip_last: 0 }
    }

    pub(crate) fn of_buffer(buffer: &Rc<RawBuffer>) -> Self {
        Self::new(ViewSource::Records(Rc::clone(buffer)))
    }

    /// The index in its source of its first record.
    #[inline]
    pub(crate) fn first_record(&self) -> u32 {
        self.record_range().map_or(0, |range| range.start)
    }

    /// The source's records that it currently covers, or `None` if it has only constants.
    #[inline]
    pub(crate) fn record_range(&self) -> Option<Range<u32>> {
        let len = match &self.source {
            ViewSource::Records(buffer) => buffer.len(),
            ViewSource::Inputs { len, .. } => (*len)? as usize,
        };
        let end = len.saturating_sub(self.skip_last);
        Some(if self.skip < end { self.skip as u32..end as u32 } else { 0..0 })
    }
}

impl<R> View<R> {
    fn new(raw: RawView) -> Self {
        Self { raw, record_type: PhantomData }
    }

    /// The same view without its first `count` records. If `count` exceeds its length, it is empty.
    #[must_use]
    pub fn skip(&self, count: usize) -> Self {
        Self::new(RawView { skip: self.raw.skip.saturating_add(count), ..self.raw.clone() })
    }

    /// The same view without its last `count` records, whatever the buffer's later length.
    #[must_use]
    pub fn skip_last(&self, count: usize) -> Self {
        Self::new(RawView {
            skip_last: self.raw.skip_last.saturating_add(count),
            ..self.raw.clone()
        })
    }

    /// Its current number of records, or `None` if it has only constants.
    #[must_use]
    pub fn len(&self) -> Option<usize> {
        self.raw.record_range().map(|range| range.len())
    }

    /// Whether its length is `Some(0)`.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == Some(0)
    }
}

impl<R: Storable> Buffer<R> {
    /// The same bytes as records of `V`, which may have other names and another divisor. The view
    /// reads later writes. The build fails if `V` has another size, or reads the padding of `R`.
    #[must_use]
    pub fn view<V: Storable>(&self) -> View<V> {
        const { check_view::<R, V>() };
        View::new(RawView::of_buffer(&self.raw))
    }
}

impl<R: Storable> Stream<R> {
    /// As [`Buffer::view`].
    #[must_use]
    pub fn view<V: Storable>(&self) -> View<V> {
        const { check_view::<R, V>() };
        View::new(RawView::of_buffer(self.raw()))
    }
}

impl<R> Clone for View<R> {
    fn clone(&self) -> Self {
        Self::new(self.raw.clone())
    }
}

impl<R> fmt::Debug for View<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("View")
            .field("record", &std::any::type_name::<R>())
            .field("len", &self.len())
            .finish()
    }
}
