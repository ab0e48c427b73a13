//! Shader text: stages, defines, `#include`, headers generated from layouts, and validation.
//!
//! [`Shaders`] holds a program's sources, and [`Headers`] holds what they can include. Nothing here
//! needs a GL context. Compile errors name the file and line that you wrote.

#![cfg(feature = "std")]

// Each of these four imports only those before it. The modules after them may import any other.
pub(crate) mod ordered_map;

pub(crate) mod preprocess;

pub(crate) mod reflect;

pub(crate) mod codegen;

mod build_script;
#[cfg(feature = "compute")]
mod compute;
mod defines;
mod diagnostics;
mod headers;
pub(crate) mod prepare;
mod shaders;
#[cfg(test)]
mod tests;
mod validation;

pub use defines::DefineValue;
pub use headers::Headers;
pub use shaders::Shaders;
