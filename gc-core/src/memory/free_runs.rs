//! Free address ranges, merged with their neighbours and found by best fit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

#[derive(Default)]
pub(super) struct FreeRuns {
    len_by_start: BTreeMap<usize, usize>,
    by_len: BTreeSet<(usize, usize)>,
    bytes: usize,
}

impl FreeRuns {
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds a range, and returns the run that it became part of.
    pub fn insert(&mut self, mut run: Range<usize>) -> Range<usize> {
        if let Some((&start, &len)) = self.len_by_start.range(..run.start).next_back()
            && start + len == run.start
        {
            self.remove(start..start + len);
            run.start = start;
        }
        if let Some(&len) = self.len_by_start.get(&run.end) {
            self.remove(run.end..run.end + len);
            run.end += len;
        }
        self.add(run.clone());
        run
    }

    /// Cuts `len` bytes from the shortest run that is sure to hold them at this alignment.
    pub fn take(&mut self, len: usize, align: usize) -> Option<Range<usize>> {
        let slack = align.saturating_sub(super::PAGE);
        let fits = |&&(found, start): &&(usize, usize)| {
            start.next_multiple_of(align) - start <= found - len
        };
        let &(found, start) = (self.by_len.range((len, 0)..).next().filter(fits))
            .or_else(|| self.by_len.range((len.checked_add(slack)?, 0)..).next())?;
        self.remove(start..start + found);
        let taken = start.next_multiple_of(align);
        self.add(start..taken);
        self.add(taken + len..start + found);
        Some(taken..taken + len)
    }

    pub fn longest(&self) -> usize {
        self.by_len.last().map_or(0, |&(len, _)| len)
    }

    /// Forgets a whole run.
    pub fn remove(&mut self, run: Range<usize>) {
        self.len_by_start.remove(&run.start);
        self.by_len.remove(&(run.len(), run.start));
        self.bytes -= run.len();
    }

    fn add(&mut self, run: Range<usize>) {
        if !run.is_empty() {
            self.len_by_start.insert(run.start, run.len());
            self.by_len.insert((run.len(), run.start));
            self.bytes += run.len();
        }
    }
}
