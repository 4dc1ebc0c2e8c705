//! When a thread waits for the collector, and for how long.
//!
//! It waits between scopes if it can, where it holds nothing up. A cycle cannot end before the open
//! scopes do, so slowing one that has begun saves nothing, and a large scope waits for all its room
//! beforehand.

use std::time::Duration;

use super::constants::*;
use super::{Patience, Plan};

/// What the brake goes by. Sizes are in bytes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Pressure {
    pub heap: u64,
    /// What admitted scopes are still expected to add.
    pub promised: u64,
    /// Whether a wait in this round has met a lull, so that some scope is holding the cycle up.
    pub is_held_up: bool,
}

impl Plan {
    /// How a thread should wait before it allocates `bytes` more, if at all.
    pub fn brake(&self, pressure: Pressure, bytes: u64) -> Option<Patience> {
        let ceiling = if pressure.is_held_up {
            Self::ceiling_over(self.goal).saturating_add(SLACK.min(self.spare))
        } else if pressure.heap < self.ceiling {
            // A scope that is yet to open needs room below the goal, not below a minor cycle's end.
            Self::ceiling_over(self.goal)
        } else {
            self.ceiling
        };
        let excess = (pressure.heap + pressure.promised + bytes).checked_sub(ceiling)?;
        let strides = bytes as f64 / STRIDE[1] as f64;
        if !pressure.is_held_up {
            let most = scaled(BRAKE, strides.max(1.0), LONGEST_BRAKE);
            return Some(Patience::new(most, (most / 2).min(LONGEST_LULL)));
        }
        // The excess is `creep` times the root of the seconds, so each byte takes this long.
        let creep = (ceiling / CREEP_PARTS).max(LEAST_CREEP) as f64;
        let seconds = 2.0 * excess as f64 / creep / creep * bytes as f64;
        // Only a limit is worth bringing a program almost to a halt for.
        let longest = if self.spare < SLACK {
            LONGEST_BRAKE
        } else {
            scaled(BRAKE, strides, LONGEST_BRAKE)
        };
        let most = scaled(Duration::from_secs(1), seconds, longest);
        Some(Patience::new(most, Duration::MAX))
    }

    /// Whether destructors are so far behind that allocation should wait for them.
    pub fn is_backlogged(&self, backlog: u64) -> bool {
        backlog
            > (self
                .spare
                .clamp(self.goal / CEILING_PARTS, self.goal / BACKLOG_PARTS))
            .max(LEAST_BACKLOG)
    }
}

/// How long lulls must go on before a scope is blamed. In a crowd a short one may only have lost its
/// core, and letting the others run on would keep it waiting.
pub(crate) fn hold_up_grace(threads: u64, cores: usize) -> Duration {
    let crowd = (threads / cores as u64).saturating_sub(CROWD);
    scaled(TURN, crowd as f64, LONGEST_LULL)
}

/// The bytes that backlogged destructors must free before a thread that has allocated these goes on.
/// All threads may be waiting for the same ones, and the backlog must shrink all the same.
pub(crate) fn destructors_owed(allocated: u64, threads: u64) -> u64 {
    allocated.saturating_mul(2 * threads.max(1))
}

fn scaled(unit: Duration, times: f64, most: Duration) -> Duration {
    Duration::from_secs_f64((unit.as_secs_f64() * times).min(most.as_secs_f64()))
}

/// Whether a thread should collect before its next scope, lest garbage fill a hard limit. By the
/// time that an allocation fails it is too late, since an open scope cannot wait for a cycle.
///
/// `used` counts pages, which scattered survivors can fill while the heap is far below its goal.
pub(crate) fn is_short_of_room(limit: u64, used: u64, grown: u64, scope: u64) -> bool {
    let room = limit.saturating_sub(used);
    // A heap that is nearly all live collects each time that its room halves, and no more often.
    room < scope + scope / 4 + limit / ROOM_PARTS && room < grown + scope
}
