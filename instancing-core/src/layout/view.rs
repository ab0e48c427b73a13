//! Whether a buffer of one record type can be read as another record type.

use super::descriptor::{FieldKind, LayoutDescriptor};
use super::errors::ErrorList;
use super::locations::{AttributeTable, MAX_INPUTS};
use super::padding::InitMask;
use super::text::Arg::{Num, Str};
use super::text::str_eq;
use super::traits::Storable;

/// Panics unless a buffer of `Source` can be read as records of `Target`. Call it in a `const` block.
#[track_caller]
pub(crate) const fn check_view<Source: Storable, Target: Storable>() {
    validate_view(Source::DESCRIPTOR, Target::DESCRIPTOR).report_all();
}

const fn validate_view(source: &LayoutDescriptor, target: &LayoutDescriptor) -> ErrorList {
    let (source_name, target_name) = (Str(source.name), Str(target.name));
    let (source_size, target_size) = (source.buffers[0].stride, target.buffers[0].stride);
    let mut errors = ErrorList::new();
    if source_size != target_size {
        errors.add(
            "a buffer of `{}` cannot be viewed as `{}`: the view's record has {} bytes; expected {}\n\
             help: give both structs the same size, with `#[layout(skip)]` on the fields that the view does not read",
            &[source_name, target_name, Num(target_size), Num(source_size)],
        );
        return errors;
    }

    let mut reorderable: &[_] =
        &[find_reorderable_record(source, 0, target), find_reorderable_record(target, 0, source)];
    while let [record, rest @ ..] = reorderable {
        if let Some(name) = *record {
            errors.add(
                "a buffer of `{}` cannot be viewed as `{}`: `{}` has several fields and no `#[repr(C)]`, so the compiler may reorder them\n\
                 help: add `#[repr(C)]` to `{}`",
                &[source_name, target_name, Str(name), Str(name)],
            );
        }
        reorderable = rest;
    }

    let source_mask = InitMask::new(source);
    let table = AttributeTable::<MAX_INPUTS>::new(target);
    let mut inputs = table.as_slice();
    while let [input, rest @ ..] = inputs
        && errors.is_empty()
    {
        if let Some(offset) = source_mask.find_padding_in_input(input) {
            errors.add(
                "a buffer of `{}` cannot be viewed as `{}`: field `{}` of `{}` reads byte {}, which in `{}` is padding or a skipped field that is not `NoUninit`\n\
                 help: skip the field, or give the fields of both structs the same offsets and sizes",
                &[source_name, target_name, Str(input.field), Str(input.record), Num(offset), source_name],
            );
        }
        inputs = rest;
    }
    errors
}

/// The name of the first struct in `record`, at any depth, whose field order is unspecified.
/// `record` starts at `offset`. A struct that `other` has at the same offset is exempt, since both
/// sides then use the same order.
const fn find_reorderable_record(
    record: &LayoutDescriptor,
    offset: usize,
    other: &LayoutDescriptor,
) -> Option<&'static str> {
    let mut sized_field_count = 0;
    let mut fields = record.fields;
    while let [field, rest @ ..] = fields {
        sized_field_count += (field.size > 0) as usize;
        if let FieldKind::Nested { layout, .. } = field.kind
            && let Some(name) = find_reorderable_record(layout, offset + field.offset, other)
        {
            return Some(name);
        }
        fields = rest;
    }
    let is_reorderable = !record.is_repr_c && sized_field_count > 1;
    if is_reorderable && !contains_record(other, record, offset) { Some(record.name) } else { None }
}

/// Whether `outer` is `record`, or has it flattened at `offset`.
const fn contains_record(
    outer: &LayoutDescriptor,
    record: &LayoutDescriptor,
    offset: usize,
) -> bool {
    if offset == 0 && is_same_record(outer, record) {
        return true;
    }
    let mut fields = outer.fields;
    while let [field, rest @ ..] = fields {
        if let FieldKind::Nested { layout, .. } = field.kind
            && field.offset <= offset
            && contains_record(layout, record, offset - field.offset)
        {
            return true;
        }
        fields = rest;
    }
    false
}

/// Compares the struct names and each field's name, offset and size, since a constant cannot compare
/// `TypeId`s.
const fn is_same_record(left: &LayoutDescriptor, right: &LayoutDescriptor) -> bool {
    let (mut left_fields, mut right_fields) = (left.fields, right.fields);
    while let ([left_field, left_rest @ ..], [right_field, right_rest @ ..]) =
        (left_fields, right_fields)
        && str_eq(left_field.name, right_field.name)
        && left_field.offset == right_field.offset
        && left_field.size == right_field.size
    {
        (left_fields, right_fields) = (left_rest, right_rest);
    }
    left_fields.is_empty() && right_fields.is_empty() && str_eq(left.name, right.name)
}
