//! Which bytes of a record are known to be initialized. All other bytes count as padding.

use core::slice;

use super::descriptor::{Attribute, FieldDescriptor, FieldKind, LayoutDescriptor, MAX_STRIDE};
use super::errors::ErrorList;
use super::traits::Record;

/// The size of the unit in which data and padding are combined into one store.
pub(super) const WORD_SIZE: usize = size_of::<u64>();
const MAX_WORDS: usize = MAX_STRIDE / WORD_SIZE;

/// One bit for each byte of a record, which is set if the byte is known to be initialized.
pub(super) struct InitMask([u8; MAX_WORDS]);

impl InitMask {
    pub(super) const fn new(record: &LayoutDescriptor) -> Self {
        let mut mask = Self([0; MAX_WORDS]);
        mask.insert_record(record, 0);
        mask
    }

    const fn insert_record(&mut self, record: &LayoutDescriptor, offset: usize) {
        if record.is_no_uninit {
            return self.insert_range(offset, record.buffers[0].stride);
        }
        let mut fields = record.fields;
        while let [field, rest @ ..] = fields {
            if field.is_no_uninit {
                self.insert_range(offset + field.offset, field.size);
            } else if let FieldKind::Nested { layout, .. } = field.kind {
                self.insert_record(layout, offset + field.offset);
            }
            fields = rest;
        }
    }

    const fn insert_range(&mut self, start: usize, len: usize) {
        let mut offset = start;
        while offset < start + len && offset < MAX_STRIDE {
            self.0[offset / WORD_SIZE] |= 1 << (offset % WORD_SIZE);
            offset += 1;
        }
    }

    /// The offset of the first padding byte in `start..start + len`.
    pub(super) const fn find_padding(&self, start: usize, len: usize) -> Option<usize> {
        let mut offset = start;
        while offset < start + len {
            if offset >= MAX_STRIDE || self.0[offset / WORD_SIZE] & 1 << (offset % WORD_SIZE) == 0 {
                return Some(offset);
            }
            offset += 1;
        }
        None
    }

    /// The offset of the first padding byte that `input` reads. It reads nothing between columns.
    pub(super) const fn find_padding_in_input(&self, input: &Attribute) -> Option<usize> {
        let mut column = 0;
        while column < input.format.columns() {
            let start = input.offset + column * input.format.column_stride();
            if let Some(offset) = self.find_padding(start, input.format.column_size()) {
                return Some(offset);
            }
            column += 1;
        }
        None
    }
}

/// A byte range of a record that is written with one operation.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) offset: usize,
    pub(super) len: usize,
    pub(super) kind: SegmentKind,
}

#[derive(Clone, Copy)]
pub(super) enum SegmentKind {
    Data,
    Padding,
    /// At most one word, with one bit set for each byte of data.
    Mixed(u8),
}

/// The segments that cover a record. Adjacent words of only data, or of only padding, are merged.
pub(super) struct SegmentList {
    segments: [Segment; MAX_WORDS],
    len: usize,
}

impl SegmentList {
    pub(super) const fn new(record: &LayoutDescriptor) -> Self {
        use SegmentKind::{Data, Mixed, Padding};

        let mask = InitMask::new(record);
        let size = record.buffers[0].stride;
        let mut segments = [Segment { offset: 0, len: 0, kind: Padding }; MAX_WORDS];
        let mut count = 0;
        let mut offset = 0;
        while offset < size && offset < MAX_STRIDE {
            let len = if size - offset < WORD_SIZE { size - offset } else { WORD_SIZE };
            let kind = match mask.0[offset / WORD_SIZE] {
                0 => Padding,
                bits if bits.count_ones() as usize == len => Data,
                bits => Mixed(bits),
            };
            if count > 0
                && matches!((segments[count - 1].kind, kind), (Data, Data) | (Padding, Padding))
            {
                segments[count - 1].len += len;
            } else {
                segments[count] = Segment { offset, len, kind };
                count += 1;
            }
            offset += len;
        }
        Self { segments, len: count }
    }

    /// The segment at `index`. Past the end, it is an empty one.
    pub(super) const fn get(&self, index: usize) -> Segment {
        self.segments[index]
    }

    /// The segments from the index `start` on, which may be past the end.
    pub(super) const fn tail(&self, start: usize) -> &[Segment] {
        if start < self.len { self.segments.split_at(self.len).0.split_at(start).1 } else { &[] }
    }
}

/// Panics if the field at `field_index` has an input that would be uploaded as zeros.
#[track_caller]
pub const fn check_field_upload(record: &LayoutDescriptor, field_index: usize) {
    let fields = slice::from_ref(&record.fields[field_index]);
    if let Some((field, record)) = find_zeroed_field(record, fields, false) {
        let mut errors = ErrorList::new();
        errors.add_field_error(
            field,
            record,
            "cannot be uploaded: its type is not known to be `bytemuck::NoUninit`, so it may have padding\n\
             help: for your own type, derive `bytemuck::NoUninit`, which requires a `repr` such as `u32`, `transparent` or `C`\n\
             help: for another crate's type, store the array or scalar that `#[layout(as = ..)]` names\n\
             help: for a type parameter, add the bound `T: bytemuck::NoUninit` to the struct definition",
            &[],
        );
        errors.report_all();
    }
}

/// Panics if a buffer of `R` would not return the records that were written to it. `R` is `Pod`,
/// but the derive cannot see that for a generic struct whose bounds are only on the `Pod` impl.
/// Call it in a `const` block.
#[track_caller]
pub(crate) const fn check_readback<R: Record>() {
    if let Some((field, record)) = find_zeroed_field(R::DESCRIPTOR, R::DESCRIPTOR.fields, true) {
        let mut errors = ErrorList::new();
        errors.add_field_error(
            field,
            record,
            "cannot be read back: it is uploaded as zeros, because the struct definition does not show that its type is `bytemuck::NoUninit`\n\
             help: add the bound to the struct definition, like `struct Tagged<T: bytemuck::Pod>`, or give the field a `NoUninit` type",
            &[],
        );
        errors.report_all();
    }
}

/// The field and record names of the first of `fields`, at any depth, that is uploaded as zeros.
const fn find_zeroed_field(
    record: &LayoutDescriptor,
    mut fields: &[FieldDescriptor],
    include_skipped: bool,
) -> Option<(&'static str, &'static str)> {
    while let [field, rest @ ..] = fields {
        let names = match field.kind {
            _ if record.is_no_uninit || field.is_no_uninit || field.size == 0 => None,
            FieldKind::Nested { layout, .. } => {
                find_zeroed_field(layout, layout.fields, include_skipped)
            }
            FieldKind::Input { .. } => Some((field.name, record.name)),
            FieldKind::Skipped if include_skipped => Some((field.name, record.name)),
            _ => None,
        };
        if names.is_some() {
            return names;
        }
        fields = rest;
    }
    None
}
