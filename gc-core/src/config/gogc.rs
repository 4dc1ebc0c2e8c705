//! The `GOGC` setting.

use std::fmt;
use std::str::FromStr;

use super::ConfigError;

/// How far the heap may grow past its live data before the next cycle must end.
///
/// ```
/// use gc_core::Gogc;
///
/// assert_eq!("50".parse(), Ok(Gogc::Percent(50)));
/// assert_eq!("off".parse(), Ok(Gogc::Off));
/// assert!("50%".parse::<Gogc>().is_err());
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gogc {
    /// No automatic cycles, unless a memory limit calls for one.
    Off,
    /// The heap's goal is this many percent above its live data.
    Percent(u32),
}

impl Default for Gogc {
    fn default() -> Self {
        Self::Percent(100)
    }
}

impl FromStr for Gogc {
    type Err = ConfigError;

    /// Reads `off` or a 32-bit integer. As in Go, a negative one is off and an empty text is 100.
    fn from_str(text: &str) -> Result<Self, ConfigError> {
        const ACCEPTED: &str = "a whole percentage up to 2147483647, such as 100, or \"off\"";
        match text.trim() {
            "" => Ok(Self::default()),
            word if word.eq_ignore_ascii_case("off") => Ok(Self::Off),
            number => match number.parse::<i32>() {
                Ok(percent) => Ok(u32::try_from(percent).map_or(Self::Off, Self::Percent)),
                Err(_) => Err(ConfigError::new("GOGC", text, ACCEPTED)),
            },
        }
    }
}

impl fmt::Display for Gogc {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Off => f.pad("off"),
            Self::Percent(percent) => percent.fmt(f),
        }
    }
}
