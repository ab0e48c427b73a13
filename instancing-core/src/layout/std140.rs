//! The std140 layout rules (OpenGL 4.6, section 7.6.2.2): offsets, sizes and strides in a block.

use super::errors::ErrorList;
use super::identifier::is_builtin_function;
use super::text::Arg::Num;
use super::validate::AS_SIZE_ERROR;
use crate::format::{GlslType, Scalar};

/// The minimum alignment of a struct, an array element and a matrix column.
const VEC4_ALIGNMENT: usize = 16;

/// A uniform block, or a struct inside one.
#[derive(Debug, PartialEq)]
pub struct Struct {
    pub(crate) name: &'static str,
    pub(crate) members: &'static [Member],
    pub(crate) size: usize,
    alignment: usize,
    pub(crate) has_doubles: bool,
}

/// A member of a uniform block, or of a struct inside one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// The name of the Rust field.
    field: &'static str,
    /// The name in GLSL.
    pub(crate) name: &'static str,
    /// If `error` is set, this is a placeholder.
    pub(crate) ty: Type,
    error: Option<TypeError>,
    /// The offset in the struct, in bytes.
    pub offset: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Type {
    pub(crate) element: Element,
    /// The array length, or `None` if the type is not an array.
    pub(crate) len: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Element {
    Value(GlslType),
    Struct(&'static Struct),
}

/// The reason why a field has no GLSL type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum TypeError {
    Unsupported,
    EmptyArray,
    ArrayOfArrays,
    /// The field has `#[layout(array)]`, and its type is not an array.
    NotAnArray,
    /// The field has `#[layout(as = ..)]`, and its own type is not `NoUninit`.
    AsSource,
    /// The type in `#[layout(as = ..)]` is not a `Pod` uniform type.
    AsTarget,
    AsSize {
        field_size: usize,
        target_size: usize,
    },
}

/// The distance in bytes between the columns of a matrix, and between the vectors of an array.
pub(crate) const fn column_stride(ty: GlslType) -> usize {
    ty.column_size().next_multiple_of(VEC4_ALIGNMENT)
}

impl Type {
    /// The distance in bytes between the elements of an array of `self.element`.
    pub(crate) const fn stride(self) -> usize {
        match self.element {
            Element::Value(ty) => ty.columns as usize * column_stride(ty),
            Element::Struct(nested) => nested.size,
        }
    }

    const fn size(self) -> usize {
        match (self.element, self.len) {
            // Only a scalar or a vector is not padded to its stride.
            (Element::Value(ty), None) if ty.columns == 1 => ty.column_size(),
            (_, None) => self.stride(),
            (_, Some(len)) => self.stride() * len,
        }
    }

    const fn alignment(self) -> usize {
        match (self.element, self.len) {
            (Element::Value(ty), None) if ty.columns == 1 => ty.column_size().next_power_of_two(),
            (Element::Value(ty), _) => column_stride(ty),
            (Element::Struct(nested), _) => nested.alignment,
        }
    }
}

impl Member {
    pub(super) const fn new(
        field: &'static str,
        name: &'static str,
        ty: Result<Type, TypeError>,
    ) -> Self {
        const FLOAT: Element = Element::Value(GlslType::new(Scalar::Float, 1, 1));
        let (ty, error) = match ty {
            Ok(ty) => (ty, None),
            Err(error) => (Type { element: FLOAT, len: None }, Some(error)),
        };
        Self { field, name, ty, error, offset: 0 }
    }

    /// Panics if this member of the struct `struct_name` has no GLSL type.
    #[track_caller]
    pub const fn report_error(&self, struct_name: &str) {
        let Some(error) = self.error else { return };
        let (template, args): (_, &[_]) = match error {
            TypeError::Unsupported => (
                "has a type that a uniform block cannot hold; expected `f32`, `i32`, `u32`, `bool`, `f64`, or an array of them\n\
                 help: for your own enum or newtype, derive `bytemuck::NoUninit` and add `#[layout(as = u32)]`\n\
                 help: for another crate's type, enable its feature (`glam-034`, `nalgebra-035`), or implement `UniformType` and `Copy`\n\
                 help: for a nested struct, derive `UniformBlock`; for data that the shader does not read, add `#[layout(skip)]`",
                &[],
            ),
            TypeError::EmptyArray => (
                "is an array of length 0; expected at least 1\n\
                 help: add an element, or remove the field",
                &[],
            ),
            TypeError::ArrayOfArrays => (
                "is an array of arrays, which GLSL 330 does not support\n\
                 help: use one longer array, or an array of structs",
                &[],
            ),
            TypeError::NotAnArray => (
                "has `#[layout(array)]`, but its type is not an array\n\
                 help: use `[T; N]`, or remove `array`",
                &[],
            ),
            TypeError::AsSource => (
                "has `#[layout(as = ..)]`, but its type is not known to be `bytemuck::NoUninit`, so it may have padding\n\
                 help: derive `bytemuck::NoUninit` for the type, which requires a `repr` such as `u32`, `transparent` or `C`, or implement `UniformType` and remove `as`\n\
                 help: for a type parameter, add the bound `T: bytemuck::NoUninit` to the struct definition",
                &[],
            ),
            TypeError::AsTarget => (
                "has an unsupported type in `#[layout(as = ..)]`; expected `f32`, `i32`, `u32`, `f64`, or an array of them\n\
                 help: give an enum `#[repr(u32)]`; a `bool` needs no `as` in a uniform block",
                &[],
            ),
            TypeError::AsSize { field_size, target_size } => {
                (AS_SIZE_ERROR, &[Num(field_size), Num(target_size)])
            }
        };
        let mut errors = ErrorList::new();
        errors.add_field_error(self.field, struct_name, template, args);
        errors.report_all();
    }
}

/// Sets the `offset` of each member.
pub const fn assign_offsets<const N: usize>(mut members: [Member; N]) -> [Member; N] {
    let mut end_offset = 0_usize;
    let mut index = 0;
    while index < N {
        let member = &mut members[index];
        member.offset = end_offset.next_multiple_of(member.ty.alignment());
        end_offset = member.offset + member.ty.size();
        index += 1;
    }
    members
}

impl Struct {
    /// `members` is the result of [`assign_offsets`]. The derive cannot report the errors of a generic
    /// struct at its definition, so this function panics with them.
    #[track_caller]
    pub(super) const fn new(
        name: &'static str,
        members: &'static [Member],
        is_generic: bool,
    ) -> Self {
        let mut layout =
            Self { name, members, size: 0, alignment: VEC4_ALIGNMENT, has_doubles: false };
        let mut remaining = members;
        while let [member, rest @ ..] = remaining {
            if is_generic {
                member.report_error(name);
            }
            if member.ty.alignment() > layout.alignment {
                layout.alignment = member.ty.alignment();
            }
            layout.size = (member.offset + member.ty.size()).next_multiple_of(layout.alignment);
            layout.has_doubles |= match member.ty.element {
                Element::Value(ty) => matches!(ty.scalar, Scalar::Double),
                Element::Struct(nested) => nested.has_doubles,
            };
            remaining = rest;
        }
        layout
    }

    /// Panics unless each member's name is valid at global scope, as in a block with no instance name.
    #[track_caller]
    pub(crate) const fn check_global_names(&self) {
        let mut errors = ErrorList::new();
        let mut members = self.members;
        while let [member, rest @ ..] = members {
            if is_builtin_function(member.name) {
                errors.add_field_error(
                    member.field,
                    self.name,
                    "would be a global name in the shader, where it hides a built-in GLSL function\n\
                     help: rename the field, or add `#[layout(rename = \"..\")]`",
                    &[],
                );
            }
            members = rest;
        }
        errors.report_all();
    }
}
