//! The `Save` impl, which converts the type to and from its flat twin.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Ident, Lifetime, Result, parse_quote};

use crate::flat::{Flat, Part, Role, Shape};
use crate::model::Model;
use crate::params::Param;
use crate::trace::{self, local};

pub fn implement(model: &Model) -> Result<TokenStream> {
    let flat = Flat::new(model)?;
    let (krate, name) = (&model.krate, &model.input.ident);
    let brand = model.trace_brand();
    let mut generics = flat.generics.clone();
    if model.brand.is_none() {
        generics.params.insert(0, parse_quote!(#brand));
    }
    let predicates = &mut generics.make_where_clause().predicates;
    predicates.extend(trace::bounds(model, &brand));
    // Each parameter is now `Save` or `'static`, as the trait's contract asks.
    for ty in flat.traced_params() {
        let is_plain = |param: &Param| param.plain && param.name == ty.to_string();
        predicates.push(if model.params.all.iter().any(is_plain) {
            // In the form that `Plain` implies, or the two `Trace` bounds would be ambiguous.
            parse_quote!(#ty: for<'__any> #krate::Save<'__any>)
        } else {
            parse_quote!(#ty: #krate::Save<#brand>)
        });
    }
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    let (_, type_generics, _) = model.input.generics.split_for_impl();

    let methods = Methods {
        krate,
        brand: &brand,
        shapes: &flat.shapes,
    };
    let (flatten, visit, build) = (methods.flatten(), methods.visit(), methods.build());
    let (revisit, blank) = (methods.revisit(), methods.blank());
    let twin = flat.define();
    Ok(quote! {
        const _: () = {
            #twin

            #[automatically_derived]
            #[allow(unreachable_code, unused_variables)]
            unsafe impl #impl_generics #krate::Save<#brand> for #name #type_generics #where_clause {
                #flatten #visit #build #revisit #blank
            }
        };
    })
}

struct Methods<'a> {
    krate: &'a TokenStream,
    brand: &'a Lifetime,
    shapes: &'a [Shape<'a>],
}

/// Each field of a shape, with the name that it is bound to. That has its span, for errors.
fn bound<'a>(shape: &'a Shape) -> impl Iterator<Item = (&'a Part<'a>, Ident)> {
    shape.parts.iter().enumerate().map(|(index, part)| {
        let span = Span::mixed_site().located_at(part.field.ty.span());
        (part, format_ident!("__field{index}", span = span))
    })
}

/// A pattern or an expression: `path { member: value, .. }`.
fn fields(
    path: &TokenStream,
    shape: &Shape,
    value: impl Fn(&Part, &Ident) -> TokenStream,
) -> TokenStream {
    let fields = bound(shape).map(|(part, binding)| {
        let (member, value) = (&part.field.member, value(part, &binding));
        quote!(#member: #value)
    });
    quote!(#path { #(#fields),* })
}

fn borrowed(path: &TokenStream, shape: &Shape) -> TokenStream {
    fields(path, shape, |_, binding| quote!(ref #binding))
}

impl Methods<'_> {
    /// One of the trait's methods, for a field's type.
    fn call(&self, part: &Part, method: &str, arguments: TokenStream) -> TokenStream {
        let (krate, brand, ty) = (self.krate, self.brand, part.field.ty);
        let method = Ident::new(method, ty.span());
        quote!(<#ty as #krate::Save<#brand>>::#method(#arguments)?)
    }

    /// The body has no path but the twin's, so nothing but flat values can get into it.
    fn flatten(&self) -> TokenStream {
        let (krate, brand, saver) = (self.krate, self.brand, local("__saver"));
        let arms = self.shapes.iter().map(|shape| {
            let pattern = borrowed(shape.path, shape);
            let twin = fields(&shape.twin, shape, |part, field| match part.role {
                Role::Traced => quote_spanned!(field.span()=> #saver.traced(#field)?),
                Role::Foreign => quote_spanned!(field.span()=> #saver.foreign(#field)),
                Role::Omitted => quote!(#saver.omitted(#field)),
            });
            quote!(#pattern => #twin,)
        });
        let flat = local("__flat");
        quote! {
            #[inline]
            fn __flatten(
                &self,
                #saver: &mut #krate::__save::Saver<'_, #brand>,
            ) -> #krate::__save::Result<Self::Flat> {
                #saver.nested(|#saver| {
                    let #flat = match *self { #(#arms)* };
                    #saver.done(#flat)
                })
            }
        }
    }

    /// Arms that call `method` on each traced field.
    fn each_traced(&self, of_twin: bool, method: &str, argument: &Ident) -> TokenStream {
        let arms = self.shapes.iter().map(|shape| {
            let pattern = borrowed(if of_twin { &shape.twin } else { shape.path }, shape);
            let calls = bound(shape)
                .filter(|(part, _)| part.role == Role::Traced)
                .map(|(part, field)| self.call(part, method, quote!(#field, #argument)));
            quote!(#pattern => { #(#calls;)* })
        });
        quote!(#(#arms)*)
    }

    fn visit(&self) -> TokenStream {
        let (krate, brand) = (self.krate, self.brand);
        let (flat, visitor) = (local("__flat"), local("__visitor"));
        let arms = self.each_traced(true, "__visit", &visitor);
        quote! {
            #[inline]
            fn __visit<__V: #krate::__save::Visitor<#brand>>(
                #flat: &Self::Flat,
                #visitor: &mut __V,
            ) -> #krate::__save::Result {
                match *#flat { #arms }
                ::core::result::Result::Ok(())
            }
        }
    }

    fn build(&self) -> TokenStream {
        let (krate, brand) = (self.krate, self.brand);
        let (flat, loader) = (local("__flat"), local("__loader"));
        let arms = self.shapes.iter().map(|shape| {
            let pattern = fields(&shape.twin, shape, |_, field| quote!(#field));
            let value = fields(shape.path, shape, |part, field| match part.role {
                Role::Traced => self.call(part, "__build", quote!(#field, #loader)),
                Role::Foreign => quote!(#field),
                Role::Omitted => part.default(),
            });
            quote!(#pattern => #value,)
        });
        quote! {
            #[inline]
            fn __build(
                #flat: Self::Flat,
                #loader: &mut #krate::__save::Loader<'_, #brand>,
            ) -> #krate::__save::Result<Self> {
                ::core::result::Result::Ok(match #flat { #(#arms)* })
            }
        }
    }

    fn revisit(&self) -> TokenStream {
        let (krate, brand, loader) = (self.krate, self.brand, local("__loader"));
        let arms = self.each_traced(false, "__revisit", &loader);
        quote! {
            #[inline]
            fn __revisit(
                &self,
                #loader: &mut #krate::__save::Loader<'_, #brand>,
            ) -> #krate::__save::Result {
                match *self { #arms }
                ::core::result::Result::Ok(())
            }
        }
    }

    /// Tries the variants with the fewest fields first.
    fn blank(&self) -> TokenStream {
        let (krate, brand, blanks) = (self.krate, self.brand, local("__blanks"));
        let mut shapes = Vec::from_iter(self.shapes);
        shapes.sort_by_key(|shape| shape.parts.len());
        let values = shapes.into_iter().map(|shape| {
            fields(shape.path, shape, |part, _| {
                match (part.role, part.field.ty) {
                    // `Untraced` has a blank only where its type is known to have a `Default`.
                    (Role::Traced, ty) => quote! {
                        <#ty as #krate::Save<#brand>>::__blank(#blanks)
                            .or_else(#krate::__save::Probe::<#ty>::default_value)?
                    },
                    (Role::Foreign, ty) => quote!(#krate::__save::Probe::<#ty>::default_value()?),
                    (Role::Omitted, _) => part.default(),
                }
            })
        });
        quote! {
            #[inline]
            fn __blank(
                #blanks: &mut #krate::__save::Blanks<'_, #brand>,
            ) -> ::core::option::Option<Self> {
                use #krate::__save::Unknown as _;
                if #krate::__save::Probe::<Self>::implements_drop() {
                    return #krate::__save::Probe::<Self>::default_value();
                }
                ::core::option::Option::None #(.or_else(|| ::core::option::Option::Some(#values)))*
            }
        }
    }
}
