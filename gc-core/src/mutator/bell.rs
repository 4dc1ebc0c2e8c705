//! Has a thread drop the values that were sent back to it, when it next has no scope open (rule 12).

use std::sync::{Arc, Weak};

use super::Local;
use super::attach::{Listed, is_outside_every_scope, listed};
use crate::threads::{drop_returns, has_returns};

/// Lets any thread send a state's next `enter` or safepoint down the slow path.
pub(crate) struct Bell(Weak<Listed>);

impl Bell {
    pub fn of(local: &Local) -> Self {
        Self(Arc::downgrade(&listed(local)))
    }

    pub fn ring(&self) {
        self.0.upgrade().inspect(|listed| ring(&listed.0));
    }
}

/// It touches only flags. A ring that is missed is made up for at the next round, when every scope
/// opens slowly.
fn ring(local: &Local) {
    local.dues.ring();
    local.record.nudge().set(true);
}

/// Drops what has been sent back, or leaves that to the next edge of a scope that is open.
pub(crate) fn drop_returned() {
    if has_returns() && is_outside_every_scope(ring) {
        drop_returns();
    }
}

/// Called as a scope is about to open. It may leave the round.
pub(super) fn answer(local: &Local) {
    local.dues.answer();
    if has_returns() {
        let label = local.record.label();
        let caller = label.entered_at();
        local.record.presence().leave();
        drop_returned();
        label.set_entered_at(caller);
    }
}
