//! Pointers, cells, roots, and the lifetimes of objects.

mod cells;
mod cleanups;
mod destructors;
mod ephemerons;
mod finalizers;
mod kinds;
mod layout;
mod liveness;
mod mutexes;
mod once;
mod projections;
mod roots;
mod scopes;
mod slices;
mod std_traits;
mod support;
mod thin_objects;
mod weak;
