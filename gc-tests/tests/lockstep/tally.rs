//! Counts what a run reached, so that it cannot pass by doing nothing.

use std::collections::BTreeMap;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Turn,
    CycleEnded,
    MinorCycleEnded,
    ByteRewound,
    WitnessDropped,
    JoinedFromOutside,
    JoinedFromOlderScope,
    JoinedFromNewerScope,
    ChildPutInMutex,
    ChildTookFromMutex,
    ChildForgotGuard,
    ChildUsedOuterScope,
    ChildHandedBack,
    LinkCrossedSafepoint,
}

const EVENTS: [Event; 14] = [
    Event::Turn,
    Event::CycleEnded,
    Event::MinorCycleEnded,
    Event::ByteRewound,
    Event::WitnessDropped,
    Event::JoinedFromOutside,
    Event::JoinedFromOlderScope,
    Event::JoinedFromNewerScope,
    Event::ChildPutInMutex,
    Event::ChildTookFromMutex,
    Event::ChildForgotGuard,
    Event::ChildUsedOuterScope,
    Event::ChildHandedBack,
    Event::LinkCrossedSafepoint,
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tally(BTreeMap<Event, u64>);

impl Tally {
    pub fn add(&mut self, event: Event, times: u64) {
        *self.0.entry(event).or_default() += times;
    }

    pub fn get(&self, event: Event) -> u64 {
        self.0.get(&event).copied().unwrap_or(0)
    }

    pub fn absorb(&mut self, other: Self) {
        for (event, times) in other.0 {
            self.add(event, times);
        }
    }

    pub fn missing(&self) -> Vec<Event> {
        EVENTS
            .into_iter()
            .filter(|&event| self.get(event) == 0)
            .collect()
    }
}
