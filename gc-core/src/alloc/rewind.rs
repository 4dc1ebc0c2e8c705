//! Rule 13: spans that a thread filled while it published nothing are garbage once its scope ends.
//!
//! The brand proves that an object leaves its scope only through a cell, root, weak pointer, mutex
//! or shared scope, and each of those notes a publication. The notes are read at refills, so that a
//! scope's edges pay one store for this.

use crate::memory::SpanRef;

#[derive(Default)]
pub(super) struct Rewind {
    /// How many refills have found a publication noted.
    pub publications: u64,
    /// Private spans, filled in a scope that may still be open.
    filled: Vec<SpanRef>,
    /// Private spans whose scopes have all ended.
    dead: Vec<SpanRef>,
    /// What both lists hold.
    pub bytes: u64,
}

impl Rewind {
    pub fn fill(&mut self, mut span: SpanRef) {
        self.bytes += span.used_bytes();
        self.filled.push(span);
    }

    pub fn take_filled(&mut self) -> Vec<SpanRef> {
        self.bytes -= self.filled.iter_mut().map(SpanRef::used_bytes).sum::<u64>();
        std::mem::take(&mut self.filled)
    }

    pub fn take_dead(&mut self) -> Option<SpanRef> {
        let mut span = self.dead.pop()?;
        self.bytes -= span.used_bytes();
        Some(span)
    }

    /// Takes in what the thread did since the last call, and returns spans that are private no more.
    #[inline]
    pub fn observe(&mut self, published: bool, left_scope: bool) -> Vec<SpanRef> {
        if published {
            self.publications += 1;
            return self.take_filled();
        }
        if left_scope {
            self.dead.append(&mut self.filled);
        }
        Vec::new()
    }
}
