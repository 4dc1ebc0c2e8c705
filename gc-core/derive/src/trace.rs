//! The `Trace` impl, and the guard against `Drop`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Lifetime, Type, WherePredicate, parse_quote, parse_quote_spanned};

use crate::model::{Field, Model, Variant};

pub fn implement(model: &Model) -> TokenStream {
    let name = &model.input.ident;
    let brand = model.trace_brand();
    let mut generics = model.input.generics.clone();
    if model.brand.is_none() {
        generics.params.insert(0, parse_quote!(#brand));
    }
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(bounds(model, &brand));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (_, type_generics, _) = model.input.generics.split_for_impl();

    let has_pointers = has_pointers(model, &brand);
    let tracer = Ident::new("__tracer", Span::mixed_site());
    let arms = model.variants.iter().map(|v| arm(v, &brand, &tracer));
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics ::gc_core::Trace<#brand> for #name #type_generics #where_clause {
            #[inline]
            fn has_pointers() -> ::core::primitive::bool where Self: ::core::marker::Sized {
                #has_pointers
            }

            #[inline]
            fn trace(&self, #tracer: &mut ::gc_core::Tracer) {
                match *self { #(#arms)* }
            }
        }
    }
}

/// The bounds under which the type is `Trace<'brand>`.
///
/// Traced fields are checked in the body and not here, where a recursive type would be a cycle.
pub fn bounds(model: &Model, brand: &Lifetime) -> Vec<WherePredicate> {
    let mut bounds = Vec::new();
    for param in &model.params.all {
        let name = &param.name;
        if param.traced && !param.plain {
            bounds.push(parse_quote!(#name: ::gc_core::Trace<#brand>));
        }
        if param.is_static {
            bounds.push(parse_quote!(#name: 'static));
        }
    }
    for ty in &model.params.projections {
        bounds.push(parse_quote!(#ty: ::gc_core::Trace<#brand>));
    }
    for ty in &model.params.skipped_types {
        bounds.push(parse_quote_spanned!(ty.span()=>
            #ty: ::core::marker::Send + ::core::marker::Sync
        ));
    }
    bounds
}

/// Asks only the parameters, never the fields, so that it cannot recurse.
fn has_pointers(model: &Model, brand: &Lifetime) -> TokenStream {
    let params = &model.params;
    if model.brand.is_some()
        || !params.projections.is_empty()
        || params.traced().any(|param| param.maybe_unsized)
    {
        return quote!(true);
    }
    let names = params.traced().map(|param| &param.name);
    quote!(false #(|| <#names as ::gc_core::Trace<#brand>>::has_pointers())*)
}

/// The pattern has no `..`, so a field that another macro adds later is an error.
fn arm(variant: &Variant, brand: &Lifetime, tracer: &Ident) -> TokenStream {
    let path = &variant.path;
    let (patterns, visits): (Vec<_>, Vec<_>) = (variant.fields.iter().enumerate())
        .map(|(index, field)| {
            let span = Span::mixed_site().located_at(field.ty.span());
            let binding = format_ident!("__field{index}", span = span);
            let member = &field.member;
            (
                quote!(#member: ref #binding),
                visit(field, &binding, brand, tracer),
            )
        })
        .unzip();
    quote!(#path { #(#patterns),* } => { #(#visits)* })
}

fn visit(field: &Field, binding: &Ident, brand: &Lifetime, tracer: &Ident) -> TokenStream {
    let (ty, span) = (field.ty, field.ty.span());
    if field.skipped {
        quote_spanned!(span=> ::gc_core::__private::skipped_field::<#ty>(#binding);)
    } else if matches!(ty, Type::BareFn(_)) {
        // A function pointer holds no data, and no impl can cover those that take references.
        TokenStream::new()
    } else {
        quote_spanned!(span=> <#ty as ::gc_core::Trace<#brand>>::trace(#binding, #tracer);)
    }
}

/// Two impls that conflict if the type implements `Drop`, which could follow a dead pointer.
pub fn forbid_drop(model: &Model) -> TokenStream {
    let name = &model.input.ident;
    let (impl_generics, type_generics, where_clause) = model.input.generics.split_for_impl();
    quote! {
        const _: () = {
            trait TypeThatCanHoldPointersMustNotImplementDrop {}
            impl<T: ?::core::marker::Sized + ::core::ops::Drop>
                TypeThatCanHoldPointersMustNotImplementDrop for T {}
            impl #impl_generics TypeThatCanHoldPointersMustNotImplementDrop
                for #name #type_generics #where_clause {}
        };
    }
}
