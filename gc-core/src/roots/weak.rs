//! Weak pointers, cleanups and finalizers (rules 7 and 18).
//!
//! A weak pointer is a strong one to a small heap object, its watch, which holds the target without
//! tracing it. After each cycle, and before anything is swept, the table clears the watches whose
//! targets were left white. So a watch never outlives its target's slot. A minor cycle looks only at
//! those that were made since the cycle before.

use super::Watch;
use super::finalizers::{Will, Wills};
use super::generations::Generations;
use crate::alloc::{Ending, Judged, Sweep};
use crate::memory::Span;
use crate::sync::{Mutex, sized};
use crate::trace::{Address, Tracer};

const CLEARED_PER_CALL: usize = sized(256, 1);
/// One addition in this many pays for a call of `clear_some`. Clearing must far outrun adding, or
/// each sweep takes longer than the last, and leaves weak containers no time to purge.
const ADDED_PER_CALL: usize = 4;
/// How many dead entries an addition is taken to purge from a weak container.
const PURGED_PER_ADDITION: u64 = 4;

pub(crate) type Cleanup = Box<dyn FnOnce() + Send>;

enum Entry {
    /// With the bytes that it will hold on to once it is cleared.
    Watch(Address, u64),
    Cleanup(Address, Cleanup),
}

#[derive(Default)]
pub(crate) struct WeakTable(Mutex<Entries>);

#[derive(Default)]
struct Entries {
    listed: Generations<Entry>,
    wills: Wills,
    /// Entries whose objects are dead unless they are revived (rule 18).
    doubtful: Vec<Entry>,
    /// Whether a `Trace` has panicked in this sweep's reviving.
    has_panicked: bool,
    /// The bytes that cleared watches hold on to, by estimate. Additions wear it down, and each
    /// whole cycle halves it, so that those which a program keeps for good are forgotten.
    dead: u64,
    /// Whether the pacer has yet to hear of `dead` in this cycle.
    unreported: bool,
    added: usize,
}

impl Entries {
    fn learn(&mut self, finished: Ending) {
        self.wills.learn(finished);
        let Some(judged) = self.listed.learn(finished) else {
            return;
        };
        self.has_panicked = false;
        if judged == Judged::All {
            self.dead /= 2;
            self.unreported = true;
        }
    }

    fn has_pending(&self) -> bool {
        self.listed.has_pending() || self.wills.has_pending() || !self.doubtful.is_empty()
    }

    /// The cycle's verdict, as reviving has left it.
    fn amend(&mut self, sweep: Sweep) -> Sweep {
        self.learn(sweep.of);
        let complete = sweep.complete && !self.has_panicked;
        Sweep { complete, ..sweep }
    }

    /// # Safety
    ///
    /// The entry was listed, and nothing has been swept.
    #[inline]
    unsafe fn judge(&mut self, entry: Entry, sweep: Sweep, due: &mut impl FnMut(Cleanup)) {
        // SAFETY: the caller's promise.
        let lives = |address| unsafe { lives(address, sweep) };
        let may_return = self.wills.will_revive();
        match entry {
            Entry::Watch(address, holds) if may_return || lives(address) => {
                // SAFETY: the caller's promise, and this is the table's lock.
                let watch = unsafe { watch_at(address) };
                if !watch.target().is_some_and(lives) {
                    watch.clear();
                    self.dead = self.dead.saturating_add(holds * u64::from(lives(address)));
                } else if lives(address) {
                    watch.vouch(sweep.of.epoch);
                    self.listed.keep(entry);
                } else {
                    self.doubtful.push(entry);
                }
            }
            Entry::Watch(..) => {}
            Entry::Cleanup(target, _) if lives(target) => self.listed.keep(entry),
            Entry::Cleanup(..) if may_return => self.doubtful.push(entry),
            Entry::Cleanup(_, cleanup) => due(cleanup),
        }
    }
}

/// # Safety
///
/// The object survived the cycle before, or is newer, and this one's sweep has not begun.
#[inline]
unsafe fn lives(address: Address, sweep: Sweep) -> bool {
    // SAFETY: the caller's promise.
    !sweep.complete || unsafe { Span::is_marked_at(address, sweep.of.epoch) }
}

/// # Safety
///
/// `address` is listed in the table, whose lock is held, so its object has not been swept.
unsafe fn watch_at<'a>(address: Address) -> &'a Watch {
    // SAFETY: the caller's promise.
    unsafe { &*address.pointer() }
}

impl WeakTable {
    /// Says whether the caller owes a piece of the sweep.
    ///
    /// # Safety
    ///
    /// `watch` starts a published heap object, and the barrier has seen its target.
    pub unsafe fn add_watch(&self, watch: Address, holds: u64, finished: Ending) -> bool {
        self.add(Entry::Watch(watch, holds), finished)
    }

    /// Says whether the caller owes a piece of the sweep.
    ///
    /// # Safety
    ///
    /// `target` is in a published heap object that the barrier has seen.
    pub unsafe fn add_cleanup(&self, target: Address, cleanup: Cleanup, finished: Ending) -> bool {
        self.add(Entry::Cleanup(target, cleanup), finished)
    }

    /// Says whether the caller owes a piece of the sweep.
    ///
    /// # Safety
    ///
    /// Both objects are published, and the barrier has seen them. The inbox takes this pointer's type.
    pub unsafe fn add_will(&self, will: Will, finished: Ending) -> bool {
        let mut entries = self.0.lock();
        entries.learn(finished);
        entries.wills.add(will);
        entries.has_pending()
    }

    fn add(&self, entry: Entry, finished: Ending) -> bool {
        let mut entries = self.0.lock();
        entries.learn(finished);
        if let Entry::Watch(_, holds) = entry {
            entries.dead = entries.dead.saturating_sub(PURGED_PER_ADDITION * holds);
        }
        entries.listed.add(entry);
        entries.added = (entries.added + 1) % ADDED_PER_CALL;
        entries.added == 0 && entries.has_pending()
    }

    /// Runs `inspect` while no watch can be cleared, so that no watched target can be swept.
    pub fn hold<R>(&self, inspect: impl FnOnce() -> R) -> R {
        let _entries = self.0.lock();
        inspect()
    }

    /// Judges a few entries, or if none is left returns the verdict for the spans. Cleanups that are
    /// due go to `due`. `mark` revives a piece of what a tracer leads to, and fails if that panics.
    ///
    /// # Safety
    ///
    /// The cycle has ended, and nothing is swept until this has returned a verdict.
    pub unsafe fn clear_some(
        &self,
        sweep: Sweep,
        mut due: impl FnMut(Cleanup),
        mark: impl FnOnce(&mut Tracer) -> bool,
    ) -> Option<Sweep> {
        let entries = &mut *self.0.lock();
        let sweep = entries.amend(sweep);
        if !entries.has_pending() {
            return Some(sweep);
        }
        // SAFETY: the caller's promise. Reviving is over before anything is delivered.
        unsafe {
            let lives = |address| lives(address, sweep);
            let mark = |tracer: &mut Tracer| entries.has_panicked |= !mark(tracer);
            let has_worked = entries.wills.judge_some(lives)
                || !entries.listed.has_pending()
                    && (entries.wills.revive_some(lives, mark) || entries.wills.deliver_some());
            for _ in 0..CLEARED_PER_CALL * usize::from(!has_worked) {
                let is_settled = !entries.wills.will_revive();
                let next = entries.listed.next_pending();
                let Some(entry) = next.or_else(|| is_settled.then(|| entries.doubtful.pop())?)
                else {
                    break;
                };
                entries.judge(entry, sweep, &mut due);
            }
        }
        entries.listed.shrink();
        if entries.doubtful.is_empty() {
            entries.doubtful.shrink_to_fit();
        }
        None
    }

    /// Whether the cycle's verdict may yet put an object in an inbox.
    pub fn may_revive(&self, finished: Ending) -> bool {
        let mut entries = self.0.lock();
        entries.learn(finished);
        entries.wills.may_revive()
    }

    /// As `clear_some`, but it only looks.
    pub fn verdict(&self, sweep: Sweep) -> Option<Sweep> {
        let mut entries = self.0.lock();
        Some(entries.amend(sweep)).filter(|_| !entries.has_pending())
    }

    /// About how many bytes dead watches hold on to. It answers once a cycle, and 0 after that.
    pub fn report_dead(&self) -> u64 {
        let mut entries = self.0.lock();
        if std::mem::take(&mut entries.unreported) {
            entries.dead
        } else {
            0
        }
    }

    /// Reports some weak targets as strong, from entry `from` of those that the cycle will have
    /// `judged`. Returns where to go on, if anywhere.
    pub fn trace_targets(&self, judged: Judged, from: usize, tracer: &mut Tracer) -> Option<usize> {
        let entries = self.0.lock();
        let mut due = entries.listed.due(judged).skip(from);
        for entry in due.by_ref().take(CLEARED_PER_CALL) {
            if let &Entry::Watch(address, _) = entry {
                // SAFETY: it is listed, and we hold the lock.
                tracer.edges.extend(unsafe { watch_at(address) }.target());
            }
        }
        due.next().map(|_| from + CLEARED_PER_CALL)
    }

    /// Empties the table, for teardown.
    pub fn take_cleanups(&self) -> Vec<Cleanup> {
        let entries = std::mem::take(&mut *self.0.lock());
        let cleanup = |entry| {
            if let Entry::Cleanup(_, cleanup) = entry {
                Some(cleanup)
            } else {
                None
            }
        };
        (entries.doubtful.into_iter())
            .chain(entries.listed.into_all())
            .filter_map(cleanup)
            .collect()
    }
}
