//! Tests of pointers.
