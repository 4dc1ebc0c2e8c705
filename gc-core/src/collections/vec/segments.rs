//! A vector's cells, in segments that never move.
//!
//! ```text
//! first --> piece --> piece ..    segment 0          8 cells in all
//! spine --> page 0 --> segments 1, 2, .. 7           8, 16, .. 512 cells
//!                      segments 8, 9, .. 511         `LARGE` cells each
//!           page 1 --> segments 512, ..
//! ```
//!
//! The first segment comes in pieces, so that a short vector takes little more than it needs.
//! Pages and the spine grow by copying, but a page is at most 4 KiB and the spine has one word for
//! half a million cells. Only a holder of the vector's latch changes them.

use crate::collections::CellValue;
use crate::sync::{Acquire, AtomicUsize, Release, sized};
use crate::{AllocError, CellAlign, GcCell, GcSlice, Mutator, Trace};

const FIRST: usize = sized(8, 2);
const LEAST_PIECE_BYTES: usize = 16;
/// Segments double until they hold this many cells between them.
const DOUBLED: usize = sized(1024, 4);
const DOUBLINGS: usize = (DOUBLED / FIRST).ilog2() as usize;
/// Two short of a power of two, so that a segment and its head fill a size class.
const LARGE: usize = sized(1022, 2);
const PAGE: usize = sized(512, 2);

/// Starts the cells at a multiple of 16 bytes, so that two-word values need no lock.
#[derive(Trace)]
#[repr(align(16))]
pub(super) struct Aligned;

/// A cell past the vector's end holds `None`, so that it keeps nothing alive.
pub(super) type Slot<T> = GcCell<Option<T>>;
type Row<'gc, T> = GcSlice<'gc, Slot<T>, Aligned>;

/// Leads to a piece of the first segment. As a piece's header it does the work of `Aligned` too,
/// since a piece of two-word values is a multiple of 16 bytes long.
#[derive(Trace)]
#[trace(no_root)]
struct Next<'gc, T: CellAlign + Copy>(GcCell<Option<GcSlice<'gc, Slot<T>, Next<'gc, T>>>>);

#[derive(Trace)]
#[trace(no_root)]
pub(super) struct Segments<'gc, T: CellAlign + Copy> {
    first: Next<'gc, T>,
    spine: Slot<Row<'gc, Row<'gc, Row<'gc, T>>>>,
    #[trace(skip)]
    releases: AtomicUsize,
}

/// The segment that holds an index, and the offset within it.
#[inline(always)]
fn locate(index: usize) -> (usize, usize) {
    if let Some(past) = index.checked_sub(DOUBLED) {
        (DOUBLINGS + 1 + past / LARGE, past % LARGE)
    } else if index < FIRST {
        (0, index)
    } else {
        let power = index.ilog2();
        ((power + 1 - FIRST.ilog2()) as usize, index - (1 << power))
    }
}

fn length_of(segment: usize) -> usize {
    match segment {
        1..=DOUBLINGS => FIRST << (segment - 1),
        _ => LARGE,
    }
}

#[inline(always)]
fn item<T: CellAlign + Copy>(row: Option<Row<'_, T>>, index: usize) -> Option<T> {
    row?.get(index)?.get()
}

/// The row in `place`, replaced by a longer copy if it does not reach `index`.
fn reaching<'gc, T: CellValue<'gc>>(
    cx: &Mutator<'gc>,
    place: &Slot<Row<'gc, T>>,
    index: usize,
) -> Result<Row<'gc, T>, AllocError> {
    let old = place.get();
    if let Some(row) = old.filter(|row| index < row.len()) {
        return Ok(row);
    }
    let copies = (0..(index + 1).next_power_of_two()).map(|index| GcCell::new(item(old, index)));
    let row = cx.try_alloc_with_header(Aligned, copies)?;
    place.set(cx, Some(row));
    Ok(row)
}

fn empty_from<'gc, T: CellValue<'gc>>(cx: &Mutator<'gc>, row: Option<Row<'gc, T>>, start: usize) {
    let slots = row.as_deref().and_then(|row| row.get(start..));
    for slot in slots.unwrap_or_default() {
        slot.set(cx, None);
    }
}

impl<T: CellAlign + Copy> Segments<'_, T> {
    pub fn new() -> Self {
        Self {
            first: Next(GcCell::new(None)),
            spine: GcCell::new(None),
            releases: AtomicUsize::new(0),
        }
    }

    /// How often segments have been let go. They keep their old elements, so a cell that was found
    /// after this call belongs to the vector only while the count stays the same.
    #[inline(always)]
    pub fn releases(&self) -> usize {
        // Pairs with `release_after`: whoever sees a count cannot find what it released.
        self.releases.load(Acquire)
    }
}

impl<'gc, T: CellValue<'gc>> Segments<'gc, T> {
    /// Any but the first.
    #[inline(always)]
    fn segment(&self, number: usize) -> Option<Row<'gc, T>> {
        item(item(self.spine.get(), number / PAGE), number % PAGE)
    }

    /// The cells from `index` to the end of its segment or piece, if that exists.
    #[inline(always)]
    pub fn run(&self, mut index: usize) -> Option<&'gc [Slot<T>]> {
        if index >= FIRST {
            let (number, offset) = locate(index);
            return self.segment(number)?.as_slice().get(offset..);
        }
        let mut piece = self.first.0.get()?;
        while index >= piece.len() {
            index -= piece.len();
            piece = piece.header().0.get()?;
        }
        Some(&piece.as_slice()[index..])
    }

    #[inline(always)]
    pub fn slot(&self, index: usize) -> Option<&'gc Slot<T>> {
        self.run(index)?.first()
    }

    /// Whether `slot` is still the cell for `index`.
    #[cold]
    pub fn holds(&self, index: usize, slot: &Slot<T>) -> bool {
        self.slot(index).is_some_and(|now| std::ptr::eq(now, slot))
    }

    /// As `run`, but makes room if need be, toward a length of `end`. The cells before `index` exist.
    #[inline(always)]
    pub fn make_run(
        &self,
        cx: &Mutator<'gc>,
        index: usize,
        end: usize,
    ) -> Result<&'gc [Slot<T>], AllocError> {
        match self.run(index) {
            Some(run) => Ok(run),
            None if index < FIRST => self.add_piece(cx, index, end),
            None => self.add_segment(cx, locate(index).0),
        }
    }

    #[cold]
    fn add_piece(
        &self,
        cx: &Mutator<'gc>,
        start: usize,
        end: usize,
    ) -> Result<&'gc [Slot<T>], AllocError> {
        let least = LEAST_PIECE_BYTES / size_of::<Slot<T>>().max(1);
        let len = end.max(least).max(start * 4).min(FIRST) - start;
        let slots = (0..len).map(|_| GcCell::new(None));
        let piece = cx.try_alloc_with_header(Next(GcCell::new(None)), slots)?;
        let mut last = &self.first;
        while let Some(piece) = last.0.get() {
            last = piece.header();
        }
        last.0.set(cx, Some(piece));
        Ok(piece.as_slice())
    }

    #[cold]
    fn add_segment(&self, cx: &Mutator<'gc>, number: usize) -> Result<&'gc [Slot<T>], AllocError> {
        let slots = (0..length_of(number)).map(|_| GcCell::new(None));
        let segment = cx.try_alloc_with_header(Aligned, slots)?;
        let spine = reaching(cx, &self.spine, number / PAGE)?;
        let page = reaching(cx, &spine[number / PAGE], number % PAGE)?;
        page[number % PAGE].set(cx, Some(segment));
        Ok(segment.as_slice())
    }

    /// Lets go of the segment after the one that `len` starts, if it starts one. Keeping one empty
    /// segment saves a stack that hovers at the boundary from allocating.
    #[inline(always)]
    pub fn trim(&self, cx: &Mutator<'gc>, len: usize) {
        if let (number, 0) = locate(len) {
            self.release_after(cx, number);
        }
    }

    /// Empties every cell from `len` on, in time that does not depend on how many there are.
    pub fn cut(&self, cx: &Mutator<'gc>, len: usize) {
        let (number, offset) = locate(len);
        self.release_after(cx, number);
        match number {
            0 => (len..FIRST)
                .map_while(|index| self.slot(index))
                .for_each(|slot| slot.set(cx, None)),
            _ => empty_from(cx, self.segment(number), offset),
        }
    }

    #[inline(never)]
    fn release_after(&self, cx: &Mutator<'gc>, number: usize) {
        if self.segment(number + 1).is_some() {
            let spine = self.spine.get();
            empty_from(cx, spine, number / PAGE + 1);
            empty_from(cx, item(spine, number / PAGE), number % PAGE + 1);
            self.releases
                .store(self.releases().wrapping_add(1), Release);
        }
    }
}
