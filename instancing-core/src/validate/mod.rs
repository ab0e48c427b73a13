//! Checks a [`Draw`] against buffer lengths and index values, and computes the GL call's arguments.
//!
//! Nothing here calls GL. Only [`ArrayBounds::validate`] creates a [`DrawCall`], and a draw call
//! reads nothing outside the buffers that it was validated against.

mod bounds;
mod call;
mod draw;
mod errors;
mod index_tree;
mod primitive;
#[cfg(test)]
mod tests;

pub(crate) use bounds::{ArrayBounds, BufferBounds};
pub(crate) use call::{DrawArguments, DrawCall, IndirectCommand, NativeBases, PointerOffsets};
pub use draw::Draw;
pub use index_tree::Index;
pub(crate) use index_tree::{IndexTree, IndexType};
pub use primitive::Primitive;
pub(crate) use primitive::PrimitiveSet;

/// The largest count, offset or size that fits in a `GLint`.
pub(crate) const GL_INT_MAX: u32 = i32::MAX as u32;
