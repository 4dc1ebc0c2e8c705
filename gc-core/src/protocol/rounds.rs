//! Changes of the state word, and the handshake by which scopes learn of them (rules 4 to 7).
//!
//! Every change is a read-modify-write that both acquires and releases, so whoever reads a state
//! sees all that was done before any earlier change.

use crossbeam_utils::CachePadded;

use super::{Bit, Phase, Round, State};
use crate::sync::{AcqRel, Acquire, AtomicU64, Relaxed, Release, SeqCst, fence};

pub(crate) struct Rounds(CachePadded<AtomicU64>);

impl Rounds {
    pub fn new() -> Self {
        Self(CachePadded::new(AtomicU64::new(State::FIRST.0)))
    }

    #[inline(always)]
    pub fn load(&self) -> State {
        State(self.0.load(Acquire))
    }

    /// The state, for deciding whether to look closer.
    #[inline(always)]
    pub fn glance(&self) -> State {
        State(self.0.load(Relaxed))
    }

    fn update(&self, mut change: impl FnMut(State) -> Option<State>) -> Result<State, State> {
        self.0
            .fetch_update(AcqRel, Acquire, |old| change(State(old)).map(|new| new.0))
            .map(State)
            .map_err(State)
    }

    /// Starts the next round. Only the driver does, once every open scope is in this one.
    pub fn advance(&self, phase: Phase) {
        let _ = self.update(|state| Some(state.advanced(phase)));
    }

    pub fn spoil(&self) {
        self.0.fetch_or(State::SPOILED.0, AcqRel);
    }

    pub fn unspoil(&self) {
        self.0.fetch_and(!State::SPOILED.0, AcqRel);
    }

    /// Sets a flag unless the cycle has ended, in which case it returns the state that says so. The
    /// caller is in a scope of that cycle, or drives it, so no other can have begun.
    pub fn flag_if_running(&self, flag: Bit) -> Result<State, State> {
        self.update(|state| (state.phase() != Phase::Off).then(|| state.with(flag)))
    }

    pub fn close_gate(&self) {
        self.0.fetch_or(State::GATE.0, AcqRel);
    }

    /// Says whether the gate was closed.
    pub fn open_gate(&self) -> bool {
        State(self.0.fetch_and(!State::GATE.0, AcqRel)).has(State::GATE)
    }

    /// Rule 6: ends the cycle and opens the gate in one step, if marking is `over` in that state.
    pub fn terminate(&self, remembers: bool, over: impl Fn(State) -> bool) -> Result<State, State> {
        self.update(|state| over(state).then(|| state.ended(remembers)))
    }

    /// Rule 16: makes the next cycle whole. It fails if a minor one is running.
    pub fn forget(&self) -> bool {
        let may = |state: State| state.phase() == Phase::Off && state.has(State::MINOR);
        let forgotten = self.update(|state| may(state).then(|| state.without(State::MINOR)));
        !forgotten.is_err_and(|state| state.has(State::MINOR))
    }

    /// Comes between reading the state and reading any [`Presence`].
    pub fn begin_roll_call(&self) {
        // Pairs with the fence in `Presence::enter`: either we see that scope open, or it sees every
        // change that we know of.
        fence(SeqCst);
    }
}

/// Whether a thread is in a scope, and in which round.
pub(crate) struct Presence(AtomicU64);

impl Presence {
    const OUTSIDE: u64 = 0;
    /// Outside ever since an inspection looked. No round has these bits.
    const STILL_OUTSIDE: u64 = u64::MAX - 1;

    pub fn new() -> Self {
        Self(AtomicU64::new(Self::OUTSIDE))
    }

    /// Claims to be in `view`'s round, and returns the state to check that claim against.
    #[inline(always)]
    pub fn enter(&self, view: State, rounds: &Rounds) -> State {
        // A roll call that reads this, and not the `leave` before it, must still see that scope's work.
        self.0.store(view.round().to_bits(), Release);
        // Pairs with the fence in `begin_roll_call`.
        fence(SeqCst);
        rounds.load()
    }

    /// Rule 11. The round cannot advance while we are behind it, so there is nothing to check.
    pub fn take_up(&self, state: State) {
        // Releases the stores that were made with no barrier to those who will scan them.
        self.0.store(state.round().to_bits(), Release);
    }

    #[inline(always)]
    pub fn leave(&self) {
        // Releases the scope's marks, spoiling and cursors to the roll call that finds it ended.
        self.0.store(Self::OUTSIDE, Release);
    }

    /// Whether no scope has been open since the last call.
    pub fn has_stayed_outside(&self) -> bool {
        // Pairs with `leave`, and passes its release on. A caller that has seen a later scope's
        // store sees that the scope opened.
        let before = (self.0).compare_exchange(Self::OUTSIDE, Self::STILL_OUTSIDE, AcqRel, Acquire);
        before == Err(Self::STILL_OUTSIDE)
    }

    pub fn round(&self) -> Option<Round> {
        Some(self.0.load(Acquire))
            .filter(|&round| round != Self::OUTSIDE && round != Self::STILL_OUTSIDE)
            .map(Round::from_bits)
    }
}
