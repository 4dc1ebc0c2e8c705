//! The `#[trace(..)]` attributes.

use syn::{Attribute, LitStr, Path, Result};

/// What the attributes on the type ask for.
pub struct TypeOptions {
    pub no_pointers: bool,
    pub no_root: bool,
    pub krate: Option<Path>,
}

impl TypeOptions {
    pub fn parse(attributes: &[Attribute]) -> Result<Self> {
        let mut krate = None;
        let [no_pointers, no_root] = flags(
            attributes,
            ["no_pointers", "no_root"],
            Some(&mut krate),
            "a type takes `#[trace(no_pointers)]`, `#[trace(no_root)]` or `#[trace(crate = path)]`",
        )?;
        Ok(Self {
            no_pointers,
            no_root,
            krate,
        })
    }
}

/// Whether a field has `#[trace(skip)]`.
pub fn is_skipped(attributes: &[Attribute]) -> Result<bool> {
    let [skip] = flags(
        attributes,
        ["skip"],
        None,
        "a field takes only `#[trace(skip)]`",
    )?;
    Ok(skip)
}

/// Refuses an attribute in a place where it would be silently ignored.
pub fn expect_none(attributes: &[Attribute]) -> Result<()> {
    flags(
        attributes,
        [],
        None,
        "`#[trace]` goes on the type or on a field",
    )
    .map(|[]| ())
}

/// Which of `names` are given, and the `crate` if there is a place for one. Any other word is refused with `usage`.
fn flags<const N: usize>(
    attributes: &[Attribute],
    names: [&str; N],
    mut krate: Option<&mut Option<Path>>,
    usage: &str,
) -> Result<[bool; N]> {
    let mut given = [false; N];
    for attribute in attributes.iter().filter(|a| a.path().is_ident("trace")) {
        attribute.parse_nested_meta(|meta| {
            if let Some(krate) = krate.as_deref_mut().filter(|_| meta.path.is_ident("crate")) {
                // In quotes too, as serde has it.
                let value = meta.value()?;
                *krate = Some(match value.parse::<Option<LitStr>>()? {
                    Some(text) => text.parse()?,
                    None => value.parse()?,
                });
                return Ok(());
            }
            let index = names.iter().position(|name| meta.path.is_ident(name));
            given[index.ok_or_else(|| meta.error(usage))?] = true;
            Ok(())
        })?;
    }
    Ok(given)
}
