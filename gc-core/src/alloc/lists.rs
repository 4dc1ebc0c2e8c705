//! Where the spans that no cursor holds are filed, under the space's lock.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap};
use std::mem::take;

use super::{Ending, Judged, Request};
use crate::memory::{Pages, SpanRef};

/// Bytes. Minor cycles would go through shorter runs of free slots again and again, and scatter
/// their survivors, so a span with such runs is *cramped*, and is used last.
const SHORT_RUN: usize = 160;

/// Whether a span has been allocated from since it was swept. A minor cycle sweeps only those.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Age {
    Young,
    Old,
}

/// Spans with a free slot. The latest to be filed is taken first, while it is in the cache.
type Shelf = Vec<(SpanRef, Age)>;

pub(super) struct Lists {
    /// The last cycle known here to have ended, and how many have.
    finished: Ending,
    sweeps: u64,
    classes: HashMap<(TypeId, usize), u32>,
    /// By class: swept spans with a free slot, but for the next two kinds.
    partial: Vec<Shelf>,
    /// By class: those with empty pages, which any class may claim. None is empty.
    sparse: BTreeMap<usize, Shelf>,
    /// By class: the cramped ones, and all their free bytes.
    cramped: Vec<Shelf>,
    gaps: usize,
    /// By age.
    full: [Vec<SpanRef>; 2],
    unswept: Vec<SpanRef>,
    pub pages: Pages,
}

impl Lists {
    pub fn new(pages: Pages) -> Self {
        Self {
            finished: Ending::NONE,
            sweeps: 0,
            classes: HashMap::new(),
            partial: Vec::new(),
            sparse: BTreeMap::new(),
            cramped: Vec::new(),
            gaps: 0,
            full: Default::default(),
            unswept: Vec::new(),
            pages,
        }
    }

    pub fn sweeps(&self) -> u64 {
        self.sweeps
    }

    pub fn has_unswept(&self) -> bool {
        !self.unswept.is_empty()
    }

    /// If a cycle's end is news, makes the spans that it judged unswept.
    #[inline]
    pub fn learn(&mut self, finished: Ending) {
        if let Some(judged) = self.finished.learn(finished) {
            self.sweeps += 1;
            self.unfile(judged);
        }
    }

    fn unfile(&mut self, judged: Judged) {
        let [young, old] = &mut self.full;
        if judged == Judged::All {
            std::mem::swap(&mut self.unswept, old);
            self.unswept.append(old);
        }
        let is_due = |(_, age): &mut (SpanRef, Age)| judged == Judged::All || *age == Age::Young;
        for shelf in self.partial.iter_mut().chain(self.sparse.values_mut()) {
            (self.unswept).extend(shelf.extract_if(.., is_due).map(|(span, _)| span));
        }
        for shelf in &mut self.cramped {
            for (mut span, _) in shelf.extract_if(.., is_due) {
                self.gaps -= span.free_bytes();
                self.unswept.push(span);
            }
        }
        self.sparse.retain(|_, shelf| !shelf.is_empty());
        self.unswept.append(young);
    }

    pub fn file(&mut self, mut span: SpanRef, age: Age) {
        if span.used() == 0 {
            // SAFETY: it holds no object.
            unsafe { span.into_pages(|run| self.pages.free(run)) };
        } else if *span.swept() != self.sweeps {
            self.unswept.push(span);
        } else if span.is_full() {
            self.full[age as usize].push(span);
        } else if span.is_sparse() {
            self.sparse.entry(span.class).or_default().push((span, age));
        } else if span.has_runs_below(SHORT_RUN) {
            self.gaps += span.free_bytes();
            self.cramped[span.class].push((span, age));
        } else {
            self.partial[span.class].push((span, age));
        }
    }

    /// Counts a span as swept by the last cycle, which did not judge it or is about to.
    fn renew(&self, mut span: SpanRef) -> SpanRef {
        *span.swept() = self.sweeps;
        span
    }

    pub fn take_unswept(&mut self) -> Option<SpanRef> {
        self.unswept.pop().map(|span| self.renew(span))
    }

    /// A swept span with a free slot.
    pub fn take_roomy(&mut self, class: usize) -> Option<SpanRef> {
        let (span, _) = (self.partial[class].pop()).or_else(|| self.take_sparse(class))?;
        Some(self.renew(span))
    }

    pub fn take_cramped(&mut self, class: usize) -> Option<SpanRef> {
        let (mut span, _) = self.cramped[class].pop()?;
        self.gaps -= span.free_bytes();
        Some(self.renew(span))
    }

    pub fn gaps(&self) -> usize {
        self.gaps
    }

    fn take_sparse(&mut self, class: usize) -> Option<(SpanRef, Age)> {
        let shelf = self.sparse.get_mut(&class)?;
        let span = shelf.pop();
        if shelf.is_empty() {
            self.sparse.remove(&class);
        }
        span
    }

    /// Frees the empty pages of a sparse span, and says whether there was one.
    pub fn trim_one(&mut self) -> bool {
        let class = self.sparse.keys().next().copied();
        let Some((mut span, age)) = class.and_then(|class| self.take_sparse(class)) else {
            return false;
        };
        span.trim(|run| self.pages.free(run));
        self.file(self.renew(span), age);
        true
    }

    pub fn class_of(&mut self, request: &Request) -> u32 {
        let next = self.partial.len() as u32;
        let class = *self
            .classes
            .entry((request.type_id, request.size_class))
            .or_insert(next);
        if class == next {
            self.partial.push(Vec::new());
            self.cramped.push(Vec::new());
        }
        class
    }

    pub fn take_all(&mut self) -> Vec<SpanRef> {
        self.unfile(Judged::All);
        take(&mut self.unswept)
    }
}
