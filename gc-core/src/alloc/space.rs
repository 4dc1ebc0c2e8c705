//! The spans that no cursor holds, and their sweeping (rule 10).
//!
//! When a cycle ends, the spans that it judged become unswept. That is done by whoever first arrives
//! knowing of the end, so it is no part of the pause. Only swept spans are allocated from.

use std::collections::HashSet;
use std::ptr::NonNull;

use super::lists::{Age, Lists};
use super::{Condemned, Ending, Request, Sweep, Usage};
use crate::memory::{PAGE, PageRequest, Pages, Refusal, Span, SpanRef, Suspects};
use crate::sync::{Gauge, Mutex, sized};

/// Bounds one call of `sweep_some`, by spans and by slots.
const SWEEP_SPANS: usize = sized(12, 1);
const SWEEP_SLOTS: usize = 12 << 10;

pub(crate) struct Space {
    spans: Mutex<Spans>,
    /// Bytes in spans up to which a new one is better than a cramped one.
    budget: Gauge,
    pub usage: Usage,
    pub suspects: Suspects,
    #[cfg(feature = "profile")]
    pub profiler: std::sync::OnceLock<super::Profiler>,
}

struct Spans {
    lists: Lists,
    /// Batches that sweepers have taken.
    being_swept: usize,
    condemned: HashSet<NonNull<Span>>,
}

// SAFETY: the pointers in `condemned` are used only to reach atomic marks.
unsafe impl Send for Spans {}

/// Frees the empty pages of a few sparse spans, and says whether there were any.
fn trim_some(lists: &mut Lists) -> bool {
    (0..SWEEP_SPANS).take_while(|_| lists.trim_one()).count() > 0
}

impl Space {
    pub fn new(pages: Pages) -> Self {
        Self {
            spans: Mutex::new(Spans {
                lists: Lists::new(pages),
                being_swept: 0,
                condemned: HashSet::new(),
            }),
            budget: Gauge::default(),
            usage: Usage::default(),
            suspects: Suspects::default(),
            #[cfg(feature = "profile")]
            profiler: std::sync::OnceLock::new(),
        }
    }

    pub fn with_pages<R>(&self, access: impl FnOnce(&mut Pages) -> R) -> R {
        access(&mut self.spans.lock().lists.pages)
    }

    /// A swept span with a free slot. If it has to be a new one, it is about `wanted` bytes long.
    pub(super) fn acquire(
        &self,
        request: &Request,
        class: &mut Option<u32>,
        wanted: usize,
        finished: Ending,
    ) -> Result<SpanRef, Refusal> {
        let mut spans = self.spans.lock();
        let lists = &mut spans.lists;
        lists.learn(finished);
        let kind = request.kind;
        let class = *class.get_or_insert_with(|| lists.class_of(request)) as usize;
        let is_over_budget = lists.pages.used() as u64 + wanted as u64 > self.budget.get();
        if !kind.is_large()
            && let Some(span) = (lists.take_roomy(class))
                .or_else(|| is_over_budget.then(|| lists.take_cramped(class))?)
        {
            return Ok(span);
        }
        let least = kind.least_span();
        if !lists.pages.has_resident(least) {
            trim_some(lists);
        }
        lists.pages.set_outside(self.usage.owned());
        let request = PageRequest {
            least,
            wanted: wanted.max(least),
            align: kind.align.max(PAGE),
        };
        let pages = match lists.pages.allocate(request) {
            Ok(pages) => pages,
            Err(refusal) => return lists.take_cramped(class).ok_or(refusal),
        };
        let sweeps = lists.sweeps();
        drop(spans);
        // SAFETY: the pages were just allocated for this kind.
        Ok(unsafe { SpanRef::new(pages, kind, class, sweeps) })
    }

    /// Frees the empty pages of a few sparse spans, and says whether there were any.
    pub fn trim_some(&self) -> bool {
        trim_some(&mut self.spans.lock().lists)
    }

    /// As `trim_some`, if even the swept heap holds more than it will need at its goal.
    pub fn trim_surplus(&self, expected: usize) -> bool {
        let lists = &mut self.spans.lock().lists;
        lists.pages.set_outside(self.usage.owned());
        !lists.has_unswept() && lists.pages.is_bloated(expected) && trim_some(lists)
    }

    pub fn set_budget(&self, bytes: u64) {
        self.budget.set(bytes);
    }

    /// Free bytes in cramped spans.
    pub fn gaps(&self) -> u64 {
        self.spans.lock().lists.gaps() as u64
    }

    /// What a hard limit counts.
    pub fn in_use(&self) -> u64 {
        self.with_pages(|pages| pages.used()) as u64 + self.usage.owned()
    }

    pub(super) fn release(&self, spans: impl IntoIterator<Item = SpanRef>) {
        let lists = &mut self.spans.lock().lists;
        (spans.into_iter()).for_each(|span| lists.file(span, Age::Young));
    }

    /// # Safety
    ///
    /// Nothing can reach any object in the span, and none needs dropping.
    pub(super) unsafe fn free(&self, span: SpanRef) {
        // SAFETY: the caller's promise.
        unsafe { span.into_pages(|run| self.spans.lock().lists.pages.free(run)) };
    }

    /// Sweeps a few spans, and says whether there were any. Those whose dead objects have
    /// destructors go to `condemn`.
    ///
    /// # Safety
    ///
    /// The cycle has ended, its weak pointers are cleared, and the next cannot end during the call.
    pub unsafe fn sweep_some(&self, sweep: Sweep, mut condemn: impl FnMut(Condemned)) -> bool {
        let mut spans = self.spans.lock();
        spans.lists.learn(sweep.of);
        let mut batch = Vec::with_capacity(SWEEP_SPANS);
        let mut slots = 0;
        while batch.len() < SWEEP_SPANS
            && slots < SWEEP_SLOTS
            && let Some(span) = spans.lists.take_unswept()
        {
            slots += span.slots;
            batch.push(span);
        }
        if batch.is_empty() {
            return false;
        }
        spans.being_swept += 1;
        drop(spans);

        let (mut objects, mut bytes) = (0, 0);
        let mut swept = Vec::with_capacity(batch.len());
        for mut span in batch {
            if !sweep.complete {
                // Objects that the marker never reached must not keep a mark until its epoch recurs.
                span.clear_marks();
                swept.push(span);
                continue;
            }
            span.review_quarantine(&self.suspects, Some(sweep.of.epoch));
            let mut dead = Vec::new();
            let has_destructor = span.info.drop.is_some();
            // SAFETY: rule 10. The span was unswept, so no white object in it is newer than the cycle.
            let freed = unsafe {
                span.sweep(sweep.of.epoch, |first, mask| {
                    dead.extend(has_destructor.then_some((first, mask)))
                })
            };
            objects += freed;
            bytes += freed * span.slot_size;
            if dead.is_empty() {
                span.poison_swept(&self.suspects);
                swept.push(span);
            } else {
                self.spans.lock().condemned.insert(span.as_ptr());
                condemn(Condemned::new(span, dead));
            }
        }
        self.usage.free(objects as u64, bytes as u64);

        let mut spans = self.spans.lock();
        (swept.into_iter()).for_each(|span| spans.lists.file(span, Age::Old));
        spans.being_swept -= 1;
        true
    }

    /// Whether the sweep is over. The caller has reclaimed every cursor from before the cycle's end,
    /// so it stays over.
    pub fn is_swept(&self, sweep: Sweep) -> bool {
        let mut spans = self.spans.lock();
        spans.lists.learn(sweep.of);
        let over = !spans.lists.has_unswept() && spans.being_swept == 0;
        if over && !sweep.complete {
            // SAFETY: a condemned span is freed only after it has left this set, under this lock.
            spans
                .condemned
                .iter()
                .for_each(|span| unsafe { span.as_ref() }.clear_marks());
        }
        over
    }

    /// Takes back a span whose destructors have run. If it has missed a sweep, what died in it
    /// meanwhile waits for the next whole cycle.
    pub fn acquit(&self, condemned: Condemned) {
        let mut span = condemned.into_span();
        span.poison_swept(&self.suspects);
        let Spans {
            lists, condemned, ..
        } = &mut *self.spans.lock();
        condemned.remove(&span.as_ptr());
        // While other spans are unswept no cycle can start, so this one may still join them.
        if !lists.has_unswept() {
            *span.swept() = lists.sweeps();
        }
        lists.file(span, Age::Old);
    }

    /// Drops every object, and frees every span.
    ///
    /// # Safety
    ///
    /// No scope is open or can open, and every span is back in the lists.
    pub unsafe fn destroy_all(&self) {
        let spans = self.spans.lock().lists.take_all();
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
