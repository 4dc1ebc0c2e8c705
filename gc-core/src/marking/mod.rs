//! Finding what is alive: markers, the grey objects that they share, mutexes and ephemerons.

mod ephemerons;
mod follow;
mod grey;
mod marker;
mod revive;
mod stamps;
mod waiting;

pub(crate) use ephemerons::Ephemerons;
pub(crate) use grey::Grey;
pub(crate) use marker::{Marker, Marking};
pub(crate) use revive::revive_some;
pub(crate) use stamps::MutexHead;
