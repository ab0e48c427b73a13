//! Vertex array objects: buffers joined under a layout.

mod buffers;
mod raw;
mod replica;
mod set_pointers;
mod unroll;

use std::fmt;
use std::marker::PhantomData;

pub use buffers::{BufferOf, Buffers};
pub(crate) use raw::RawVertexArray;
pub(crate) use replica::ReplicatedMesh;
pub(crate) use unroll::ProvokingVertex;

use crate::buffer::{IndexBuffer, RawIndexBuffer};
use crate::context::{Context, handle_getters};
use crate::error::Error;
use crate::glsl::codegen::fetch::has_fetched_buffer;
use crate::layout::VertexLayout;
use crate::validate::Index;

/// The buffers that a draw of layout `L` reads. It shares them: it borrows nothing, keeps them
/// alive, and reads every later write. Any [`Program<L>`](crate::Program) can draw it.
///
/// ```
/// use instancing_core::{Buffer, Context, Error, Stream, VertexArray, VertexLayout};
///
/// #[derive(VertexLayout)]
/// struct Dot {
///     corner: [f32; 2],
///     #[per_instance]
///     x: f32,
/// }
///
/// fn create_dots(gl: &Context) -> Result<(), Error> {
///     let mesh = Buffer::new(gl, &[DotPerVertex { corner: [0.0, 0.0] }])?;
///     let mut offsets = Stream::new(gl)?;
///     let dots = VertexArray::<Dot>::new(gl, (&mesh, &offsets))?;
///     offsets.write(&[DotPerInstance { x: 0.5 }; 100])?; // `dots` now has 100 instances
///     Ok(())
/// }
/// # create_dots(&stage::headless().unwrap().1).unwrap();
/// ```
pub struct VertexArray<L> {
    pub(crate) raw: RawVertexArray,
    layout: PhantomData<fn() -> L>,
}

impl<L: VertexLayout> VertexArray<L> {
    /// Takes one `&Buffer`, `&Stream` or `&View`, or a tuple of them. A struct with several rates
    /// takes its buffers in order of divisor, and a tuple of records in its own order.
    ///
    /// # Errors
    ///
    /// If the context cannot read a field or is lost, or a buffer belongs to another context.
    pub fn new(gl: &Context, buffers: impl Buffers<L::Records>) -> Result<Self, Error> {
        Self::with_indices(gl, buffers, None)
    }

    /// As [`new`](Self::new), for indexed draws. [`Draw::vertices`](crate::Draw::vertices) then
    /// selects a range of `indices`.
    ///
    /// # Errors
    ///
    /// As [`new`](Self::new).
    pub fn indexed<I: Index>(
        gl: &Context,
        buffers: impl Buffers<L::Records>,
        indices: &IndexBuffer<I>,
    ) -> Result<Self, Error> {
        Self::with_indices(gl, buffers, Some(&indices.raw))
    }

    fn with_indices(
        gl: &Context,
        buffers: impl Buffers<L::Records>,
        indices: Option<&RawIndexBuffer>,
    ) -> Result<Self, Error> {
        gl.device().capabilities().check_layout(L::ATTRIBUTES, L::BUFFERS)?;
        let views = buffers.into_views().into_iter().enumerate().collect();
        let raw = RawVertexArray::new(gl.device(), L::ATTRIBUTES, L::BUFFERS, views, indices)?;
        Ok(Self { raw, layout: PhantomData })
    }

    handle_getters!(
        /// From then on each write updates its pointers at once, so your draws read the latest records.
        ///
        /// With `#[layout(fetch)]` the call fails the build, since only a [`Pass`](crate::Pass) binds
        /// the textures that such a layout is read from.
        GlowVertexArray,
        |array| {
            const { check_not_fetched::<L>() };
            array.raw.expose_handle()
        }
    );
}

#[track_caller]
const fn check_not_fetched<L: VertexLayout>() {
    assert!(
        !has_fetched_buffer::<L>(),
        "a vertex array whose layout has `#[layout(fetch)]` has no GL name to draw with, because only the library's draws bind its textures: draw it with a `Pass`, or remove `fetch`"
    );
}

impl<L> fmt::Debug for VertexArray<L> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.raw.fmt(f)
    }
}
