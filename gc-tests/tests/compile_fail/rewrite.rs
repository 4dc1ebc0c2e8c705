//! An attribute macro for the cases, which changes an item after the derive has read it.

extern crate proc_macro;

use proc_macro::TokenStream;

/// Puts its arguments in the item's place.
#[proc_macro_attribute]
pub fn to(replacement: TokenStream, _item: TokenStream) -> TokenStream {
    replacement
}
