//! The arguments of the attribute pointer calls.

use super::consts::*;
use super::{Backend, ByteOffset};
use crate::format::{Component, Conversion};
use crate::layout::Attribute;

/// The format of one attribute location. A matrix has one for each column.
pub(crate) struct AttributePointer {
    pub(crate) location: u32,
    /// The component count, or `GL_BGRA`.
    size: i32,
    gl_type: u32,
    conversion: Conversion,
    /// From the start of the record, in bytes.
    relative_offset: u32,
}

impl AttributePointer {
    pub(crate) fn new(input: &Attribute, column: usize) -> Self {
        let &Attribute { format, conversion, .. } = input;
        let is_bgra = conversion == Conversion::NormalizedBgra;
        Self {
            location: input.location + column as u32,
            size: if is_bgra { BGRA } else { format.components() as i32 },
            gl_type: get_gl_type(format.component()),
            conversion,
            relative_offset: (input.offset + column * format.column_stride()) as u32,
        }
    }

    fn is_normalized(&self) -> bool {
        matches!(self.conversion, Conversion::Normalized | Conversion::NormalizedBgra)
    }

    /// Calls `glVertexAttrib*Pointer` for records that start at byte `offset`.
    ///
    /// # Safety
    ///
    /// A buffer is bound to `GL_ARRAY_BUFFER`.
    pub(crate) unsafe fn set_pointer(&self, gl: &Backend, stride: u32, offset: u32) {
        let &Self { location, size, gl_type: ty, .. } = self;
        let (stride, offset) = (stride as i32, ByteOffset(offset + self.relative_offset));
        // SAFETY: the caller has bound a buffer.
        unsafe {
            match self.conversion {
                Conversion::Integer => {
                    gl.vertex_attrib_i_pointer(location, size, ty, stride, offset)
                }
                Conversion::Double => {
                    gl.vertex_attrib_l_pointer(location, size, ty, stride, offset)
                }
                _ => gl.vertex_attrib_pointer(
                    location,
                    size,
                    ty,
                    self.is_normalized(),
                    stride,
                    offset,
                ),
            }
        }
    }

    /// Calls `glVertexAttrib*Format`.
    pub(crate) fn set_format(&self, gl: &Backend) {
        let &Self { location, size, gl_type: ty, relative_offset: offset, .. } = self;
        match self.conversion {
            Conversion::Integer => gl.vertex_attrib_i_format(location, size, ty, offset),
            Conversion::Double => gl.vertex_attrib_l_format(location, size, ty, offset),
            _ => gl.vertex_attrib_format(location, size, ty, self.is_normalized(), offset),
        }
    }
}

fn get_gl_type(component: Component) -> u32 {
    match component {
        Component::I8 => BYTE,
        Component::U8 => UNSIGNED_BYTE,
        Component::I16 => SHORT,
        Component::U16 => UNSIGNED_SHORT,
        Component::I32 => INT,
        Component::U32 => UNSIGNED_INT,
        Component::F16 => HALF_FLOAT,
        Component::F32 => FLOAT,
        Component::F64 => DOUBLE,
        Component::I2_10_10_10 => INT_2_10_10_10_REV,
        Component::U2_10_10_10 => UNSIGNED_INT_2_10_10_10_REV,
        Component::F10_11_11 => UNSIGNED_INT_10F_11F_11F_REV,
    }
}
