//! Untyped bytes on the GPU, and the description of one input in them.

use std::fmt;
use std::rc::Rc;

use super::{ElementSource, InputSource};
use crate::buffer::RawBuffer;
use crate::context::{Context, Device, handle_getters};
use crate::error::{Error, error};
use crate::format::{Component, Conversion, Format, Scalar};
use crate::layout::Attribute;

/// Bytes on the GPU whose formats are known only at run time, such as a glTF buffer. It holds less
/// than 2 GiB. [`View::builder`](crate::View::builder) has an example.
///
/// A clone shares the GL buffer.
#[derive(Clone)]
pub struct Bytes {
    pub(super) raw: Rc<RawBuffer>,
}

impl Bytes {
    /// Uploads `bytes`, which may be empty.
    ///
    /// # Errors
    ///
    /// If the allocation fails, or the context is lost.
    pub fn new(gl: &Context, bytes: &[u8]) -> Result<Self, Error> {
        let raw = RawBuffer::new(gl.device(), "u8", 1)?;
        raw.replace(bytes)?;
        Ok(Self { raw: Rc::new(raw) })
    }

    /// Describes `count` elements of `components` numbers each. By default they
    /// start at byte 0 and are tightly packed.
    pub fn accessor(&self, component: Component, components: usize, count: usize) -> Accessor {
        Accessor {
            bytes: self.clone(),
            component,
            components,
            columns: 1,
            conversion: Conversion::default_for(component),
            count,
            offset: 0,
            stride: None,
        }
    }

    /// The number of bytes.
    #[must_use]
    pub fn len(&self) -> usize {
        self.raw.len()
    }

    /// Whether it has no bytes.
    #[must_use]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    handle_getters!(GlowBuffer, |bytes| bytes.raw.address().handle);
}

impl fmt::Debug for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Bytes").field("len", &self.len()).finish()
    }
}

/// The offset, stride and format of one input in some [`Bytes`]. It is checked by
/// [`ViewBuilder::build`](crate::ViewBuilder::build).
#[derive(Clone, Debug)]
#[must_use = "give it to `ViewBuilder::field`"]
pub struct Accessor {
    bytes: Bytes,
    component: Component,
    components: usize,
    columns: usize,
    conversion: Conversion,
    pub(super) count: usize,
    offset: usize,
    stride: Option<usize>,
}

impl Accessor {
    /// Sets the offset of the first element, in bytes.
    pub fn offset(self, bytes: usize) -> Self {
        Self { offset: bytes, ..self }
    }

    /// Sets the distance between the starts of consecutive elements, in bytes.
    pub fn stride(self, bytes: usize) -> Self {
        Self { stride: Some(bytes), ..self }
    }

    /// Its integers reach the shader as floats in 0..1 or -1..1.
    pub fn normalized(self) -> Self {
        Self { conversion: Conversion::Normalized, ..self }
    }

    /// Its integers reach the shader as floats of the same value.
    pub fn scaled(self) -> Self {
        Self { conversion: Conversion::Scaled, ..self }
    }

    /// Each element is a matrix of `columns` tightly packed columns.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// Checks it as the source of `input`. `subject` names that input in errors.
    pub(super) fn to_source(
        &self,
        subject: &str,
        input: &Attribute,
        device: &Rc<Device>,
    ) -> Result<InputSource, Error> {
        if !Rc::ptr_eq(&self.bytes.raw.device, device) {
            return Err(error!(
                Foreign,
                "{subject} is in `Bytes` of another `Context`: create them with this one"
            ));
        }
        let format = self.to_format(subject)?;
        self.check_shader_type(subject, format, input)?;
        let Self { component, conversion, count, offset, .. } = *self;
        let stride = self.stride.unwrap_or(format.byte_extent());
        let max_stride = device.capabilities().max_stride;
        if stride == 0 {
            return Err(error!(
                Range,
                "{subject} has a stride of 0: omit `.stride` for tight packing, or use `.constant`"
            ));
        }
        if stride > max_stride {
            return Err(error!(
                Unsupported,
                "{subject} has a stride of {stride}, and the context allows {max_stride}: repack it"
            ));
        }
        for (parameter, value) in [("an offset", offset), ("a stride", stride)] {
            if !value.is_multiple_of(component.size()) {
                return Err(error!(
                    Range,
                    "{subject} has {parameter} of {value}, which misaligns its `{component:?}`s: use a multiple of {}",
                    component.size()
                ));
            }
        }
        let last_index = count.checked_sub(1);
        let size = last_index
            .map_or(0, |last| last as u128 * stride as u128 + format.byte_extent() as u128);
        let (end, len) = (offset as u128 + size, self.bytes.len());
        if end > len as u128 {
            return Err(error!(
                Range,
                "{subject} has {count} elements that end at byte {end}, and there are {len} bytes: check its count, offset and stride"
            ));
        }
        let buffer = Rc::clone(&self.bytes.raw);
        let elements = ElementSource { buffer, offset: offset as u32, stride: stride as u32 };
        Ok(InputSource { elements, format, conversion })
    }

    fn to_format(&self, subject: &str) -> Result<Format, Error> {
        let Self { component, components, columns, .. } = *self;
        let column = match component.packed_count() {
            None => Format::of(component).repeated(components, component.size()),
            Some(expected) if expected == components => Format::of(component),
            Some(expected) => {
                return Err(error!(
                    Mismatch,
                    "{subject} has {components} components, and `{component:?}` packs {expected}: pass {expected}"
                ));
            }
        };
        let format =
            if columns == 1 { column } else { column.repeated(columns, column.column_size()) };
        format.is_valid().then_some(format).ok_or_else(|| {
            error!(
                Mismatch,
                "{subject} has {components} components and {columns} columns: use 1 to 4 components, or for a matrix 2 to 4 of each"
            )
        })
    }

    fn check_shader_type(
        &self,
        subject: &str,
        format: Format,
        input: &Attribute,
    ) -> Result<(), Error> {
        let component = self.component;
        let is_converted = self.conversion != Conversion::default_for(component);
        if component.is_float() && is_converted {
            return Err(error!(
                Mismatch,
                "{subject} holds `{component:?}`, which is a float already: remove `.normalized()` or `.scaled()`"
            ));
        }
        if !component.is_float() && !is_converted && component.packed_count().is_some() {
            return Err(error!(
                Mismatch,
                "{subject} holds `{component:?}`, which GL reads only as floats: add `.normalized()` or `.scaled()`"
            ));
        }
        let (actual, expected) = (self.conversion.shader_type(format), input.shader_type());
        // GL drops a vector's surplus components, and takes missing ones from (0, 0, 0, 1). It does
        // not do that for doubles.
        let is_resizable = actual.scalar == expected.scalar
            && expected.scalar != Scalar::Double
            && (actual.columns, expected.columns) == (1, 1);
        let hint = match (self.conversion, expected.scalar) {
            _ if actual == expected || is_resizable => return Ok(()),
            (Conversion::Integer, Scalar::Float) => "add `.normalized()` or `.scaled()`",
            (Conversion::Integer, Scalar::Int | Scalar::Uint) => {
                "use integers of the same signedness"
            }
            _ if actual.scalar == expected.scalar => "use the same components and `.columns`",
            _ => "convert the data, or change the field's type",
        };
        Err(error!(
            Mismatch,
            "{subject} is a `{}`, and its accessor gives a `{}`: {hint}",
            expected.name(),
            actual.name()
        ))
    }
}
