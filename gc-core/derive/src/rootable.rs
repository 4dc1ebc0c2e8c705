//! The `Rootable` impl, which names the type under another brand.

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::visit_mut::{self, VisitMut};
use syn::{Ident, Lifetime, PredicateType, Type, TypeParamBound, WherePredicate, parse_quote};

use crate::model::Model;
use crate::params::is_maybe_sized;
use crate::trace;

pub fn implement(model: &Model) -> TokenStream {
    let (krate, name) = (&model.krate, &model.input.ident);
    let (_, type_generics, _) = model.input.generics.split_for_impl();
    let this: Type = parse_quote!(#name #type_generics);
    let mut rebrand = Rebrand {
        model,
        this: &this,
        from: model.trace_brand(),
        to: Lifetime::new("'__brand", Span::call_site()),
        changed: false,
    };
    let mut target = this.clone();
    rebrand.visit_type_mut(&mut target);

    let mut generics = model.input.generics.clone();
    let predicates = &mut generics.make_where_clause().predicates;
    for param in &model.params.all {
        let name = &param.name;
        predicates.push(match (param.rebranded, param.maybe_unsized) {
            (true, false) => parse_quote!(#name: #krate::Rootable),
            (true, true) => parse_quote!(#name: #krate::Rebrand),
            (false, _) => parse_quote!(#name: 'static),
        });
    }

    // The target must be well formed and `Trace`, whichever brand it is given.
    for predicate in &model.params.declared {
        let bounds = rebrand.for_every_brand(predicate);
        predicates.extend(bounds.filter_map(|(bound, changed)| changed.then_some(bound)));
    }
    let mut needed = trace::bounds(model, &rebrand.from);
    if model.params.all.iter().any(|param| param.maybe_unsized) {
        predicates.push(parse_quote!(Self: ::core::marker::Sized));
        needed.push(parse_quote!(Self: ::core::marker::Sized));
    }
    for predicate in &needed {
        if let WherePredicate::Type(predicate) = predicate {
            predicates.extend(rebrand.for_every_brand(predicate).map(|(bound, _)| bound));
        }
    }

    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let brand = &rebrand.to;
    let check = check_unsized_params(model, brand);
    quote! {
        #[automatically_derived]
        unsafe impl #impl_generics #krate::Rootable for #this #where_clause {
            type Of<#brand> = #target;
            #check
        }
    }
}

/// The target trusts whatever trait is named `Rebrand`, so this proves that the real one agrees.
fn check_unsized_params(model: &Model, brand: &Lifetime) -> Option<TokenStream> {
    let krate = &model.krate;
    let names: Vec<_> = (model.params.all.iter())
        .filter(|param| param.rebranded && param.maybe_unsized)
        .map(|param| &param.name)
        .collect();
    let check = Ident::new("__check", Span::mixed_site());
    (!names.is_empty()).then(|| {
        quote! {
            fn __check<#brand>(#check: #krate::__private::Rebranding<#brand>) {
                #(#check.rebrands::<#names, <#names as #krate::Rebrand>::At<#brand>>();)*
            }
        }
    })
}

/// Rewrites syntax to speak of the type under the brand `to`.
struct Rebrand<'a> {
    model: &'a Model<'a>,
    /// What `Self` stands for.
    this: &'a Type,
    from: Lifetime,
    to: Lifetime,
    changed: bool,
}

impl Rebrand<'_> {
    /// Turns `K: Ord` into `for<'to> K::Of<'to>: Ord`, and says whether the brand came into it.
    ///
    /// Outlives bounds are left out: `Of<'to>` outlives `'to`, and other parameters are `'static`.
    fn for_every_brand(
        &mut self,
        predicate: &PredicateType,
    ) -> impl Iterator<Item = (WherePredicate, bool)> {
        predicate.bounds.iter().filter_map(|bound| {
            let mut bound = match bound {
                TypeParamBound::Trait(inner) if !is_maybe_sized(bound) => inner.clone(),
                _ => return None,
            };
            let mut ty = predicate.bounded_ty.clone();
            self.changed = false;
            self.visit_type_mut(&mut ty);
            self.visit_trait_bound_mut(&mut bound);

            // Binders cannot nest, so they are merged into one.
            let inner = bound.lifetimes.take();
            let binders = predicate.lifetimes.iter().chain(&inner);
            let others = binders.flat_map(|binder| &binder.lifetimes);
            let to = &self.to;
            let predicate = parse_quote!(for<#to #(, #others)*> #ty: #bound);
            Some((predicate, self.changed))
        })
    }
}

impl VisitMut for Rebrand<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == self.from.ident {
            *lifetime = self.to.clone();
            self.changed = true;
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        let name = match ty {
            Type::Path(path) if path.qself.is_none() => path.path.get_ident().cloned(),
            _ => None,
        };
        let mut params = self.model.params.all.iter();
        if let Some(param) = params.find(|p| p.rebranded && Some(&p.name) == name.as_ref()) {
            let (krate, to) = (&self.model.krate, &self.to);
            *ty = if param.maybe_unsized {
                parse_quote!(<#name as #krate::Rebrand>::At<#to>)
            } else {
                parse_quote!(<#name as #krate::Rootable>::Of<#to>)
            };
            self.changed = true;
            return;
        }
        if name.is_some_and(|name| name == "Self") {
            *ty = self.this.clone();
        }
        visit_mut::visit_type_mut(self, ty);
    }
}
