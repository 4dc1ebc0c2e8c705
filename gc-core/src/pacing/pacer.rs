//! Sets each cycle's goal and trigger, from the settings and from what the last ones measured.

use super::Plan;
use super::constants::*;
use super::nursery::{MinorOutcome, Nursery};
use crate::config::{Gogc, Settings};

/// What a finished cycle measured. Sizes are in bytes, and work is in pointers followed.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Outcome {
    /// What the marker reached.
    pub live: u64,
    /// What was allocated black, and so survives whether it is live or not.
    pub black: u64,
    pub roots: u64,
    /// The most memory that grey objects took.
    pub grey: u64,
    /// What one scope on each core allocates, if scopes are habitually large.
    pub scopes: u64,
    pub work: u64,
    /// The part of `work` that no mutator paid for.
    pub background_work: u64,
    /// Growth of the heap while there was marking to do, and from then until the cycle ended.
    pub growth_marking: u64,
    pub growth_closing: u64,
    /// Growth since the previous cycle ended.
    pub growth_total: u64,
    /// The share of the time since then that went to collecting, from 0 to 1.
    pub load: f64,
    /// The threads that were allocating, at one to a core.
    pub mutators: u64,
    /// Memory for each byte of heap, with mark bytes and fragmentation. At least 1.
    pub footprint: f64,
    /// The part of that which spans should need.
    pub in_spans: f64,
}

#[derive(Default)]
pub(crate) struct Pacer {
    gogc: Gogc,
    memory_limit: Option<u64>,
    hard_limit: Option<u64>,
    /// The limit past which the system kills the process.
    container: Option<u64>,
    min_heap: u64,
    /// The last whole cycle.
    last: Outcome,
    nursery: Option<Nursery>,
    /// The bytes of `last.live` that are dead entries of weak tables, by estimate.
    doomed: u64,
    /// Growth that the background alone would have needed to finish each recent cycle.
    runways: [u64; RUNWAY_MEMORY],
    closings: [u64; RUNWAY_MEMORY],
}

impl Pacer {
    pub fn new(settings: &Settings) -> Self {
        Self {
            gogc: settings.gogc,
            memory_limit: settings.memory_limit,
            hard_limit: settings.hard_limit,
            container: settings.container,
            min_heap: settings.min_heap,
            last: Outcome {
                footprint: 1.125,
                in_spans: 1.125,
                ..Outcome::default()
            },
            nursery: settings.has_minor_cycles().then(Nursery::default),
            doomed: 0,
            runways: [u64::MAX, 0, 0, 0],
            closings: [0; RUNWAY_MEMORY],
        }
    }

    pub fn learn(&mut self, outcome: Outcome) {
        let unassisted = outcome.growth_marking as f64 * outcome.work as f64
            / outcome.background_work.max(1) as f64;
        self.runways.rotate_right(1);
        self.runways[0] = (unassisted * 1.1) as u64;
        self.closings.rotate_right(1);
        self.closings[0] = outcome.growth_closing;
        let grey = outcome
            .grey
            .max(self.last.grey - self.last.grey / GREY_MEMORY);
        if let Some(nursery) = &mut self.nursery {
            nursery.restart(&self.last, &outcome);
        }
        self.last = Outcome { grey, ..outcome };
        self.doomed = 0;
    }

    pub fn learn_minor(&mut self, outcome: MinorOutcome) {
        let whole = self.whole_plan();
        if let Some(nursery) = &mut self.nursery {
            nursery.learn(&outcome, &self.last, &whole);
        }
    }

    /// The next cycle will be whole, whatever the plan was.
    pub fn forgo_minor_cycles(&mut self, is_failure: bool) {
        if let Some(nursery) = &mut self.nursery {
            nursery.stop(is_failure);
        }
    }

    /// Takes the bytes that dead weak pointers hold on to out of the goal's base. They were still
    /// marked, and if that earned room for more of them the heap would grow for ever.
    pub fn discount(&mut self, dead: u64) {
        self.doomed = dead;
    }

    /// Garbage that is kept for its finalizers takes room, but like black objects earns little.
    pub fn add_revived(&mut self, bytes: u64) {
        self.last.black += bytes;
    }

    pub fn set_roots(&mut self, bytes: u64) {
        self.last.roots = bytes;
    }

    pub fn gogc(&self) -> Gogc {
        self.gogc
    }

    pub fn set_gogc(&mut self, gogc: Gogc) -> Gogc {
        std::mem::replace(&mut self.gogc, gogc)
    }

    pub fn memory_limit(&self) -> Option<u64> {
        self.memory_limit
    }

    pub fn set_memory_limit(&mut self, bytes: Option<u64>) -> Option<u64> {
        std::mem::replace(&mut self.memory_limit, bytes)
    }

    pub fn lower_limit(&self) -> Option<u64> {
        let by_container = self.container().map(|limit| limit - limit / 8);
        [self.memory_limit, self.hard_limit, by_container]
            .into_iter()
            .flatten()
            .min()
    }

    /// A program that sets a limit, or turns collection off, has taken charge of its memory.
    fn container(&self) -> Option<u64> {
        (self.container).filter(|_| self.memory_limit.is_none() && self.gogc != Gogc::Off)
    }

    pub fn in_spans(&self) -> f64 {
        self.last.in_spans
    }

    pub fn plan(&self) -> Plan {
        let whole = self.whole_plan();
        let minor = |nursery: &Nursery| nursery.plan(&self.last, &whole);
        self.nursery.as_ref().and_then(minor).unwrap_or(whole)
    }

    fn whole_plan(&self) -> Plan {
        let floor = self.last.live + self.last.black;
        let Some(goal) = self.goal(floor) else {
            return Plan::NEVER;
        };
        let headroom = goal - floor;
        let longest = |recent: [u64; RUNWAY_MEMORY]| recent.into_iter().max().unwrap_or(0);
        let closing = longest(self.closings).min(headroom / 2);
        // What closing allocates is black too, so it counts against the runway, for up to half.
        let most = headroom / 64 * RUNWAY[1];
        let runway =
            longest(self.runways).clamp(headroom / 64 * RUNWAY[0], most - closing.min(most / 2));
        let deadline = goal - closing;
        let trigger = deadline
            .saturating_sub(runway)
            .min(goal - self.last.scopes.min(headroom / 2))
            .max(floor + (deadline - floor) / 8);
        Plan {
            trigger,
            deadline,
            goal,
            ceiling: Plan::ceiling_over(goal),
            spare: self
                .goal_by_limits(floor)
                .map_or(u64::MAX, |most| most.saturating_sub(goal)),
            expected_work: self.last.work,
            is_minor: false,
        }
    }

    /// `floor` is what the heap holds as the cycle ends.
    fn goal(&self, floor: u64) -> Option<u64> {
        let by_gogc = match self.gogc {
            Gogc::Off => None,
            // No cycle can free what an open scope holds, so a lower goal could not be kept.
            Gogc::Percent(percent) => Some(
                self.goal_at(percent, floor)
                    .max(floor + 2 * self.last.scopes),
            ),
        };
        let goal = by_gogc
            .into_iter()
            .chain(self.goal_by_limits(floor))
            .min()?;
        Some(goal.max(floor + LEAST_HEADROOM.max(self.last.live / 32)))
    }

    fn goal_by_limits(&self, floor: u64) -> Option<u64> {
        let by_soft_limit = self.memory_limit.map(|limit| {
            let within = self.heap_within(limit);
            let least = self.goal_at(ALWAYS_KEPT, floor);
            if within >= least {
                return within
                    .saturating_sub(GREY_COPIES * self.last.grey)
                    .max(least);
            }
            // The default goal is affordable by definition, and bounds what a noisy load can cost.
            let affordable = (floor + self.affordable_headroom()).min(self.goal_at(100, floor));
            within.max(affordable)
        });
        let by_hard_limit = self
            .hard_limit
            .map(|limit| self.heap_within(limit - limit / ROOM_PARTS));
        let room = |limit| self.heap_within(limit).saturating_sub(floor) as f64;
        let by_container =
            (self.container()).map(|limit| floor + (room(limit) * CONTAINER_SHARE) as u64);
        [by_soft_limit, by_hard_limit, by_container]
            .into_iter()
            .flatten()
            .min()
    }

    fn goal_at(&self, percent: u32, floor: u64) -> u64 {
        let share =
            |bytes: u64| (u128::from(bytes) * u128::from(percent) / 100).min(1 << 60) as u64;
        // Black objects count as live, as in Go, but only so far: they may be garbage already, more
        // headroom makes more of them, and it buys little for a heap with few pointers.
        let Outcome {
            live,
            black,
            roots,
            work,
            ..
        } = self.last;
        // Dead entries earn just enough room for the insertions that will purge them.
        let doomed = self.doomed.min(live);
        let (live, floor) = (live - doomed, floor + share(doomed).min(doomed / 4));
        (floor + share(live + black.min(live / 8).min(work * 4) + roots)).max(share(self.min_heap))
    }

    /// The heap that fits in this much memory, less a margin.
    fn heap_within(&self, limit: u64) -> u64 {
        let limit = limit.min(1 << 60);
        let margin = (limit / MARGIN_PARTS).max(1 << 20).min(limit / 4);
        ((limit - margin).saturating_sub(self.last.roots) as f64 / self.last.footprint) as u64
    }

    /// The headroom at which collecting would take half of the time. A soft limit never leaves less,
    /// so one that is too low is exceeded rather than thrashed on.
    fn affordable_headroom(&self) -> u64 {
        let load = self.last.load.clamp(0.0, 0.8);
        (self.last.growth_total as f64 * load / (1.0 - load)) as u64
    }
}
