//! The output of `#[derive(VertexLayout)]`.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::Member;
use syn::ext::IdentExt;

use super::generics::expand_is_no_uninit;
use super::records::{Record, split_into_records};
use super::{call_at_field, respan, wrap_in_const};
use crate::model::{Field, Join, Struct};
use crate::options::Key;
use crate::tokens::get_span_range;

/// The minimum of `GL_MAX_VERTEX_ATTRIBS`, which every device supports.
const DEFAULT_MAX_LOCATIONS: u32 = 16;

pub(crate) fn expand_layout(model: &Struct<'_>) -> TokenStream {
    let records = split_into_records(model);
    let mut output = TokenStream::new();
    let mut items = TokenStream::new();
    for record in &records {
        items.extend(expand_record_impls(record));
        if record.is_generated {
            output.extend(record.expand_definition());
            items.extend(record.expand_marker_traits());
        }
    }
    if records.len() > 1 {
        items.extend(expand_multi_buffer_impl(model, &records));
    }
    if !model.is_generic() {
        items.extend(expand_checks(model));
    }
    output.extend(wrap_in_const(model, &items));
    output
}

fn get_max_locations(model: &Struct<'_>) -> u32 {
    model.options.get_integer(Key::MaxLocations).unwrap_or(DEFAULT_MAX_LOCATIONS)
}

/// Implements `VertexLayout` and `SingleRate` for the struct that one buffer holds.
fn expand_record_impls(record: &Record<'_>) -> TokenStream {
    let Record { model, ident, divisor, .. } = record;
    let name = ident.unraw().to_string();
    let max_locations = get_max_locations(model);
    let is_fetched = model.is_fetched(*divisor);
    let fields = (0..record.fields.len()).map(|index| expand_field_descriptor(record, index));
    // A generated record that is used alone may have other locations than in the user's struct.
    let is_validated = !model.is_generic() && !record.is_generated;
    let is_repr_c = record.is_generated || model.has_repr("C");
    let upload_check = expand_upload_check(record);

    let (parameters, arguments, where_clause) = model.syntax.generics.split_for_impl();
    let predicates = where_clause.into_iter().flat_map(|clause| &clause.predicates);
    let bounds = model.fields.iter().filter(|_| model.is_generic()).filter_map(expand_bound);
    let self_type = quote!(#ident #arguments where #(#predicates,)* #(#bounds,)*);
    let is_no_uninit = expand_is_no_uninit(model, quote!(#ident #arguments));
    // The user may have a bound on a type that `bounds` names too.
    let allow = model.is_generic().then(|| quote!(#[allow(clippy::type_repetition_in_bounds)]));
    quote! {
        #[automatically_derived]
        #allow
        unsafe impl #parameters __instancing::VertexLayout for #self_type {
            type Records = (Self,);
            const DESCRIPTOR: &'static __instancing::LayoutDescriptor = &__instancing::LayoutDescriptor {
                name: #name,
                max_locations: #max_locations,
                buffers: &[__instancing::describe_buffer::<Self>(#name, #divisor, #is_fetched)],
                fields: &[#(#fields),*],
                is_validated_by_derive: #is_validated,
                is_no_uninit: #is_no_uninit,
                is_repr_c: #is_repr_c,
            };
        }
        #[automatically_derived]
        #allow
        unsafe impl #parameters __instancing::SingleRate for #self_type { #upload_check }
    }
}

/// Implements `VertexLayout` for a struct with several divisors. Each field's descriptor comes from
/// the record that stores it, since a macro in a type can expand to another type in each struct.
fn expand_multi_buffer_impl(model: &Struct<'_>, records: &[Record<'_>]) -> TokenStream {
    let (ident, name) = (&model.syntax.ident, &model.name);
    let max_locations = get_max_locations(model);
    let types: Vec<_> = records.iter().map(|record| &record.ident).collect();
    let mut field_counts = vec![0_usize; records.len()];
    let fields = model.fields.iter().map(|field| {
        let buffer = records.partition_point(|record| record.divisor < field.divisor);
        let (record, index) = (types[buffer], field_counts[buffer]);
        field_counts[buffer] += 1;
        quote!(__instancing::FieldDescriptor {
            buffer: #buffer,
            ..<#record as __instancing::VertexLayout>::DESCRIPTOR.fields[#index]
        })
    });
    let members = model.fields.iter().map(|field| &field.member);
    quote! {
        #[automatically_derived]
        unsafe impl __instancing::VertexLayout for #ident {
            type Records = (#(#types,)*);
            const DESCRIPTOR: &'static __instancing::LayoutDescriptor = &__instancing::LayoutDescriptor {
                name: #name,
                max_locations: #max_locations,
                buffers: &[#(<#types as __instancing::VertexLayout>::DESCRIPTOR.buffers[0]),*],
                fields: &[#(#fields),*],
                is_validated_by_derive: true,
                is_no_uninit: false,
                is_repr_c: false,
            };
        }
        // Nothing else uses the fields of the struct itself, so they would be reported as dead code.
        const _: &[::core::primitive::usize] = &[#(::core::mem::offset_of!(#ident, #members)),*];
    }
}

/// The `where` predicate that a generic struct needs for `field`, with the span of its type.
fn expand_bound(field: &Field<'_>) -> Option<TokenStream> {
    let (ty, bound) = match field.get_input_type() {
        Some(ty) => (ty, quote!(AttributeType)),
        None if field.is_flattened() => (&field.syntax.ty, quote!(SingleRate)),
        None => return None,
    };
    let (start, end) = get_span_range(ty);
    let (path, bound) = (respan(quote!(: __instancing::), start), respan(bound, end));
    Some(quote!(#ty #path #bound))
}

/// A constant expression of the type `FieldKind`.
fn expand_field_kind(record: &Record<'_>, field: &Field<'_>) -> TokenStream {
    if field.is_flattened() {
        let ty = record.resolve_self(&field.syntax.ty);
        let Some(prefix) = field.options.get_string(Key::Prefix) else {
            return quote!(__instancing::Probe::<#ty>::NESTED);
        };
        return quote!({
            struct __Prefix;
            impl __instancing::NamePrefix for __Prefix {
                const PREFIX: &'static ::core::primitive::str = #prefix;
            }
            __instancing::Probe::<(#ty, __Prefix)>::PREFIXED
        });
    }
    match field.get_input_type() {
        Some(ty) if !matches!(field.join, Join::Invalid(_)) => {
            let ty = record.resolve_self(ty);
            quote!(__instancing::Probe::<#ty>::INPUT)
        }
        _ => quote!(__instancing::FieldKind::Skipped),
    }
}

/// A constant expression of the type `FieldDescriptor`, for `record.fields[index]`.
fn expand_field_descriptor(record: &Record<'_>, index: usize) -> TokenStream {
    let field = record.fields[index];
    let Field { name, glsl_name, options, .. } = field;
    let member = match &field.member {
        Member::Unnamed(_) => &index.into(),
        named @ Member::Named(_) => named,
    };
    let (ty, kind) = (record.resolve_self(&field.syntax.ty), expand_field_kind(record, field));
    let mut overrides = quote!(glsl_name: #glsl_name,);
    if let Some(location) = options.get_integer(Key::Location) {
        overrides.extend(quote!(location: ::core::option::Option::Some(#location),));
    }
    let conversion =
        match [Key::Normalized, Key::Bgra, Key::Scaled].map(|key| options.contains(key)) {
            [true, true, _] => Some(quote!(NormalizedBgra)),
            [true, false, _] => Some(quote!(Normalized)),
            [false, _, true] => Some(quote!(Scaled)),
            [false, _, false] => None,
        };
    overrides.extend(conversion.map(|variant| {
        quote!(conversion: ::core::option::Option::Some(__instancing::Conversion::#variant),)
    }));
    overrides.extend(match field.join {
        Join::First(count) => quote!(join: __instancing::JoinPosition::First(#count),),
        Join::Subsequent => quote!(join: __instancing::JoinPosition::Subsequent,),
        Join::NotJoined | Join::Invalid(_) => TokenStream::new(),
    });
    // A field that is read as its own type is an `AttributeType`, which is `Pod` and needs no probe.
    if field.get_input_type().is_none() || options.contains(Key::As) {
        let is_no_uninit = expand_is_no_uninit(record.model, ty.clone());
        overrides.extend(quote!(is_no_uninit: #is_no_uninit,));
        if record.is_generated {
            overrides.extend(quote!(is_copy: __instancing::Probe::<#ty>::IS_COPY,));
        }
    }
    quote!(__instancing::FieldDescriptor {
        #overrides
        ..__instancing::FieldDescriptor::new::<#ty>(#name, ::core::mem::offset_of!(Self, #member), #kind)
    })
}

/// `SingleRate::UPLOAD_CHECK`, if a field may have an input whose type is not `NoUninit`.
fn expand_upload_check(record: &Record<'_>) -> Option<TokenStream> {
    let mut calls = Vec::new();
    for (index, field) in record.fields.iter().enumerate() {
        if field.is_flattened() || field.options.contains(Key::As) {
            let arguments = quote!(<Self as __instancing::VertexLayout>::DESCRIPTOR, #index);
            calls.push(call_at_field(field, &quote!(check_field_upload), &arguments));
        }
    }
    (!calls.is_empty()).then(|| quote!(const UPLOAD_CHECK: () = { #(#calls;)* };))
}

/// Validates the layout once, and reports each field's errors from a constant of its own, since a
/// constant reports only its first panic.
fn expand_checks(model: &Struct<'_>) -> TokenStream {
    let ident = &model.syntax.ident;
    // A table with the exact capacity is faster to evaluate.
    let field_count = model.fields.len();
    let capacity = if model.fields.iter().any(Field::is_flattened)
        || field_count > DEFAULT_MAX_LOCATIONS as usize
    {
        quote!({ __instancing::MAX_INPUTS })
    } else {
        Literal::usize_unsuffixed(field_count).into_token_stream()
    };
    let fields = model.fields.iter().enumerate().filter(|(_, field)| !field.has_option_errors);
    let calls = fields.map(|(index, field)| {
        call_at_field(field, &quote!(ErrorList::report_field), &quote!(__ERRORS, #index))
    });
    quote! {
        const __ERRORS: &__instancing::ErrorList =
            &__instancing::validate_layout::<#capacity>(<#ident as __instancing::VertexLayout>::DESCRIPTOR);
        #(const _: () = #calls;)*
    }
}
