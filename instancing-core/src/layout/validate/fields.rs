//! Checks of single fields: type, size, conversion, alignment and stride.

use super::Validator;
use crate::format::{ArrayError, Conversion, Format, Shape};
use crate::layout::descriptor::{Attribute, FieldKind, JoinPosition, MAX_STRIDE};
use crate::layout::identifier::{Scope, check_identifier};
use crate::layout::text::Arg::{Num, Str};

impl Validator<'_> {
    pub(super) const fn check_fields(&mut self) {
        let layout = self.layout;
        let mut index = 0;
        while index < layout.fields.len() {
            let field = &layout.fields[index];
            if self.check_type(index) && !field.is_copy {
                self.reject_field(
                    index,
                    "has a type that is not `Copy`, which the generated record `{}` requires\n\
                     help: derive `Clone` and `Copy` for the type, or move the field out of this struct",
                    &[Str(layout.buffers[field.buffer].record)],
                );
            }
            index += 1;
        }
        let mut buffer = 0;
        while buffer < layout.buffers.len() {
            if layout.buffers[buffer].stride > MAX_STRIDE {
                self.reject_stride(buffer);
            }
            buffer += 1;
        }
    }

    const fn check_type(&mut self, index: usize) -> bool {
        let field = &self.layout.fields[index];
        match field.kind {
            FieldKind::Input { format, size } if matches!(field.join, JoinPosition::Subsequent) => {
                self.check_size(index, format, size)
            }
            FieldKind::Input { format, size } => {
                self.check_join(index)
                    && self.check_shape(index, format)
                    && self.check_size(index, format, size)
                    && self.check_conversion(index, field.input_format(format))
                    && self.check_alignment(index, field.offset, format)
            }
            FieldKind::Nested { attributes, layout, has_prefix } => {
                self.check_nested(index, attributes, layout.buffers[0].divisor)
                    && (!has_prefix || self.check_prefixed_names(index, attributes))
            }
            FieldKind::Skipped => true,
            FieldKind::NotAttributeType => self.reject_field(
                index,
                "has a type that GL cannot read; expected `f32`, `f64`, an integer of up to 32 bits (`u32` for a `usize`), or an array of them\n\
                 help: for a `bool`, add `#[layout(as = u8)]`\n\
                 help: for your own enum or newtype, derive `bytemuck::NoUninit` and add `#[layout(as = u32)]`, or derive `bytemuck::Pod` and implement `AttributeType`\n\
                 help: for another crate's type, enable its feature (`glam-034`, `nalgebra-035`, `half`), add `#[layout(as = [f32; 3])]` if it is `NoUninit`, or store an array\n\
                 help: for a nested struct, add `#[layout(flatten)]`; for data that the shader does not read, add `#[layout(skip)]`",
                &[],
            ),
            FieldKind::NotSingleRate => self.reject_field(
                index,
                "cannot be flattened; expected a type that derives `VertexLayout`, with the same divisor on all fields",
                &[],
            ),
        }
    }

    const fn check_shape(&mut self, index: usize, format: Format) -> bool {
        let Shape::Invalid(error) = format.shape else { return true };
        match error {
            ArrayError::ComponentCount(count) => self.reject_field(
                index,
                "is an array of {} scalars; expected a vector of 1 to 4\n\
                 help: write a matrix as an array of columns, like `[[f32; 4]; 4]`, or split the field",
                &[Num(count)],
            ),
            ArrayError::ColumnCount(count) => self.reject_field(
                index,
                "is an array of {} vectors; expected a matrix of 2 to 4 columns\n\
                 help: use one field for each vector",
                &[Num(count)],
            ),
            ArrayError::SingleRow => self.reject_field(
                index,
                "is a matrix with 1 row; expected 2 to 4 rows\n\
                 help: use a vector, like `[f32; 3]`",
                &[],
            ),
            ArrayError::MatrixElements => self.reject_field(
                index,
                "is an array of matrices; expected a scalar, a vector or one matrix\n\
                 help: use one field for each matrix",
                &[],
            ),
            ArrayError::ElementSize(size) => self.reject_field(
                index,
                "is an array whose elements have {} bytes; expected {}, the size of the scalar in each\n\
                 help: use an array of the scalar type",
                &[Num(size), Num(format.component.size())],
            ),
        }
    }

    /// `type_size` is the size of the type that `format` belongs to, which `as` may have replaced.
    const fn check_size(&mut self, index: usize, format: Format, type_size: usize) -> bool {
        let field_size = self.layout.fields[index].size;
        if type_size != field_size {
            return self.reject_field(
                index,
                super::AS_SIZE_ERROR,
                &[Num(field_size), Num(type_size)],
            );
        }
        format.byte_extent() <= type_size
            || self.reject_field(
                index,
                "has {} bytes, but the `AttributeType::FORMAT` of its type reads {}\n\
                 help: use the `FORMAT` of the array that has the same memory layout as the type",
                &[Num(type_size), Num(format.byte_extent())],
            )
    }

    const fn check_conversion(&mut self, index: usize, format: Format) -> bool {
        let component = format.component;
        let is_integer = !component.is_float();
        let supports_bgra = component.supports_bgra() && matches!(format.shape, Shape::Vector(4));
        let message = match self.layout.fields[index].conversion {
            None if is_integer && component.packed_count().is_some() => {
                "has a packed integer type and no conversion, but GL reads such a type only as floats\n\
                 help: add `#[normalized]` or `#[layout(scaled)]`"
            }
            None if is_integer && format.columns() > 1 => {
                "is a matrix of integers, but GLSL has only floating-point matrices\n\
                 help: use floats, or add `#[normalized]` or `#[layout(scaled)]`"
            }
            Some(Conversion::NormalizedBgra) if !supports_bgra => {
                "has `bgra` on a type that does not support it; expected `[u8; 4]` or a 2_10_10_10 type\n\
                 help: change the type, or remove `bgra`"
            }
            Some(Conversion::Scaled) if !is_integer => {
                "has `#[layout(scaled)]` on floats; expected an integer type\n\
                 help: remove `scaled`"
            }
            Some(Conversion::Normalized) if !is_integer => {
                "has `#[normalized]` on floats; expected integers, which it maps to 0..1 or -1..1\n\
                 help: remove `#[normalized]`, or store integers, like `[u8; 4]`"
            }
            _ => return true,
        };
        self.reject_field(index, message, &[])
    }

    /// `offset` is the start of a value of `format` in the record of the field at `index`.
    const fn check_alignment(&mut self, index: usize, offset: usize, format: Format) -> bool {
        let alignment = format.component.size();
        let stride = self.layout.buffers[self.layout.fields[index].buffer].stride;
        let (parameter, value) = if !offset.is_multiple_of(alignment) {
            ("offset", offset)
        } else if !stride.is_multiple_of(alignment) {
            ("record size", stride)
        } else if !format.column_stride().is_multiple_of(alignment) {
            ("column stride", format.column_stride())
        } else {
            return true;
        };
        self.reject_field(
            index,
            "is misaligned: its {} is {}; expected a multiple of {}, the component size\n\
             help: remove `packed` from the `repr`, or add a `#[layout(skip)]` field as padding",
            &[Str(parameter), Num(value), Num(alignment)],
        )
    }

    /// Checks the fields of the join that starts at `start`, if one does, up to the first error.
    const fn check_join(&mut self, start: usize) -> bool {
        let first = &self.layout.fields[start];
        let (JoinPosition::First(count), FieldKind::Input { format: first_format, .. }) =
            (first.join, first.kind)
        else {
            return true;
        };
        let mut index = start;
        while index < start + count {
            let field = &self.layout.fields[index];
            // `check_type` reports an unsupported type, or an `as` type of the wrong size.
            let FieldKind::Input { format, size } = field.kind else { return false };
            if size != field.size {
                return true;
            }
            let expected_offset = first.offset + (index - start) * size;
            let name = Str(field.glsl_name);
            if !matches!(format.shape, Shape::Scalar) || size != format.component.size() {
                return self.reject_field(
                    index,
                    "joins `{}`, but is not a scalar; expected a type like `f32` or `u8`",
                    &[name],
                );
            } else if format.component as u8 != first_format.component as u8 {
                return self.reject_field(
                    index,
                    "joins `{}` with the type `{}`; expected `{}`, the type of the previous field",
                    &[
                        name,
                        Str(format.component.rust_name()),
                        Str(first_format.component.rust_name()),
                    ],
                );
            } else if field.offset != expected_offset {
                return self.reject_field(
                    index,
                    "joins `{}` at offset {}; expected {}, directly after the previous field\n\
                     help: add `#[repr(C)]` to the struct",
                    &[name, Num(field.offset), Num(expected_offset)],
                );
            }
            index += 1;
        }
        true
    }

    const fn check_nested(
        &mut self,
        index: usize,
        mut inputs: &[Attribute],
        nested_divisor: u32,
    ) -> bool {
        let field = &self.layout.fields[index];
        let divisor = self.layout.buffers[field.buffer].divisor;
        if nested_divisor != 0 && nested_divisor != divisor {
            return self.reject_field(
                index,
                "has divisor {}; expected {}, the divisor of the struct that it flattens\n\
                 help: add `#[divisor({})]` to the field, or remove the divisor from that struct",
                &[
                    Num(divisor as usize),
                    Num(nested_divisor as usize),
                    Num(nested_divisor as usize),
                ],
            );
        }
        if let (Some(location), [first, ..]) = (field.location, inputs)
            && first.has_explicit_location
            && first.location != location
        {
            return self.reject_field(
                index,
                "has `#[location({})]`, but its first input `{}` has `#[location({})]`\n\
                 help: remove one of them",
                &[Num(location as usize), Str(first.field), Num(first.location as usize)],
            );
        }
        while let [input, rest @ ..] = inputs
            && self.check_alignment(index, field.offset + input.offset, input.format)
        {
            inputs = rest;
        }
        inputs.is_empty()
    }

    /// The derive cannot check these names, because it does not see the nested struct.
    const fn check_prefixed_names(&mut self, index: usize, mut inputs: &[Attribute]) -> bool {
        while let [input, rest @ ..] = inputs {
            if let Err(reason) = check_identifier(input.name, Scope::Global) {
                return self.reject_field(
                    index,
                    "gives `{}::{}` the invalid GLSL name `{}`: {}\n\
                     help: choose another `prefix`",
                    &[Str(input.record), Str(input.field), Str(input.name), Str(reason)],
                );
            }
            inputs = rest;
        }
        true
    }

    /// Reports the stride of `buffer` at its largest field, unless that field has another error.
    const fn reject_stride(&mut self, buffer: usize) {
        let fields = self.layout.fields;
        let mut largest_index: Option<usize> = None;
        let mut index = 0;
        while index < fields.len() {
            if fields[index].buffer == buffer
                && !matches!(largest_index, Some(other) if fields[other].size >= fields[index].size)
            {
                largest_index = Some(index);
            }
            index += 1;
        }
        if let Some(index) = largest_index
            && !self.errors.contains_field(index)
        {
            let buffer = &self.layout.buffers[buffer];
            self.reject_field(
                index,
                "has {} bytes, and the stride of `{}` is {}; expected a stride of at most {}\n\
                 help: move data that the shader does not read out of the struct",
                &[Num(fields[index].size), Str(buffer.record), Num(buffer.stride), Num(MAX_STRIDE)],
            );
        }
    }
}
