//! Searches and substitutions in the user's tokens.

use proc_macro2::{Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Attribute, Type};

/// Replaces each identifier for which `get_replacement` returns one. The callback receives a
/// lifetime with its `'`.
pub(crate) fn replace_idents(
    tokens: TokenStream,
    get_replacement: &dyn Fn(&str) -> Option<Ident>,
) -> TokenStream {
    let mut is_lifetime = false;
    let replace_token = |token| {
        let apostrophe = if is_lifetime { "'" } else { "" };
        is_lifetime = matches!(&token, TokenTree::Punct(punct) if punct.as_char() == '\'');
        match token {
            TokenTree::Ident(ident) => {
                get_replacement(&format!("{apostrophe}{}", ident.unraw())).unwrap_or(ident).into()
            }
            TokenTree::Group(group) => {
                let stream = replace_idents(group.stream(), get_replacement);
                let mut replaced = Group::new(group.delimiter(), stream);
                replaced.set_span(group.span());
                replaced.into()
            }
            TokenTree::Punct(_) | TokenTree::Literal(_) => token,
        }
    };
    tokens.into_iter().map(replace_token).collect()
}

/// Whether `predicate` holds for a token at any depth.
pub(crate) fn contains_token(tokens: TokenStream, predicate: &dyn Fn(&TokenTree) -> bool) -> bool {
    tokens.into_iter().any(|token| match &token {
        TokenTree::Group(group) => contains_token(group.stream(), predicate),
        _ => predicate(&token),
    })
}

pub(crate) fn contains_ident(tokens: TokenStream, name: &str) -> bool {
    contains_token(tokens, &|token| matches!(token, TokenTree::Ident(ident) if ident == name))
}

/// The attributes that have one of `names`.
pub(crate) fn filter_attributes<'a>(
    attributes: &'a [Attribute],
    names: &'a [&str],
) -> impl Iterator<Item = &'a Attribute> {
    attributes.iter().filter(|attribute| names.iter().any(|name| attribute.path().is_ident(name)))
}

/// The spans of the first and the last token of `ty`. Stable Rust cannot join two spans.
pub(crate) fn get_span_range(ty: &Type) -> (Span, Span) {
    let mut spans = ty.to_token_stream().into_iter().map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}
