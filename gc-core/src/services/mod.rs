//! What serves the cycle but is no step of it. Each part knows only itself and the layers below.

mod crew;
mod hold_ups;
mod jobs;
mod ledger;
mod reports;
mod scavenger;
mod targets;
mod wait;

pub(crate) use crew::Crew;
pub(crate) use hold_ups::HoldUps;
pub(crate) use jobs::{Job, Jobs};
pub(crate) use ledger::{Actor, Ledger, Role};
pub(crate) use reports::{Observer, Reports};
pub(crate) use scavenger::Scavenger;
pub(crate) use targets::Targets;
pub(crate) use wait::{Look, wait};
