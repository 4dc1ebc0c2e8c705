//! Checks that only improve an error. The compiler decides each, so a name alone refuses nothing.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::{Lifetime, TypeBareFn, TypeParamBound, TypePath, WherePredicate, parse_quote};

use crate::model::Model;

/// With this bound a field such as a `RefCell` is reported once, as itself, and not again for each
/// impl that needs `Sync`. The binder keeps it from being checked where it is declared.
pub fn assume_thread_safe(model: &Model) -> WherePredicate {
    let (krate, name) = (&model.krate, &model.input.ident);
    // Under any brand if it can be, or it would hide the impls for `Name<'static>`.
    let this = match (model.brand, model.input.generics.params.len()) {
        (Some(_), 1) => quote!(#name<'__any>),
        _ => quote!(Self),
    };
    parse_quote!(for<'__any> #this: #krate::__private::ThreadSafe)
}

/// A pointer in one of std's locks would otherwise give a lifetime error, which can carry no advice.
pub fn std_locks(model: &Model) -> Option<TokenStream> {
    let mut search = Search {
        brand: model.brand?,
        mentions: 0,
        locks: Vec::new(),
    };
    let fields = model.variants.iter().flat_map(|variant| &variant.fields);
    fields.for_each(|field| search.visit_type(field.ty));
    let checks = search.locks.iter().map(|lock| {
        let krate = &model.krate;
        quote_spanned!(lock.span()=> {
            #[allow(unused_imports)]
            use #krate::__private::AnyOtherType as _;
            <#krate::__private::Lock<#lock>>::holds_a_pointer();
        })
    });
    Some(checks.collect())
}

/// Finds the types that are named as std's locks are, and have the brand in their arguments.
struct Search<'a> {
    brand: &'a Lifetime,
    mentions: usize,
    locks: Vec<&'a TypePath>,
}

impl<'a> Visit<'a> for Search<'a> {
    fn visit_lifetime(&mut self, lifetime: &Lifetime) {
        self.mentions += usize::from(lifetime.ident == self.brand.ident);
    }

    fn visit_type_path(&mut self, ty: &'a TypePath) {
        let before = self.mentions;
        visit::visit_type_path(self, ty);
        let is_named = |name| {
            ty.path
                .segments
                .last()
                .is_some_and(|last| last.ident == name)
        };
        if self.mentions > before && ["Mutex", "RwLock", "OnceLock"].into_iter().any(is_named) {
            self.locks.push(ty);
        }
    }

    /// A signature holds nothing.
    fn visit_type_bare_fn(&mut self, _: &TypeBareFn) {}

    fn visit_type_param_bound(&mut self, _: &TypeParamBound) {}
}
