//! Layouts as plain data: the descriptor that the derive emits, and the public result.

#![allow(missing_docs, reason = "only the output of the derive uses the descriptors")]

use super::text::Text;
use crate::format::{Conversion, Format, GlslType, Shape};

/// The minimum of `GL_MAX_VERTEX_ATTRIB_STRIDE`, which every device supports.
pub(super) const MAX_STRIDE: usize = 2048;

/// One input of the vertex shader. A matrix is one input, whatever its number of columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Attribute {
    /// The name in GLSL.
    pub name: &'static str,
    /// The name of the Rust field.
    pub field: &'static str,
    /// The name of the struct that declares the field.
    pub record: &'static str,
    /// The first location. A [fetched](Self::fetched) input uses none, and has `u32::MAX`.
    pub location: u32,
    /// The index of the input's buffer in [`BUFFERS`](crate::VertexLayout::BUFFERS).
    pub buffer: usize,
    /// The offset in that buffer's record, in bytes.
    pub offset: usize,
    /// The divisor of that buffer.
    pub divisor: u32,
    /// Whether that buffer is [fetched](BufferLayout::fetched).
    pub fetched: bool,
    /// The format in the buffer.
    pub format: Format,
    /// The conversion from `format` to the GLSL type.
    pub conversion: Conversion,
    /// Whether `location` comes from `#[location]`, and so is kept in a tuple or an outer struct.
    pub(super) has_explicit_location: bool,
}

impl Attribute {
    /// The type in GLSL, such as `"mat4x3"`.
    #[must_use]
    pub const fn glsl_type(&self) -> &'static str {
        self.shader_type().name()
    }

    /// The last location plus one, or 0 for a fetched input.
    pub(crate) const fn end_location(&self) -> u32 {
        if self.fetched { 0 } else { self.location.saturating_add(self.format.columns() as u32) }
    }

    pub(crate) const fn shader_type(&self) -> GlslType {
        self.conversion.shader_type(self.format)
    }
}

/// One buffer of a layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct BufferLayout {
    /// The name of the record type.
    pub record: &'static str,
    /// The size of one record, in bytes.
    pub stride: usize,
    /// The attribute divisor: 0 is per vertex, 1 is per instance, and n is every n instances.
    pub divisor: u32,
    /// Whether the shader reads the records from a texture instead of through vertex attributes, as
    /// `#[layout(fetch)]` requests.
    pub fetched: bool,
}

pub const fn describe_buffer<R>(record: &'static str, divisor: u32, fetched: bool) -> BufferLayout {
    BufferLayout { record, stride: size_of::<R>(), divisor, fetched }
}

/// A struct or a tuple as it was declared, before validation and location assignment.
#[derive(Clone, Copy, Debug)]
pub struct LayoutDescriptor {
    /// Empty for a tuple.
    pub name: &'static str,
    pub max_locations: u32,
    pub buffers: &'static [BufferLayout],
    pub fields: &'static [FieldDescriptor],
    /// The derive reports the errors of this layout at its fields, so uses do not repeat them.
    pub is_validated_by_derive: bool,
    /// The whole struct is known to be `NoUninit`, even if some of its fields are not.
    pub is_no_uninit: bool,
    /// The struct has `#[repr(C)]`, so its fields are in declaration order.
    pub is_repr_c: bool,
}

impl LayoutDescriptor {
    /// The name for messages: `Asteroid`, or `(Vertex, Instance)`.
    pub(crate) const fn type_name(&self) -> Text<512> {
        let mut text = Text::new();
        text.push(self.name);
        if self.name.is_empty() {
            text.push("(");
            let mut index = 0;
            while index < self.buffers.len() {
                text.push(if index == 0 { "" } else { ", " });
                text.push(self.buffers[index].record);
                index += 1;
            }
            text.push(")");
        }
        text
    }
}

/// A field of a struct or of a tuple.
#[derive(Clone, Copy, Debug)]
pub struct FieldDescriptor {
    pub name: &'static str,
    pub glsl_name: &'static str,
    pub buffer: usize,
    pub offset: usize,
    pub size: usize,
    pub location: Option<u32>,
    pub conversion: Option<Conversion>,
    pub kind: FieldKind,
    pub join: JoinPosition,
    /// The type is known to be `NoUninit`, which makes it sound to read the field as bytes.
    pub is_no_uninit: bool,
    pub is_copy: bool,
}

/// What a field contributes to the shader's inputs.
#[derive(Clone, Copy, Debug)]
pub enum FieldKind {
    /// One input. `format` describes a type of `size` bytes: the field's own, or its `as` type.
    Input { format: Format, size: usize },
    /// The inputs of a flattened record, or of a record in a tuple.
    Nested { attributes: &'static [Attribute], layout: &'static LayoutDescriptor, has_prefix: bool },
    /// Nothing, because of `#[layout(skip)]`.
    Skipped,
    /// An error: the field is an input, and its type is not an `AttributeType`.
    NotAttributeType,
    /// An error: the field is flattened, and its type is not `SingleRate`.
    NotSingleRate,
}

/// The position of a field among those with the same `#[layout(join = "..")]`.
#[derive(Clone, Copy, Debug)]
pub enum JoinPosition {
    NotJoined,
    /// The first of this many consecutive fields.
    First(usize),
    Subsequent,
}

impl FieldDescriptor {
    /// A field with no options. The derive sets the others with struct update syntax.
    pub const fn new<T>(name: &'static str, offset: usize, kind: FieldKind) -> Self {
        Self {
            name,
            glsl_name: name,
            buffer: 0,
            offset,
            size: size_of::<T>(),
            location: None,
            conversion: None,
            kind,
            join: JoinPosition::NotJoined,
            // An `AttributeType` is `Pod`. The derive overrides this for a field with `as`.
            is_no_uninit: matches!(kind, FieldKind::Input { .. }),
            is_copy: true,
        }
    }

    /// The format of the input that starts at this field: a vector if the field starts a join.
    pub(super) const fn input_format(&self, field_format: Format) -> Format {
        match (self.join, field_format.shape) {
            (JoinPosition::First(count), Shape::Scalar) => {
                field_format.repeated(count, field_format.component.size())
            }
            _ => field_format,
        }
    }
}
