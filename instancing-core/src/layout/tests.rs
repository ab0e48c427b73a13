//! Location assignment against a reference model, error limits, views and serialization.

use core::marker::PhantomData;
use core::mem::MaybeUninit;
use std::panic::{UnwindSafe, catch_unwind};

use instancing_derive::VertexLayout;

use super::bytes::WriteOnlyBytes;
use super::descriptor::{FieldDescriptor, FieldKind, LayoutDescriptor, describe_buffer};
use super::locations::{AttributeTable, MAX_INPUTS};
use super::padding::check_readback;
use super::traits::{Storable, VertexLayout};
use super::validate::validate_layout;
use super::view::check_view;
use crate::format::{AttributeType, Format};

/// The formats with 1, 2, 3 and 4 columns.
const FORMATS: [Format; 4] =
    [f32::FORMAT, <[[f32; 2]; 2]>::FORMAT, <[[f32; 4]; 3]>::FORMAT, <[[f32; 4]; 4]>::FORMAT];

/// The explicit location and the column count of an input.
type Input = (Option<u32>, usize);

/// Returns each input's location, and whether all locations are distinct and below `max_locations`.
fn assign_reference_locations(inputs: &[Input], max_locations: u32) -> (Vec<u32>, bool) {
    let mut first_locations = Vec::new();
    let mut used = Vec::new();
    for &(location, column_count) in inputs {
        let first = location.unwrap_or(used.last().map_or(0, |last| last + 1));
        first_locations.push(first);
        used.extend(first..first + column_count as u32);
    }
    let is_valid = |(index, location): (usize, &u32)| {
        *location < max_locations && !used[..index].contains(location)
    };
    (first_locations, used.iter().enumerate().all(is_valid))
}

fn make_layout(fields: Vec<FieldDescriptor>, max_locations: u32) -> &'static LayoutDescriptor {
    Box::leak(Box::new(LayoutDescriptor {
        name: "Record",
        max_locations,
        buffers: const { &[describe_buffer::<[f32; 16]>("Record", 0, false)] },
        fields: fields.leak(),
        is_validated_by_derive: true,
        is_no_uninit: false,
        is_repr_c: true,
    }))
}

fn make_field((index, (location, column_count)): (usize, Input)) -> FieldDescriptor {
    let kind = FieldKind::Input { format: FORMATS[column_count - 1], size: 64 };
    let field = FieldDescriptor::new::<[f32; 16]>(format!("f{index}").leak(), 0, kind);
    FieldDescriptor { location, ..field }
}

fn make_scalar_fields(count: usize) -> Vec<FieldDescriptor> {
    (0..count).map(|index| make_field((index, (None, 1)))).collect()
}

fn catch_message(check: impl FnOnce() + UnwindSafe) -> String {
    *catch_unwind(check).unwrap_err().downcast().unwrap()
}

#[test]
fn locations_match_the_reference_for_any_nesting() {
    let mut random = fastrand::Rng::with_seed(3);
    let mut valid_count = 0;
    for _ in 0..3000 {
        let inputs: Vec<Input> = (0..random.usize(1..8))
            .map(|_| ((random.u8(..4) == 0).then(|| random.u32(..20)), random.usize(1..=4)))
            .collect();
        let max_locations = random.choice([16, 16, 19]).unwrap();
        let mut fields: Vec<_> = inputs.iter().copied().enumerate().map(make_field).collect();
        let skipped = FieldDescriptor::new::<u8>("skipped", 0, FieldKind::Skipped);
        fields.insert(random.usize(..=fields.len()), skipped);
        let start = random.usize(..fields.len());
        let end = random.usize(start..=fields.len());
        let nested = make_layout(fields[start..end].to_vec(), max_locations);
        let attributes = AttributeTable::<MAX_INPUTS>::new(nested).as_slice().to_vec().leak();
        let kind = FieldKind::Nested { attributes, layout: nested, has_prefix: false };
        fields.splice(start..end, [FieldDescriptor::new::<[f32; 16]>("nested", 0, kind)]);

        let layout = make_layout(fields, max_locations);
        let table = AttributeTable::<MAX_INPUTS>::new(layout);
        let locations = table.as_slice().iter().map(|input| input.location).collect();
        let is_valid = validate_layout::<MAX_INPUTS>(layout).is_empty();
        let expected = assign_reference_locations(&inputs, max_locations);
        assert_eq!((locations, is_valid), expected, "{inputs:?}, max_locations {max_locations}");
        valid_count += u32::from(is_valid);
    }
    assert!((1000..2000).contains(&valid_count), "{valid_count}");
}

#[test]
fn a_layout_has_at_most_64_inputs() {
    let is_valid = |count| {
        validate_layout::<MAX_INPUTS>(make_layout(make_scalar_fields(count), 99)).is_empty()
    };
    assert_eq!([64, 65].map(is_valid), [true, false]);
}

#[test]
fn at_most_20_errors_are_reported() {
    let find_invalid_fields = |fields: Vec<FieldDescriptor>| {
        let indices = 0..fields.len();
        let errors = validate_layout::<MAX_INPUTS>(make_layout(fields, 16));
        Vec::from_iter(
            indices.filter(|&index| catch_unwind(|| errors.report_field(index)).is_err()),
        )
    };
    assert_eq!(find_invalid_fields(make_scalar_fields(640)), [64]);
    let unsupported = FieldDescriptor::new::<u64>("wide", 0, FieldKind::NotAttributeType);
    assert_eq!(find_invalid_fields(vec![unsupported; 640]), Vec::from_iter(0..20));
}

#[test]
fn the_empty_tuple_has_a_type_name() {
    assert_eq!(<()>::DESCRIPTOR.type_name().as_str(), "()");
}

macro_rules! define_records {
    ($repr:ident: $($name:ident $fields:tt)*) => {$(
        #[derive(Clone, Copy, VertexLayout)]
        #[layout(crate = crate)]
        #[repr($repr)]
        struct $name $fields
    )*};
}

#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
struct PaddedColumn([u16; 4]);

impl AttributeType for PaddedColumn {
    const FORMAT: Format = <[u16; 2]>::FORMAT;
}

define_records! { C:
    Padded { kind: u8, size: f32 }
    Unpadded { kind: [u8; 4], size: f32 }
    SkipsInteger { #[layout(skip)] kind: u32, size: f32 }
    SkipsUninit { #[layout(skip)] kind: MaybeUninit<u32>, size: f32 }
    Scalar { size: f32 }
    NestsPadded { #[layout(flatten)] padded: Padded, other: [f32; 2] }
    InnerPadding { a: [u16; 2], #[layout(skip)] padding: MaybeUninit<u32>, b: [u16; 2], c: u32 }
    PaddedColumns { #[normalized] matrix: [PaddedColumn; 2] }
    TrailingPadding { a: [f32; 3], b: u8 }
    Matrix { matrix: [[f32; 2]; 2] }
    NestsFirst { #[layout(flatten)] inner: Reorderable, other: [f32; 2] }
    NestsSecond { other: [f32; 2], #[layout(flatten)] inner: Reorderable }
}

define_records! { Rust:
    Reorderable { a: u16, b: u32, c: u16 }
    OtherReorderable { a: u16, b: u32, c: u16 }
    Wrapper { #[layout(flatten, prefix = "start_")] inner: Reorderable }
    Marked { pair: [f32; 2], #[layout(skip)] marker: PhantomData<u8> }
}

fn get_view_error<Source: Storable, Target: Storable>() -> String {
    catch_message(check_view::<Source, Target>)
}

#[test]
fn a_view_may_read_any_initialized_bytes() {
    const {
        check_view::<Padded, Padded>();
        check_view::<Unpadded, Padded>();
        check_view::<Padded, SkipsInteger>();
        check_view::<SkipsInteger, Unpadded>();
        check_view::<InnerPadding, PaddedColumns>();
    }
}

#[test]
fn a_view_may_not_change_the_size_or_read_padding() {
    assert!(get_view_error::<Unpadded, Scalar>().contains("has 4 bytes; expected 8"));
    let expected = "field `kind` of `Unpadded` reads byte 1, which in `Padded`";
    assert!(get_view_error::<Padded, Unpadded>().contains(expected));
    assert!(get_view_error::<SkipsUninit, Padded>().contains("reads byte 0"));
    assert!(get_view_error::<NestsPadded, Matrix>().contains("reads byte 1,"));
    assert!(get_view_error::<TrailingPadding, Matrix>().contains("reads byte 13"));
}

#[test]
fn a_view_requires_repr_c_on_both_sides_at_any_depth() {
    for message in [
        get_view_error::<Reorderable, Unpadded>(),
        get_view_error::<Unpadded, Reorderable>(),
        get_view_error::<Wrapper, Unpadded>(),
        get_view_error::<Matrix, NestsFirst>(),
        get_view_error::<NestsFirst, NestsSecond>(),
        get_view_error::<OtherReorderable, Reorderable>(),
    ] {
        assert!(message.ends_with("add `#[repr(C)]` to `Reorderable`"), "{message}");
    }
}

#[test]
fn a_view_needs_no_repr_c_for_one_field_or_for_the_same_struct() {
    const {
        check_view::<Marked, Unpadded>();
        check_view::<Reorderable, Reorderable>();
        check_view::<Reorderable, Wrapper>();
        check_view::<Wrapper, Reorderable>();
        check_view::<NestsSecond, NestsSecond>();
    }
}

#[test]
fn a_record_with_a_zeroed_field_cannot_be_read_back() {
    use bytemuck::{Pod, Zeroable};

    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[layout(crate = crate)]
    #[repr(C, packed)]
    struct Unbounded<T> {
        value: u32,
        #[layout(skip)]
        tag: T,
    }
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[layout(crate = crate)]
    #[repr(C, packed)]
    struct Bounded<T>
    where
        T: Pod,
    {
        value: u32,
        #[layout(skip)]
        tag: T,
    }
    #[derive(Clone, Copy, Pod, Zeroable, VertexLayout)]
    #[layout(crate = crate)]
    #[repr(transparent)]
    struct Outer<T> {
        #[layout(flatten)]
        inner: T,
    }
    const {
        check_readback::<Bounded<u32>>();
        check_readback::<Unbounded<()>>();
    }
    for check in [check_readback::<Unbounded<u32>>, check_readback::<Outer<Unbounded<u32>>>] {
        assert!(catch_message(check).starts_with("field `tag` of `Unbounded` cannot be read back"));
    }
}

#[test]
fn write_record_overwrites_every_byte_at_any_alignment() {
    define_records! { C:
        Sparse { #[layout(skip)] padding: MaybeUninit<[u8; 9]>, a: u8, b: [u8; 4], c: [u8; 4], d: u16 }
    }
    let record = Sparse { padding: MaybeUninit::uninit(), a: 1, b: [2; 4], c: [3; 4], d: 0x404 };
    for offset in 0..8 {
        let mut bytes = [0xee; 28];
        WriteOnlyBytes::from(&mut bytes[offset..]).write_record(&record);
        let expected = [0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4, 4, 0xee];
        assert_eq!(bytes[offset..][..21], expected);
    }
}

#[test]
fn split_off_front_changes_nothing_if_the_slice_is_too_short() {
    let mut bytes = [0; 3];
    let mut output = WriteOnlyBytes::from(&mut bytes[..]);
    output.split_off_front(1).unwrap().write(&[1]);
    assert!(output.split_off_front(3).is_none());
    assert_eq!(output.len(), 2);
    output.write(&[2, 3]);
    assert_eq!(bytes, [1, 2, 3]);
}
