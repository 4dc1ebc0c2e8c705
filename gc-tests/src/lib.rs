//! What the test suites share.

/// Runs the README's sample as a test.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;
