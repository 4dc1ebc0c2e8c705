//! Objects that are handed back to the program as they die (rule 18).

use std::collections::VecDeque;

use super::RawPointer;
use super::generations::Generations;
use crate::alloc::Ending;
use crate::sync::{Mutex, sized};
use crate::trace::{Address, Trace, Tracer};

const PER_CALL: usize = sized(256, 1);

/// The heap object behind a queue of dead objects.
#[derive(Default)]
pub(crate) struct Inbox(Mutex<VecDeque<(Address, RawPointer)>>);

// SAFETY: objects arrive marked, and between cycles. Its lock is held only to move or report them.
unsafe impl Trace<'_> for Inbox {
    fn trace(&self, tracer: &mut Tracer) {
        (tracer.edges).extend(self.0.lock().iter().map(|&(target, _)| target));
    }
}

impl Inbox {
    pub fn len(&self) -> usize {
        self.0.lock().len()
    }

    pub fn pop(&self) -> Option<RawPointer> {
        let mut queue = self.0.lock();
        let (_, pointer) = queue.pop_front()?;
        if queue.is_empty() {
            queue.shrink_to(PER_CALL);
        }
        Some(pointer)
    }
}

/// An object, and the inbox that it is to go to.
pub(crate) struct Will {
    pub target: Address,
    pub pointer: RawPointer,
    pub inbox: Address,
}

/// Each step takes a test of whether an object has survived, does a bounded piece, and says whether
/// there was any.
pub(super) struct Wills {
    listed: Generations<Will>,
    /// Those of dead objects, and how many of those have been given to the tracer.
    due: Vec<Will>,
    traced: usize,
    /// Those whose inboxes are dead, unless a revived object leads to them, and how many have been
    /// looked at since anything was last revived.
    orphans: Vec<Will>,
    examined: usize,
    tracer: Tracer,
}

impl Default for Wills {
    fn default() -> Self {
        Self {
            listed: Generations::default(),
            due: Vec::new(),
            traced: 0,
            orphans: Vec::new(),
            examined: 0,
            tracer: Tracer::new(),
        }
    }
}

impl Wills {
    #[inline]
    pub fn learn(&mut self, finished: Ending) {
        self.listed.learn(finished);
    }

    pub fn add(&mut self, will: Will) {
        self.listed.add(will);
    }

    pub fn has_pending(&self) -> bool {
        self.may_revive() || !self.orphans.is_empty()
    }

    pub fn may_revive(&self) -> bool {
        self.listed.has_pending() || self.will_revive()
    }

    /// Whether some unmarked objects are yet to be marked.
    pub fn will_revive(&self) -> bool {
        !self.due.is_empty()
    }

    /// Finds the dead, all by the same marks, so that a ring of them goes at once.
    pub fn judge_some(&mut self, lives: impl Fn(Address) -> bool) -> bool {
        let any = self.listed.has_pending();
        for _ in 0..PER_CALL {
            match self.listed.next_pending() {
                Some(will) if !lives(will.inbox) => self.orphans.push(will),
                Some(will) if !lives(will.target) => self.due.push(will),
                Some(will) => self.listed.keep(will),
                None => break,
            }
        }
        self.listed.shrink();
        any
    }

    /// Has `mark` go some way through what the dead lead to.
    pub fn revive_some(
        &mut self,
        lives: impl Fn(Address) -> bool,
        mark: impl FnOnce(&mut Tracer),
    ) -> bool {
        if !self.tracer.edges.is_empty() || !self.tracer.rests.is_empty() {
            mark(&mut self.tracer);
            self.examined = 0;
        } else if self.traced < self.due.len() {
            let some = &self.due[self.traced..self.due.len().min(self.traced + PER_CALL)];
            (self.tracer.edges).extend(some.iter().map(|will| will.target));
            self.traced += some.len();
        } else if self.will_revive() && self.examined < self.orphans.len() {
            self.adopt_some(lives);
        } else {
            return false;
        }
        true
    }

    /// A revived inbox keeps its objects until the next whole cycle has judged them.
    fn adopt_some(&mut self, lives: impl Fn(Address) -> bool) {
        for _ in 0..PER_CALL {
            match self.orphans.get(self.examined) {
                Some(will) if lives(will.inbox) => {
                    self.tracer.visit(will.target);
                    self.listed.keep(self.orphans.swap_remove(self.examined));
                }
                Some(_) => self.examined += 1,
                None => break,
            }
        }
    }

    /// # Safety
    ///
    /// There is nothing more to revive, and nothing has been swept.
    pub unsafe fn deliver_some(&mut self) -> bool {
        let any = self.has_pending();
        for will in self.due.drain(self.due.len().saturating_sub(PER_CALL)..) {
            // SAFETY: it has survived.
            let inbox = unsafe { &*will.inbox.pointer::<Inbox>() };
            inbox.0.lock().push_back((will.target, will.pointer));
        }
        if any && self.due.is_empty() {
            let listed = std::mem::take(&mut self.listed);
            *self = Self {
                listed,
                ..Self::default()
            };
        }
        any
    }
}
