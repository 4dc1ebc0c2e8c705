//! Keeps a `fork` from landing in the middle of the collector's work.
//!
//! Only the forking thread lives on in the child, so a lock that another held is held for good.
//! Whoever uses a heap's locks is therefore in a scope, which the child can see, or on an errand,
//! which a fork waits for. Each heap mends itself when it is first used in a new generation.

use std::cell::Cell;
use std::marker::PhantomData;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::thread::sleep;
use std::time::{Duration, Instant};

use crossbeam_utils::CachePadded;

use super::this_thread;
use crate::sync::{Relaxed, SeqCst};

const NAP: Duration = Duration::from_micros(50);

/// What a thread is doing, in the order in which a fork waits for them.
#[derive(Clone, Copy)]
enum Work {
    /// A user's code, which may want a lock that the forking thread holds.
    Job,
    /// The collector's own code, whose waits are all bounded.
    Errand,
    /// A moment under a lock that heaps share, in which a thread waits for nothing. One that is held
    /// at this door delays no errand, since those have ended.
    Lock,
}

impl Work {
    const ALL: [Self; 3] = [Self::Job, Self::Errand, Self::Lock];

    fn patience(self) -> Duration {
        match self {
            Self::Job => Duration::from_millis(100),
            Self::Errand | Self::Lock => Duration::from_secs(10),
        }
    }

    fn door(self) -> &'static Door {
        static DOORS: [CachePadded<Door>; 3] = [const {
            CachePadded::new(Door {
                inside: AtomicUsize::new(0),
                shut: AtomicBool::new(false),
            })
        }; 3];
        &DOORS[self as usize]
    }

    /// Changes how many passes this thread has, and returns how many it had.
    fn add_passes(self, change: isize) -> usize {
        thread_local!(static PASSES: [Cell<usize>; 3] = const { [const { Cell::new(0) }; 3] });
        PASSES.with(|passes| {
            let passes = &passes[self as usize];
            passes.replace(passes.get().wrapping_add_signed(change))
        })
    }

    /// Keeps other threads from starting this work, and says whether those at it finished in time.
    fn shut_out(self) -> bool {
        let door = self.door();
        while door.shut.swap(true, SeqCst) {
            sleep(NAP);
        }
        // The other handlers of this fork may use a heap.
        let (own, start) = (self.add_passes(1).min(1), Instant::now());
        while door.inside.load(SeqCst) > own {
            if start.elapsed() > self.patience() {
                return false;
            }
            sleep(NAP);
        }
        true
    }
}

/// Each side writes one field and then reads the other, so both are sequentially consistent.
struct Door {
    inside: AtomicUsize,
    shut: AtomicBool,
}

/// Holds off a fork until it is dropped. A thread may have several.
pub(crate) struct Pass(Work, PhantomData<*const ()>);

impl Pass {
    fn new(work: Work) -> Self {
        let door = work.door();
        if work.add_passes(1) == 0 {
            while {
                door.inside.fetch_add(1, SeqCst);
                door.shut.load(SeqCst)
            } {
                door.inside.fetch_sub(1, SeqCst);
                while door.shut.load(SeqCst) {
                    sleep(NAP);
                }
            }
        }
        Self(work, PhantomData)
    }

    pub fn for_errand() -> Self {
        Self::new(Work::Errand)
    }

    pub fn for_job() -> Self {
        Self::new(Work::Job)
    }

    /// The thread must take no other kind of pass while it has this.
    pub fn for_lock() -> Self {
        Self::new(Work::Lock)
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        if self.0.add_passes(-1) == 1 {
            self.0.door().inside.fetch_sub(1, SeqCst);
        }
    }
}

/// Holds off a fork while a thread starts, which takes locks of std's.
pub(super) struct Starting(());

impl Starting {
    pub fn new() -> Self {
        Work::Lock.door().inside.fetch_add(1, SeqCst);
        Self(())
    }
}

impl Drop for Starting {
    fn drop(&mut self) {
        Work::Lock.door().inside.fetch_sub(1, SeqCst);
    }
}

/// Whether a fork is waiting, so that a long errand should end.
pub(crate) fn is_waiting() -> bool {
    // Only a hint.
    Work::Errand.door().shut.load(Relaxed)
}

// Relaxed: these change only in a child that has one thread, or under the doors.
static GENERATION: AtomicU64 = AtomicU64::new(0);
static SURVIVOR: AtomicU64 = AtomicU64::new(0);
static ERRANDS_ENDED: AtomicBool = AtomicBool::new(true);
static LAST_TORN: AtomicU64 = AtomicU64::new(0);
static IN_CHILD: OnceLock<fn()> = OnceLock::new();

/// How many forks lie between the first process and this one.
#[inline]
pub(crate) fn generation() -> u64 {
    GENERATION.load(Relaxed)
}

/// The thread that lived through the last fork, unless one since `generation` cut an errand short.
pub(crate) fn survivor_since(generation: u64) -> Option<u64> {
    (LAST_TORN.load(Relaxed) <= generation).then(|| SURVIVOR.load(Relaxed))
}

/// From now on forks wait for passes, and each child first calls `in_child`.
pub(crate) fn watch(in_child: fn()) {
    if IN_CHILD.set(in_child).is_ok() {
        // SAFETY: the child's takes no lock.
        unsafe { crate::system::at_fork([prepare, parent, child]) };
    }
}

extern "C" fn prepare() {
    let [_, errands_ended, is_unlocked] = Work::ALL.map(Work::shut_out);
    ERRANDS_ENDED.store(errands_ended && is_unlocked, Relaxed);
}

extern "C" fn parent() {
    for work in Work::ALL {
        work.add_passes(-1);
        work.door().shut.store(false, SeqCst);
    }
}

extern "C" fn child() {
    let generation = GENERATION.fetch_add(1, Relaxed) + 1;
    if !ERRANDS_ENDED.load(Relaxed) {
        LAST_TORN.store(generation, Relaxed);
    }
    SURVIVOR.store(this_thread(), Relaxed);
    parent();
    for work in Work::ALL {
        work.door().inside.store(work.add_passes(0).min(1), SeqCst);
    }
    // SAFETY: no other thread is left, and no cell's access runs code that could fork.
    unsafe { crate::sync::unlock_cells() };
    IN_CHILD.get().inspect(|in_child| in_child());
}
