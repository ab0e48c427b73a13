//! Programs: linking, the checks against a layout, uniforms, and attached buffers.
//!
//! Each input that a [`Program`] reads comes from a field of its layout, of the same type.

mod fetch;
mod inputs;
mod link;
mod linked;
mod resources;
mod stages;
mod suggest;
mod uniform;

use std::fmt;
use std::marker::PhantomData;

pub(crate) use fetch::FetchSampler;
pub(crate) use linked::LinkedProgram;
pub use resources::Attach;
pub(crate) use resources::{
    Attachment, AttachmentType, ClampProgram, CountedCommand, DrawCounters,
};
pub use uniform::{Uniform, UniformSlice};

use crate::backend::ProgramHandle;
use crate::context::{Context, handle_getters};
use crate::error::Error;
use crate::format::UniformType;
use crate::glsl::Shaders;
use crate::layout::VertexLayout;

/// A linked program whose inputs agree with the layout `L`.
///
/// ```
/// use instancing_core::{Context, Error, Program, VertexLayout};
///
/// #[derive(VertexLayout)]
/// struct Vertex {
///     position: [f32; 2],
/// }
///
/// fn set_zoom(gl: &Context) -> Result<(), Error> {
///     let program = Program::<Vertex>::new(
///         gl,
///         "#pragma vertex_layout
///          uniform float zoom;
///          void main() { gl_Position = vec4(position * zoom, 0, 1); }",
///         "out vec4 color; void main() { color = vec4(1); }",
///     )?;
///     let zoom = program.uniform::<f32>("zoom")?;
///     program.bind().set(&zoom, 2.0)?;
///
///     assert!(program.uniform::<i32>("zoom").is_err());
///     Ok(())
/// }
/// # set_zoom(&stage::headless().unwrap().1).unwrap();
/// ```
pub struct Program<L> {
    pub(crate) linked: LinkedProgram,
    layout: PhantomData<fn() -> L>,
}

impl<L: VertexLayout> Program<L> {
    /// Compiles and links a vertex and a fragment shader. It is [`link`](Self::link) with
    /// [`Shaders::new`].
    ///
    /// # Errors
    ///
    /// As [`link`](Self::link).
    pub fn new(gl: &Context, vertex: &str, fragment: &str) -> Result<Self, Error> {
        Self::link(gl, &Shaders::new(vertex, fragment))
    }

    /// Compiles and links `shaders`.
    ///
    /// - The line `#pragma vertex_layout` in the vertex shader becomes [`L::GLSL`](VertexLayout::GLSL).
    ///   A shader may declare its inputs itself instead, with or without locations.
    /// - A source with no `#version` gets the lowest that the program needs, from `330 core` or
    ///   `300 es` up. On ES it follows a stage that has one, and gets `highp` for every type.
    /// - Each input that the shader uses must match a field in name, location and type, except that
    ///   a `vec4` may take a field with fewer components. It may not take one `u32` or `i32`, since
    ///   that is nearly always a packed colour.
    ///
    /// # Errors
    ///
    /// If the context is lost or lacks a stage or a field's format, a define or an include is invalid,
    /// a shader does not compile or link, or an input disagrees with `L`. Messages quote your own
    /// files and lines.
    pub fn link(gl: &Context, shaders: &Shaders) -> Result<Self, Error> {
        link::link_for_drawing::<L>(gl.device(), shaders).map(Self::from_linked)
    }

    /// Checks a program of your own against `L`. It is not deleted on drop.
    ///
    /// Leave its shaders attached. Their source tells which primitives it takes, whether it writes
    /// `gl_PointSize`, and how long its arrays are, which GL does not report.
    ///
    /// # Errors
    ///
    /// If `id` is not a linked program that draws, an input disagrees with `L`, or the context cannot
    /// read a field or is lost.
    ///
    /// # Safety
    ///
    /// You do not delete or relink the program while the result is in use.
    #[cfg(not(all(target_family = "wasm", not(target_os = "emscripten"))))]
    pub unsafe fn from_raw(gl: &Context, id: u32) -> Result<Self, Error> {
        link::borrow_program::<L>(gl.device(), ProgramHandle::from_id(id)).map(Self::from_linked)
    }

    /// As `from_raw`, for a `glow::Program`.
    ///
    /// glow returns neither the attached shaders nor their source, so the stages are inferred from
    /// the number of shaders. If a stage consists of several shaders, detach them first: otherwise a
    /// query about a missing stage raises `GL_INVALID_OPERATION`.
    ///
    /// # Errors
    ///
    /// As `from_raw`.
    ///
    /// # Safety
    ///
    /// The program is of this context, and you do not delete or relink it while the result is in use.
    #[cfg(any(feature = "glow-017", feature = "glow-018"))]
    pub unsafe fn from_glow(
        gl: &Context,
        program: impl crate::backend::glow_interop::GlowProgram,
    ) -> Result<Self, Error> {
        let handle: Option<ProgramHandle> = program.into_handle();
        link::borrow_program::<L>(gl.device(), handle).map(Self::from_linked)
    }
}

impl<L> Program<L> {
    pub(crate) fn from_linked(linked: LinkedProgram) -> Self {
        Self { linked, layout: PhantomData }
    }

    /// Attaches `resource` to the shader's block `name`, inside or outside a pass: a
    /// [`Block`](crate::Block) to a uniform block, and with the feature `compute` a `Buffer` or a
    /// `Stream` to storage, or `CountedDraws` to a counter.
    ///
    /// The program shares `resource`, reads later writes to it, and binds it in each pass until
    /// another is attached as `name`. Attaching another of the same type makes no GL query. If the
    /// shader declares `name` and the driver has removed it as unused, the call succeeds.
    ///
    /// # Errors
    ///
    /// If the shader declares nothing called `name`, its type or layout differs from that of
    /// `resource`, `resource` belongs to another context, or the context is lost. The previous
    /// attachment stays.
    pub fn attach(&self, name: &str, resource: &(impl Attach + ?Sized)) -> Result<(), Error> {
        self.linked.attach(name, resource.attachment())
    }

    /// Finds a uniform, and checks that it takes a `T` (see [`UniformType`]).
    ///
    /// An array's plain name takes a Rust array that fills it. A name like `"bones[2]"` takes that
    /// element, or an array from there on. More values than the source declares are an error. If the
    /// declared length is not a literal, or one macro or constant that is, surplus values are ignored.
    ///
    /// # Errors
    ///
    /// If the program has no such active uniform, its type is not `T`, or the context is lost.
    pub fn uniform<T: UniformType>(&self, name: &str) -> Result<Uniform<T>, Error> {
        self.uniform_if_active(name)?.ok_or_else(|| self.linked.uniforms.inactive_error(name))
    }

    /// As [`uniform`](Self::uniform), but `None` if the program has no such active uniform. It suits
    /// programs that share a shader's source, and each use part of it.
    ///
    /// # Errors
    ///
    /// If its type is not `T`, `name` is a struct or a block, or the context is lost.
    pub fn uniform_if_active<T: UniformType>(
        &self,
        name: &str,
    ) -> Result<Option<Uniform<T>>, Error> {
        Uniform::find(&self.linked, name)
    }

    /// Finds a uniform array of `T`, for values whose number is known only at run time, such as a
    /// skeleton's joints. [`Pass::set_slice`](crate::Pass::set_slice) sets it.
    ///
    /// # Errors
    ///
    /// As [`uniform`](Self::uniform).
    pub fn uniform_slice<T: UniformType + Copy>(
        &self,
        name: &str,
    ) -> Result<UniformSlice<T>, Error> {
        UniformSlice::find(&self.linked, name)?
            .ok_or_else(|| self.linked.uniforms.inactive_error(name))
    }

    handle_getters!(GlowProgram, |program| program.linked.object.handle);
}

impl<L> fmt::Debug for Program<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Program")
            .field("layout", &std::any::type_name::<L>())
            .field("name", &self.linked.object.handle.id())
            .finish()
    }
}
