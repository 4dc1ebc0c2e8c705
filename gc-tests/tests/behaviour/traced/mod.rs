//! `Trace` for each kind of type.

mod derive;
mod std_types;
