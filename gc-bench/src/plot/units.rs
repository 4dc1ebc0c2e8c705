//! Numbers as people read them.

use indicatif::HumanCount;

pub fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / 1e9
}

pub fn mebibytes(bytes: u64) -> f64 {
    bytes as f64 / f64::from(1 << 20)
}

/// Three significant digits or every whole one, with no trailing zeros.
pub fn number(value: f64) -> String {
    if value == 0.0 {
        return "0".to_owned();
    }
    let decimals = 2.0 - value.abs().log10().floor();
    rounded(value, decimals.max(0.0) as usize)
}

/// At most `decimals` places, with no trailing zeros.
pub fn rounded(value: f64, decimals: usize) -> String {
    let scale = 10f64.powi(decimals as i32);
    ((value * scale).round() / scale).to_string()
}

/// The unit that suits a duration, and how many of it make a second.
pub fn time_unit(seconds: f64) -> (&'static str, f64) {
    // Just under each threshold, so that what rounds to 1000 µs reads as 1 ms.
    match seconds {
        0.9995.. => ("s", 1.0),
        0.000_999_5.. => ("ms", 1e3),
        0.000_000_999_5.. | 0.0 => ("µs", 1e6),
        _ => ("ns", 1e9),
    }
}

/// A duration with its unit.
pub fn duration(seconds: f64) -> String {
    let (unit, per_second) = time_unit(seconds);
    format!("{} {unit}", number(seconds * per_second))
}

/// An amount of memory with its unit.
pub fn memory(mebibytes: f64) -> String {
    if mebibytes < 1024.0 {
        format!("{} MiB", number(mebibytes))
    } else {
        format!("{} GiB", number(mebibytes / 1024.0))
    }
}

/// `count` and a regular noun that agrees with it.
pub fn counted(count: usize, noun: &str) -> String {
    let ending = if count == 1 { "" } else { "s" };
    format!("{} {noun}{ending}", HumanCount(count as u64))
}
