//! Entries that wait for a cycle's verdict on their objects. One that has survived is old, and only
//! a whole cycle looks at it again.

use std::mem::swap;

use crate::alloc::{Ending, Judged};

/// Room that a list may always keep, and that one call gives back.
const KEPT_ENTRIES: usize = 128 << 10;
const FREED_ENTRIES: usize = 32 << 10;

pub(super) struct Generations<E> {
    finished: Ending,
    young: Vec<E>,
    old: Vec<E>,
    /// What was in those two, and is to be judged by the cycle that has finished.
    pending: [Vec<E>; 2],
}

impl<E> Default for Generations<E> {
    fn default() -> Self {
        Self {
            finished: Ending::NONE,
            young: Vec::new(),
            old: Vec::new(),
            pending: Default::default(),
        }
    }
}

impl<E> Generations<E> {
    /// If a cycle's end is news, makes the entries that it judged pending.
    #[inline]
    pub fn learn(&mut self, finished: Ending) -> Option<Judged> {
        let judged = self.finished.learn(finished)?;
        debug_assert!(!self.has_pending(), "a cycle starts only after the sweep");
        swap(&mut self.young, &mut self.pending[0]);
        if judged == Judged::All {
            swap(&mut self.old, &mut self.pending[1]);
        }
        Some(judged)
    }

    pub fn add(&mut self, entry: E) {
        self.young.push(entry);
    }

    /// Lists an entry whose objects are marked.
    pub fn keep(&mut self, entry: E) {
        self.old.push(entry);
    }

    pub fn has_pending(&self) -> bool {
        self.pending.iter().any(|list| !list.is_empty())
    }

    #[inline]
    pub fn next_pending(&mut self) -> Option<E> {
        self.pending.iter_mut().find_map(Vec::pop)
    }

    /// Gives back spare room a little at a time, since unmapping takes time too.
    pub fn shrink(&mut self) {
        let pending: usize = self.pending.iter().map(Vec::len).sum();
        let needed = 2 * (pending + self.young.len() + self.old.len());
        for list in &mut self.pending {
            if list.capacity() > needed.max(KEPT_ENTRIES) + FREED_ENTRIES {
                list.shrink_to(list.capacity() - FREED_ENTRIES);
            }
        }
    }

    /// Those that the running cycle will have judged. New ones come last.
    pub fn due(&self, judged: Judged) -> impl Iterator<Item = &E> {
        let old = (judged == Judged::All).then_some(&self.old[..]);
        old.unwrap_or_default().iter().chain(&self.young)
    }

    pub fn into_all(self) -> impl Iterator<Item = E> {
        let [young, old] = self.pending;
        [old, young, self.old, self.young].into_iter().flatten()
    }
}
