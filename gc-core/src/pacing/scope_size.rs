//! The one estimate of how much a thread's scopes allocate.

use super::Plan;
use super::constants::{LARGE_SCOPE, LARGE_SCOPE_PARTS};
use crate::sync::MOST_BYTES;

/// In bytes. Small scopes count as none.
#[derive(Clone, Copy, Default)]
pub(crate) struct ScopeSize {
    /// The open scope's so far, if any has been counted.
    open: Option<u64>,
    last: Option<u64>,
}

impl ScopeSize {
    /// Counts bytes for the open scope. Up to `doubtful` of its first may be earlier scopes'.
    pub fn grow(&mut self, bytes: u64, doubtful: u64) {
        let so_far = self.open.map_or(bytes.saturating_sub(doubtful), |so_far| {
            so_far.saturating_add(bytes)
        });
        self.open = Some(so_far.min(MOST_BYTES));
    }

    /// Counts the open scope only from here on.
    pub fn restarted(self) -> Self {
        Self {
            open: self.open.map(|_| 0),
            ..self
        }
    }

    pub fn is_counted(&self) -> bool {
        self.open.is_some()
    }

    pub fn so_far(&self) -> u64 {
        self.open.unwrap_or(0)
    }

    /// Ends the scope, of which `private` bytes will be rewound. Returns what the next is expected
    /// to need, and the part of that which is a habit: what two in a row have needed.
    pub fn end(&mut self, private: u64, plan: &Plan) -> (u64, u64) {
        let kept = self
            .open
            .take()
            .unwrap_or(0)
            .saturating_sub(private.min(plan.spare));
        let is_large = kept >= LARGE_SCOPE.max(plan.goal / LARGE_SCOPE_PARTS);
        let bytes = if is_large { kept } else { 0 };
        // One large scope among small ones is no habit, but a thread's first is all that we know.
        let habit = self.last.replace(bytes).map(|last| last.min(bytes));
        (habit.unwrap_or(bytes), habit.unwrap_or(0))
    }
}
