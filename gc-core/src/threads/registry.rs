//! The threads that have used the heap lately, and roll calls of them.
//!
//! A thread that sleeps through a whole cycle is dropped from the list, so that it costs nothing.
//! Its next scope lists it again before it reads the state, just as a new thread's does.

use std::any::Any;
use std::sync::Arc;
use std::time::Duration;

use super::Record;
use super::record::Reclaimed;
use crate::alloc::{Colour, Space};
use crate::pacing::constants::BUSY_WINDOW;
use crate::process::{fork, this_thread};
use crate::protocol::{Round, Rounds};
use crate::roots::{Remembered, RootTable};
use crate::sync::{Acquire, Gauge, Mutex, Release};

/// A thread's whole state, of which the registry sees only the record.
pub(crate) trait Member: Any + Send + Sync {
    fn record(&self) -> &Record;
}

pub(crate) struct Registry {
    members: Mutex<Vec<Arc<dyn Member>>>,
    count: Gauge,
    /// Records ever made. It changes under the list's lock.
    numbered: Gauge,
    /// The generation of the process whose threads these are.
    generation: std::sync::atomic::AtomicU64,
}

impl Registry {
    pub fn new() -> Self {
        Self {
            members: Mutex::default(),
            count: Gauge::default(),
            numbered: Gauge::default(),
            generation: fork::generation().into(),
        }
    }

    pub fn count(&self) -> u64 {
        self.count.get()
    }

    /// Gives this thread the state of one that has exited, or else what `make` makes of a number.
    pub fn attach<M: Member>(&self, must_stay: bool, make: impl FnOnce(u32) -> Arc<M>) -> Arc<M> {
        let mut members = self.members.lock();
        let unused = members.iter().find(|member| !member.record().is_attached());
        let member = unused.map(downcast).unwrap_or_else(|| {
            let member = make(self.numbered.get() as u32);
            self.numbered.add(1);
            self.count.add(1);
            members.push(member.clone());
            member
        });
        member.record().attach(must_stay);
        member
    }

    /// Lists a thread again.
    pub fn wake(&self, member: Arc<dyn Member>) {
        let mut members = self.members.lock();
        member.record().wake();
        self.count.add(1);
        members.push(member);
    }

    /// The state in which this thread has a scope open, for one whose own storage is gone.
    pub fn find_open<M: Member>(&self) -> Option<Arc<M>> {
        let is_ours = |record: &Record| {
            record.is_owned_by(this_thread()) && record.presence().round().is_some()
        };
        (self
            .members
            .lock()
            .iter()
            .find(|member| is_ours(member.record())))
        .map(downcast)
    }

    /// Whether the round of each open scope `is_allowed`. The others are nudged.
    pub fn roll_call(&self, rounds: &Rounds, is_allowed: impl Fn(Round) -> bool) -> bool {
        rounds.begin_roll_call();
        let mut all = true;
        self.for_each(|record| {
            if !record.presence().round().is_none_or(&is_allowed) {
                all = false;
                // Read first, since a write would take the line from a thread that is busy with it.
                if !record.nudge().get() {
                    record.nudge().set(true);
                }
            }
        });
        all
    }

    pub fn for_each(&self, mut visit: impl FnMut(&Record)) {
        self.members
            .lock()
            .iter()
            .for_each(|member| visit(member.record()));
    }

    /// Rule 16: passes what each thread has remembered to `keep`.
    ///
    /// # Safety
    ///
    /// A roll call has found every open scope in Prepare.
    pub unsafe fn take_remembered(&self, mut keep: impl FnMut(Remembered)) {
        // SAFETY: no thread remembers anything from Prepare until the cycle has ended.
        self.for_each(|record| keep(std::mem::take(unsafe { &mut *record.remembered() })));
    }

    /// The one estimate of how many mutators are using a core. `counts_open` adds those that seldom
    /// allocate but are in a scope, where they may also be asleep.
    pub fn busy(&self, now: Duration, counts_open: bool) -> usize {
        let (since, mut busy) = (now.saturating_sub(BUSY_WINDOW), 0);
        self.for_each(|record| busy += usize::from(record.is_busy(since, counts_open)));
        busy
    }

    /// What the largest habitual scopes have needed together, at one to a core.
    pub fn take_habits(&self, cores: usize) -> u64 {
        let mut habits = Vec::new();
        self.for_each(|record| habits.push(record.take_habit()));
        habits.sort_unstable();
        habits
            .iter()
            .rev()
            .take(cores)
            .fold(0, |sum, habit| habit.saturating_add(sum))
    }

    /// After a cycle, takes back what threads outside still hold. Says whether every allocator now
    /// has the `current` colour. `since` is the round in which the cycle before ended.
    pub fn reclaim(
        &self,
        rounds: &Rounds,
        current: Colour,
        since: Round,
        space: &Space,
        roots: &RootTable,
    ) -> bool {
        rounds.begin_roll_call();
        let (mut members, mut all) = (self.members.lock(), true);
        members.retain(|member| {
            // SAFETY: we hold the lock, and have begun the roll call.
            let reclaimed = unsafe { member.record().reclaim(current, since, space, roots) };
            all &= reclaimed != Reclaimed::NotYet;
            reclaimed != Reclaimed::Dropped
        });
        self.count.set(members.len() as u64);
        all
    }

    /// # Safety
    ///
    /// No scope is open, or can open.
    pub unsafe fn clear(&self, space: &Space) {
        let members = std::mem::take(&mut *self.members.lock());
        for member in members {
            // SAFETY: the caller's promise.
            unsafe { member.record().flush_for_good(space) };
        }
    }

    /// Whether the process has not forked since the list was last right.
    #[inline]
    pub fn is_current(&self) -> bool {
        // Pairs with the store in `follow_fork`, so that we see the mended heap.
        self.generation.load(Acquire) == fork::generation()
    }

    /// Detaches the threads that forks have left behind, and has `mend` see to the rest of the heap,
    /// given the one that survived. It fails if any was in a scope.
    pub fn follow_fork(&self, mend: impl FnOnce(u64)) -> bool {
        let survivor = fork::survivor_since(self.generation.load(Acquire));
        let (Some(survivor), Some(members)) = (survivor, self.members.try_lock()) else {
            return false;
        };
        let vanished = (members.iter().map(|member| member.record()))
            .filter(|record| !record.is_owned_by(survivor));
        if vanished
            .clone()
            .any(|record| record.presence().round().is_some())
        {
            return false;
        }
        vanished.for_each(Record::detach);
        mend(survivor);
        self.generation.store(fork::generation(), Release);
        true
    }
}

fn downcast<M: Member>(member: &Arc<dyn Member>) -> Arc<M> {
    let member: Arc<dyn Any + Send + Sync> = member.clone();
    member.downcast().expect("members are of one type")
}
