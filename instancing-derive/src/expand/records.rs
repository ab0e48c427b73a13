//! The record types of a layout: the struct itself, or one generated struct for each divisor.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Ident, Member, Type};

use crate::model::{Field, Struct};
use crate::options::Key;
use crate::tokens::{filter_attributes, replace_idents};

/// The traits that the derive implements for a generated record, so that they are not derived again.
const IMPLEMENTED_TRAITS: [&str; 5] = ["Clone", "Copy", "Pod", "Zeroable", "VertexLayout"];

/// The struct that one buffer holds.
pub(super) struct Record<'a> {
    pub(super) model: &'a Struct<'a>,
    pub(super) ident: Ident,
    pub(super) is_generated: bool,
    pub(super) divisor: u32,
    pub(super) fields: Vec<&'a Field<'a>>,
}

/// One record for each buffer, in order of divisor. A type with a shape error is one record.
pub(super) fn split_into_records<'a>(model: &'a Struct<'a>) -> Vec<Record<'a>> {
    let divisors = if model.find_shape_error().is_some() { vec![0] } else { model.list_divisors() };
    if let [divisor] = divisors[..] {
        let (ident, fields) = (model.syntax.ident.clone(), model.fields.iter().collect());
        return vec![Record { model, ident, is_generated: false, divisor, fields }];
    }
    let generate_record = |divisor| {
        let name = match divisor {
            0 => format!("{}PerVertex", model.name),
            1 => format!("{}PerInstance", model.name),
            _ => format!("{}Per{divisor}Instances", model.name),
        };
        let fields = model.fields.iter().filter(|field| field.divisor == divisor).collect();
        let ident = Ident::new(&name, Span::call_site());
        Record { model, ident, is_generated: true, divisor, fields }
    };
    divisors.into_iter().map(generate_record).collect()
}

impl Record<'_> {
    /// A type from the user's struct, with `Self` replaced if this record is another struct.
    pub(super) fn resolve_self(&self, ty: &Type) -> TokenStream {
        if !self.is_generated {
            return ty.to_token_stream();
        }
        let ident = &self.model.syntax.ident;
        replace_idents(ty.to_token_stream(), &|name| (name == "Self").then(|| ident.clone()))
    }

    /// The `struct` item of a generated record.
    pub(super) fn expand_definition(&self) -> TokenStream {
        let Self { model, ident, .. } = self;
        let fields = self.fields.iter().map(|field| {
            let syn::Field { attrs, vis, ident, colon_token, ty, .. } = field.syntax;
            let ty = self.resolve_self(ty);
            let attributes = filter_attributes(attrs, &["doc", "allow"]);
            // With the macro's span, lints report the name only in the user's struct.
            let ident = ident.clone().map(|mut ident| {
                ident.set_span(ident.span().resolved_at(Span::call_site()));
                ident
            });
            quote!(#(#attributes)* #vis #ident #colon_token #ty)
        });
        let body = match self.fields[0].member {
            Member::Named(_) => quote!({ #(#fields),* }),
            Member::Unnamed(_) => quote!((#(#fields),*);),
        };
        let rate = match self.divisor {
            0 => "per vertex".to_owned(),
            1 => "per instance".to_owned(),
            divisor => format!("every {divisor} instances"),
        };
        let doc = format!("The fields of [`{}`] that advance {rate}, as one record.", model.name);
        let visibility = &model.syntax.vis;
        let allow_attributes = filter_attributes(&model.syntax.attrs, &["allow"]);
        let derives = model.options.get_paths(Key::Derive).iter().filter(|path| {
            let name = path.segments.last().map(|segment| &segment.ident);
            name.is_none_or(|name| IMPLEMENTED_TRAITS.iter().all(|implemented| name != implemented))
        });
        quote! {
            #[doc = #doc]
            #(#allow_attributes)*
            #(#[derive(#derives)])*
            #[repr(C)]
            #visibility struct #ident #body
        }
    }

    /// Implements each of `Copy`, `Zeroable` and `Pod` for a generated record if all its fields do.
    /// `Pod` also requires that the record has no padding.
    ///
    /// A false bound is not an error under `for<'a>`; the record then does not implement the trait.
    pub(super) fn expand_marker_traits(&self) -> TokenStream {
        let ident = &self.ident;
        let types: Vec<_> =
            self.fields.iter().map(|field| self.resolve_self(&field.syntax.ty)).collect();
        let copy_bounds = quote!(where #(for<'__a> #types: ::core::marker::Copy,)*);
        quote! {
            #[automatically_derived]
            impl ::core::clone::Clone for #ident #copy_bounds {
                #[inline]
                fn clone(&self) -> Self { *self }
            }
            #[automatically_derived]
            impl ::core::marker::Copy for #ident #copy_bounds {}
            #[automatically_derived]
            unsafe impl __instancing::Zeroable for #ident where #(for<'__a> #types: __instancing::Zeroable,)* {}
            #[automatically_derived]
            unsafe impl __instancing::Pod for #ident where
                #(for<'__a> #types: __instancing::Pod,)*
                for<'__a> __instancing::Padding<{ ::core::mem::size_of::<#ident>() #(- ::core::mem::size_of::<#types>())* }>: __instancing::IsZero,
            {}
        }
    }
}
