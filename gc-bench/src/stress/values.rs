//! One-word values that move between cells and tables, which many threads read at once. Some are
//! bound to their threads.

use std::marker::PhantomData;
use std::thread::{self, ThreadId};

use gc_core::{Gc, GcCell, GcMutex, Mutator, Pack, Packed, ThreadBound, Trace};

use super::dice::Dice;
use super::node::{exchange, seal};

const CELLS: usize = 64;
const TABLES: usize = 4;
const ROWS: usize = 8;

#[derive(Clone, Copy, Trace, Pack)]
enum Value<'gc> {
    Nil,
    /// It has any bits at all, so the marker would crash if it took one for a pointer.
    Float(f64),
    /// An id, and its seal in an object of its own.
    Sealed(Gc<'gc, (u64, Gc<'gc, u64>)>),
    Bound(Gc<'gc, (ThreadId, ThreadBound<Homebody>)>),
}

struct Homebody(ThreadId, PhantomData<*const ()>);

impl Drop for Homebody {
    fn drop(&mut self) {
        let is_home = self.0 == thread::current().id();
        assert!(is_home, "a bound value was dropped on another thread");
    }
}

impl<'gc> Value<'gc> {
    fn random(cx: &Mutator<'gc>, dice: &mut Dice) -> Self {
        let (bits, here) = (dice.draw(), thread::current().id());
        match dice.below(4) {
            0 => Self::Float(f64::from_bits(bits | 0xfff << 52)),
            1 => Self::Bound(cx.alloc((here, ThreadBound::new(cx, Homebody(here, PhantomData))))),
            _ => Self::Sealed(cx.alloc((bits, cx.alloc(seal(bits))))),
        }
    }

    fn check(self) {
        let is_whole = match self {
            Self::Nil => true,
            Self::Float(float) => !float.is_finite(),
            Self::Sealed(pair) => seal(pair.0) == *pair.1,
            Self::Bound(pair) => {
                let expected = Some(pair.0).filter(|&owner| owner == thread::current().id());
                pair.1.try_get().map(|value| value.0) == expected
            }
        };
        assert!(is_whole, "a packed value was damaged, or its object freed");
    }
}

/// It counts its writes before and after its rows.
type Table<'gc> = (u64, [Packed<Value<'gc>>; ROWS], u64);

#[derive(Trace)]
pub struct Shelf<'gc> {
    cells: [GcCell<Packed<Value<'gc>>>; CELLS],
    tables: [GcMutex<'gc, Table<'gc>>; TABLES],
}

impl<'gc> Shelf<'gc> {
    pub fn new(cx: &Mutator<'gc>) -> Self {
        let nil = Packed::new(Value::Nil);
        Self {
            cells: [nil; CELLS].map(GcCell::new),
            tables: [(); TABLES].map(|()| GcMutex::new(cx, (0, [nil; ROWS], 0))),
        }
    }

    /// Passes a value from place to place, and checks all that it displaces or reads.
    pub fn shuffle(&self, cx: &Mutator<'gc>, dice: &mut Dice) {
        let mut hand = Packed::new(Value::random(cx, dice));
        for _ in 0..dice.length(6) {
            let (table, row) = (*dice.pick(&self.tables), dice.below(ROWS));
            match dice.below(4) {
                0 => {
                    let cell = dice.pick(&self.cells);
                    hand = exchange(cx, dice, cell, hand);
                }
                1 => {
                    let mut writer = table.lock(cx);
                    writer.0 += 1;
                    hand = std::mem::replace(&mut writer.1[row], hand);
                    writer.2 += 1;
                }
                _ => {
                    let reader = table.read(cx);
                    let writes = reader.0;
                    hand = reader.1[row];
                    assert!(table.read(cx).2 == writes, "a reader overlapped a writer");
                }
            }
            hand.get().check();
        }
    }
}
