//! Tests of traced.
