//! Free address ranges, merged with their neighbours and found by best fit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use super::PAGE;
use super::region::grain;

#[derive(Default)]
pub(super) struct FreeRuns {
    len_by_start: BTreeMap<usize, usize>,
    by_len: BTreeSet<(usize, usize)>,
    /// The whole grains in each run, likewise. It is empty if every page is a grain.
    by_grains: BTreeSet<(usize, usize)>,
    bytes: usize,
}

fn grains_in(run: &Range<usize>) -> Option<(usize, usize)> {
    let grain = Some(grain()).filter(|&grain| grain > PAGE)?;
    let (start, end) = (run.start.next_multiple_of(grain), run.end / grain * grain);
    (start < end).then(|| (end - start, start))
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
        let slack = align.saturating_sub(PAGE);
        let fits = |&&(found, start): &&(usize, usize)| {
            start.next_multiple_of(align) - start <= found - len
        };
        let &(found, start) = (self.by_len.range((len, 0)..).next().filter(fits))
            .or_else(|| self.by_len.range((len.checked_add(slack)?, 0)..).next())?;
        Some(self.cut(start..start + found, start.next_multiple_of(align), len))
    }

    /// Cuts out whole grains: `most` bytes from the shortest run that has them, or else all there
    /// are in the longest.
    pub fn take_grains(&mut self, most: usize) -> Option<Range<usize>> {
        let runs = if grain() > PAGE {
            &self.by_grains
        } else {
            &self.by_len
        };
        let &(len, taken) = runs.range((most, 0)..).next().or(runs.last())?;
        let (&start, &found) = self.len_by_start.range(..=taken).next_back()?;
        Some(self.cut(start..start + found, taken, len.min(most)))
    }

    /// Cuts `len` bytes from a whole run.
    pub fn cut(&mut self, run: Range<usize>, start: usize, len: usize) -> Range<usize> {
        self.remove(run.clone());
        self.add(run.start..start);
        self.add(start + len..run.end);
        start..start + len
    }

    pub fn run_at(&self, start: usize) -> Option<Range<usize>> {
        self.len_by_start.get(&start).map(|len| start..start + len)
    }

    pub fn longest(&self) -> usize {
        self.by_len.last().map_or(0, |&(len, _)| len)
    }

    /// Forgets a whole run.
    pub fn remove(&mut self, run: Range<usize>) {
        self.len_by_start.remove(&run.start);
        self.by_len.remove(&(run.len(), run.start));
        grains_in(&run).inspect(|grains| _ = self.by_grains.remove(grains));
        self.bytes -= run.len();
    }

    fn add(&mut self, run: Range<usize>) {
        if !run.is_empty() {
            self.len_by_start.insert(run.start, run.len());
            self.by_len.insert((run.len(), run.start));
            self.by_grains.extend(grains_in(&run));
            self.bytes += run.len();
        }
    }
}
