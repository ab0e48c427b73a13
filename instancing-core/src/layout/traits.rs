//! The traits that `#[derive(VertexLayout)]` implements, and their implementations for tuples.

use core::marker::PhantomData;

use super::descriptor::{Attribute, BufferLayout, FieldDescriptor, FieldKind, LayoutDescriptor};
use super::identifier::MAX_NAME_LEN;
use super::locations::{
    AttributeTable, MAX_DECLARATIONS_LEN, MAX_INPUTS, concat_prefixed_names, format_declarations,
};
use super::validate::report_errors_at_use;

/// Evaluates `$build` with the capacity `$n` set to `$small`, or to `$large` if that truncates it.
/// A generic constant cannot be an array length, and this keeps the large array out of most binaries.
macro_rules! build_with_capacity {
    ($small:expr, $large:expr, |$n:ident| $build:expr, $borrow:ident) => {{
        let small = &const {
            const $n: usize = $small;
            $build
        };
        let large = &const {
            const $n: usize = $large;
            $build
        };
        if small.is_truncated() { large.$borrow() } else { small.$borrow() }
    }};
}

/// All inputs of a vertex shader: a struct that derives this trait, or a tuple of up to 16
/// [`SingleRate`] structs. `()` is the layout with no inputs.
///
/// ```
/// use instancing_core::VertexLayout;
///
/// #[derive(VertexLayout)]
/// struct Vertex {
///     position: [f32; 3],
/// }
///
/// #[derive(VertexLayout)]
/// #[per_instance]
/// struct Instance {
///     model: [[f32; 4]; 4],
/// }
///
/// type Layout = (Vertex, Instance);
/// assert_eq!(
///     Layout::GLSL,
///     "layout(location = 0) in vec3 position;\n\
///      layout(location = 1) in mat4 model; // per instance, locations 1-4\n"
/// );
/// assert_eq!(Layout::ATTRIBUTES[1].buffer, 1);
/// assert_eq!((Layout::BUFFERS[1].stride, Layout::BUFFERS[1].divisor), (64, 1));
/// ```
///
/// # Safety
///
/// The bounds checks of a draw rely on these constants, so use the derive. It guarantees that:
/// - `BUFFERS` has one entry for each type in `Records`, whose size is the stride;
/// - each attribute is inside its buffer's record, and is aligned to its component size;
/// - no two attributes share a location, and each name is a GLSL identifier.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a vertex layout",
    note = "add `#[derive(VertexLayout)]` to the struct, or use a tuple of up to 16 structs that have it"
)]
pub unsafe trait VertexLayout {
    /// The record type of each buffer, as a tuple.
    type Records;

    #[doc(hidden)]
    const DESCRIPTOR: &'static LayoutDescriptor;

    /// One entry for each input, in field order.
    const ATTRIBUTES: &'static [Attribute] = {
        report_errors_at_use(Self::DESCRIPTOR);
        build_with_capacity!(
            8,
            MAX_INPUTS,
            |N| AttributeTable::<N>::new(Self::DESCRIPTOR),
            as_slice
        )
    };

    /// The stride and divisor of each buffer, in the order in which a vertex array takes them.
    const BUFFERS: &'static [BufferLayout] = {
        report_errors_at_use(Self::DESCRIPTOR);
        Self::DESCRIPTOR.buffers
    };

    /// The declarations of the inputs, one per line, in field order. They are valid in GLSL 330 and
    /// ES 300; doubles require 410. A fetched input has only a comment here: `#pragma vertex_layout`
    /// or a header generates the code that reads it.
    const GLSL: &'static str = build_with_capacity!(
        1024,
        MAX_DECLARATIONS_LEN,
        |N| format_declarations::<N>(Self::ATTRIBUTES),
        as_str
    );
}

/// A *record*: a struct whose fields all have the same divisor, so that one buffer holds them. The
/// derive implements this trait. [`Storable`] adds what uploading needs, and [`Record`] adds what
/// reading back needs.
///
/// # Safety
///
/// The layout has one buffer, whose record type is `Self`. Each byte that the layout marks as
/// initialized is initialized in every value of `Self`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a record: all inputs in a buffer have the same divisor",
    label = "expected a struct that derives `VertexLayout`, with the same divisor on all fields",
    note = "for a struct with several divisors, use its generated records: `{Self}PerVertex`, `{Self}PerInstance` and so on"
)]
pub unsafe trait SingleRate: VertexLayout<Records = (Self,)> + Sized {
    /// Fails to evaluate, at the field's span, if an input cannot be read as bytes. Only code that
    /// uploads the record evaluates it.
    #[doc(hidden)]
    const UPLOAD_CHECK: () = ();
}

/// A record that can be uploaded: a [`SingleRate`] struct that is `Copy`. This bound is
/// sufficient for buffers, vertex arrays, programs and passes in generic code.
///
/// It requires neither `Pod` nor `#[repr(C)]`. Padding is uploaded as zeros, and so are skipped
/// fields that are not known to be [`NoUninit`](bytemuck::NoUninit).
///
/// ```
/// use instancing_core::{Storable, VertexLayout};
///
/// #[derive(Clone, Copy, VertexLayout)]
/// struct Vertex {
///     position: [f32; 3],
///     #[normalized]
///     shade: u8,
/// }
///
/// fn get_stride<R: Storable>() -> usize {
///     R::BUFFERS[0].stride
/// }
/// assert_eq!(get_stride::<Vertex>(), 16);
/// ```
#[diagnostic::on_unimplemented(
    message = "a buffer cannot hold `{Self}`",
    label = "expected a struct with `#[derive(Clone, Copy, VertexLayout)]` and the same divisor on all fields",
    note = "for a struct with several divisors, use its generated records, whose names end in `PerVertex` or `PerInstance`",
    note = "wrap scalars and arrays in a struct, which names the input; store indices in an `IndexBuffer`"
)]
pub trait Storable: SingleRate + Copy {}

#[diagnostic::do_not_recommend]
impl<T: SingleRate + Copy> Storable for T {}

/// A record that can be read back: a [`Storable`] that is [`Pod`](bytemuck::Pod), so that every bit
/// pattern is a valid value. Only `Buffer::read` and `Stream::write_with` require it.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a `Pod` record",
    label = "expected a `Pod` struct that derives `VertexLayout`, with the same divisor on all fields",
    note = "give the struct `#[repr(C)]`, no padding, and `#[derive(Clone, Copy, bytemuck::Pod, bytemuck::Zeroable, VertexLayout)]`",
    note = "a generated record is `Pod` if its fields are and it has no padding: replace the padding with `#[layout(skip)]` fields",
    note = "only `read` and `write_with` require `Pod`; the other writes accept any `Storable`"
)]
pub trait Record: Storable + bytemuck::Pod {}

#[diagnostic::do_not_recommend]
impl<T: SingleRate + bytemuck::Pod> Record for T {}

/// The kind of a field that contributes all inputs of `R` under their own names.
pub(crate) const fn describe_nested<R: SingleRate>() -> FieldKind {
    FieldKind::Nested { attributes: R::ATTRIBUTES, layout: R::DESCRIPTOR, has_prefix: false }
}

/// The string in `#[layout(flatten, prefix = "..")]` as a type, since a const parameter cannot be
/// a `&str`. The derive declares one such type for each prefix.
pub trait NamePrefix {
    /// The string.
    const PREFIX: &'static str;
}

/// The inputs of `R`, each with `P::PREFIX` before its name.
pub(crate) struct Prefixed<R, P>(PhantomData<(R, P)>);

impl<R: SingleRate, P: NamePrefix> Prefixed<R, P> {
    const NAMES: &'static str = build_with_capacity!(
        256,
        MAX_INPUTS * 2 * MAX_NAME_LEN,
        |N| concat_prefixed_names::<N>(P::PREFIX, R::ATTRIBUTES),
        as_str
    );

    const ATTRIBUTES: &'static [Attribute] = build_with_capacity!(
        8,
        MAX_INPUTS,
        |N| AttributeTable::<N>::new(R::DESCRIPTOR).with_prefixed_names(P::PREFIX, Self::NAMES),
        as_slice
    );

    pub(crate) const KIND: FieldKind =
        FieldKind::Nested { attributes: Self::ATTRIBUTES, layout: R::DESCRIPTOR, has_prefix: true };
}

const fn find_max(mut values: &[u32]) -> u32 {
    let mut max = 0;
    while let [value, rest @ ..] = values {
        if *value > max {
            max = *value;
        }
        values = rest;
    }
    max
}

/// Implements `VertexLayout` for the tuple of the records in brackets, and for each longer tuple.
macro_rules! impl_tuples {
    ([$($record:ident $index:tt)*]) => {
        // SAFETY: each record is valid by itself and has its own buffer, and `report_errors_at_use`
        // rejects overlapping locations between them.
        unsafe impl<$($record: SingleRate),*> VertexLayout for ($($record,)*) {
            type Records = Self;

            const DESCRIPTOR: &'static LayoutDescriptor = &LayoutDescriptor {
                name: "",
                max_locations: find_max(&[$($record::DESCRIPTOR.max_locations),*]),
                buffers: &[$($record::BUFFERS[0]),*],
                fields: &[$(
                    FieldDescriptor {
                        buffer: $index,
                        ..FieldDescriptor::new::<$record>($record::DESCRIPTOR.name, 0, describe_nested::<$record>())
                    }
                ),*],
                is_validated_by_derive: false,
                is_no_uninit: false,
                is_repr_c: false,
            };
        }
    };
    ([$($records:tt)*] $next:ident $index:tt $($rest:tt)*) => {
        impl_tuples!([$($records)*]);
        impl_tuples!([$($records)* $next $index] $($rest)*);
    };
}

impl_tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11 M 12 N 13 O 14 P 15);
