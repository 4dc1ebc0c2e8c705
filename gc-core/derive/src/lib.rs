//! The `Trace` derive.
