//! The types of single fields: stored components, their conversion, and the GLSL type.
//!
//! This module is plain data and `const fn`s. It does not depend on layouts or on GL calls.

#[cfg(feature = "glam-034")]
mod glam;
mod glsl_type;
#[cfg(feature = "nalgebra-035")]
mod nalgebra;
mod packed;
mod uniform;
mod vertex;

pub(crate) use glsl_type::{GlslType, Scalar};
pub use packed::{F10_11_11, I2_10_10_10, U2_10_10_10};
pub use uniform::{PlainUniform, UniformType};
pub(crate) use vertex::{ArrayError, Shape};
pub use vertex::{AttributeType, Component, Conversion, Format};
