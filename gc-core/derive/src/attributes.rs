//! The `#[trace(..)]` attributes.

use syn::{Attribute, Result};

/// What the attributes on the type ask for.
pub struct TypeOptions {
    pub no_pointers: bool,
    pub no_root: bool,
}

impl TypeOptions {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let [no_pointers, no_root] = flags(
            attributes,
            ["no_pointers", "no_root"],
            "a type takes `#[trace(no_pointers)]` or `#[trace(no_root)]`",
        )?;
        Ok(Self {
            no_pointers,
            no_root,
        })
    }
}

/// Whether a field has `#[trace(skip)]`.
pub fn is_skipped(attributes: &[Attribute]) -> Result<bool> {
    let [skip] = flags(attributes, ["skip"], "a field takes only `#[trace(skip)]`")?;
    Ok(skip)
}

/// Refuses an attribute in a place where it would be silently ignored.
pub fn expect_none(attributes: &[Attribute]) -> Result<()> {
    flags(attributes, [], "`#[trace]` goes on the type or on a field").map(|[]| ())
}

/// Which of `names` are given. Any other word is refused with `usage`.
fn flags<const N: usize>(
    attributes: &[Attribute],
    names: [&str; N],
    usage: &str,
) -> Result<[bool; N]> {
    let mut given = [false; N];
    for attribute in attributes.iter().filter(|a| a.path().is_ident("trace")) {
        attribute.parse_nested_meta(|meta| {
            let index = names.iter().position(|name| meta.path.is_ident(name));
            given[index.ok_or_else(|| meta.error(usage))?] = true;
            Ok(())
        })?;
    }
    Ok(given)
}
