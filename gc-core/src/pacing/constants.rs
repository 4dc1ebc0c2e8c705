//! Every figure that was chosen by tuning. Work is in pointers followed, each about 10 ns.

use std::time::Duration;

use super::Patience;
use crate::sync::sized;

const fn micros(count: u64) -> Duration {
    Duration::from_micros(count)
}

const fn millis(count: u64) -> Duration {
    Duration::from_millis(count)
}

// The goal and the trigger.

/// Bytes between cycles at the least, so that `GOGC=0` still makes progress.
pub const LEAST_HEADROOM: u64 = 128 << 10;
/// Percent. A soft limit that leaves this `GOGC`'s room never gives way, since it costs at most ten
/// times the default's marking.
pub const ALWAYS_KEPT: u32 = 10;
/// Bytes that `malloc` holds for each in the grey queue, since stacks double and change threads, and
/// the cycles over which it is taken to let go of them.
pub const GREY_COPIES: u64 = 4;
pub const GREY_MEMORY: u64 = 16;
/// Parts of a limit, of which one is left for the ceiling and the program's own code.
pub const MARGIN_PARTS: u64 = 16;
/// The share of a container's free memory that garbage may take. The rest is for what we cannot see.
pub const CONTAINER_SHARE: f64 = 2.0 / 3.0;
/// Bytes of spans for each byte of the goal, past which their empty pages go back to the system.
pub const MOST_IN_SPANS: f64 = 1.25;
/// Bytes that a cleared weak pointer is taken to hold on to: its box, an entry and a slot.
pub const DEAD_ENTRY_BYTES: u64 = 160;
/// The runway's bounds, in 64ths of the headroom. Go's longest is 19, but all that is allocated on
/// it pays for the barrier and survives the cycle, which costs more than the assists it spares.
pub const RUNWAY: [u64; 2] = [3, 11];
/// Cycles over which the longest runway is remembered, so that a wave of load does not outrun it.
pub const RUNWAY_MEMORY: usize = 4;
/// Parts of the goal, of which the heap may pass it by one before the brake comes on.
pub const CEILING_PARTS: u64 = 32;

// Minor cycles.

/// Bytes that each thread allocates between them, and the fewest in all. More would spare little
/// work.
pub const NURSERY: u64 = 8 << 20;
pub const LEAST_NURSERY: u64 = 512 << 10;
/// What a cycle's rounds and its sweep count for, in work.
pub const CYCLE_WORK: u64 = 4 << 10;
/// Work that is not worth a worker. Waking one stalls a thread for as long as several assists do.
pub const BRIEF_WORK: u64 = 32 << 10;
/// Parts of the nursery, of which one is the runway. All that is allocated on it becomes old, but
/// one of less than a few strides would be marked in a single assist.
pub const MINOR_RUNWAY_PARTS: u64 = 32;
/// Parts of the nursery, after one of which threads wait. Where they outnumber the cores, that lets
/// the ones that the round is waiting for run.
pub const MINOR_CEILING_PARTS: u64 = 16;
/// How many times their own work they must save, since they add a barrier and use no spare core.
pub const LEAST_SAVING: u64 = 2;
/// Headrooms that may be allocated between whole cycles, so that old garbage goes.
pub const LONGEST_RUN: u64 = 8;
/// Each run that does not pay doubles the whole cycles until the next, this many times.
pub const MOST_FAILURES: u32 = 4;

// Strides and assists.

/// Bytes that a thread allocates between looks at the pacer: enough to hide the cost of looking.
pub const STRIDE: [u64; 2] = [1 << 10, 64 << 10];
/// Parts of the goal. The pacer cannot see a stride until it ends, so all threads' make up one.
pub const UNSEEN_PARTS: u64 = 64;
/// Work that an assist aims at, which takes some microseconds. Strides shrink to suit.
pub const ASSIST_WORK: usize = 512;
/// Threads that may assist in such pieces. Each assist writes lines that all share, so more threads
/// take longer ones, and the heap's rate of assists stays the same.
pub const ASSISTS_AT_ONCE: u64 = 4;
/// The most work that a byte can cost. Past that a thread is as good as stopped, which is for the brake.
pub const STEEPEST_ASSIST: f64 = 4.0;
/// The most work in one assist, for a thread that allocates in large steps.
pub const LONGEST_ASSIST: usize = sized(16 << 10, 2);
/// The share of its work by which marking may lag before it is assisted as if it had no workers.
pub const FULL_LAG: f64 = 1.0 / 16.0;
/// The share of the runway before any marking is due, since a worker takes a moment to wake.
pub const HEAD_START: f64 = 0.1;
/// Work between a marker's looks at the state and at other markers' hunger.
pub const SLICE_WORK: usize = sized(1024, 64);
/// Work in one step of the driver, which a mutator may be taking.
pub const DRIVER_WORK: usize = sized(1024, 16);
/// Pieces of the sweep that a new span costs: more than one, so that sweeping outruns allocation.
pub const SWEEPS_PER_SPAN: usize = sized(2, 1);
/// Bytes of a large object for each further piece, so that it finds the pages of dead ones.
pub const BYTES_PER_SWEEP: usize = 512 << 10;
/// Pieces at the most, which take about a millisecond.
pub const LONGEST_SWEEP: usize = 64;

// The brake.

/// Bytes, and parts of the goal, from which a scope is large. Smaller ones are lost in the strides.
pub const LARGE_SCOPE: u64 = 16 << 10;
pub const LARGE_SCOPE_PARTS: u64 = 512;
/// Parts of the trigger from which private spans are set aside. Fewer could not start a cycle.
pub const SET_ASIDE_PARTS: u64 = 64;
/// The longest wait for the longest stride: a twentieth or less of a thread's speed.
pub const BRAKE: Duration = millis(2);
/// The longest wait for a large scope, or for destructors: slow, but plainly no hang.
pub const LONGEST_BRAKE: Duration = millis(1000);
/// How long nothing may move before the open scopes are taken to be waiting for the waiter.
pub const LONGEST_LULL: Duration = millis(100);
/// Threads to a core that are no crowd, and the time that each further one may keep a scope from it.
pub const CROWD: u64 = 8;
pub const TURN: Duration = micros(500);
/// Bytes that threads may allocate unslowed while a scope holds the cycle up: 40 ms at full speed.
pub const SLACK: u64 = 96 << 20;
/// Parts of the goal that a held-up heap grows by in the first second past its slack. It then grows
/// as the root of the time, since the scope may be waiting for the threads that are slowed.
pub const CREEP_PARTS: u64 = 10;
/// Bytes that it grows by at the least, so that a small heap's threads can still finish.
pub const LEAST_CREEP: u64 = 6 << 20;
/// Parts of a hard limit, of which one is kept free for the spans that other threads take.
pub const ROOM_PARTS: u64 = 32;
/// Parts of the goal, of which dead objects that wait for their destructors may take one.
pub const BACKLOG_PARTS: u64 = 8;
/// Bytes of dead objects that may always wait for their destructors: a few spans.
pub const LEAST_BACKLOG: u64 = 1 << 20;

// Waits.

/// The shortest nap, which is about what waking costs, and the longest, which bounds a lost signal.
pub const NAP: [Duration; 2] = [micros(100), millis(4)];
/// For a cycle that makes room under a hard limit. An open scope may be waiting for us.
pub const FOR_ROOM: Patience = Patience::new(Duration::MAX, LONGEST_LULL);
/// For destructors that are far behind. One that takes this long may want a lock that we hold.
pub const FOR_BACKLOG: Patience = Patience::new(LONGEST_BRAKE, millis(50));
/// For destructors in `collect`, whose caller counts on them.
pub const FOR_DESTRUCTORS: Patience = Patience::new(Duration::MAX, millis(10_000));
/// For a destructor that a wait has given up on. It may only be slow, so it still slows allocation.
pub const FOR_STUCK_DESTRUCTOR: Patience = Patience::new(micros(200), micros(200));

// The pause.

/// How long open scopes get to reach the gate, for each Close round so far, and at the most.
pub const GATE_WAIT: [Duration; 2] = [micros(3), micros(24)];
/// How long a thread is held at the gate before it reopens it: the driver may have lost its core.
pub const GATE_PATIENCE: Duration = micros(40);
/// Work in a pause, which keeps it to a few microseconds.
pub const PAUSE_WORK: usize = sized(256, 8);
/// The stop-the-world mode's first wait for open scopes, which doubles, and its last.
pub const FULL_STOP_WAIT: [Duration; 2] = [millis(50), millis(800)];
/// Rounds that weak upgrades may spoil before every weak target is kept for the cycle.
pub const WEAK_PATIENCE: u32 = sized(4, 1) as u32;

// Workers.

/// A thread that has ended a stride this recently is taken to be using a core.
pub const BUSY_WINDOW: Duration = micros(1500);
/// Slices between a worker's looks at how busy the cores are, which take a lock.
pub const SLICES_PER_LOOK: u32 = 32;
/// How long a worker looks for work before it sleeps: about what waking it would take.
pub const WORKER_SPIN: Duration = micros(20);
/// A worker's first nap during a cycle, which doubles while nothing moves, and its longest.
pub const WORKER_NAP: [Duration; 2] = [micros(50), millis(100)];
/// Its least nap while it polls, or while mutators have every core, since each waking preempts one.
pub const CROWDED_NAP: Duration = millis(4);
/// A mutator's slice of marking or sweeping that took longer than this lost its core on the way.
pub const LONGEST_SLICE: Duration = millis(1);
