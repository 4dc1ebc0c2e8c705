//! What a random program can say.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select, subsequence};

use super::machine::Machine;
use super::node::{KINDS, Kind};

#[derive(Clone, Debug)]
pub enum Step {
    Scope(Vec<Op>),
    DropRoot(Index),
    CloneRoot(Index),
    Collector(Nudge),
    /// Two whole cycles, after which exactly the unreachable is gone.
    Settle,
}

/// A few steps of the collector, which starts a cycle if none is running.
#[derive(Clone, Copy, Debug)]
pub struct Nudge {
    pub steps: usize,
    pub pointers: usize,
}

/// Each node is picked from those that the scope has made or met, which is its hand.
#[derive(Clone, Debug)]
pub enum Op {
    /// A node that is born holding `first`.
    Allocate {
        kind: Kind,
        has_destructor: bool,
        first: Option<Index>,
    },
    /// A list long enough to fill spans, whose making publishes nothing. `holder` then takes it.
    Chain {
        len: usize,
        tail: Option<Index>,
        holder: Option<Index>,
    },
    Read {
        from: Index,
        slot: usize,
    },
    Write {
        to: Index,
        slot: usize,
        target: Option<Index>,
    },
    /// Leaves no copy behind, which is how a pointer gets past the marker.
    Move {
        from: Index,
        to: Index,
        slot: usize,
    },
    Root(Index),
    WeakRoot(Index),
    /// Takes a root's node in hand, and perhaps drops the root.
    Fetch {
        root: Index,
        unroot: bool,
    },
    AddCleanup(Index),
    /// From another thread, while this scope is open.
    Collector(Nudge),
}

fn nudge() -> impl Strategy<Value = Nudge> {
    (1..6usize, select(&[1, 2, 8, 1000][..]))
        .prop_map(|(steps, pointers)| Nudge { steps, pointers })
}

fn chain() -> impl Strategy<Value = Op> {
    (1..400usize, any::<Option<Index>>(), any::<Option<Index>>())
        .prop_map(|(len, tail, holder)| Op::Chain { len, tail, holder })
}

fn fetch() -> impl Strategy<Value = Op> {
    (any::<Index>(), prop::bool::weighted(0.1))
        .prop_map(|(root, unroot)| Op::Fetch { root, unroot })
}

fn op(kinds: Vec<Kind>) -> impl Strategy<Value = Op> {
    let (pick, maybe, slot) = (
        any::<Index>,
        || proptest::option::weighted(0.8, any::<Index>()),
        || 0..2usize,
    );
    prop_oneof![
        6 => (select(kinds), any::<bool>(), maybe())
            .prop_map(|(kind, has_destructor, first)| Op::Allocate { kind, has_destructor, first }),
        1 => chain(),
        6 => (pick(), slot()).prop_map(|(from, slot)| Op::Read { from, slot }),
        8 => (pick(), slot(), maybe()).prop_map(|(to, slot, target)| Op::Write { to, slot, target }),
        6 => (pick(), pick(), slot()).prop_map(|(from, to, slot)| Op::Move { from, to, slot }),
        3 => pick().prop_map(Op::Root),
        1 => pick().prop_map(Op::WeakRoot),
        6 => fetch(),
        1 => pick().prop_map(Op::AddCleanup),
        1 => nudge().prop_map(Op::Collector),
    ]
}

fn step(kinds: Vec<Kind>) -> impl Strategy<Value = Step> {
    prop_oneof![
        16 => vec(op(kinds), 0..24).prop_map(Step::Scope),
        // A scope that publishes once or never, so that rewinding has a choice to make.
        4 => (fetch(), chain()).prop_map(|(fetch, chain)| Step::Scope(vec![fetch, chain])),
        3 => any::<Index>().prop_map(Step::DropRoot),
        1 => any::<Index>().prop_map(Step::CloneRoot),
        16 => nudge().prop_map(Step::Collector),
        1 => Just(Step::Settle),
    ]
}

/// Most programs keep to a kind or two, so that each kind meets the collector at every stage.
fn program() -> impl Strategy<Value = Vec<Step>> {
    prop_oneof![3 => subsequence(&KINDS[..], 1..=2), 1 => Just(KINDS.to_vec())]
        .prop_flat_map(|kinds| vec(step(kinds), 0..80))
}

proptest! {
    #![proptest_config(super::seeded())]

    #[test]
    fn exactly_the_reachable_survives_any_program(
        program in program(),
        rewinds in prop::bool::weighted(0.8),
        // With the smallest, allocation drives cycles too.
        min_heap in select(&[16 << 10, 4 << 20][..]),
    ) {
        let heap = gc_core::Heap::builder().workers(0).rewind(rewinds).min_heap(min_heap);
        let mut machine = Machine::new(heap.build());
        program.iter().for_each(|step| machine.run(step));
        machine.finish();
    }
}
