//! Pointers, cells, roots, and the lifetimes of objects.

mod bound;
mod cells;
mod cleanups;
mod destructors;
mod ephemerons;
mod finalizers;
mod kinds;
mod layout;
mod liveness;
mod mutexes;
mod objects;
mod once;
mod packed;
mod projections;
mod readers;
mod roots;
mod scopes;
mod slices;
mod std_traits;
mod support;
mod thin_objects;
mod weak;
