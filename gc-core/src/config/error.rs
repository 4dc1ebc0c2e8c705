//! The error for a setting that cannot be read.

use std::error::Error;
use std::fmt;

/// A setting has a value that it does not accept.
///
/// It prints as one line that names the variable, the value and what is accepted.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ConfigError {
    variable: &'static str,
    value: String,
    accepted: &'static str,
}

impl ConfigError {
    pub(super) fn new(variable: &'static str, value: &str, accepted: &'static str) -> Self {
        Self {
            variable,
            value: value.to_owned(),
            accepted,
        }
    }

    /// The name of the environment variable, such as `GOGC`.
    pub fn variable(&self) -> &'static str {
        self.variable
    }

    /// The value that was refused. Bytes that were not UTF-8 appear as U+FFFD.
    pub fn value(&self) -> &str {
        &self.value
    }
}

impl fmt::Display for ConfigError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Quoted and escaped, so that a line break in the value does not split the message.
        write!(
            f,
            "invalid {} {:?}: expected {}",
            self.variable, self.value, self.accepted
        )
    }
}

impl Error for ConfigError {}
