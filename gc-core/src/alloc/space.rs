//! The spans that no cursor holds, and their sweeping (rule 10).
//!
//! When a cycle ends, every listed span becomes unswept. That is done by whoever first arrives
//! knowing of the end, so it is no part of the pause. Only swept spans are allocated from.

use std::any::TypeId;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::ptr::NonNull;

use super::{Condemned, Request, Usage};
use crate::memory::{Epoch, PAGE, PageRequest, Pages, Refusal, Span, SpanRef, Suspects};
use crate::sync::{Mutex, sized};

/// Bounds one call of `sweep_some`, by spans and by slots.
const SWEEP_SPANS: usize = sized(12, 1);
const SWEEP_SLOTS: usize = 12 << 10;

/// A finished cycle's verdict.
#[derive(Clone, Copy)]
pub(crate) struct Sweep {
    pub epoch: Epoch,
    /// False if a `Trace` panicked, so that unmarked does not mean dead.
    pub complete: bool,
}

pub(crate) struct Space {
    lists: Mutex<Lists>,
    pub usage: Usage,
    pub suspects: Suspects,
}

struct Lists {
    /// The last cycle known here to have ended, and how many have.
    finished: Epoch,
    sweeps: u64,
    classes: HashMap<(TypeId, usize), u32>,
    /// By class: swept spans with a free slot.
    partial: Vec<Vec<SpanRef>>,
    /// By class: those among them with empty pages, which any class may claim. None is empty.
    sparse: BTreeMap<usize, Vec<SpanRef>>,
    full: Vec<SpanRef>,
    unswept: Vec<SpanRef>,
    being_swept: usize,
    condemned: HashSet<NonNull<Span>>,
    pages: Pages,
}

// SAFETY: the pointers in `condemned` are used only to reach atomic marks.
unsafe impl Send for Lists {}

impl Lists {
    fn learn(&mut self, finished: Epoch) {
        if finished == self.finished.next() {
            self.finished = finished;
            self.sweeps += 1;
            std::mem::swap(&mut self.unswept, &mut self.full);
            self.unswept.append(&mut self.full);
            self.partial
                .iter_mut()
                .for_each(|spans| self.unswept.append(spans));
            (self.unswept).extend(std::mem::take(&mut self.sparse).into_values().flatten());
        }
    }

    fn file(&mut self, mut span: SpanRef) {
        if span.used() == 0 {
            // SAFETY: it holds no object.
            unsafe { span.into_pages(|run| self.pages.free(run)) };
        } else if *span.swept() != self.sweeps {
            self.unswept.push(span);
        } else if span.is_full() {
            self.full.push(span);
        } else if span.is_sparse() {
            self.sparse.entry(span.class).or_default().push(span);
        } else {
            self.partial[span.class].push(span);
        }
    }

    fn take_sparse(&mut self, class: usize) -> Option<SpanRef> {
        let spans = self.sparse.get_mut(&class)?;
        let span = spans.pop();
        if spans.is_empty() {
            self.sparse.remove(&class);
        }
        span
    }

    /// Frees the empty pages of a few sparse spans, and says whether there were any.
    fn trim_some(&mut self) -> bool {
        let any = !self.sparse.is_empty();
        for _ in 0..SWEEP_SPANS {
            let class = self.sparse.keys().next().copied();
            if let Some(mut span) = class.and_then(|class| self.take_sparse(class)) {
                span.trim(|run| self.pages.free(run));
                self.file(span);
            }
        }
        any
    }

    fn class_of(&mut self, request: &Request) -> u32 {
        let next = self.partial.len() as u32;
        let class = *self
            .classes
            .entry((request.type_id, request.size_class))
            .or_insert(next);
        if class == next {
            self.partial.push(Vec::new());
        }
        class
    }
}

impl Space {
    pub fn new(pages: Pages) -> Self {
        let lists = Lists {
            finished: Epoch::FIRST,
            sweeps: 0,
            classes: HashMap::new(),
            partial: Vec::new(),
            sparse: BTreeMap::new(),
            full: Vec::new(),
            unswept: Vec::new(),
            being_swept: 0,
            condemned: HashSet::new(),
            pages,
        };
        Self {
            lists: Mutex::new(lists),
            usage: Usage::default(),
            suspects: Suspects::default(),
        }
    }

    pub fn with_pages<R>(&self, access: impl FnOnce(&mut Pages) -> R) -> R {
        access(&mut self.lists.lock().pages)
    }

    /// A swept span with a free slot. If it has to be a new one, it is about `wanted` bytes long.
    pub(super) fn acquire(
        &self,
        request: &Request,
        class: &mut Option<u32>,
        wanted: usize,
        finished: Epoch,
    ) -> Result<SpanRef, Refusal> {
        let mut lists = self.lists.lock();
        lists.learn(finished);
        let kind = request.kind;
        let class = *class.get_or_insert_with(|| lists.class_of(request)) as usize;
        if !kind.is_large()
            && let Some(span) = (lists.partial[class].pop()).or_else(|| lists.take_sparse(class))
        {
            return Ok(span);
        }
        let least = kind.least_span();
        if !lists.pages.has_resident(least) {
            lists.trim_some();
        }
        lists.pages.set_outside(self.usage.owned());
        let pages = lists.pages.allocate(PageRequest {
            least,
            wanted: wanted.max(least),
            align: kind.align.max(PAGE),
        })?;
        let sweeps = lists.sweeps;
        drop(lists);
        // SAFETY: the pages were just allocated for this kind.
        Ok(unsafe { SpanRef::new(pages, kind, class, sweeps) })
    }

    /// Frees the empty pages of a few sparse spans, and says whether there were any.
    pub fn trim_some(&self) -> bool {
        self.lists.lock().trim_some()
    }

    /// As `trim_some`, if even the swept heap holds more than it will need at its goal.
    pub fn trim_surplus(&self, expected: usize) -> bool {
        let mut lists = self.lists.lock();
        lists.pages.set_outside(self.usage.owned());
        lists.unswept.is_empty() && lists.pages.is_bloated(expected) && lists.trim_some()
    }

    /// What a hard limit counts.
    pub fn in_use(&self) -> u64 {
        self.with_pages(|pages| pages.used()) as u64 + self.usage.owned()
    }

    pub(super) fn release(&self, spans: impl IntoIterator<Item = SpanRef>) {
        let mut lists = self.lists.lock();
        spans.into_iter().for_each(|span| lists.file(span));
    }

    /// # Safety
    ///
    /// Nothing can reach any object in the span, and none needs dropping.
    pub(super) unsafe fn free(&self, span: SpanRef) {
        // SAFETY: the caller's promise.
        unsafe { span.into_pages(|run| self.lists.lock().pages.free(run)) };
    }

    /// Sweeps a few spans, and says whether there were any. Those whose dead objects have
    /// destructors go to `condemn`.
    ///
    /// # Safety
    ///
    /// The cycle has ended, its weak pointers are cleared, and the next cannot end during the call.
    pub unsafe fn sweep_some(&self, sweep: Sweep, mut condemn: impl FnMut(Condemned)) -> bool {
        let mut lists = self.lists.lock();
        lists.learn(sweep.epoch);
        let mut batch = Vec::with_capacity(SWEEP_SPANS);
        let mut slots = 0;
        while batch.len() < SWEEP_SPANS
            && slots < SWEEP_SLOTS
            && let Some(mut span) = lists.unswept.pop()
        {
            slots += span.slots;
            *span.swept() = lists.sweeps;
            batch.push(span);
        }
        if batch.is_empty() {
            return false;
        }
        lists.being_swept += 1;
        drop(lists);

        let (mut objects, mut bytes) = (0, 0);
        let mut swept = Vec::with_capacity(batch.len());
        for mut span in batch {
            if !sweep.complete {
                // Objects that the marker never reached must not keep a mark until its epoch recurs.
                span.clear_marks();
                swept.push(span);
                continue;
            }
            span.review_quarantine(&self.suspects, Some(sweep.epoch));
            let mut dead = Vec::new();
            let has_destructor = span.info.drop.is_some();
            // SAFETY: rule 10. The span was unswept, so no white object in it is newer than the cycle.
            let freed = unsafe {
                span.sweep(sweep.epoch, |first, mask| {
                    dead.extend(has_destructor.then_some((first, mask)))
                })
            };
            objects += freed;
            bytes += freed * span.slot_size;
            if dead.is_empty() {
                span.poison_swept(&self.suspects);
                swept.push(span);
            } else {
                self.lists.lock().condemned.insert(span.as_ptr());
                condemn(Condemned::new(span, dead));
            }
        }
        self.usage.free(objects as u64, bytes as u64);

        let mut lists = self.lists.lock();
        swept.into_iter().for_each(|span| lists.file(span));
        lists.being_swept -= 1;
        true
    }

    /// Whether the sweep is over. The caller has reclaimed every cursor from before the cycle's end,
    /// so it stays over.
    pub fn is_swept(&self, sweep: Sweep) -> bool {
        let mut lists = self.lists.lock();
        lists.learn(sweep.epoch);
        let over = lists.unswept.is_empty() && lists.being_swept == 0;
        if over && !sweep.complete {
            // SAFETY: a condemned span is freed only after it has left this set, under this lock.
            lists
                .condemned
                .iter()
                .for_each(|span| unsafe { span.as_ref() }.clear_marks());
        }
        over
    }

    /// Takes back a span whose destructors have run. If it has missed a sweep, what died in it
    /// meanwhile waits for the next.
    pub fn acquit(&self, condemned: Condemned) {
        let mut span = condemned.into_span();
        span.poison_swept(&self.suspects);
        let mut lists = self.lists.lock();
        lists.condemned.remove(&span.as_ptr());
        // While other spans are unswept no cycle can start, so this one may still join them.
        if lists.unswept.is_empty() {
            *span.swept() = lists.sweeps;
        }
        lists.file(span);
    }

    /// Drops every object, and frees every span.
    ///
    /// # Safety
    ///
    /// No scope is open or can open, and every span is back in the lists.
    pub unsafe fn destroy_all(&self) {
        let mut lists = self.lists.lock();
        let Lists {
            partial,
            sparse,
            full,
            unswept,
            ..
        } = &mut *lists;
        let spans: Vec<_> = partial
            .drain(..)
            .chain(std::mem::take(sparse).into_values())
            .flatten()
            .chain(full.drain(..))
            .chain(unswept.drain(..))
            .collect();
        drop(lists);
        for mut span in spans {
            span.review_quarantine(&self.suspects, None);
            let dead = if span.info.drop.is_some() {
                span.used_groups()
            } else {
                Vec::new()
            };
            let mut condemned = Condemned::new(span, dead);
            condemned.run(&self.usage, || true);
            // SAFETY: the caller's promise. The pages go with their regions.
            unsafe { condemned.into_span().into_pages(drop) };
        }
    }
}
