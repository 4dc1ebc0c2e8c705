//! Weak pointers and cleanups (rule 7).
//!
//! A weak pointer is a strong one to a small heap object, its watch, which holds the target without
//! tracing it. After each cycle, and before anything is swept, the table clears the watches whose
//! targets were left white. So a watch never outlives its target's slot. A minor cycle looks only at
//! those that were made since the cycle before.

use super::RawPointer;
use crate::alloc::{Ending, Judged, Lap, Sweep};
use crate::memory::{Epoch, Span};
use crate::sync::{Acquire, AtomicU8, AtomicUsize, Mutex, Relaxed, Release, sized};
use crate::trace::{Address, Trace, Tracer};

const CLEARED_PER_CALL: usize = sized(256, 1);
/// One addition in this many pays for a call of `clear_some`. Clearing must far outrun adding, or
/// each sweep takes longer than the last, and leaves weak containers no time to purge.
const ADDED_PER_CALL: usize = 4;
/// Room that a list may always keep, and that one call gives back.
const KEPT_ENTRIES: usize = 128 << 10;
const FREED_ENTRIES: usize = 32 << 10;
/// How many dead entries an addition is taken to purge from a weak container.
const PURGED_PER_ADDITION: u64 = 4;

pub(crate) type Cleanup = Box<dyn FnOnce() + Send>;

/// The start of a weak pointer's heap object.
#[repr(C)]
pub(crate) struct Watch {
    target: AtomicUsize,
    proof: AtomicU8,
}

/// Why a watch's target is alive: the epoch that has marked it, or else a lap.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Proof(u8);

impl Proof {
    pub fn marked(epoch: Epoch) -> Self {
        Self(epoch.0)
    }

    /// It was reachable after this cycle had ended.
    pub fn seen_after(lap: Lap) -> Self {
        const { assert!(Epoch::LAST <= u8::MAX - Lap::COUNT) };
        Self(u8::MAX - lap.0)
    }
}

impl Watch {
    pub fn new(target: Address, proof: Proof) -> Self {
        Self {
            target: AtomicUsize::new(target.get()),
            proof: AtomicU8::new(proof.0),
        }
    }

    /// The target, or `None` once cleared. Relaxed: clearing is ordered before the slot's reuse by
    /// the locks of the table and the space.
    #[inline]
    pub fn target(&self) -> Option<Address> {
        Some(self.target.load(Relaxed))
            .filter(|&target| target != 0)
            .map(Address::new)
    }

    /// Whether the target is known to survive the cycle of this epoch and lap, or the one after.
    #[inline]
    pub fn survives(&self, epoch: Epoch, lap: Lap) -> bool {
        // Pairs with `vouch`: the round was spoiled before we act on its word.
        let proof = Proof(self.proof.load(Acquire));
        proof == Proof::marked(epoch)
            || proof == Proof::seen_after(lap)
            || proof == Proof::marked(epoch.next())
    }

    pub fn vouch(&self, epoch: Epoch) {
        self.proof.store(Proof::marked(epoch).0, Release);
    }

    fn clear(&self) {
        self.proof.store(Proof::marked(Epoch::WHITE).0, Relaxed);
        self.target.store(0, Relaxed);
    }
}

/// The heap object behind a weak pointer.
#[repr(C)]
pub(crate) struct WeakBox {
    pub watch: Watch,
    pub target: RawPointer,
}

// SAFETY: the weak table clears the target before it can be freed.
unsafe impl Trace<'_> for WeakBox {
    fn has_pointers() -> bool {
        false
    }

    fn trace(&self, _: &mut Tracer) {}
}

enum Entry {
    /// With the bytes that it will hold on to once it is cleared.
    Watch(Address, u64),
    Cleanup(Address, Cleanup),
}

pub(crate) struct WeakTable(Mutex<Entries>);

struct Entries {
    finished: Ending,
    /// To be judged by the next cycle, and by the next whole one.
    current: Vec<Entry>,
    old: Vec<Entry>,
    /// To be judged by the one that has finished.
    pending: Vec<Entry>,
    pending_old: Vec<Entry>,
    /// The bytes that cleared watches hold on to, by estimate. Additions wear it down, and each
    /// whole cycle halves it, so that those which a program keeps for good are forgotten.
    dead: u64,
    /// Whether the pacer has yet to hear of `dead` in this cycle.
    unreported: bool,
    added: usize,
}

impl Entries {
    fn learn(&mut self, finished: Ending) {
        let Some(judged) = self.finished.learn(finished) else {
            return;
        };
        debug_assert!(
            self.pending_count() == 0,
            "a cycle starts only after the sweep"
        );
        std::mem::swap(&mut self.current, &mut self.pending);
        if judged == Judged::All {
            self.dead /= 2;
            self.unreported = true;
            std::mem::swap(&mut self.old, &mut self.pending_old);
        }
    }

    fn pending_count(&self) -> usize {
        self.pending.len() + self.pending_old.len()
    }
}

/// # Safety
///
/// `address` is listed in the table, whose lock is held, so its object has not been swept.
unsafe fn watch_at<'a>(address: Address) -> &'a Watch {
    // SAFETY: the caller's promise.
    unsafe { &*address.pointer() }
}

impl WeakTable {
    pub fn new() -> Self {
        Self(Mutex::new(Entries {
            finished: Ending::NONE,
            current: Vec::new(),
            old: Vec::new(),
            pending: Vec::new(),
            pending_old: Vec::new(),
            dead: 0,
            unreported: false,
            added: 0,
        }))
    }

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

    fn add(&self, entry: Entry, finished: Ending) -> bool {
        let mut entries = self.0.lock();
        entries.learn(finished);
        if let Entry::Watch(_, holds) = entry {
            entries.dead = entries.dead.saturating_sub(PURGED_PER_ADDITION * holds);
        }
        entries.current.push(entry);
        entries.added = (entries.added + 1) % ADDED_PER_CALL;
        entries.added == 0 && entries.pending_count() > 0
    }

    /// Runs `inspect` while no watch can be cleared, so that no watched target can be swept.
    pub fn hold<R>(&self, inspect: impl FnOnce() -> R) -> R {
        let _entries = self.0.lock();
        inspect()
    }

    /// Judges a few entries, and says whether there were any. Cleanups that are due go to `due`.
    ///
    /// # Safety
    ///
    /// The cycle has ended, and nothing is swept until this has returned false.
    pub unsafe fn clear_some(&self, sweep: Sweep, mut due: impl FnMut(Cleanup)) -> bool {
        let mut entries = self.0.lock();
        entries.learn(sweep.of);
        if entries.pending_count() == 0 {
            return false;
        }
        // SAFETY: every listed object survived the cycle before, and this one's sweep has not begun.
        let lives =
            |address| !sweep.complete || unsafe { Span::is_marked_at(address, sweep.of.epoch) };
        for _ in 0..CLEARED_PER_CALL {
            match entries.pending.pop().or_else(|| entries.pending_old.pop()) {
                Some(Entry::Watch(address, holds)) if lives(address) => {
                    // SAFETY: it was listed, and we hold the lock.
                    let watch = unsafe { watch_at(address) };
                    if watch.target().is_some_and(lives) {
                        watch.vouch(sweep.of.epoch);
                        entries.old.push(Entry::Watch(address, holds));
                    } else {
                        watch.clear();
                        entries.dead = entries.dead.saturating_add(holds);
                    }
                }
                Some(Entry::Watch(..)) => {}
                Some(Entry::Cleanup(target, cleanup)) if !lives(target) => due(cleanup),
                Some(entry) => entries.old.push(entry),
                None => break,
            }
        }
        // A little at a time, since unmapping takes time too.
        let needed = 2 * (entries.pending_count() + entries.current.len() + entries.old.len());
        let entries = &mut *entries;
        for list in [&mut entries.pending, &mut entries.pending_old] {
            if list.capacity() > needed.max(KEPT_ENTRIES) + FREED_ENTRIES {
                list.shrink_to(list.capacity() - FREED_ENTRIES);
            }
        }
        true
    }

    pub fn is_cleared(&self, finished: Ending) -> bool {
        let mut entries = self.0.lock();
        entries.learn(finished);
        entries.pending_count() == 0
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
        let old = if judged == Judged::All {
            &entries.old[..]
        } else {
            &[]
        };
        for entry in (old.iter().chain(&entries.current))
            .skip(from)
            .take(CLEARED_PER_CALL)
        {
            if let &Entry::Watch(address, _) = entry {
                // SAFETY: it is listed, and we hold the lock.
                tracer.edges.extend(unsafe { watch_at(address) }.target());
            }
        }
        Some(from + CLEARED_PER_CALL).filter(|&next| next < old.len() + entries.current.len())
    }

    /// Empties the table, for teardown.
    pub fn take_cleanups(&self) -> Vec<Cleanup> {
        let entries = &mut *self.0.lock();
        let cleanup = |entry| {
            if let Entry::Cleanup(_, cleanup) = entry {
                Some(cleanup)
            } else {
                None
            }
        };
        (entries.pending_old.drain(..))
            .chain(entries.pending.drain(..))
            .chain(entries.old.drain(..))
            .chain(entries.current.drain(..))
            .filter_map(cleanup)
            .collect()
    }
}
