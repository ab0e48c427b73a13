//! The `UniformBlock` trait, and the std140 serialization of each kind of field.

use core::slice;

use bytemuck::{NoUninit, Pod};

use super::bytes::WriteOnlyBytes;
use super::std140::{Element, Member, Struct, Type, TypeError, column_stride};
use crate::format::{PlainUniform, UniformType};

/// A struct that a shader reads as a std140 uniform block, or as a struct inside one.
/// [Derive it](macro@crate::UniformBlock).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a uniform block",
    note = "add `#[derive(UniformBlock)]` to the struct"
)]
pub trait UniformBlock {
    #[doc(hidden)]
    const NAME: &'static str;
    #[doc(hidden)]
    const MEMBERS: &'static [Member];
    #[doc(hidden)]
    const IS_GENERIC: bool;
    #[doc(hidden)]
    const STRUCT: &'static Struct = &Struct::new(Self::NAME, Self::MEMBERS, Self::IS_GENERIC);

    /// The size of the block in std140 layout, in bytes.
    const STD140_SIZE: usize = Self::STRUCT.size;

    #[doc(hidden)]
    fn write_members(&self, output: WriteOnlyBytes<'_>);

    /// Writes each field at its std140 offset in `output`, and leaves the padding unchanged.
    ///
    /// # Panics
    ///
    /// If `output` is shorter than [`STD140_SIZE`](Self::STD140_SIZE).
    #[inline]
    fn write_std140(&self, output: &mut [u8]) {
        self.write_members(output.into());
    }
}

/// The GLSL type of a field of type `T`, and the function that serializes the field.
#[derive(Debug)]
pub struct MemberWriter<T> {
    ty: Result<Type, TypeError>,
    /// Writes the value at the start of the slice.
    pub write: fn(&T, WriteOnlyBytes<'_>),
}

impl<T> MemberWriter<T> {
    const fn from_error(error: TypeError) -> Self {
        Self { ty: Err(error), write: |_, _| {} }
    }

    /// The writer of a field without `as`. Each argument is `Some` if `T` is of that kind.
    pub const fn select(for_structs: Option<Self>, for_values: Option<Self>) -> Self {
        match (for_structs, for_values) {
            (Some(writer), _) | (None, Some(writer)) => writer,
            (None, None) => Self::from_error(TypeError::Unsupported),
        }
    }

    /// The writer of a field with `as`. `writer` is `Some` if both of its types are supported.
    pub const fn select_cast(writer: Option<Self>, is_target_supported: bool) -> Self {
        match writer {
            Some(writer) => writer,
            None if is_target_supported => Self::from_error(TypeError::AsSource),
            None => Self::from_error(TypeError::AsTarget),
        }
    }

    /// The member for this writer's field, with no offset yet.
    pub const fn describe_member(&self, field: &'static str, glsl_name: &'static str) -> Member {
        Member::new(field, glsl_name, self.ty)
    }

    /// For a scalar, a vector, a matrix, or an array of them. `IS_ARRAY` is `#[layout(array)]`.
    pub(crate) const fn for_values<const IS_ARRAY: bool>() -> Self
    where
        T: UniformType + Copy,
    {
        Self { ty: resolve_type::<T::Plain, IS_ARRAY>(), write: write_values::<T, IS_ARRAY> }
    }

    /// As `for_values`, for a field whose bytes are reinterpreted as a `Target`.
    pub(crate) const fn for_cast<Target: UniformType + Pod, const IS_ARRAY: bool>() -> Self
    where
        T: NoUninit,
    {
        let (field_size, target_size) = (size_of::<T>(), size_of::<Target>());
        if field_size != target_size {
            return Self::from_error(TypeError::AsSize { field_size, target_size });
        }
        Self {
            ty: resolve_type::<Target::Plain, IS_ARRAY>(),
            write: |value, output| {
                write_values::<Target, IS_ARRAY>(&bytemuck::cast(*value), output)
            },
        }
    }

    /// For a nested struct, or an array of them.
    pub(crate) const fn for_structs<const IS_ARRAY: bool>() -> Self
    where
        T: StructMember,
    {
        match T::WRITER.ty {
            Ok(Type { len: None, .. }) if IS_ARRAY => Self::from_error(TypeError::NotAnArray),
            _ => T::WRITER,
        }
    }
}

/// A type that is both a value and an array, as `[f32; 4]` is, is a value unless `IS_ARRAY` is set.
const fn resolve_type<P: PlainUniform, const IS_ARRAY: bool>() -> Result<Type, TypeError> {
    match (P::VALUE_TYPE, P::ARRAY_TYPE) {
        (Some(value), _) if !IS_ARRAY => Ok(Type { element: Element::Value(value), len: None }),
        (_, Some((element, len))) => make_array_type(Element::Value(element), len),
        (Some(_), None) => Err(TypeError::NotAnArray),
        (None, None) => Err(TypeError::ArrayOfArrays),
    }
}

const fn make_array_type(element: Element, len: usize) -> Result<Type, TypeError> {
    if len == 0 { Err(TypeError::EmptyArray) } else { Ok(Type { element, len: Some(len) }) }
}

/// Scalars, vectors, matrices and arrays of them are all sequences of columns with one stride.
#[inline]
fn write_values<T: UniformType + Copy, const IS_ARRAY: bool>(
    value: &T,
    mut output: WriteOnlyBytes<'_>,
) {
    let ty = const { resolve_type::<T::Plain, IS_ARRAY>() };
    let Ok(Type { element: Element::Value(element), .. }) = ty else { return };
    let converted;
    let plain = if let Some([plain]) = T::as_plain(slice::from_ref(value)) {
        plain
    } else {
        converted = value.plain();
        &converted
    };
    let columns = bytemuck::bytes_of(plain).chunks_exact(element.column_size());
    for (index, column) in columns.enumerate() {
        let offset = index * column_stride(element);
        output.subslice(offset..offset + column.len()).write(column);
    }
}

/// A `UniformBlock`, or an array of them, as the type of a field.
pub trait StructMember: Sized {
    const WRITER: MemberWriter<Self>;
}

impl<T: UniformBlock> StructMember for T {
    const WRITER: MemberWriter<Self> = MemberWriter {
        ty: Ok(Type { element: Element::Struct(T::STRUCT), len: None }),
        write: T::write_members,
    };
}

impl<T: StructMember, const N: usize> StructMember for [T; N] {
    const WRITER: MemberWriter<Self> = MemberWriter {
        ty: match T::WRITER.ty {
            Ok(Type { element, len: None }) => make_array_type(element, N),
            Ok(_) | Err(_) => Err(TypeError::ArrayOfArrays),
        },
        write: write_structs,
    };
}

#[inline]
fn write_structs<T: StructMember, const N: usize>(values: &[T; N], mut output: WriteOnlyBytes<'_>) {
    let Ok(ty) = T::WRITER.ty else { return };
    for (index, value) in values.iter().enumerate() {
        (T::WRITER.write)(value, output.subslice(index * ty.stride()..(index + 1) * ty.stride()));
    }
}
