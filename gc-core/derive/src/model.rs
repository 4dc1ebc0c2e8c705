//! The type being derived for, checked and reduced to what the impls need.

use proc_macro_crate::{FoundCrate, crate_name};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{
    Data, DeriveInput, Error, Fields, GenericParam, Generics, Lifetime, Member, Result, Type,
};

use crate::attributes::{self, TypeOptions};
use crate::params::Params;

pub struct Model<'a> {
    pub input: &'a DeriveInput,
    pub options: TypeOptions,
    /// The path of `gc_core`. Safe code can point it anywhere, so the impls must be sound whatever
    /// it names: their checks are methods of their arguments, whose types the real traits fix.
    pub krate: TokenStream,
    /// The type's one lifetime parameter.
    pub brand: Option<&'a Lifetime>,
    /// A struct has one variant.
    pub variants: Vec<Variant<'a>>,
    pub params: Params,
}

pub struct Variant<'a> {
    /// `Self` or `Self::Name`.
    pub path: TokenStream,
    pub fields: Vec<Field<'a>>,
}

pub struct Field<'a> {
    pub member: Member,
    pub ty: &'a Type,
    pub skipped: bool,
}

impl<'a> Model<'a> {
    pub fn new(input: &'a DeriveInput) -> Result<Self> {
        let options = TypeOptions::parse(&input.attrs)?;
        let brand = brand(&input.generics, &options)?;
        let variants = match &input.data {
            Data::Struct(data) => vec![Variant::new(quote!(Self), &data.fields, &options)?],
            Data::Enum(data) => data
                .variants
                .iter()
                .map(|variant| {
                    attributes::expect_none(&variant.attrs)?;
                    let name = &variant.ident;
                    Variant::new(quote!(Self::#name), &variant.fields, &options)
                })
                .collect::<Result<_>>()?,
            Data::Union(data) => {
                let message = "a union cannot be traced, since its live field is unknown";
                return Err(Error::new_spanned(data.union_token, message));
            }
        };
        let fields = variants.iter().flat_map(|variant| &variant.fields);
        let params = Params::new(&input.generics, fields);
        let krate = (options.krate.as_ref()).map_or_else(dependency, |path| quote!(#path));
        Ok(Self {
            input,
            options,
            krate,
            brand,
            variants,
            params,
        })
    }

    /// If not, every field is `Trace` under all brands at once, which no pointer is.
    pub fn can_hold_pointers(&self) -> bool {
        self.brand.is_some()
            || !self.params.projections.is_empty()
            || self.params.traced().next().is_some()
    }

    /// The lifetime in `Trace<'_>`: the type's own, or a fresh one that stands for any.
    pub fn trace_brand(&self) -> Lifetime {
        let fresh = || Lifetime::new("'__gc", Span::call_site());
        self.brand.cloned().unwrap_or_else(fresh)
    }
}

impl<'a> Variant<'a> {
    fn new(path: TokenStream, fields: &'a Fields, options: &TypeOptions) -> Result<Self> {
        let fields = fields
            .iter()
            .zip(fields.members())
            .map(|(field, member)| {
                Ok(Field {
                    member,
                    ty: &field.ty,
                    skipped: attributes::is_skipped(&field.attrs)? || options.no_pointers,
                })
            })
            .collect::<Result<_>>()?;
        Ok(Self { path, fields })
    }
}

fn brand<'a>(generics: &'a Generics, options: &TypeOptions) -> Result<Option<&'a Lifetime>> {
    for param in &generics.params {
        attributes::expect_none(match param {
            GenericParam::Lifetime(param) => &param.attrs,
            GenericParam::Type(param) => &param.attrs,
            GenericParam::Const(param) => &param.attrs,
        })?;
    }
    let mut lifetimes = generics.lifetimes().map(|param| &param.lifetime);
    match (lifetimes.next(), lifetimes.next()) {
        (_, Some(second)) => Err(Error::new_spanned(
            second,
            "a traced type has at most one lifetime, its brand: a borrow could expire in the heap",
        )),
        (Some(brand), _) if options.no_pointers => Err(Error::new_spanned(
            brand,
            "a `#[trace(no_pointers)]` type must be `'static`, so it cannot have a lifetime",
        )),
        (brand, _) => Ok(brand),
    }
}

/// `gc_core`, by the name that the user's manifest gives it.
fn dependency() -> TokenStream {
    let name = match crate_name("gc-core") {
        Ok(FoundCrate::Name(name)) => format_ident!("{name}"),
        Ok(FoundCrate::Itself) | Err(_) => format_ident!("gc_core"),
    };
    quote!(::#name)
}
