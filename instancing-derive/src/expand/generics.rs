//! The `NoUninit` probe for types in a generic struct.
//!
//! `NoUninit` requires `'static`. The compiler selects an impl without regard to lifetimes and checks
//! them later, so probing `PhantomData<T>` is a compile error unless `T` is `'static`.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::quote;
use syn::ext::IdentExt;
use syn::{Ident, Path, Type, TypeParam, TypeParamBound, WherePredicate};

use crate::model::{Field, Struct};
use crate::tokens::{contains_token, replace_idents};

/// Common traits that imply `'static`. A parameter with any other bound counts as not `'static`.
const STATIC_TRAITS: [&str; 6] =
    ["Any", "AnyBitPattern", "AttributeType", "NoUninit", "Pod", "Record"];

/// A constant expression that is true if `ty` is known to be `NoUninit`.
pub(super) fn expand_is_no_uninit(model: &Struct<'_>, ty: TokenStream) -> TokenStream {
    match find_probe_type(model, ty) {
        Some(ty) => quote!(__instancing::Probe::<#ty>::IS_NO_UNINIT),
        None => quote!(false),
    }
}

/// A type with the memory layout of `ty` that can be probed without a lifetime error, if one exists.
fn find_probe_type(model: &Struct<'_>, mut ty: TokenStream) -> Option<TokenStream> {
    if !model.is_generic() {
        return Some(ty);
    }
    let generics = &model.syntax.generics;
    let mut non_static: Vec<_> = generics.lifetimes().map(|param| &param.lifetime.ident).collect();
    // Lifetimes do not affect a layout. They are kept if a type parameter's bound could name them.
    if generics.type_params().next().is_none() {
        ty = replace_idents(ty, &|word| {
            let name = word.strip_prefix('\'')?;
            let is_parameter = non_static.iter().any(|lifetime| *lifetime == name);
            is_parameter.then(|| Ident::new("static", Span::call_site()))
        });
    }
    let unbounded = generics.type_params().filter(|param| !is_static(model, param));
    non_static.extend(unbounded.map(|param| &param.ident));
    // `T` or `T::Item` can be `NoUninit` only through a bound, which then implies `'static`.
    let parsed = syn::parse2(ty.clone()).ok();
    let is_parameter = parsed.as_ref().and_then(get_element_path).is_some_and(|path| {
        generics.type_params().any(|param| path.segments[0].ident == param.ident)
    });
    (is_parameter || !may_reference(ty.clone(), &non_static)).then_some(ty)
}

/// Whether `ty` contains one of `parameters`, or may do so through `Self` or a macro call.
fn may_reference(ty: TokenStream, parameters: &[&Ident]) -> bool {
    !parameters.is_empty()
        && contains_token(ty, &|token| match token {
            TokenTree::Ident(ident) => {
                ident == "Self" || parameters.iter().any(|name| name.unraw() == ident.unraw())
            }
            TokenTree::Punct(punct) => punct.as_char() == '!',
            _ => false,
        })
}

fn is_static(model: &Struct<'_>, param: &TypeParam) -> bool {
    let is_param_or_array =
        |ty: &Type| get_element_path(ty).is_some_and(|path| path.is_ident(&param.ident));
    let predicates =
        model.syntax.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
    let where_bounds = predicates.filter_map(|predicate| match predicate {
        WherePredicate::Type(predicate) if is_param_or_array(&predicate.bounded_ty) => {
            Some(&predicate.bounds)
        }
        _ => None,
    });
    let implies_static = |bound: &TypeParamBound| match bound {
        TypeParamBound::Lifetime(lifetime) => lifetime.ident == "static",
        TypeParamBound::Trait(bound) => {
            let last = bound.path.segments.last();
            last.is_some_and(|last| STATIC_TRAITS.iter().any(|name| last.ident == name))
        }
        _ => false,
    };
    // The derive adds the bound `AttributeType` to the type of each input.
    let is_input = model.fields.iter().filter_map(Field::get_input_type).any(is_param_or_array);
    is_input || param.bounds.iter().chain(where_bounds.flatten()).any(implies_static)
}

/// The path of `ty`, or of its innermost element type if it is an array.
fn get_element_path(ty: &Type) -> Option<&Path> {
    match ty {
        Type::Array(array) => get_element_path(&array.elem),
        Type::Group(group) => get_element_path(&group.elem),
        Type::Path(path) if path.qself.is_none() => Some(&path.path),
        _ => None,
    }
}
