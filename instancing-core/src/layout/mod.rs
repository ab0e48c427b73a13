//! The memory layout of structs: buffers, offsets and locations for vertex inputs, and std140
//! offsets for uniform blocks.
//!
//! Layouts are computed and validated by `const fn`s, without GL, so a layout that GL cannot read
//! is a compile error. The derives describe a struct with the types in `descriptor` and `std140`.

pub(crate) mod block;
pub(crate) mod bytes;
pub(crate) mod descriptor;
pub(crate) mod errors;
pub(crate) mod locations;
pub(crate) mod padding;
pub(crate) mod std140;
#[cfg(test)]
mod tests;
pub(crate) mod text;
pub(crate) mod traits;
pub(crate) mod validate;
pub(crate) mod view;

// Declares `mod identifier` from instancing-derive/src/identifier.rs, so that both crates apply the
// same rules to GLSL names.
instancing_derive::declare_identifier_module!();

pub use block::UniformBlock;
pub use descriptor::{Attribute, BufferLayout};
pub use traits::{Record, SingleRate, Storable, VertexLayout};
