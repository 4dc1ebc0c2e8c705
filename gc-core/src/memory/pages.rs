//! The page heap: hands out runs of pages, resident ones first, and gives idle ones back.
//!
//! A page of the system's may be several of ours. It is absent whole, or else not at all.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;

use super::free_runs::FreeRuns;
use super::region::{Region, grain};
use super::{HUGE_PAGE, PAGE, address_map};
use crate::sync::{addressable, sized};
use crate::system::HAS_THREADS;

const FIRST_REGION: usize = sized(512 << 10, 64 << 10);
/// A small address space is shared with `malloc`, which only gets back a region that is empty.
const LARGEST_GROWTH: usize = if usize::BITS < 64 { 8 << 20 } else { 1 << 30 };
/// Bounds how long one release keeps the kernel's address-space lock.
const RELEASE_STEP: usize = 4 << 20;
/// Smaller heaps stay on small pages.
const HUGE_FROM: usize = 2 * HUGE_PAGE;
const FURTHEST_AHEAD: usize = 8 * HUGE_PAGE;

/// Why there is no memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Limit(u64),
    System,
}

/// Whole pages: at least `least` bytes, and `wanted` if that costs no more memory.
pub(crate) struct PageRequest {
    pub least: usize,
    pub wanted: usize,
    pub align: usize,
}

/// Free pages that are out of the page heap for a system call, so that no lock is held across it.
pub(crate) struct Block {
    region: Arc<Region>,
    range: Range<usize>,
    resident: bool,
    is_refused: bool,
}

impl Block {
    /// Releases the pages if they are resident, and faults them in if not. Says whether it could.
    pub fn flip(&mut self) -> bool {
        let is_done = if self.resident {
            // SAFETY: the pages are free, and only this block knows of them.
            unsafe { self.region.release(&self.range) }
        } else {
            // SAFETY: as above.
            unsafe { self.region.fault_in_huge(&self.range) }
        };
        (self.resident, self.is_refused) = (self.resident != is_done, !is_done);
        is_done
    }
}

#[derive(Default)]
pub(crate) struct Pages {
    regions: BTreeMap<usize, Arc<Region>>,
    resident: FreeRuns,
    absent: FreeRuns,
    /// Bytes in spans.
    used: usize,
    /// The most that `used` has been in the scavenger's present period, and in the one before.
    peaks: [usize; 2],
    mapped: usize,
    /// Whether a span has had to take pages that were not resident, since the last huge page.
    grew: bool,
    /// Whether the system has refused to take pages back, in this period.
    is_refused: bool,
    /// What objects own outside these pages, which counts against the next two.
    outside: usize,
    hard_limit: Option<u64>,
    /// Past this many resident bytes, growing first gives back free pages.
    ceiling: Option<u64>,
    huge: bool,
}

impl Pages {
    pub fn new(hard_limit: Option<u64>, huge: bool) -> Self {
        Self {
            hard_limit,
            // With no worker to fault them in, aligning regions for them would be a waste.
            huge: huge && HAS_THREADS,
            ..Self::default()
        }
    }

    pub fn set_ceiling(&mut self, bytes: Option<u64>) {
        self.ceiling = bytes;
    }

    pub fn set_outside(&mut self, bytes: u64) {
        self.outside = addressable(bytes);
    }

    /// The most resident bytes that the limits leave room for.
    fn most_resident(&self) -> usize {
        (self.ceiling).map_or(usize::MAX, |ceiling| {
            addressable(ceiling).saturating_sub(self.outside)
        })
    }

    /// Whether a request of this many bytes would take no more memory.
    pub fn has_resident(&self, bytes: usize) -> bool {
        self.resident.longest() >= bytes
    }

    pub fn used(&self) -> usize {
        self.used
    }

    pub fn mapped(&self) -> usize {
        self.mapped
    }

    /// Bytes that may be backed by memory. Untouched pages of a span count too.
    pub fn resident(&self) -> usize {
        self.used + self.spare()
    }

    /// Resident bytes that no span uses.
    pub fn spare(&self) -> usize {
        self.resident.bytes()
    }

    pub fn regions(&self) -> Vec<Range<usize>> {
        (self.regions.values().map(|region| region.usable.clone())).collect()
    }

    pub fn allocate(
        &mut self,
        PageRequest {
            least,
            mut wanted,
            align,
        }: PageRequest,
    ) -> Result<Range<usize>, Refusal> {
        if let Some(limit) = self.hard_limit {
            let room = addressable(limit).saturating_sub(self.used.saturating_add(self.outside))
                / PAGE
                * PAGE;
            if room < least {
                return Err(Refusal::Limit(limit));
            }
            wanted = wanted.min(room);
        }
        let range = match self
            .resident
            .take(self.resident.longest().clamp(least, wanted), align)
        {
            Some(range) => range,
            None => self.take_absent(wanted, align)?,
        };
        self.used += range.len();
        self.peaks[0] = self.peaks[0].max(self.used);
        Ok(range)
    }

    pub fn free(&mut self, range: Range<usize>) {
        self.used -= range.len();
        self.resident.insert(range);
    }

    fn take_absent(&mut self, len: usize, align: usize) -> Result<Range<usize>, Refusal> {
        let surplus = (self.resident().saturating_add(len)).saturating_sub(self.most_resident());
        self.release_now(surplus.min(len.saturating_mul(2)));
        let whole = (len.checked_next_multiple_of(grain())).ok_or(Refusal::System)?;
        let range = self.take_committed(whole, align).or_else(|| {
            // Free runs of both kinds merge once all are absent, and empty regions are unmapped.
            self.release_now(usize::MAX);
            self.take_committed(whole, align)
        });
        let range = range.ok_or(Refusal::System)?;
        if self.huge && len >= 2 * HUGE_PAGE {
            self.region_of(range.start).prefer_huge(&range);
        }
        self.grew = true;
        if grain() == PAGE {
            return Ok(range);
        }
        // It starts in what the last span left of its last grain, and leaves its own to the next.
        let run = self.resident.insert(range);
        let start = run.start.next_multiple_of(align);
        Ok(self.resident.cut(run, start, len))
    }

    fn take_committed(&mut self, len: usize, align: usize) -> Option<Range<usize>> {
        let range = self.take_or_map(len, align)?;
        if self.region_of(range.start).commit(&range) {
            return Some(range);
        }
        self.put_back(self.block(range, false));
        None
    }

    fn take_or_map(&mut self, len: usize, align: usize) -> Option<Range<usize>> {
        self.absent.take(len, align).or_else(|| {
            let generous = self
                .mapped
                .clamp(FIRST_REGION, LARGEST_GROWTH)
                .next_power_of_two()
                .max(len);
            self.map_region(generous, align)
                .or_else(|_| self.map_region(len, align))
                .ok()?;
            self.absent.take(len, align)
        })
    }

    fn map_region(&mut self, len: usize, align: usize) -> std::io::Result<()> {
        let is_huge = self.huge && len >= HUGE_PAGE;
        let align = align.max(if is_huge { HUGE_PAGE } else { grain() });
        let padded = len.saturating_add(align.saturating_sub(HUGE_PAGE));
        let region = Region::map(padded, align, self.huge && len > HUGE_FROM)?;
        address_map::cover(region.usable.clone())?;
        self.mapped += region.usable.len();
        self.absent.insert(region.usable.clone());
        self.regions.insert(region.usable.start, Arc::new(region));
        Ok(())
    }

    pub fn region_of(&self, address: usize) -> &Arc<Region> {
        self.regions
            .range(..=address)
            .next_back()
            .expect("pages come from a region")
            .1
    }

    pub fn release_now(&mut self, bytes: usize) {
        let keep = self.spare().saturating_sub(bytes);
        while let Some(mut block) = self.take_surplus(self.used + keep) {
            let is_done = block.flip();
            self.put_back(block);
            if !is_done {
                break;
            }
        }
    }

    /// Free pages to release, if more than `retain` bytes are resident.
    fn take_surplus(&mut self, retain: usize) -> Option<Block> {
        let surplus = self.resident().saturating_sub(retain).min(RELEASE_STEP);
        let most = surplus.next_multiple_of(grain());
        let range = (most > 0).then(|| self.resident.take_grains(most))??;
        Some(self.block(range, true))
    }

    fn block(&self, range: Range<usize>, resident: bool) -> Block {
        Block {
            region: self.region_of(range.start).clone(),
            range,
            resident,
            is_refused: false,
        }
    }

    pub fn take_spare(&mut self) -> Option<Block> {
        self.take_surplus(self.used)
    }

    pub fn begin_period(&mut self) {
        (self.peaks, self.is_refused) = ([self.used, self.peaks[0]], false);
    }

    /// Free pages that neither the recent peak nor the `expected` one needs.
    pub fn take_unneeded(&mut self, expected: usize) -> Option<Block> {
        if self.is_refused {
            return None;
        }
        let peak = self.peaks[0].max(self.peaks[1]);
        let ahead = FURTHEST_AHEAD.min(peak / 4) + HUGE_PAGE * usize::from(peak >= HUGE_FROM);
        self.take_surplus(
            (peak + ahead)
                .min(self.most_resident())
                .max(unless_endless(expected)),
        )
    }

    /// Whether spans hold more than the heap will need at its goal.
    pub fn is_bloated(&self, expected: usize) -> bool {
        self.used > unless_endless(expected)
    }

    /// Whether pages will become unneeded if nothing changes.
    pub fn is_settling(&self, expected: usize) -> bool {
        self.peaks[0].max(self.peaks[1]) > self.used && self.resident() > unless_endless(expected)
    }

    /// Whether fewer than `1 / share` of the pages that should be ready for a growing heap are.
    pub fn is_short(&self, expected: usize, share: usize) -> bool {
        let wanted = expected.max((self.used + 2 * HUGE_PAGE) * usize::from(self.grew));
        let most = wanted.min(self.most_resident());
        self.huge
            && self.used >= HUGE_FROM
            && self.spare() < (self.used / 4).clamp(HUGE_PAGE, FURTHEST_AHEAD) / share
            && self.resident() + HUGE_PAGE <= most
    }

    /// A huge page to fault in, if one is wanted.
    pub fn take_huge_page(&mut self, expected: usize) -> Option<Block> {
        let is_wanted = self.is_short(expected, 1);
        self.grew = false;
        let range = is_wanted.then(|| self.take_or_map(HUGE_PAGE, HUGE_PAGE))??;
        Some(self.block(range, false))
    }

    pub fn put_back(&mut self, block: Block) {
        if block.resident {
            self.resident.insert(block.range);
        } else if self.absent.insert(block.range) == block.region.usable {
            self.absent.remove(block.region.usable.clone());
            self.unmap(block.region.usable.clone());
        }
        if block.resident && block.is_refused {
            self.is_refused = true;
            self.unmap_empty_regions();
        }
    }

    /// For a system that takes back nothing less. Such a region may have free runs of both kinds.
    fn unmap_empty_regions(&mut self) {
        for region in self.regions() {
            let mut runs = Vec::new();
            let mut at = region.start;
            while let Some(run) = self.resident.run_at(at).or_else(|| self.absent.run_at(at)) {
                at = run.end;
                runs.push(run);
            }
            if at == region.end {
                for run in runs {
                    match self.resident.run_at(run.start) {
                        Some(_) => self.resident.remove(run),
                        None => self.absent.remove(run),
                    }
                }
                self.unmap(region);
            }
        }
    }

    fn unmap(&mut self, region: Range<usize>) {
        self.mapped -= region.len();
        self.regions.remove(&region.start);
    }
}

/// A heap with no goal expects nothing in particular.
fn unless_endless(expected: usize) -> usize {
    if expected == usize::MAX { 0 } else { expected }
}
