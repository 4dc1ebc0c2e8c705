//! The `Pack` impl. It is all safe code, which turns the enum into nested `Result`s and back.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::{Error, Ident, Result};

use crate::model::Model;

pub fn implement(model: &Model) -> Result<TokenStream> {
    let (krate, name) = (&model.krate, &model.input.ident);
    let (result, payload) = (
        quote!(::core::result::Result),
        Ident::new("__payload", Span::mixed_site()),
    );
    // Each of these reads both as a pattern and as an expression.
    let (mut own, mut nested) = (Vec::new(), Vec::new());
    let mut variants = quote!(::core::convert::Infallible);
    for (index, variant) in model.variants.iter().enumerate().rev() {
        let (ty, fields, held) = match &variant.fields[..] {
            [] => (quote!(()), quote!(), quote!(())),
            [field] => {
                let (ty, member) = (field.ty, &field.member);
                (quote!(#ty), quote!(#member: #payload), quote!(#payload))
            }
            [_, second, ..] => {
                let message = "a packed variant holds at most one value: put more behind a `Gc`";
                return Err(Error::new_spanned(second.ty, message));
            }
        };
        let path = &variant.path;
        own.push(quote!(#path { #fields }));
        nested.push((0..index).fold(
            quote!(#result::Ok(#held)),
            |inner, _| quote!(#result::Err(#inner)),
        ));
        variants = quote!(#result<#ty, #variants>);
    }
    let (impl_generics, type_generics, where_clause) = model.input.generics.split_for_impl();
    Ok(quote! {
        #[automatically_derived]
        impl #impl_generics #krate::Pack for #name #type_generics #where_clause {
            type Variants = #variants;

            #[inline(always)]
            fn __split(self) -> <Self as #krate::Pack>::Variants {
                match self { #(#own => #nested,)* }
            }

            #[inline(always)]
            fn __join(#payload: <Self as #krate::Pack>::Variants) -> Self {
                match #payload { #(#nested => #own,)* }
            }
        }
    })
}
