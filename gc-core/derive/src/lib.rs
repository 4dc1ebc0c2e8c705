//! The `Trace`, `Pack` and `Save` derives. Use them through `gc_core`, which re-exports them.

#![forbid(unsafe_code)]

mod attributes;
mod cell_align;
mod flat;
mod model;
mod pack;
mod params;
mod remedies;
mod rootable;
mod save;
mod trace;

use proc_macro::TokenStream;
use quote::quote;
use syn::{DeriveInput, parse_macro_input};

use model::Model;

/// Implements `Trace`, `Rootable` and `CellAlign` for a struct or an enum.
///
/// The type may have one lifetime parameter, which is its brand. Every field must be `Trace`, and
/// a type that can hold a pointer cannot implement `Drop`.
///
/// | Attribute | On | Effect |
/// |---|---|---|
/// | `#[trace(skip)]` | a field | Is not traced, and must be `'static + Send + Sync`. |
/// | `#[trace(no_pointers)]` | the type | Skips every field, so even a generic type may implement `Drop`. |
/// | `#[trace(no_root)]` | the type | Leaves out `Rootable`, for bounds that hold under one brand only. |
/// | `#[trace(crate = path)]` | the type | Names `gc_core` where another crate re-exports it, for all three derives. |
#[proc_macro_derive(Trace, attributes(trace))]
pub fn derive_trace(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let model = match Model::new(&input) {
        Ok(model) => model,
        Err(error) => return error.into_compile_error().into(),
    };
    let trace = trace::implement(&model);
    let drop_guard = model
        .can_hold_pointers()
        .then(|| trace::forbid_drop(&model));
    let rootable = (!model.options.no_root).then(|| rootable::implement(&model));
    let cell_align = cell_align::implement(&model);
    quote!(#trace #drop_guard #rootable #cell_align).into()
}

/// Lets an enum of a float, small values and one-word pointers go in a `Packed`.
#[proc_macro_derive(Pack, attributes(trace))]
pub fn derive_pack(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    let output = Model::new(&input).and_then(|model| pack::implement(&model));
    output.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Implements `Save` for a struct or an enum that derives `Trace`.
///
/// Each traced field must be `Save`. One with `#[trace(skip)]` must be `Clone`, `Serialize` and
/// `Deserialize`. serde's attributes, such as `rename`, `default` and `skip`, shape what is stored.
#[proc_macro_derive(Save, attributes(trace, serde))]
pub fn derive_save(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    (Model::new(&input).and_then(|model| save::implement(&model)))
        .unwrap_or_else(syn::Error::into_compile_error)
        .into()
}
