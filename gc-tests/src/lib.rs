//! What the test suites share.

/// Runs the README's sample as a test.
#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
struct Readme;

/// Runs the runtime guide's sample as a test.
#[cfg(doctest)]
#[doc = include_str!("../../docs/runtimes.md")]
struct Runtimes;

/// Runs the saving guide's samples as tests.
#[cfg(doctest)]
#[doc = include_str!("../../docs/saving.md")]
struct Saving;
