//! The shapes of scope that a thread chooses between.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::thread;

use gc_core::Thread;

use super::audit;
use super::cargo::Cargo;
use super::dice::Dice;
use super::graph::Graph;
use super::node::Link;
use super::rewire::Rewirer;

/// Runs one scope, or a run of them, of a random shape.
pub fn play(graph: &Graph, dice: &mut Dice) {
    match dice.below(20_000) {
        0 => graph.heap.enter(|cx| audit::sample(cx, graph)),
        1..4 => private_run(graph, dice),
        4..8 => with_rewirer(graph, dice, long),
        8..12 => with_rewirer(graph, dice, shared),
        12..14 => thread::scope(|threads| {
            threads.spawn(|| with_rewirer(graph, dice, short));
        }),
        14..34 => abandon_a_lock(graph, dice),
        34..200 => with_rewirer(graph, dice, nested),
        200..600 => move_a_root(graph, dice),
        600..700 => graph.heap.attach(|thread| descend(thread, graph, dice, 12)),
        700..720 if super::wants_whole_cycle(&graph.heap) => {
            (graph.heap).enter(|cx| super::finalizers::bury(cx, graph.morgue.get(cx), dice))
        }
        19_000..19_700 => graph.shelf.with(|cx, shelf| shelf.shuffle(cx, dice)),
        19_700.. => (graph.heap).enter(|cx| graph.ordered_maps.get(cx).play(cx, dice)),
        720 => super::saving::copy_while_rewired(&graph.heap, dice),
        _ => with_rewirer(graph, dice, short),
    }
}

fn with_rewirer(graph: &Graph, dice: &mut Dice, shape: fn(&mut Rewirer)) {
    graph.heap.enter(|cx| {
        let mut rewirer = Rewirer::new(cx, graph, dice);
        shape(&mut rewirer);
        rewirer.finish();
    });
}

fn short(rewirer: &mut Rewirer) {
    for _ in 0..=rewirer.dice.below(8) {
        rewirer.change();
    }
}

fn nested(rewirer: &mut Rewirer) {
    short(rewirer);
    with_rewirer(rewirer.graph, rewirer.dice, short);
}

/// Holds links that are nowhere else while rounds go by.
fn long(rewirer: &mut Rewirer) {
    short(rewirer);
    let mut hidden = std::mem::take(&mut rewirer.hand);
    let is_polite = rewirer.dice.one_in(2);
    for _ in 0..rewirer.dice.below(2000) {
        rewirer.change();
        if rewirer.dice.one_in(500) {
            thread::yield_now();
        }
        if is_polite && rewirer.cx.should_yield() {
            break;
        }
    }
    rewirer.hand.append(&mut hidden);
}

/// Recurses past safepoints, while each frame's links are in a handle and nowhere else.
fn descend(thread: &mut Thread, graph: &Graph, dice: &mut Dice, depth: usize) {
    let cx = thread.safepoint();
    let mut rewirer = Rewirer::new(cx, graph, dice);
    short(&mut rewirer);
    let hidden = cx.keep(rewirer.hand);
    if dice.one_in(20) {
        thread.blocking(thread::yield_now);
    }
    if depth > 0 {
        descend(thread, graph, dice, depth - 1);
    }
    let cx = thread.safepoint();
    let mut rewirer = Rewirer::new(cx, graph, dice);
    rewirer.hand = hidden.into_inner(cx);
    rewirer.finish();
}

/// Passes links to another thread in this scope, and takes others back.
fn shared(rewirer: &mut Rewirer) {
    short(rewirer);
    let (scope, graph) = (rewirer.cx.share(), rewirer.graph);
    let (mut dice, hand) = (rewirer.dice.fork(), std::mem::take(&mut rewirer.hand));
    let returned = thread::scope(|threads| {
        let guest = threads.spawn(move || {
            (0..4).fold(hand, |hand, _| {
                scope.enter(|cx| {
                    let mut guest = Rewirer::new(cx, graph, &mut dice);
                    guest.hand = hand;
                    short(&mut guest);
                    guest.hand
                })
            })
        });
        short(rewirer);
        guest.join().expect("a panic ends the run")
    });
    rewirer.hand.extend(returned);
}

/// Scopes that publish nothing, so that their spans are rewound. The last one publishes its list.
fn private_run(graph: &Graph, dice: &mut Dice) {
    for scopes_left in (0..=dice.below(24)).rev() {
        graph.heap.enter(|cx| {
            let len = if scopes_left == 0 { 200 } else { 2000 };
            let len = dice.below(len);
            let tail = dice.pick(graph.table(cx)).get();
            let head = (0..len).fold(tail, |next, _| Some(Link::plain(cx, dice, next)));
            let list = std::iter::successors(head, |link| link.follow().slot.get());
            assert!(list.take(len).count() == len, "a private list was cut");
            if scopes_left == 0 {
                Rewirer::new(cx, graph, dice).put(head);
            }
        });
    }
}

/// Leaves a scope by a panic, with a mutex written and its guard perhaps forgotten.
fn abandon_a_lock(graph: &Graph, dice: &mut Dice) {
    let _ = catch_unwind(AssertUnwindSafe(|| {
        graph.heap.enter(|cx| {
            let holder = Rewirer::new(cx, graph, dice).wander();
            if let Some(Cargo::Locked(mutex)) = holder.map(|holder| holder.follow().cargo) {
                let mut guard = mutex.lock(cx);
                let old = guard.1.pop();
                guard.1.push(Link::plain(cx, dice, old));
                if dice.one_in(2) {
                    std::mem::forget(guard);
                }
                // Unlike `panic!`, this skips the hook that reports damage.
                resume_unwind(Box::new(()));
            }
        });
    }));
}

/// Clones, moves and drops roots outside any scope.
fn move_a_root(graph: &Graph, dice: &mut Dice) {
    let original = dice.pick(&graph.anchors).lock().take();
    let copy = original.clone();
    drop(original);
    *dice.pick(&graph.anchors).lock() = copy;
}
