//! `Save` for this crate's types and for std's.
//!
//! Each impl is safe for one reason: its parameters are `Save<'gc>` or `'static`, its only lifetime
//! is `'gc`, and its flat form is made of numbers, `'static` values and other flat forms.

mod crates;
mod keyed;
mod leaves;
mod owners;
mod places;
mod pointers;

use super::{Flat, Result, Save, Saver};

/// As collecting results would, but into a list of the right size.
#[inline]
fn try_map<T, U>(
    items: impl IntoIterator<Item = T>,
    mut convert: impl FnMut(T) -> Result<U>,
) -> Result<Vec<U>> {
    let items = items.into_iter();
    let mut converted = Vec::with_capacity(items.size_hint().0);
    for item in items {
        converted.push(convert(item)?);
    }
    Ok(converted)
}

#[inline]
fn flatten_all<'a, 'gc, T: Save<'gc> + 'a>(
    items: impl IntoIterator<Item = &'a T>,
    saver: &mut Saver<'_, 'gc>,
) -> Result<Vec<Flat<T>>> {
    try_map(items, |item| item.__flatten(saver))
}

#[cold]
fn repeated_key<C>() -> crate::SaveError {
    super::error::fault!(
        "a `{}` has two equal keys, or two that differ only by a cell on a cycle through it",
        std::any::type_name::<C>()
    )
}
