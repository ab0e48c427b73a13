//! The `VertexLayout` and `UniformBlock` derives. Depend on `instancing-core`, which re-exports and
//! documents them.
//!
//! Each derive parses the struct into a `model`, checks it in `validate`, and emits code in `expand`.
//! This crate sees only syntax. It passes names, types and offsets to `const fn`s in
//! `instancing-core`, which assign the locations and validate the types.

#![deny(missing_docs)]

mod errors;
mod expand;
mod identifier;
mod model;
mod options;
#[cfg(test)]
mod tests;
mod tokens;
mod validate;

use proc_macro::TokenStream;
use syn::{DeriveInput, parse_macro_input};

use errors::Errors;
use model::Struct;
use options::Derive;

/// The derive is defined in `instancing-derive`, which `instancing-core` pins to its own version.
#[proc_macro_derive(VertexLayout, attributes(per_instance, divisor, location, normalized, layout))]
pub fn derive_vertex_layout(input: TokenStream) -> TokenStream {
    run_derive(input, Derive::VertexLayout)
}

/// The derive is defined in `instancing-derive`, which `instancing-core` pins to its own version.
#[proc_macro_derive(UniformBlock, attributes(layout))]
pub fn derive_uniform_block(input: TokenStream) -> TokenStream {
    run_derive(input, Derive::UniformBlock)
}

/// A struct with errors is expanded too, as far as it was parsed. Its uses then cause no further
/// errors, and the errors that depend on its types are reported in the same build.
fn run_derive(input: TokenStream, derive: Derive) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let mut errors = Errors::default();
    let model = Struct::parse(&input, derive, &mut errors);
    let expansion = match derive {
        Derive::VertexLayout => {
            validate::validate_layout(&model, &mut errors);
            expand::layout::expand_layout(&model)
        }
        Derive::UniformBlock => {
            validate::validate_block(&model, &mut errors);
            expand::block::expand_block(&model)
        }
    };
    let mut output = errors.into_tokens();
    output.extend(expansion);
    output.into()
}

/// Expands to this crate's `identifier` module, since a proc-macro crate cannot export functions.
#[doc(hidden)]
#[proc_macro]
pub fn declare_identifier_module(_: TokenStream) -> TokenStream {
    let source = concat!("pub(crate) mod identifier {", include_str!("identifier.rs"), "}");
    source.parse().expect("identifier.rs is valid Rust, since this crate compiles it")
}
