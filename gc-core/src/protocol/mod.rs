//! The protocol that mutators, markers and the driver keep to. `SAFETY` notes cite these rules.
//!
//! The heap has one state word. A thread reads it as it opens a scope, publishes the round that it
//! saw, and keeps that view. The round advances only when every open scope is in the current one,
//! so scopes are at most one round apart. A cycle is Off, Prepare, Mark, then Close rounds.
//!
//! 1. Storing a pointer in a cell or a new root first shades it. Stores release and loads acquire.
//! 2. Nothing is scanned, or allocated black, until every open scope has its barrier on.
//! 3. The pointers that a black object is born with are shaded before another scope can reach it:
//!    before its own next runs a barrier, unlocks a mutex that it wrote, or is shared, and at once
//!    if it is shared already. Those left as the scope ends are dropped, since only garbage has them.
//! 4. Every marker is in a scope, or is the driver. One that has held a grey object hands over what
//!    it has left, then spoils the round, then reports itself outside.
//! 5. To start a Close round: clear the spoiled bit, see the queue empty, then advance, keeping the
//!    bit. The round is clean if it is unspoiled once every older scope has ended. Scopes that began
//!    in it can then hold only black pointers, so they need not end.
//! 6. Termination closes the gate, and gives open scopes a few microseconds to reach it. If all do,
//!    it finishes marking within a budget. If not, it ends the cycle only if the round is clean.
//!    Either way one compare-and-swap ends it, and a thread held for too long reopens the gate.
//! 7. Weak pointers are cleared before the sweep. During a cycle, upgrading a white target first
//!    spoils the round, by a compare-and-swap that fails after termination, and then shades it. A
//!    round is clean only if every marked key's value was marked in an earlier one.
//! 8. A root enters a slot only under the barrier. Its clones share the slot.
//! 9. A mutex's contents are written with no barrier. Its writer stamps it with the older of its
//!    stamp and the scope's round. Whoever locks it from a newer round traces it, spoils the round
//!    if that shaded anything, and only then clears the stamp. So does the driver, once older scopes
//!    have ended. A marker that finds it locked leaves a stamp older than any round.
//! 10. Nothing is swept after an incomplete mark. No span is swept while a cursor holds it, or by a
//!     cycle that ended before it was last allocated from in white. A reused slot carries no stale
//!     mark, and the sweep is over before the next cycle starts. A driver that unwinds never moves
//!     the cycle on again.
//! 11. At a refill a scope may take up any newer round short of Close.
//! 12. Inside a scope nothing waits for a cycle without bound, and no destructor runs. The driver runs
//!     no user's code but `Trace`.
//! 13. White spans that a thread filled while it published nothing are freed once its scope ends:
//!     at a later refill, or as its last act, after it has released its forgotten guards.
//! 14. A shared scope ends before its parent, whose white pointers it can hold. In a Close round
//!     that began after the parent did, it takes the parent's round as its *date*, and keeps rule 9
//!     by that. Scopes nest only if their dates agree; otherwise the inner one has a state of its
//!     own. So no shared scope is older than its parent, or hands a white pointer to a newer scope.
//!
//! Every cycle ends if every scope does. Each round then ends, and from the second Close round on
//! no object is born white, so the white objects only dwindle. A round is spoiled only by work that
//! is done once a cycle: marking an object (rules 4, 7 and 9), scanning one, or releasing the value
//! of an ephemeron that was scanned. That work is finite, so some round is clean.

mod barrier;
mod grey;
mod rounds;
mod stamps;
mod state;

pub(crate) use barrier::Marker;
pub(crate) use grey::{Grey, Work};
pub(crate) use rounds::{Presence, Rounds};
pub(crate) use stamps::{MutexHead, Stamps};
pub use state::Phase;
pub(crate) use state::State;
