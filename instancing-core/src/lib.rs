//! Instanced OpenGL drawing from one struct. The pointer calls, the divisors and the GLSL
//! declarations all come from [`#[derive(VertexLayout)]`](macro@VertexLayout), so they cannot
//! disagree, and no safe call reads outside a buffer.
#![cfg_attr(feature = "gl", doc = include_str!("overview.md"))]
#![cfg_attr(not(any(feature = "std", test)), no_std)]
#![cfg_attr(docsrs, feature(doc_cfg))]
#![deny(missing_docs, missing_debug_implementations)]
// Code that only a back end or the feature `compute` reaches is left to the linker without them.
#![cfg_attr(
    not(all(
        feature = "compute",
        any(feature = "gl", feature = "glow-017", feature = "glow-018")
    )),
    allow(dead_code, unused_imports)
)]

// Each module imports only those before it: see docs/architecture.md.
#[cfg(feature = "std")]
mod error;

mod format;

mod layout;

#[cfg(feature = "wgpu-31")]
pub mod wgpu;

pub mod glsl;

#[doc(hidden)]
pub mod __private;

pub use bytemuck;
#[cfg(feature = "std")]
pub use error::{Error, ErrorKind};
pub use format::{
    AttributeType, Component, Conversion, F10_11_11, Format, I2_10_10_10, PlainUniform,
    U2_10_10_10, UniformType,
};
#[cfg(feature = "std")]
pub use glsl::Shaders;
#[doc = include_str!("block.md")]
pub use instancing_derive::UniformBlock;
#[doc = include_str!("derive.md")]
pub use instancing_derive::VertexLayout;
#[cfg(feature = "std")]
pub use layout::bytes::record_bytes;
pub use layout::{
    Attribute, BufferLayout, Record, SingleRate, Storable, UniformBlock, VertexLayout,
};

cfg_select! {
    any(feature = "gl", feature = "glow-017", feature = "glow-018") => {
        mod validate;

        mod backend;

        mod context;

        mod buffer;

        mod vertex_array;

        mod program;

        mod draw;

        #[cfg(any(feature = "glow-017", feature = "glow-018"))]
        pub use backend::glow_interop::{GlowBuffer, GlowContext, GlowProgram, GlowVertexArray};
        pub use backend::workarounds::Workaround;
        pub use buffer::{Accessor, Block, Buffer, Bytes, IndexBuffer, Stream, View, ViewBuilder};
        pub use context::{Api, Capabilities, Context, FastPath, Options};
        pub use draw::Pass;
        #[cfg(feature = "compute")]
        pub use draw::compute::{Compute, CountedDraws};
        pub use program::{Attach, Program, Uniform, UniformSlice};
        pub use validate::{Draw, Index, Primitive};
        pub use vertex_array::{BufferOf, Buffers, VertexArray};
    }
    _ => {}
}
