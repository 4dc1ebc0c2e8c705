//! Saving a graph while another thread rewires it, and loading the copy while the collector runs.

use std::thread;

use gc_core::{Gc, GcCell, GcMap, GcMutex, GcVec, Heap, Mutator, Save, Trace};

use super::dice::Dice;

const KNOTS: usize = 32;

/// A pointer, with the number that its target must have.
type Tie<'gc> = (usize, Gc<'gc, Knot<'gc>>);

#[derive(Trace, Save)]
struct Knot<'gc> {
    number: usize,
    cell: GcCell<Option<Tie<'gc>>>,
    locked: GcMutex<'gc, Vec<Tie<'gc>>>,
    vec: GcVec<'gc, Tie<'gc>>,
    map: GcMap<'gc, usize, Gc<'gc, Self>>,
}

pub fn copy_while_rewired(heap: &Heap, dice: &mut Dice) {
    let knots = heap.enter(|cx| {
        cx.root(cx.alloc_slice_fn(KNOTS, |number| {
            cx.alloc(Knot {
                number,
                cell: GcCell::new(None),
                locked: GcMutex::new(cx, Vec::new()),
                vec: GcVec::new(),
                map: GcMap::new(),
            })
        }))
    });
    let mut rewire_some =
        || (0..200).for_each(|_| heap.enter(|cx| rewire(cx, &knots.get(cx), dice)));
    rewire_some();
    thread::scope(|threads| {
        threads.spawn(rewire_some);
        for _ in 0..4 {
            let saved = heap
                .enter(|cx| cx.save(&knots.get(cx)))
                .expect("it can be saved");
            let copy = heap.enter(|cx| cx.root(cx.load(saved).expect("it can be loaded")));
            thread::yield_now();
            heap.enter(|cx| check(cx, &copy.get(cx)));
        }
    });
}

fn rewire<'gc>(cx: &Mutator<'gc>, knots: &[Gc<'gc, Knot<'gc>>], dice: &mut Dice) {
    let (from, to) = (*dice.pick(knots), *dice.pick(knots));
    let tie = (to.number, to);
    match dice.below(6) {
        0 => from.cell.set(cx, Some(tie)),
        1 => from.locked.lock(cx).push(tie),
        2 => _ = from.vec.push(cx, tie),
        3 => _ = from.vec.pop(cx),
        4 => _ = from.map.insert(cx, to.number, to),
        _ => _ = from.map.remove(cx, &to.number),
    }
}

fn check<'gc>(cx: &Mutator<'gc>, knots: &[Gc<'gc, Knot<'gc>>]) {
    for knot in knots {
        let locked = knot.locked.lock(cx).clone();
        let entries = knot.map.iter().map(|(&number, to)| (number, to));
        let ties = locked.into_iter().chain(knot.cell.get()).chain(&knot.vec);
        for (number, to) in ties.chain(entries) {
            assert!(
                to.number == number && Gc::ptr_eq(to, knots[number]),
                "a loaded pointer leads to the wrong object"
            );
        }
    }
}
