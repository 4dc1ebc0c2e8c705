//! A thread's right to open scopes whose brand is a borrow, and to end them beneath live frames.

use std::cell::Cell;
use std::panic::Location;
use std::ptr;

use super::attach::{attach_once, detach_if_due, local_of};
use super::{Due, Local, Scope};
use crate::cycle::Core;
use crate::sync::{Flag, thread_local};

thread_local! {
    // The state of this thread's tokens that have a scope open, and how many they are.
    static ACTIVE: Cell<(*const Local, usize)> = const { Cell::new((ptr::null(), 0)) };
}

/// What a token with no scope open polls.
static ALWAYS: Flag = Flag::new(true);

pub(crate) struct Token<'heap> {
    /// While this is clear, the scope is open and may go on.
    poll: &'heap Flag,
    local: &'heap Local,
    scope: Option<Scope<'heap>>,
    must_detach: bool,
    caller: &'static Location<'static>,
}

impl<'heap> Token<'heap> {
    #[track_caller]
    pub fn new(heap: &'heap Core) -> Self {
        let local = match ACTIVE.with(Cell::get) {
            (_, 0) => Some(local_of(heap)).filter(|local| !local.edges.is_backdated()),
            // SAFETY: an active token keeps its state.
            (active, _) => Some(unsafe { &*active }).filter(|active| active.heap_id == heap.id()),
        };
        let local = local.unwrap_or_else(|| {
            check_is_only(ptr::null());
            let local = attach_once(heap);
            local.locks.set_holder(local_of(heap).locks.holder());
            local
        });
        local.handles.add_token();
        // Its handles need the state to outlast its scopes.
        let must_detach = local.dues.take(Due::Detach);
        Self {
            poll: &ALWAYS,
            local,
            scope: None,
            must_detach,
            caller: Location::caller(),
        }
    }

    /// The state of an open scope. No pointer from before the call may be used after it.
    #[inline(always)]
    pub fn safepoint(&mut self) -> &Local {
        if self.poll.get() {
            self.renew();
        }
        self.local
    }

    #[cold]
    #[inline(never)]
    fn renew(&mut self) {
        // A nudge that this misses comes again with the next roll call.
        self.local.record.nudge().set(false);
        if self.scope.is_none() || self.local.should_yield() || self.local.dues.has_rung() {
            self.leave();
            check_is_only(self.local);
            self.scope = Some(Scope::reopen(self.local, self.caller));
            ACTIVE.with(|active| active.set((self.local, active.get().1 + 1)));
            self.poll = self.local.record.nudge();
        }
    }

    /// Ends the scope, until the next safepoint.
    pub fn leave(&mut self) {
        self.poll = &ALWAYS;
        if let Some(scope) = self.scope.take() {
            ACTIVE.with(|active| active.set((self.local, active.get().1 - 1)));
            if !self.local.edges.is_nested() {
                self.local.pace.note_safepoint();
            }
            drop(scope);
        }
    }

    /// It fails if a handle would outlive the thread's last token. The caller must then keep the
    /// heap for good.
    ///
    /// # Safety
    ///
    /// The token is not used again.
    pub unsafe fn end(&mut self) -> bool {
        self.leave();
        let has_ended = self.local.handles.remove_token(self.local);
        if has_ended && self.must_detach {
            self.local.dues.owe(Due::Detach);
            detach_if_due(self.local);
        }
        has_ended
    }
}

/// Two tokens on one thread can have equal brands, so their pointers must be one scope's.
#[track_caller]
fn check_is_only(local: *const Local) {
    let (active, count) = ACTIVE.with(Cell::get);
    assert!(
        count == 0 || ptr::eq(active, local),
        "this thread is attached to another heap: reach this one with `enter`, or attach to it \
         inside the other's `blocking`"
    );
}
