//! A type's flat twin: the same shape and `#[serde]` attributes, with no pointers, for serde to derive on.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit_mut::{self, VisitMut};
use syn::{
    Attribute, Data, DeriveInput, Error, Fields, Generics, Ident, Meta, Result, Type, parse_quote,
    parse_quote_spanned,
};

use crate::model::{Field, Model};

pub struct Flat<'a> {
    model: &'a Model<'a>,
    name: Ident,
    /// The type's own, with the bounds that the twin needs.
    pub generics: Generics,
    pub shapes: Vec<Shape<'a>>,
}

/// A struct, or a variant.
pub struct Shape<'a> {
    pub path: &'a TokenStream,
    pub twin: TokenStream,
    pub parts: Vec<Part<'a>>,
}

pub struct Part<'a> {
    pub field: &'a Field<'a>,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It is converted by its own `Save`.
    Traced,
    /// It is not traced, so serde takes it as it is.
    Foreign,
    /// It has `#[serde(skip)]`.
    Omitted,
}

impl Part<'_> {
    pub fn default(&self) -> TokenStream {
        quote_spanned!(self.field.ty.span()=> ::core::default::Default::default())
    }
}

impl<'a> Flat<'a> {
    pub fn new(model: &'a Model<'a>) -> Result<Self> {
        let name = format_ident!("__Flat{}", model.input.ident);
        refuse_untagged(&model.input.attrs)?;
        let declared: Vec<_> = match &model.input.data {
            Data::Struct(data) => vec![(quote!(#name), &data.fields)],
            Data::Enum(data) => (data.variants.iter())
                .map(|variant| {
                    refuse_untagged(&variant.attrs)?;
                    let variant_name = &variant.ident;
                    Ok((quote!(#name::#variant_name), &variant.fields))
                })
                .collect::<Result<_>>()?,
            Data::Union(_) => unreachable!("the model refuses a union"),
        };
        let shapes = (model.variants.iter().zip(declared))
            .map(|(variant, (twin, fields))| {
                let parts = (variant.fields.iter().zip(fields))
                    .map(|(field, declared)| {
                        let role = role(field, &declared.attrs)?;
                        Ok(Part { field, role })
                    })
                    .collect::<Result<_>>()?;
                let path = &variant.path;
                Ok(Shape { path, twin, parts })
            })
            .collect::<Result<_>>()?;
        let mut flat = Self {
            model,
            name,
            generics: model.input.generics.clone(),
            shapes,
        };
        flat.add_bounds();
        Ok(flat)
    }

    /// The parameters and their associated types that traced fields hold.
    pub fn traced_params(&self) -> impl Iterator<Item = TokenStream> + use<'a> {
        let params = &self.model.params;
        let names = params.traced().map(|param| param.name.to_token_stream());
        names.chain(params.projections.iter().map(ToTokens::to_token_stream))
    }

    fn parts(&self) -> impl Iterator<Item = &Part<'a>> {
        self.shapes.iter().flat_map(|shape| &shape.parts)
    }

    fn add_bounds(&mut self) {
        let krate = &self.model.krate;
        let mut generics = self.generics.clone();
        let predicates = &mut generics.make_where_clause().predicates;
        for ty in self.traced_params() {
            predicates.push(parse_quote!(#ty: #krate::__save::Flatten));
        }
        if self.generics.type_params().next().is_some() {
            for part in self.parts().filter(|part| part.role == Role::Foreign) {
                let ty = part.field.ty;
                predicates.push(parse_quote_spanned!(ty.span()=> #ty: #krate::__save::Foreign));
            }
        }
        self.naming_self().visit_generics_mut(&mut generics);
        self.generics = generics;
    }

    fn naming_self(&self) -> NameSelf {
        let name = &self.model.input.ident;
        let (_, type_generics, _) = self.model.input.generics.split_for_impl();
        NameSelf(parse_quote!(#name #type_generics))
    }

    /// The twin, with serde's traits, and the `Flatten` impl that names it.
    pub fn define(&self) -> TokenStream {
        let (krate, original, name) = (&self.model.krate, &self.model.input.ident, &self.name);
        let serde = quote!(#krate::__save::serde);
        let serde_path = serde.to_string();
        let (title, given) = (original.to_string(), &self.model.input.attrs);
        let rename = (word(given, "rename").is_none()).then(|| quote!(#[serde(rename = #title)]));
        let expecting =
            (word(given, "expecting").is_none()).then(|| quote!(#[serde(expecting = #title)]));
        let twin = self.twin();

        let (impl_generics, type_generics, where_clause) = self.generics.split_for_impl();
        let mut reading = self.generics.clone();
        reading.params.insert(0, parse_quote!('de));
        let (reading, _, _) = reading.split_for_impl();
        // `remote` has serde derive inherent functions, so that the impl can bound the depth.
        quote! {
            #[derive(#serde::Serialize, #serde::Deserialize)]
            #[serde(crate = #serde_path, remote = "Self", bound = "")]
            #rename #expecting
            #[allow(private_interfaces, private_bounds, missing_docs, nonstandard_style, clippy::all)]
            #twin

            #[automatically_derived]
            impl #impl_generics #serde::Serialize for #name #type_generics #where_clause {
                #[inline]
                fn serialize<__S: #serde::Serializer>(
                    &self,
                    __to: __S,
                ) -> ::core::result::Result<__S::Ok, __S::Error> {
                    Self::serialize(self, __to)
                }
            }

            #[automatically_derived]
            impl #reading #serde::Deserialize<'de> for #name #type_generics #where_clause {
                #[inline]
                fn deserialize<__D: #serde::Deserializer<'de>>(
                    __from: __D,
                ) -> ::core::result::Result<Self, __D::Error> {
                    #krate::__save::read_nested(|| Self::deserialize(__from))
                }
            }

            #[automatically_derived]
            impl #impl_generics #krate::__save::Flatten for #original #type_generics #where_clause {
                type Flat = #name #type_generics;
            }
        }
    }

    fn twin(&self) -> DeriveInput {
        let krate = &self.model.krate;
        let mut twin = self.model.input.clone();
        (twin.ident, twin.vis) = (self.name.clone(), parse_quote!(pub));
        twin.generics = self.generics.clone();
        twin.attrs.retain(is_serde);
        let fields: Vec<&mut Fields> = match &mut twin.data {
            Data::Struct(data) => vec![&mut data.fields],
            Data::Enum(data) => (data.variants.iter_mut())
                .map(|variant| {
                    variant.attrs.retain(is_serde);
                    variant.discriminant = None;
                    &mut variant.fields
                })
                .collect(),
            Data::Union(_) => Vec::new(),
        };
        for (field, part) in fields.into_iter().flatten().zip(self.parts()) {
            field.attrs.retain(is_serde);
            field.vis = syn::Visibility::Inherited;
            self.naming_self().visit_type_mut(&mut field.ty);
            let ty = &field.ty;
            field.ty = match part.role {
                Role::Traced => parse_quote!(<#ty as #krate::__save::Flatten>::Flat),
                Role::Foreign => continue,
                Role::Omitted => parse_quote!(::core::marker::PhantomData<fn() -> #ty>),
            };
        }
        twin
    }
}

/// Spells out `Self`, which in the twin would be the twin.
struct NameSelf(Type);

impl VisitMut for NameSelf {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match ty {
            Type::Path(path) if path.path.is_ident("Self") => *ty = self.0.clone(),
            _ => visit_mut::visit_type_mut(self, ty),
        }
    }
}

fn is_serde(attribute: &Attribute) -> bool {
    attribute.path().is_ident("serde")
}

/// Where the `#[serde]` attributes have this word. serde itself reports those that do not parse.
fn word(attributes: &[Attribute], name: &str) -> Option<Span> {
    let lists = attributes.iter().filter(|attribute| is_serde(attribute));
    let mut tokens = lists.flat_map(|attribute| match &attribute.meta {
        Meta::List(list) => list.tokens.clone(),
        _ => TokenStream::new(),
    });
    let found = tokens.find(|token| matches!(token, TokenTree::Ident(word) if word == name));
    found.map(|word| word.span())
}

fn refuse(attributes: &[Attribute], name: &str, reason: &str) -> Result<()> {
    word(attributes, name).map_or(Ok(()), |span| {
        let message = format!("`Save` cannot take `{name}` here, since {reason}");
        Err(Error::new(span, message))
    })
}

fn refuse_untagged(attributes: &[Attribute]) -> Result<()> {
    let reason = "a pointer is stored as a number, and could load as another variant";
    refuse(attributes, "untagged", reason)
}

fn role(field: &Field, attributes: &[Attribute]) -> Result<Role> {
    if word(attributes, "skip").is_some() {
        refuse(
            attributes,
            "default",
            "a skipped field loads as its `Default`",
        )?;
        return Ok(Role::Omitted);
    }
    if field.skipped {
        return Ok(Role::Foreign);
    }
    for name in ["skip_serializing", "skip_deserializing"] {
        let reason = "the field's targets would be stored with no pointer to them: use `skip`";
        refuse(attributes, name, reason)?;
    }
    Ok(Role::Traced)
}
