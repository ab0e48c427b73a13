//! Builds a view from a source for each input.

use std::fmt;
use std::marker::PhantomData;
use std::rc::Rc;

use super::{Accessor, Bytes, ElementSource, InputSource, RawView, View, ViewSource};
use crate::context::Context;
use crate::error::{Error, error};
use crate::format::{AttributeType, Conversion, Format};
use crate::layout::{Attribute, BufferLayout, SingleRate};

/// Builds a [`View`]. It comes from [`View::builder`].
#[must_use = "call `build`"]
pub struct ViewBuilder<R> {
    gl: Context,
    inputs: Vec<(String, InputSpec)>,
    /// The values of all the constants, which share a GL buffer.
    constants: Vec<u8>,
    record_type: PhantomData<fn() -> R>,
}

#[derive(Clone, Debug)]
enum InputSpec {
    Field(Accessor),
    Constant { format: Format, offset: usize },
}

impl<R: SingleRate> View<R> {
    /// Starts a view that takes each input from bytes in a format of their own, or from a constant.
    /// So one layout and one program can draw meshes that files store in different ways.
    ///
    /// ```
    /// use instancing_core::{Bytes, Component, Context, Error, VertexArray, VertexLayout, View};
    ///
    /// #[derive(VertexLayout)]
    /// struct Vertex { position: [f32; 3], uv: [f32; 2], color: [f32; 4] }
    ///
    /// fn load_mesh(gl: &Context) -> Result<(), Error> {
    ///     let (file, count) = ([0; 48], 3);
    ///     let bytes = Bytes::new(gl, &file)?;
    ///     let mesh = View::<Vertex>::builder(gl)
    ///         .field("position", bytes.accessor(Component::F32, 3, count).stride(16))
    ///         .field("uv", bytes.accessor(Component::U16, 2, count).normalized().offset(12).stride(16))
    ///         .constant("color", [1.0f32; 4])
    ///         .build()?;
    ///     let array = VertexArray::<Vertex>::new(gl, &mesh)?;
    ///     Ok(())
    /// }
    /// # load_mesh(&stage::headless().unwrap().1).unwrap();
    /// ```
    pub fn builder(gl: &Context) -> ViewBuilder<R> {
        ViewBuilder {
            gl: gl.clone(),
            inputs: Vec::new(),
            constants: Vec::new(),
            record_type: PhantomData,
        }
    }
}

impl<R: SingleRate> ViewBuilder<R> {
    /// Takes the input that the shader calls `name` from `accessor`. A vector may have more
    /// components than the input, or fewer: GL drops the rest, or fills them in from 0, 0, 0, 1.
    pub fn field(mut self, name: &str, accessor: Accessor) -> Self {
        self.inputs.push((name.to_owned(), InputSpec::Field(accessor)));
        self
    }

    /// Gives the input `name` one value, of its GLSL type, at every vertex and instance.
    pub fn constant<T: AttributeType>(mut self, name: &str, value: T) -> Self {
        let offset = self.constants.len().next_multiple_of(size_of::<f64>());
        self.constants.resize(offset, 0);
        self.constants.extend_from_slice(bytemuck::bytes_of(&value));
        // A type's format comes from safe code, which may claim more bytes than the type has.
        self.constants.resize(offset + size_of::<T>().max(T::FORMAT.byte_extent()), 0);
        self.inputs.push((name.to_owned(), InputSpec::Constant { format: T::FORMAT, offset }));
        self
    }

    /// The view, which is as long as its shortest accessor.
    ///
    /// # Errors
    ///
    /// If an input is missing, unknown or given twice, or its accessor has the wrong type, is
    /// misaligned, exceeds its bytes, or needs what the context lacks. The error names the input.
    pub fn build(self) -> Result<View<R>, Error> {
        self.gl.device().checked_backend()?;
        let record = R::BUFFERS[0].record;
        if R::BUFFERS[0].fetched {
            return Err(error!(
                Unsupported,
                "`{record}` is fetched in its own memory layout, so a built view cannot provide it: use a buffer of it, or remove `fetch`"
            ));
        }
        let names = || R::ATTRIBUTES.iter().map(|input| input.name);
        if let Some((name, _)) =
            self.inputs.iter().find(|(name, _)| !names().any(|known| known == name))
        {
            return Err(error!(
                Mismatch,
                "`{record}` has no input `{}`: use the shader's names, which are `{}`",
                name.escape_debug(),
                names().collect::<Vec<_>>().join("`, `"),
            ));
        }
        let mut constant_buffer = None;
        let inputs = R::ATTRIBUTES
            .iter()
            .map(|input| self.resolve_input(input, &mut constant_buffer))
            .collect::<Result<_, _>>()?;
        let counts = self.inputs.iter().filter_map(|(_, spec)| match spec {
            InputSpec::Field(accessor) => Some(accessor.count as u32),
            InputSpec::Constant { .. } => None,
        });
        Ok(View::new(RawView::new(ViewSource::Inputs { inputs, len: counts.min() })))
    }

    /// `constant_buffer` is created for the first input that is a constant.
    fn resolve_input(
        &self,
        input: &Attribute,
        constant_buffer: &mut Option<Bytes>,
    ) -> Result<InputSource, Error> {
        let subject = format!("input `{}` of `{}`", input.name, R::BUFFERS[0].record);
        let mut matching = self.inputs.iter().filter(|(name, _)| name == input.name);
        let source = match (matching.next(), matching.next()) {
            (None, _) => {
                return Err(error!(
                    Mismatch,
                    "{subject} was not given: add a `.field` or a `.constant` for it"
                ));
            }
            (Some(_), Some(_)) => {
                return Err(error!(Mismatch, "{subject} was given twice: remove one"));
            }
            (Some((_, InputSpec::Field(accessor))), None) => {
                accessor.to_source(&subject, input, self.gl.device())?
            }
            (Some(&(_, InputSpec::Constant { format, offset })), None) => {
                let conversion = Conversion::default_for(format.component());
                let expected = input.shader_type();
                if conversion.shader_type(format) != expected
                    || format.component().packed_count().is_some()
                    || !format.is_valid()
                {
                    return Err(error!(
                        Mismatch,
                        "{subject} is a `{}`, and its constant is not: give it as `{}`",
                        expected.name(),
                        expected.rust_name()
                    ));
                }
                let bytes = match constant_buffer {
                    Some(bytes) => bytes,
                    none => none.insert(Bytes::new(&self.gl, &self.constants)?),
                };
                let buffer = Rc::clone(&bytes.raw);
                let elements = ElementSource { buffer, offset: offset as u32, stride: 0 };
                InputSource { elements, format, conversion }
            }
        };
        // The vertex array that takes the view checks the locations.
        let mut stored = source.apply_format(*input);
        (stored.field, stored.location) = (input.name, 0);
        let buffer = BufferLayout { stride: source.elements.stride as usize, ..R::BUFFERS[0] };
        self.gl.capabilities().check_input(&stored, &buffer)?;
        Ok(source)
    }
}

impl<R> Clone for ViewBuilder<R> {
    fn clone(&self) -> Self {
        let Self { gl, inputs, constants, .. } = self;
        Self {
            gl: gl.clone(),
            inputs: inputs.clone(),
            constants: constants.clone(),
            record_type: PhantomData,
        }
    }
}

impl<R> fmt::Debug for ViewBuilder<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ViewBuilder").field(&self.inputs).finish()
    }
}
