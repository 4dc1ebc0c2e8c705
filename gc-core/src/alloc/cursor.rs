//! A thread's cursors: one for each type and slot size, found in a place known at compile time.

use std::any::TypeId;
use std::collections::HashMap;
use std::iter::once;

use super::Request;
use crate::memory::{SpanRef, prefetch_to_write};
use crate::sync::{sized, write_in_place};
use crate::trace::Address;

const PLACES: usize = sized(256, 4);
/// How many places a cursor may try before it goes to the overflow map.
const REACH: usize = sized(4, 2);
/// A slice type's size classes have neighbouring homes, so a displaced cursor steps clear of them.
const STEP: usize = 67;

/// Free memory is seldom in the cache, and runs are often too short for the processor to foresee.
pub(super) const PREFETCH_AHEAD: usize = 1024;

/// The key of a place that holds no cursor.
struct Vacant;

#[repr(C, align(64))]
pub(super) struct Cursor {
    /// The run of free slots being handed out is `next..limit`.
    pub next: Address,
    pub limit: Address,
    type_id: TypeId,
    size_class: u32,
    /// The space's index for this kind, once known.
    pub class: Option<u32>,
    /// Bytes allocated lately. It decides how large a span the cursor deserves.
    pub heat: u32,
    pub span: Option<SpanRef>,
    /// The publication count at which the span was taken empty, if it can be rewound.
    pub private_since: u64,
}

const _: () = assert!(size_of::<Cursor>() == 64);

impl Cursor {
    pub const SHARED: u64 = u64::MAX;

    const fn new(type_id: TypeId, size_class: usize) -> Self {
        Self {
            next: Address::new(0),
            limit: Address::new(0),
            type_id,
            size_class: size_class as u32,
            class: None,
            heat: 0,
            span: None,
            private_since: Self::SHARED,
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
}

pub(crate) struct Cursors {
    places: [Cursor; PLACES],
    overflow: HashMap<(TypeId, usize), Cursor>,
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
                    overflow: HashMap::new(),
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

    /// Allocates from a cursor that another type keeps out of its home. Inlined, so that for a sized
    /// type these places are constants too.
    #[inline(always)]
    pub fn bump_displaced(&mut self, request: &Request) -> Option<Address> {
        self.places[self.place_of(request)?].bump(request.kind.slot_size)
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
