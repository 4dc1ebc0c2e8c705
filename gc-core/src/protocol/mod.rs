//! The rules that mutators, markers and the driver keep to. `SAFETY` notes cite them by number, and
//! `cycle/mod.rs` lists the steps that they make up.
//!
//! | Word | Meaning | File |
//! |---|---|---|
//! | Scope | A stretch in which a thread may hold pointers | `mutator/scope.rs` |
//! | State | The heap's one word: phase, round, epoch and flags | `protocol/state.rs` |
//! | Round | One value of the state's counter. It advances only when every open scope is in the current one, so scopes are at most one apart | `protocol/rounds.rs` |
//! | View | The state that a scope saw as it opened, and acts on | `mutator/mod.rs` |
//! | Roll call | A look at which round each thread is in | `threads/registry.rs` |
//! | Epoch | The byte that marks objects in one *whole* cycle, and in the *minor* ones after it | `memory/marks.rs` |
//! | Lap | A cycle's number, modulo four | `alloc/ending.rs` |
//! | Old, young | Marked, or not, between cycles. A minor cycle judges only the young | `pacing/nursery.rs` |
//! | Remember | To note a place in an old object for the next minor cycle to scan | `mutator/remember.rs` |
//! | White, grey, black | Unmarked; marked but unscanned; marked and scanned | `marking/marker.rs` |
//! | Shade | To turn a white object grey. The *barrier* does so for a pointer that is stored | `mutator/barrier.rs` |
//! | Publish | To let a pointer out of a scope: into a cell, root, mutex or weak pointer | `mutator/barrier.rs` |
//! | Hand over | To give one's grey objects to the shared queue | `marking/marker.rs` |
//! | Spoil | To flag that this round has seen grey objects. An unspoiled Close round is *clean* | `protocol/rounds.rs` |
//! | Stamp | The oldest round that wrote a mutex since it was traced | `marking/stamps.rs` |
//! | Date | The oldest round whose pointers a scope may hold: its own, or its parent's | `mutator/scope.rs` |
//! | Watch | The object by which a weak pointer knows its target | `roots/weak.rs` |
//! | Gate | The flag that holds threads at `enter`, during the *pause* | `cycle/pause.rs` |
//! | Driver | Whoever is taking the cycle one step on | `cycle/driver.rs` |
//! | Safepoint | Where a *token* ends its scope and opens another, if it has been *nudged* | `mutator/token.rs` |
//! | Handle | A slot that keeps a value across safepoints. Slots come in *chunks* | `mutator/handles.rs` |
//! | Refill | Allocation's slow path | `mutator/refill.rs` |
//! | Stride | What a thread allocates between looks at the pacer | `mutator/pace.rs` |
//! | Stall | Time that a mutator loses to the collector. A scope that delays the collector *holds it up* | `services/ledger.rs` |
//!
//! # No black object points to a white one
//!
//! 1. A pointer is shaded before it is stored in a cell. Stores release and loads acquire.
//! 2. Nothing is scanned, or born black, until every open scope has its barrier on.
//! 3. The pointers that a black object is born with are shaded before another scope can reach it.
//!    That is before its own scope next publishes or is shared, and at once if it is shared already.
//!    Those left as the scope ends are dropped, since only garbage has them.
//!
//! # A cycle ends only when nothing is grey, and no scope holds a white pointer
//!
//! 4. Every marker is in a scope, or is the driver. One that has held a grey object hands over what
//!    it has left, then spoils the round, and only then leaves its scope.
//! 5. To begin a Close round: clear the spoiled flag, see the queue empty, then advance, keeping the
//!    flag. The round is clean if it is unspoiled once every older scope has ended. Nothing was grey
//!    all through it, so the scopes that began in it hold only black pointers, and need not end.
//! 6. The pause closes the gate, and gives open scopes a few microseconds to end. If all do, it
//!    finishes marking within a budget. If not, it ends the cycle only if the round is clean. Either
//!    way one compare-and-swap ends it, and a thread that is held for too long reopens the gate.
//!
//! # Pointers that the barrier does not see
//!
//! 7. Weak pointers are cleared before the sweep. An upgrade marks nothing. In a Close round, one that
//!    finds a white target spoils the round, by a compare-and-swap that fails once the cycle has
//!    ended. A round is clean only if each marked key's value was marked in an earlier one.
//! 8. A root is shaded before it enters a slot. Its clones share the slot.
//! 9. A mutex's contents are written with no barrier, so the writer stamps it with its date, unless
//!    the stamp is older. Whoever locks it with a newer date traces it, spoils the round if that
//!    shaded anything, and only then clears the stamp. So does the driver, once older scopes have
//!    ended, and so does a newer reader, under the lock. One whose thread is reading already in
//!    another state only shades and spoils. A marker that finds it locked leaves the oldest stamp.
//!
//! # Freeing
//!
//! 10. A span is not swept while a cursor holds it, by a cycle that ended before it was last
//!     allocated from in white, or after a `Trace` has panicked. A free slot carries no
//!     mark. The sweep is over before the next cycle starts. A driver that unwinds takes no more steps.
//!
//! # Scopes
//!
//! 11. At a refill a scope may take up a newer round, unless that is a Close round.
//! 12. No scope waits for a cycle without bound. No destructor runs in a scope, and the driver runs
//!     no user's code but `Trace`.
//! 13. White spans that a thread filled while it published nothing are *rewound*: freed with no
//!     cycle, once its scope has ended and has released its forgotten guards.
//! 14. A shared scope ends before its parent, whose white pointers it can hold. So in a Close round
//!     that began after the parent did, its date is the parent's round. Scopes nest only if their
//!     dates agree; otherwise the inner one gets a state of its own. So no shared scope is older than
//!     its parent, or hands a white pointer to a newer scope.
//! 15. A chunk of handles is a rooted mutex. Its thread *opens* it, which is to lock it, before a
//!     pointer can enter or leave it in a scope, and closes it by the scope's end. A copy needs no
//!     lock, since the pointer is still there when the chunk is traced again. A roll call nudges each
//!     thread that it waits for. The tokens that have a scope open on one thread share that scope.
//!
//! # Minor cycles
//!
//! 16. A minor cycle keeps the epoch, so old objects are black from its start. It may begin only if
//!     the state has said so ever since the last cycle ended, and meanwhile each thread remembers
//!     where it puts a young pointer in an old object: the cell, the mutex, or a newborn whose slot
//!     was black. If the place could move or go, it remembers the pointer. Once every scope is in
//!     Prepare the driver queues all that with the roots. Anyone may make the next cycle whole.
//! 17. A scope that has not seen its cycle end still shades and stamps, and may so make a young
//!     object old. No one scans that before the next cycle, which keeps it grey if it is minor.
//!
//! # Finalizers
//!
//! 18. Once a cycle has ended, the watched objects that it left white are all found, and weak
//!     pointers to white objects are cleared. The next cycle is made whole. Then what those objects
//!     lead to is marked, or *revived*, and only then are they handed over and anything swept.
//!
//! # Every cycle ends if every scope does
//!
//! Each round then ends. From the second Close round on no object is born white, so white objects
//! only dwindle. A round is spoiled only by work that is done once a cycle: marking an object (rules
//! 4 and 9), scanning one, or releasing the value of an ephemeron that was scanned. Upgrades spoil a
//! bounded number, after which every weak target is marked. That is finite, so some round is clean.

mod rounds;
mod state;

pub(crate) use rounds::{Presence, Rounds};
pub use state::Phase;
pub(crate) use state::{Bit, Round, State};
