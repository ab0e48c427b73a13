//! Data on the GPU: records, indices, uniform blocks, and views of them.
//!
//! Each public buffer type wraps a [`RawBuffer`], which vertex arrays and programs share. A raw
//! buffer's length never exceeds what its GL buffer holds.

mod binding;
mod draw_list;
mod index;
mod raw;
mod ring;
mod shrink_policy;
mod stream;
mod streaming;
mod texture;
mod uniform;
mod vertex;
mod view;

pub(crate) use binding::VertexBinding;
pub(crate) use draw_list::DrawListBuffers;
pub use index::IndexBuffer;
pub(crate) use index::RawIndexBuffer;
pub(crate) use raw::{BufferAddress, MIN_BUFFER_SIZE, RawBuffer, copy_bytes};
use shrink_policy::ShrinkPolicy;
pub use stream::Stream;
pub(crate) use streaming::StreamingBuffer;
pub(crate) use texture::{TextureConfig, TextureKind};
pub use uniform::Block;
pub use vertex::Buffer;
pub use view::{Accessor, Bytes, View, ViewBuilder};
pub(crate) use view::{ElementSource, RawView, ViewSource};
