//! `Trace` for each kind of type.

mod depth;
mod derive;
mod sharing;
mod std_types;
mod support;
