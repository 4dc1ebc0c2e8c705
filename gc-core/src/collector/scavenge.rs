//! Keeps resident memory near what the heap needs: faults huge pages in ahead of a growing heap,
//! and gives back what a shrunken one has left.

use std::time::Duration;

use super::Shared;
use crate::memory::{Block, HUGE_PAGE, Pages};
use crate::sync::Gauge;

/// Free memory goes back once it has been unneeded for one to two of these.
const PERIOD: Duration = Duration::from_secs(1);
/// Smaller heaps stay on small pages.
const HUGE_FROM: usize = 2 * HUGE_PAGE;
const FURTHEST_AHEAD: usize = 8 * HUGE_PAGE;

#[derive(Default)]
pub(super) struct Scavenger {
    /// When the peak was last read, in nanoseconds, and what it was.
    last_look: Gauge,
    recent_peak: Gauge,
    growing: Gauge,
}

impl Scavenger {
    pub fn is_growing(&self) -> bool {
        self.growing.get() != 0
    }
}

impl Shared {
    /// The memory that the heap will want at its goal.
    fn expected_peak(&self) -> usize {
        let goal = self.targets.plan().goal;
        (goal as f64 * self.targets.footprint()) as usize
    }

    /// Whether fewer than `1 / share` of the pages that should be ready are.
    fn is_short_of_pages(&self, pages: &Pages, share: usize) -> bool {
        let most = pages
            .ceiling
            .map_or(usize::MAX, |ceiling| ceiling as usize)
            .min(
                self.expected_peak()
                    .max((pages.used + 2 * HUGE_PAGE) * usize::from(pages.grew)),
            );
        pages.huge
            && pages.used >= HUGE_FROM
            && pages.spare() < (pages.used / 4).clamp(HUGE_PAGE, FURTHEST_AHEAD) / share
            && pages.resident() + HUGE_PAGE <= most
    }

    /// Called as a span is taken.
    pub(super) fn watch_growth(&self) {
        if self.workers.exist()
            && !self.scavenger.is_growing()
            && self
                .space
                .with_pages(|pages| self.is_short_of_pages(pages, 2))
        {
            self.scavenger.growing.set(1);
            self.workers.wake();
        }
    }

    /// Faults in one huge page if the heap is growing, and says whether it did.
    pub(super) fn fault_in_ahead(&self) -> bool {
        let take = |pages: &mut Pages| {
            let wanted = self.is_short_of_pages(pages, 1);
            pages.grew = false;
            wanted.then(|| pages.take_huge_page())?
        };
        let faulted = self.scavenger.is_growing() && self.flip(take);
        if !faulted {
            self.scavenger.growing.set(0);
        }
        faulted
    }

    /// What is kept resident even if unused, since the next cycle will need it.
    fn always_retained(&self) -> usize {
        Some(self.expected_peak())
            .filter(|&peak| peak != usize::MAX)
            .unwrap_or(0)
    }

    /// Gives back one block of free memory if any is due, and says whether it did.
    pub(super) fn scavenge_some(&self) -> bool {
        let (scavenger, now) = (&self.scavenger, self.nanos());
        !cfg!(loom)
            && self.flip(|pages| {
                if now.saturating_sub(scavenger.last_look.get()) >= PERIOD.as_nanos() as u64 {
                    scavenger.last_look.set(now);
                    scavenger
                        .recent_peak
                        .set(std::mem::replace(&mut pages.peak, pages.used) as u64);
                }
                let peak = pages.peak.max(scavenger.recent_peak.get() as usize);
                let retained = (peak
                    + FURTHEST_AHEAD.min(peak / 4)
                    + HUGE_PAGE * usize::from(peak >= HUGE_FROM))
                .max(self.always_retained());
                let ceiling = pages.ceiling.map_or(usize::MAX, |ceiling| {
                    (ceiling as usize).max(self.always_retained())
                });
                pages.take_surplus(retained.min(ceiling))
            })
    }

    /// How long until there may be memory to give back, if ever.
    pub(super) fn next_scavenge(&self) -> Option<Duration> {
        let _errand = self.errand();
        let settling = |pages: &mut Pages| {
            pages.peak.max(self.scavenger.recent_peak.get() as usize) > pages.used
                && pages.resident() > self.always_retained()
        };
        self.space.with_pages(settling).then_some(PERIOD / 2)
    }

    fn flip(&self, take: impl FnOnce(&mut Pages) -> Option<Block>) -> bool {
        let _errand = self.errand();
        let Some(mut block) = self.space.with_pages(take) else {
            return false;
        };
        block.flip();
        self.space.with_pages(|pages| pages.put_back(block));
        true
    }
}
