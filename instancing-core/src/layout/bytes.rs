//! Serialization of records for upload. Padding is written as zeros, and is never read.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ops::Range;
use core::ptr::{self, NonNull};
use core::slice;

use super::descriptor::MAX_STRIDE;
use super::padding::{InitMask, Segment, SegmentKind, SegmentList, WORD_SIZE};
use super::traits::Storable;
use super::validate::report_errors_at_use;

/// Constants that are computed once for each record type.
struct RecordInfo<R>(PhantomData<R>);

impl<R: Storable> RecordInfo<R> {
    /// Evaluating this is a compile error if `R` cannot be uploaded.
    const HAS_PADDING: bool = {
        let () = R::UPLOAD_CHECK;
        // `InitMask` covers only `MAX_STRIDE` bytes.
        if size_of::<R>() > MAX_STRIDE {
            report_errors_at_use(R::DESCRIPTOR);
        }
        InitMask::new(R::DESCRIPTOR).find_padding(0, size_of::<R>()).is_some()
    };

    const SEGMENTS: &'static SegmentList = &SegmentList::new(R::DESCRIPTOR);
}

/// Borrows `records` as bytes. Returns `None` unless every byte is known to be initialized.
#[inline]
pub(crate) fn as_bytes<R: Storable>(records: &[R]) -> Option<&[u8]> {
    if RecordInfo::<R>::HAS_PADDING {
        return None;
    }
    // SAFETY: each byte of an `R` belongs to a `NoUninit` value, which is initialized and has no
    // interior mutability. The result covers and borrows exactly `records`.
    Some(unsafe { slice::from_raw_parts(records.as_ptr().cast(), size_of_val(records)) })
}

/// The bytes that a buffer of `records` holds, for upload with your own GL calls or another API.
///
/// Padding is zeros, and so is a skipped field that is not known to be
/// [`NoUninit`](bytemuck::NoUninit). If the record has neither, the result borrows `records`.
///
/// ```
/// use instancing_core::{VertexLayout, record_bytes};
///
/// #[derive(Clone, Copy, VertexLayout)]
/// #[repr(C)]
/// struct Tile {
///     kind: u8,
///     height: u16,
/// }
///
/// assert_eq!(*record_bytes(&[Tile { kind: 7, height: u16::MAX }]), [7, 0, 255, 255]);
/// ```
#[cfg(feature = "std")]
#[must_use]
pub fn record_bytes<R: Storable>(records: &[R]) -> std::borrow::Cow<'_, [u8]> {
    if let Some(bytes) = as_bytes(records) {
        return bytes.into();
    }
    let mut bytes = vec![0; size_of_val(records)];
    WriteOnlyBytes::from(&mut bytes[..]).write_records(records);
    bytes.into()
}

/// A byte slice that can be written but not read, such as a range that GL mapped for writing only.
///
/// Only initialized bytes are written to it, so it may also borrow a `[u8]`. Each `write*` method
/// writes at the start of the slice, and panics if the slice is too short.
#[derive(Debug)]
pub struct WriteOnlyBytes<'a>(&'a mut [MaybeUninit<u8>]);

impl<'a> From<&'a mut [u8]> for WriteOnlyBytes<'a> {
    #[inline]
    fn from(bytes: &'a mut [u8]) -> Self {
        let len = bytes.len();
        // SAFETY: `bytes` is borrowed exclusively for `'a`.
        unsafe { Self::from_raw_parts(NonNull::from_mut(bytes).cast(), len) }
    }
}

impl WriteOnlyBytes<'_> {
    /// # Safety
    ///
    /// `len` bytes from `start` are writable, and nothing else accesses them while the result lives.
    #[inline]
    pub(crate) unsafe fn from_raw_parts(start: NonNull<u8>, len: usize) -> Self {
        // SAFETY: the caller guarantees exclusive access, and `MaybeUninit` allows any contents.
        Self(unsafe { slice::from_raw_parts_mut(start.as_ptr().cast(), len) })
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Reborrows `range`.
    #[inline]
    pub fn subslice(&mut self, range: Range<usize>) -> WriteOnlyBytes<'_> {
        WriteOnlyBytes(&mut self.0[range])
    }

    /// Removes and returns the first `len` bytes. If there are fewer, it changes nothing.
    #[inline]
    pub(crate) fn split_off_front(&mut self, len: usize) -> Option<Self> {
        self.0.split_off_mut(..len).map(Self)
    }

    #[inline]
    pub(crate) fn write(self, bytes: &[u8]) {
        self.0[..bytes.len()].write_copy_of_slice(bytes);
    }

    #[inline]
    pub(crate) fn write_records<R: Storable>(self, records: &[R]) {
        if let Some(bytes) = as_bytes(records) {
            return self.write(bytes);
        }
        let chunks = self.0[..size_of_val(records)].chunks_exact_mut(size_of::<R>());
        for (chunk, record) in chunks.zip(records) {
            WriteOnlyBytes(chunk).write_record(record);
        }
    }

    /// Writes each byte once and in ascending order, which suits write-combined memory.
    #[inline]
    pub(crate) fn write_record<R: Storable>(mut self, record: &R) {
        if let Some(bytes) = as_bytes(slice::from_ref(record)) {
            return self.write(bytes);
        }
        let mut output = self.subslice(0..size_of::<R>());
        // The optimizer does not unroll a loop over many segments, and calls `memcpy` for each. For a
        // record with 8 padding ranges, that loop measured 7 to 18 times slower than this.
        macro_rules! write_unrolled {
            ($($index:literal)*) => {
                // Even a debug build emits no code for a branch whose constant condition is false.
                $(if const { !RecordInfo::<R>::SEGMENTS.tail($index).is_empty() } {
                    // SAFETY: the segment comes from `R`'s `InitMask`, which marks only the bytes of
                    // `NoUninit` values as data.
                    unsafe { output.write_segment(record, const { RecordInfo::<R>::SEGMENTS.get($index) }) };
                })*
                for &segment in const { RecordInfo::<R>::SEGMENTS.tail([$($index),*].len()) } {
                    // SAFETY: as above.
                    unsafe { output.write_segment(record, segment) };
                }
            };
        }
        write_unrolled!(
            0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25 26 27 28 29 30 31
            32 33 34 35 36 37 38 39 40 41 42 43 44 45 46 47 48 49 50 51 52 53 54 55 56 57 58 59 60 61 62 63
        );
    }

    /// An optimized build always inlines it, so that a constant `segment` becomes loads and stores.
    ///
    /// # Safety
    ///
    /// `segment` is inside `record`, and the bytes that it marks as data are initialized.
    #[cfg_attr(not(debug_assertions), inline(always))]
    unsafe fn write_segment<R>(&mut self, record: &R, segment: Segment) {
        let output = self.subslice(segment.offset..segment.offset + segment.len);
        let source = ptr::from_ref(record).cast::<u8>().wrapping_add(segment.offset);
        match segment.kind {
            SegmentKind::Data => {
                // SAFETY: the caller guarantees that the whole segment is initialized.
                output.write(unsafe { slice::from_raw_parts(source, segment.len) });
            }
            SegmentKind::Padding => output.0.fill(MaybeUninit::new(0)),
            SegmentKind::Mixed(mask) => {
                // SAFETY: the caller guarantees that each byte whose bit is set is initialized.
                output.write(&unsafe { load_masked_word(source, mask) }[..segment.len]);
            }
        }
    }
}

/// Loads the bytes whose bits are set in `mask`. The other bytes of the result are zeros.
///
/// # Safety
///
/// Each byte from `source` whose bit is set in `mask` is readable and initialized.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn load_masked_word(source: *const u8, mask: u8) -> [u8; WORD_SIZE] {
    let mut word = [0; WORD_SIZE];
    for start in [0, 4] {
        // The optimizer does not reliably merge four loads of one byte.
        if mask >> start & 0b1111 == 0b1111 {
            // SAFETY: the bits of all four bytes are set.
            let bytes = unsafe { slice::from_raw_parts(source.add(start), 4) };
            word[start..start + 4].copy_from_slice(bytes);
            continue;
        }
        #[allow(clippy::needless_range_loop, reason = "the index selects a bit and two bytes")]
        for index in start..start + 4 {
            if mask >> index & 1 == 1 {
                // SAFETY: the bit of this byte is set.
                word[index] = unsafe { source.add(index).read() };
            }
        }
    }
    word
}
