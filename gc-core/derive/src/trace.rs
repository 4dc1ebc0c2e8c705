//! The `Trace` impl, and the guard against `Drop`.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Lifetime, Type, WherePredicate, parse_quote, parse_quote_spanned};

use crate::model::{Field, Model, Variant};
use crate::remedies;

pub fn implement(model: &Model) -> TokenStream {
    let (krate, name) = (&model.krate, &model.input.ident);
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
    let (tracer, walk) = (local("__tracer"), local("__walk"));
    let no_drop = (model.can_hold_pointers()).then(|| quote!(#walk.has_no_drop::<Self>();));
    let arms = model.variants.iter().map(|v| arm(v, &tracer, &walk));
    let locks = remedies::std_locks(model);
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::Trace<#brand> for #name #type_generics #where_clause {
            #[inline]
            fn has_pointers() -> ::core::primitive::bool where Self: ::core::marker::Sized {
                #has_pointers
            }

            #[inline(always)]
            fn trace(&self, #tracer: &mut #krate::Tracer) {
                <#krate::__private::Walk<'_, #brand>>::start(self, #tracer)
            }

            #[inline]
            fn __walk<'__value>(
                &'__value self,
                #tracer: &mut #krate::Tracer,
                #walk: #krate::__private::Walk<'__value, #brand>,
            ) {
                #no_drop
                #locks
                match *self { #(#arms)* }
            }

            #[inline]
            fn __is_leaf(&self) -> ::core::primitive::bool {
                !(#has_pointers)
            }
        }
    }
}

pub fn local(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

/// The bounds under which the type is `Trace<'brand>`.
///
/// Traced fields are checked in the body and not here, where a recursive type would be a cycle.
pub fn bounds(model: &Model, brand: &Lifetime) -> Vec<WherePredicate> {
    let krate = &model.krate;
    let mut bounds = vec![remedies::assume_thread_safe(model)];
    for param in &model.params.all {
        let name = &param.name;
        if param.traced && !param.plain {
            bounds.push(parse_quote!(#name: #krate::Trace<#brand>));
        }
        if param.is_static {
            bounds.push(parse_quote!(#name: 'static));
        }
    }
    for ty in &model.params.projections {
        bounds.push(parse_quote!(#ty: #krate::Trace<#brand>));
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
    let (krate, params) = (&model.krate, &model.params);
    if model.brand.is_some()
        || !params.projections.is_empty()
        || params.traced().any(|param| param.maybe_unsized)
    {
        return quote!(true);
    }
    let names = params.traced().map(|param| &param.name);
    quote!(false #(|| <#names as #krate::Trace<#brand>>::has_pointers())*)
}

/// The pattern has no `..`, so a field that another macro adds later is an error.
fn arm(variant: &Variant, tracer: &Ident, walk: &Ident) -> TokenStream {
    let path = &variant.path;
    let (patterns, visits): (Vec<_>, Vec<_>) = (variant.fields.iter().enumerate())
        .map(|(index, field)| {
            let span = Span::mixed_site().located_at(field.ty.span());
            let binding = format_ident!("__field{index}", span = span);
            let member = &field.member;
            (
                quote!(#member: ref #binding),
                visit(field, &binding, tracer, walk),
            )
        })
        .unzip();
    quote!(#path { #(#patterns),* } => { #(#visits)* })
}

fn visit(field: &Field, binding: &Ident, tracer: &Ident, walk: &Ident) -> TokenStream {
    // Every token has the binding's span, so that an error points at the field.
    let (ty, span) = (field.ty, binding.span());
    let visit = if field.skipped {
        quote_spanned!(span=> skipped::<#ty>())
    } else if is_function(ty) {
        quote_spanned!(span=> function::<#ty>())
    } else {
        quote_spanned!(span=> traced::<#ty>(#tracer))
    };
    let mut walk = walk.clone();
    walk.set_span(span);
    quote_spanned!(span=> #walk.field(#binding).#visit;)
}

fn is_function(ty: &Type) -> bool {
    match ty {
        // A type that came through `macro_rules!`.
        Type::Group(group) => is_function(&group.elem),
        _ => matches!(ty, Type::BareFn(_)),
    }
}

/// An impl that conflicts if the type implements `Drop`. The `Trace` impl does not compile without
/// it, so it cannot be aimed at another trait or made to apply to fewer types.
pub fn forbid_drop(model: &Model) -> TokenStream {
    let (krate, name) = (&model.krate, &model.input.ident);
    let (impl_generics, type_generics, where_clause) = model.input.generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #impl_generics #krate::__private::TypeThatCanHoldPointersMustNotImplementDrop
            for #name #type_generics #where_clause
        {
            type Allowed = ();
        }
    }
}
