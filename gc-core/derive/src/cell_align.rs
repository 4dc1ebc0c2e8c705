//! The `CellAlign` impl.

use proc_macro2::TokenStream;
use quote::quote;

use crate::model::Model;

pub fn implement(model: &Model) -> TokenStream {
    let (krate, name) = (&model.krate, &model.input.ident);
    let generics = &model.input.generics;
    // Stable Rust cannot choose a type from a size that depends on a parameter.
    let align = match (model.brand, generics.params.len()) {
        (None, 0) => quote!(#krate::__align_for!(#name)),
        (Some(_), 1) => quote!(#krate::__align_for!(#name<'static>)),
        _ => quote!(()),
    };
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::CellAlign for #name #type_generics #where_clause {
            type Align = #align;
        }
    }
}
