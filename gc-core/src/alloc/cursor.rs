//! A thread's cursors: one for each type and slot size, found in a place known at compile time.

use std::any::TypeId;
use std::collections::HashMap;
use std::iter::once;
use std::ops::Range;

use foldhash::fast::FixedState;

use super::Request;
use crate::memory::{Epoch, SpanRef, prefetch_to_write};
use crate::sync::{sized, write_in_place};
use crate::trace::Address;

const PLACES: usize = sized(256, 4);
/// How many places a cursor may try before it goes to the overflow map.
const REACH: usize = sized(4, 2);
/// A slice type's size classes have neighbouring homes, so a displaced cursor steps clear of them.
const STEP: usize = 67;

/// Free memory is seldom in the cache, and runs are often too short for the processor to foresee.
const PREFETCH_AHEAD: usize = 1024;
/// Runs of free slots that a cursor takes at once, since finding each alone costs more than using it.
const RUNS: usize = sized(32, 1);

/// The key of a place that holds no cursor.
struct Vacant;

#[repr(C, align(64))]
pub(super) struct Cursor {
    /// The run of free slots being handed out is `next..limit`.
    next: Address,
    limit: Address,
    type_id: TypeId,
    size_class: u32,
    /// The space's index for this kind, once known.
    pub class: Option<u32>,
    /// Bytes allocated lately. It decides how large a span the cursor deserves.
    pub heat: u32,
    held: Option<Box<Held>>,
}

struct Held {
    span: SpanRef,
    /// The runs that come after the cursor's own, last first.
    runs: Vec<Range<Address>>,
    /// The publication count at which the span was taken empty, if it can be rewound.
    private_since: Option<u64>,
    /// Whether the runs were cut short, so that the object after them would be sampled.
    #[cfg(feature = "profile")]
    is_cut: bool,
}

const _: () = assert!(size_of::<Cursor>() == 64);

impl Cursor {
    const fn new(type_id: TypeId, size_class: usize) -> Self {
        Self {
            next: Address::new(0),
            limit: Address::new(0),
            type_id,
            size_class: size_class as u32,
            class: None,
            heat: 0,
            held: None,
        }
    }

    const fn vacant() -> Self {
        Self::new(TypeId::of::<Vacant>(), 0)
    }

    fn is_vacant(&self) -> bool {
        self.type_id == TypeId::of::<Vacant>()
    }

    #[inline(always)]
    fn serves(&self, request: &Request) -> bool {
        self.type_id == request.type_id
            && (request.size_class == 0 || self.size_class as usize == request.size_class)
    }

    #[inline(always)]
    pub fn bump(&mut self, size: usize) -> Option<Address> {
        let slot = self.next;
        (slot != self.limit).then(|| {
            self.next = slot + size;
            prefetch_to_write(slot + PREFETCH_AHEAD);
            slot
        })
    }

    /// As `bump`, going on to the next of the runs that it has taken.
    #[inline(always)]
    pub fn bump_on(&mut self, size: usize) -> Option<Address> {
        if self.next == self.limit {
            self.begin_run();
        }
        self.bump(size)
    }

    #[inline(never)]
    fn begin_run(&mut self) {
        let Some(Held { runs, .. }) = self.held.as_deref_mut() else {
            return;
        };
        let Some(run) = runs.pop() else { return };
        (self.next, self.limit) = (run.start, run.end);
        if let Some(after) = runs.last() {
            let lines = (0..PREFETCH_AHEAD.min(after.end - after.start)).step_by(64);
            lines.for_each(|offset| prefetch_to_write(after.start + offset));
        }
    }

    /// Takes about `bytes` more of its span's free slots, and returns how many they are.
    #[inline]
    pub fn take_runs(&mut self, bytes: usize, mark: Epoch) -> usize {
        let Some(Held { span, runs, .. }) = self.held.as_deref_mut() else {
            return 0;
        };
        let most = span.index_of(span.object(0) + bytes).max(1);
        let count = span.take_slots(most, mark, |run| {
            match runs.last_mut() {
                Some(last) if last.end == run.start => last.end = run.end,
                _ => runs.push(run),
            }
            runs.len() < RUNS
        });
        runs.reverse();
        count
    }

    pub fn hold(&mut self, span: SpanRef, private_since: Option<u64>) {
        self.held = Some(Box::new(Held {
            span,
            runs: Vec::new(),
            private_since,
            #[cfg(feature = "profile")]
            is_cut: false,
        }));
    }

    /// Gives up its span, and frees the slots that it had taken and not used. Returns how many
    /// they were, and what `hold` was told.
    pub fn let_go(&mut self) -> Option<(SpanRef, usize, Option<u64>)> {
        let Held {
            mut span,
            runs,
            private_since,
            ..
        } = *self.held.take()?;
        let (own, mut unused) = (std::mem::replace(&mut self.next, self.limit)..self.limit, 0);
        for run in (runs.into_iter().chain([own])).filter(|run| run.start != run.end) {
            let (first, count) = (
                span.index_of(run.start),
                (run.end - run.start) / span.slot_size,
            );
            span.give_back(first..first + count);
            unused += count;
        }
        Some((span, unused, private_since))
    }
}

#[cfg(feature = "profile")]
impl Cursor {
    pub fn is_cut(&self) -> bool {
        self.held.as_ref().is_some_and(|held| held.is_cut)
    }

    /// Keeps the next `kept` slots that it has taken, frees the rest, and returns how many they were.
    pub fn cut_after(&mut self, mut kept: usize) -> usize {
        let Some(Held {
            span, runs, is_cut, ..
        }) = self.held.as_deref_mut()
        else {
            return 0;
        };
        let (mut own, mut unused) = (self.next..self.limit, 0);
        for run in once(&mut own).chain(runs.iter_mut().rev()) {
            let slots = (run.end - run.start) / span.slot_size;
            if let surplus @ 1.. = slots.saturating_sub(kept) {
                run.end = run.start + kept * span.slot_size;
                let first = span.index_of(run.end);
                span.give_back(first..first + surplus);
                unused += surplus;
            }
            kept = kept.saturating_sub(slots);
        }
        runs.retain(|run| run.start != run.end);
        (self.limit, *is_cut) = (own.end, unused > 0);
        unused
    }
}

pub(crate) struct Cursors {
    places: [Cursor; PLACES],
    /// Its order is fixed, so that a loom model repeats itself.
    overflow: HashMap<(TypeId, usize), Cursor, FixedState>,
}

impl Cursors {
    /// # Safety
    ///
    /// `place` may be written.
    pub unsafe fn init(place: *mut Self) {
        // SAFETY: the caller's promise.
        unsafe {
            let places = write_in_place!(
                place,
                Cursors {
                    overflow: HashMap::default(),
                    ..places
                }
            );
            (0..PLACES).for_each(|at| (&raw mut (*places)[at]).write(Cursor::vacant()));
        }
    }

    /// The fast path of every small allocation.
    #[inline(always)]
    pub fn bump(&mut self, request: &Request) -> Option<Address> {
        let cursor = &mut self.places[request.home() % PLACES];
        if cursor.serves(request) {
            cursor.bump(request.kind.slot_size)
        } else {
            None
        }
    }

    /// Allocates from the next run, or from a cursor that another type keeps out of its home.
    /// Inlined, so that for a sized type these places are constants too.
    #[inline(always)]
    pub fn bump_on(&mut self, request: &Request) -> Option<Address> {
        let home = Some(request.home() % PLACES).filter(|&home| self.places[home].serves(request));
        self.places[home.or_else(|| self.place_of(request))?].bump_on(request.kind.slot_size)
    }

    /// The request's cursor, unless it has none that allocates without a refill.
    #[cfg(feature = "profile")]
    pub(super) fn placed(&mut self, request: &Request) -> Option<&mut Cursor> {
        let mut places = once(request.home() % PLACES).chain(refuges(request));
        let place = places.find(|&place| self.places[place].serves(request))?;
        (!request.kind.is_large()).then(|| &mut self.places[place])
    }

    #[inline(always)]
    fn place_of(&self, request: &Request) -> Option<usize> {
        refuges(request).find(|&place| self.places[place].serves(request))
    }

    /// The request's cursor, made if need be, and moved home if it is much the hotter.
    #[inline]
    pub(super) fn find(&mut self, request: &Request) -> &mut Cursor {
        let home = request.home() % PLACES;
        if self.places[home].serves(request) {
            return &mut self.places[home];
        }
        self.find_displaced(request, home)
    }

    fn find_displaced(&mut self, request: &Request, home: usize) -> &mut Cursor {
        let key = (request.type_id, request.size_class);
        let fresh = || Cursor::new(key.0, key.1);
        let mut place = self.place_of(request);
        if place.is_none() {
            place =
                (once(home).chain(refuges(request))).find(|&place| self.places[place].is_vacant());
            if let Some(vacant) = place {
                self.places[vacant] = self.overflow.remove(&key).unwrap_or_else(fresh);
            }
        }
        let heat = place
            .map(|place| &self.places[place])
            .or_else(|| self.overflow.get(&key))
            .map_or(0, |cursor| cursor.heat);
        if heat / 2 <= self.places[home].heat {
            return match place {
                Some(place) => &mut self.places[place],
                None => self.overflow.entry(key).or_insert_with(fresh),
            };
        }
        let hotter = match place {
            Some(place) => std::mem::replace(&mut self.places[place], Cursor::vacant()),
            None => self.overflow.remove(&key).unwrap_or_else(fresh),
        };
        let evicted = std::mem::replace(&mut self.places[home], hotter);
        if !evicted.is_vacant() {
            self.overflow
                .insert((evicted.type_id, evicted.size_class as usize), evicted);
        }
        &mut self.places[home]
    }

    /// Lets `release` empty each cursor, cools them all, and forgets the cold ones.
    pub(super) fn drain(&mut self, mut release: impl FnMut(&mut Cursor)) {
        let mut stays_warm = |cursor: &mut Cursor| {
            release(cursor);
            cursor.heat /= 2;
            cursor.heat > 0
        };
        for cursor in self.places.iter_mut().filter(|cursor| !cursor.is_vacant()) {
            if !stays_warm(cursor) {
                *cursor = Cursor::vacant();
            }
        }
        self.overflow.retain(|_, cursor| stays_warm(cursor));
    }
}

/// Where a cursor may sit if its home is taken.
#[inline(always)]
fn refuges(request: &Request) -> impl Iterator<Item = usize> + use<> {
    let home = request.home();
    (1..REACH).map(move |steps| home.wrapping_add(steps * STEP) % PLACES)
}
