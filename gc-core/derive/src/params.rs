//! What each type parameter is used for, which decides its bounds.
//!
//! This reads syntax, so it can misjudge. That only costs a compile error: each parameter ends up
//! `Trace` or `'static`, and the compiler checks every field against those bounds.

use syn::visit::{self, Visit};
use syn::{
    Generics, Ident, Lifetime, PredicateType, TraitBound, TraitBoundModifier, Type, TypeMacro,
    TypeParamBound, TypePath, WherePredicate, parse_quote,
};

use crate::model::Field;

pub struct Params {
    pub all: Vec<Param>,
    /// Associated types of parameters, such as `T::Item`, in traced fields.
    pub projections: Vec<TypePath>,
    /// The types of the skipped fields that depend on a parameter.
    pub skipped_types: Vec<Type>,
    /// The declared bounds on types, inline or in the `where` clause.
    pub declared: Vec<PredicateType>,
}

pub struct Param {
    pub name: Ident,
    /// A traced field holds it.
    pub traced: bool,
    /// It must be `'static`, since it is skipped or is never traced.
    pub is_static: bool,
    /// A change of brand changes it too. One with associated types stays, since `T::Item` does not
    /// say which trait to ask of the new type.
    pub rebranded: bool,
    /// It is declared `Plain`, and a second `Trace` bound would be ambiguous.
    pub plain: bool,
    pub maybe_unsized: bool,
}

impl Params {
    pub fn new<'a>(generics: &Generics, fields: impl Iterator<Item = &'a Field<'a>>) -> Self {
        let names: Vec<_> = generics.type_params().map(|p| p.ident.clone()).collect();
        let declared = declared_bounds(generics);
        let mut in_traced = Mentions::new(&names);
        let mut in_skipped = Mentions::new(&names);
        let mut in_bounds = Mentions::new(&names);
        let mut skipped_types = Vec::new();
        for field in fields {
            if !field.skipped {
                in_traced.visit_type(field.ty);
            } else if Mentions::of(&names, field.ty).all().next().is_some() {
                in_skipped.visit_type(field.ty);
                skipped_types.push(field.ty.clone());
            }
        }
        for predicate in &declared {
            in_bounds.visit_predicate_type(predicate);
        }

        let param = |name: &Ident| {
            let has_bound = |test: fn(&TypeParamBound) -> bool| {
                declared.iter().any(|predicate| {
                    matches!(&predicate.bounded_ty, Type::Path(ty) if ty.path.is_ident(name))
                        && predicate.bounds.iter().any(test)
                })
            };
            let traced = in_traced.direct.contains(name);
            let plain = has_bound(is_plain);
            let is_static = !traced
                || plain
                || has_bound(is_static)
                || in_skipped.all().any(|other| other == name);
            let projected =
                in_traced.projected.contains(name) || in_bounds.projected.contains(name);
            Param {
                name: name.clone(),
                traced,
                is_static,
                rebranded: !is_static && !projected,
                plain,
                maybe_unsized: has_bound(is_maybe_sized),
            }
        };
        Self {
            all: names.iter().map(param).collect(),
            projections: in_traced.projections,
            skipped_types,
            declared,
        }
    }

    pub fn traced(&self) -> impl Iterator<Item = &Param> {
        self.all.iter().filter(|param| param.traced)
    }
}

fn declared_bounds(generics: &Generics) -> Vec<PredicateType> {
    let inline = generics.type_params().map(|param| {
        let (name, bounds) = (&param.ident, &param.bounds);
        parse_quote!(#name: #bounds)
    });
    let clause = generics.where_clause.iter().flat_map(|c| &c.predicates);
    inline
        .chain(clause.cloned())
        .filter_map(|predicate| match predicate {
            WherePredicate::Type(predicate) => Some(predicate),
            _ => None,
        })
        .collect()
}

fn is_plain(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Trait(bound)
        if bound.path.segments.last().is_some_and(|last| last.ident == "Plain"))
}

fn is_static(bound: &TypeParamBound) -> bool {
    matches!(bound, TypeParamBound::Lifetime(Lifetime { ident, .. }) if ident == "static")
}

pub fn is_maybe_sized(bound: &TypeParamBound) -> bool {
    matches!(
        bound,
        TypeParamBound::Trait(TraitBound {
            modifier: TraitBoundModifier::Maybe(_),
            ..
        })
    )
}

/// The type parameters that some syntax names.
struct Mentions<'a> {
    names: &'a [Ident],
    /// As `T`.
    direct: Vec<Ident>,
    /// As `T::Item` or `<T as Trait>::Item`.
    projected: Vec<Ident>,
    projections: Vec<TypePath>,
}

impl<'a> Mentions<'a> {
    fn new(names: &'a [Ident]) -> Self {
        Self {
            names,
            direct: Vec::new(),
            projected: Vec::new(),
            projections: Vec::new(),
        }
    }

    fn of(names: &'a [Ident], ty: &Type) -> Self {
        let mut mentions = Self::new(names);
        mentions.visit_type(ty);
        mentions
    }

    fn all(&self) -> impl Iterator<Item = &Ident> {
        self.direct.iter().chain(&self.projected)
    }

    /// The parameters that a path starts from.
    fn bases(&self, ty: &TypePath) -> Vec<Ident> {
        if let Some(qself) = &ty.qself {
            return Self::of(self.names, &qself.ty).all().cloned().collect();
        }
        let first = ty.path.segments.first().map(|segment| &segment.ident);
        first
            .filter(|first| ty.path.leading_colon.is_none() && self.names.contains(first))
            .into_iter()
            .cloned()
            .collect()
    }
}

impl Visit<'_> for Mentions<'_> {
    fn visit_type_path(&mut self, ty: &TypePath) {
        let bases = self.bases(ty);
        if ty.qself.is_none() && ty.path.segments.len() == 1 {
            self.direct.extend(bases);
        } else if !bases.is_empty() {
            self.projected.extend(bases);
            self.projections.push(ty.clone());
        }
        visit::visit_path(self, &ty.path);
    }

    /// A macro's expansion is unknown, so it may name any of them.
    fn visit_type_macro(&mut self, _: &TypeMacro) {
        self.direct.extend_from_slice(self.names);
    }
}
