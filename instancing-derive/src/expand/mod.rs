//! Code generation. It cannot fail.

pub(crate) mod block;
mod generics;
pub(crate) mod layout;
mod records;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::{ToTokens, quote, quote_spanned};

use crate::model::{Field, Struct};
use crate::options::Key;
use crate::tokens::{filter_attributes, get_span_range};

/// Puts `items` in an anonymous constant, in which `__instancing` is the core's `__private` module.
fn wrap_in_const(model: &Struct<'_>, items: &TokenStream) -> TokenStream {
    let crate_path = match model.options.get_paths(Key::Crate) {
        [path] => path.to_token_stream(),
        _ => quote!(::instancing_core),
    };
    let allow_attributes = filter_attributes(&model.syntax.attrs, &["allow"]);
    quote! {
        #(#allow_attributes)*
        const _: () = {
            use #crate_path::__private::{self as __instancing, MemberProbeFallback as _, ProbeFallback as _};
            #items
        };
    }
}

/// The call `__instancing::function(arguments)`, with the span of `field`. If the function panics in
/// a constant and is `#[track_caller]`, the compile error underlines the field.
fn call_at_field(
    field: &Field<'_>,
    function: &TokenStream,
    arguments: &TokenStream,
) -> TokenStream {
    let (type_start, end) = get_span_range(&field.syntax.ty);
    let start = field.syntax.ident.as_ref().map_or(type_start, Ident::span);
    let arguments = quote_spanned!(end=> (#arguments));
    let path = respan(quote!(__instancing::#function), start);
    quote!(#path #arguments)
}

fn respan(tokens: TokenStream, span: Span) -> TokenStream {
    let set_span = |mut token: TokenTree| {
        token.set_span(span);
        token
    };
    tokens.into_iter().map(set_span).collect()
}
