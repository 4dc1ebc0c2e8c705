//! The `GOMEMLIMIT` setting.

use super::ConfigError;

const UNITS: [(&str, u64); 6] = [
    ("", 1),
    ("B", 1),
    ("KiB", 1 << 10),
    ("MiB", 1 << 20),
    ("GiB", 1 << 30),
    ("TiB", 1 << 40),
];

/// Reads a memory limit the way `GOMEMLIMIT` spells it: an integer with an optional `B`, `KiB`,
/// `MiB`, `GiB` or `TiB`, in any case. An empty text or `off` is no limit.
///
/// ```
/// assert_eq!(gc_core::parse_bytes("128MiB"), Ok(Some(128 << 20)));
/// assert_eq!(gc_core::parse_bytes("off"), Ok(None));
/// ```
///
/// # Errors
///
/// Fractions, other units (`1GB` could mean either of two sizes) and sizes past `u64`.
pub fn parse_bytes(text: &str) -> Result<Option<u64>, ConfigError> {
    const ACCEPTED: &str = "a whole number with an optional B, KiB, MiB, GiB or TiB, \
                            such as 512MiB, under 16 EiB in all, or \"off\"";
    let size = text.trim();
    if size.is_empty() || size.eq_ignore_ascii_case("off") {
        return Ok(None);
    }
    byte_count(size)
        .map(Some)
        .ok_or_else(|| ConfigError::new("GOMEMLIMIT", text, ACCEPTED))
}

fn byte_count(size: &str) -> Option<u64> {
    let (number, unit) = size.split_at(size.find(char::is_alphabetic).unwrap_or(size.len()));
    let (_, scale) = UNITS
        .iter()
        .find(|(name, _)| name.eq_ignore_ascii_case(unit))?;
    number.trim_end().parse::<u64>().ok()?.checked_mul(*scale)
}
