//! What serves the cycle but is no step of it. Each part knows only itself and the layers below.

mod crew;
mod hold_ups;
mod jobs;
mod ledger;
mod pool;
mod reports;
mod roster;
mod scavenger;
mod targets;
mod wait;

pub(crate) use crew::Crew;
use hold_ups::HoldUps;
pub(crate) use jobs::{Job, Jobs};
pub(crate) use ledger::{Actor, Ledger, Role};
pub(crate) use pool::{Pool, Shift};
pub(crate) use reports::{Observer, Report, Reports};
pub(crate) use scavenger::Scavenger;
pub(crate) use targets::Targets;
pub(crate) use wait::{Look, wait};
