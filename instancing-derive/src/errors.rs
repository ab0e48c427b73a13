//! Collects errors, so that one build reports all of them.

use proc_macro2::TokenStream;
use quote::ToTokens;

#[derive(Default)]
pub(crate) struct Errors(Vec<syn::Error>);

impl Errors {
    /// Adds an error that underlines `syntax`. `subject` names the struct or the field, and
    /// `message` continues the sentence.
    pub(crate) fn add(&mut self, syntax: &dyn ToTokens, subject: &str, message: &str) {
        self.0.push(syn::Error::new_spanned(syntax, format_args!("{subject} {message}")));
    }

    pub(crate) fn count(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_tokens(self) -> TokenStream {
        self.0.into_iter().map(syn::Error::into_compile_error).collect()
    }
}
