//! Keeps resident memory near what the heap needs: faults huge pages in ahead of a growing heap,
//! and gives back what a shrunken one has left. `expected` is the memory it will want at its goal.

use std::time::Duration;

use crate::alloc::Space;
use crate::memory::{Block, Pages};
use crate::sync::{Flag, Moment};

/// Free memory goes back once it has been unneeded for one to two of these.
const PERIOD: Duration = Duration::from_secs(1);

#[derive(Default)]
pub(crate) struct Scavenger {
    period_began: Moment,
    is_growing: Flag,
}

impl Scavenger {
    pub fn is_growing(&self) -> bool {
        self.is_growing.get()
    }

    /// Called as a span is taken. Says whether a worker should now start to fault pages in.
    pub fn watch_growth(&self, space: &Space, expected: usize) -> bool {
        let starts = !self.is_growing() && space.with_pages(|pages| pages.is_short(expected, 2));
        if starts {
            self.is_growing.set(true);
        }
        starts
    }

    /// Faults in one huge page if the heap is growing, and says whether it did.
    pub fn fault_in_ahead(&self, space: &Space, expected: usize) -> bool {
        let faulted = self.is_growing() && flip(space, |pages| pages.take_huge_page(expected));
        if !faulted {
            self.is_growing.set(false);
        }
        faulted
    }

    /// Gives back one block of free memory if any is due, and says whether it did.
    pub fn release_some(&self, space: &Space, expected: usize, now: Duration) -> bool {
        let take = |pages: &mut Pages| {
            if now.abs_diff(self.period_began.get()) >= PERIOD {
                self.period_began.set(now);
                pages.begin_period();
            }
            pages.take_unneeded(expected)
        };
        !cfg!(loom) && (space.trim_surplus(expected) || flip(space, take))
    }

    /// How long until there may be memory to give back, if ever.
    pub fn next_look(&self, space: &Space, expected: usize) -> Option<Duration> {
        (space.with_pages(|pages| pages.is_settling(expected))).then_some(PERIOD / 2)
    }
}

fn flip(space: &Space, take: impl FnOnce(&mut Pages) -> Option<Block>) -> bool {
    let Some(mut block) = space.with_pages(take) else {
        return false;
    };
    block.flip();
    space.with_pages(|pages| pages.put_back(block));
    true
}
