//! The output of `#[derive(UniformBlock)]`.

use proc_macro2::TokenStream;
use quote::quote;

use super::{call_at_field, wrap_in_const};
use crate::model::{Field, Struct};
use crate::options::Key;

pub(crate) fn expand_block(model: &Struct<'_>) -> TokenStream {
    let (ident, name, is_generic) = (&model.syntax.ident, &model.name, model.is_generic());
    let is_packed = model.has_repr("packed");
    let (mut members, mut writes, mut checks) = (Vec::new(), Vec::new(), Vec::new());
    let fields = model.fields.iter().filter(|field| field.get_input_type().is_some());
    for (index, field) in fields.enumerate() {
        let Field { name: field_name, glsl_name, member, .. } = field;
        let writer = expand_writer(field);
        members.push(quote!(#writer.describe_member(#field_name, #glsl_name)));

        // The braces copy the value, since a reference to a packed field may be misaligned.
        let value = if is_packed { quote!({ self.#member }) } else { quote!(self.#member) };
        let offset = quote!(const { <Self as __instancing::UniformBlock>::MEMBERS[#index].offset });
        writes
            .push(quote!((const { #writer.write })(&#value, __output.subslice(#offset..__size));));

        // Each field has its own constant, since a constant reports only its first panic.
        if !is_generic {
            let arguments = quote!(&<#ident as __instancing::UniformBlock>::MEMBERS[#index], #name);
            let call = call_at_field(field, &quote!(Member::report_error), &arguments);
            checks.push(quote!(const _: () = #call;));
        }
    }
    let (parameters, arguments, where_clause) = model.syntax.generics.split_for_impl();
    let items = quote! {
        #[automatically_derived]
        impl #parameters __instancing::UniformBlock for #ident #arguments #where_clause {
            const NAME: &'static ::core::primitive::str = #name;
            const MEMBERS: &'static [__instancing::Member] = &__instancing::assign_offsets([#(#members),*]);
            const IS_GENERIC: ::core::primitive::bool = #is_generic;

            #[inline]
            fn write_members(&self, mut __output: __instancing::WriteOnlyBytes<'_>) {
                let __size = <Self as __instancing::UniformBlock>::STD140_SIZE;
                #(#writes)*
            }
        }
        #(#checks)*
    };
    wrap_in_const(model, &items)
}

/// A constant expression of the type `MemberWriter<T>`, where `T` is the type of `field`.
fn expand_writer(field: &Field<'_>) -> TokenStream {
    let (ty, is_array) = (&field.syntax.ty, field.options.contains(Key::Array));
    if let Some(target) = field.options.get_type(Key::As) {
        let probe = quote!(__instancing::MemberProbe::<#ty, #is_array, #target>);
        quote!(__instancing::MemberWriter::select_cast(#probe::CAST, #probe::IS_TARGET_SUPPORTED))
    } else {
        let probe = quote!(__instancing::MemberProbe::<#ty, #is_array>);
        quote!(__instancing::MemberWriter::select(#probe::STRUCTS, #probe::VALUES))
    }
}
