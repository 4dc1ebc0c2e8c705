//! Cycles through each thing that can close one.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::hash::{Hash, Hasher};

use gc_core::{
    Gc, GcCell, GcMap, GcMutex, GcOnce, GcSlice, GcStr, GcVec, Heap, Late, Save, Trace, Untraced,
    Weak,
};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{assert_says, node, round_trip};

#[test]
fn a_ring_of_cells_is_kept() {
    round_trip!(
        |cx| {
            let last = node(cx, 2, None);
            let first = node(cx, 1, Some(last));
            last.next.set(cx, Some(first));
            first
        },
        |_, &first| {
            let last = first.next.get().unwrap();
            assert!(last.key == 2 && Gc::ptr_eq(last.next.get().unwrap(), first));
        }
    );
}

#[test]
fn each_place_closes_a_cycle() {
    type Row<'gc> = GcSlice<'gc, GcCell<Option<Gc<'gc, Knot<'gc>>>>, Gc<'gc, Knot<'gc>>>;
    #[derive(Default, Trace, Save)]
    struct Knot<'gc> {
        once: GcOnce<Vec<GcCell<Gc<'gc, Self>>>>,
        vec: GcVec<'gc, Gc<'gc, Self>>,
        map: GcMap<'gc, u8, Gc<'gc, Self>>,
        weak: GcCell<Option<Weak<'gc, Self>>>,
        slice: GcCell<Option<Row<'gc>>>,
    }
    round_trip!(
        |cx| {
            let knot = cx.alloc(Knot::default());
            assert!(knot.once.set(cx, vec![GcCell::new(knot)]).is_ok());
            knot.vec.push(cx, knot);
            knot.map.insert(cx, 0, knot);
            knot.weak.set(cx, Some(cx.downgrade(knot)));
            (knot.slice).set(
                cx,
                Some(cx.alloc_with_header(knot, [GcCell::new(Some(knot))])),
            );
            knot
        },
        |cx, &knot| {
            let slice = knot.slice.get().unwrap();
            for found in [
                knot.once.get().map(|cells| cells[0].get()),
                knot.vec.get(0),
                knot.map.get(&0),
                knot.weak.get().unwrap().upgrade(cx),
                slice[0].get(),
                Some(*slice.header()),
            ] {
                assert!(Gc::ptr_eq(found.unwrap(), knot));
            }
        }
    );
}

#[test]
fn a_cycle_through_cells_that_are_never_empty_is_kept() {
    #[derive(Trace, Save)]
    enum Value<'gc> {
        Link(GcCell<Gc<'gc, Value<'gc>>>),
        Number(i64, u8),
    }
    round_trip!(
        |cx| {
            let link = cx.alloc(Value::Link(GcCell::new(cx.alloc(Value::Number(1, 2)))));
            if let Value::Link(cell) = &*link {
                cell.set(cx, link);
            }
            link
        },
        |_, link| assert!(matches!(&**link, Value::Link(cell) if Gc::ptr_eq(cell.get(), *link)))
    );
}

#[test]
fn a_cycle_of_mutexes_is_kept() {
    #[derive(Trace, Save)]
    struct Town<'gc> {
        name: GcStr<'gc>,
        size: Untraced<u32>,
        roads: Vec<GcMutex<'gc, Town<'gc>>>,
    }
    round_trip!(
        |cx| {
            let [a, b] = ["a", "b"].map(|name| {
                let (name, size, roads) = (cx.alloc_thin_str(name), Untraced(5), Vec::new());
                GcMutex::new(cx, Town { name, size, roads })
            });
            a.lock(cx).roads.push(b);
            b.lock(cx).roads.extend([a, b]);
            a
        },
        |cx, &a| {
            let b = a.lock(cx).roads[0];
            let town = b.lock(cx);
            assert!(town.name == "b" && *town.size == 5);
            assert!(town.roads[0].ptr_eq(a) && town.roads[1].ptr_eq(b));
        }
    );
}

#[test]
fn a_mutex_that_cannot_start_blank_closes_a_cycle_only_through_a_cell_in_it() {
    #[derive(Trace, Save)]
    struct Host<'gc> {
        #[trace(skip)]
        address: std::net::Ipv4Addr,
        peers: GcVec<'gc, GcMutex<'gc, Self>>,
        gateway: Option<GcMutex<'gc, Self>>,
    }
    fn host<'gc>(cx: &gc_core::Mutator<'gc>) -> GcMutex<'gc, Host<'gc>> {
        let (address, peers, gateway) = ([10, 0, 0, 1].into(), GcVec::new(), None);
        let host = GcMutex::new(
            cx,
            Host {
                address,
                peers,
                gateway,
            },
        );
        host.lock(cx).peers.push(cx, host);
        host
    }
    round_trip!(|cx| host(cx), |cx, &host| {
        assert!(host.lock(cx).peers.get(0).unwrap().ptr_eq(host))
    });
    Heap::new().enter(|cx| {
        let host = host(cx);
        host.lock(cx).gateway = Some(host);
        assert_says(cx.save(&host).unwrap_err(), "needs `Default`");
    });
}

#[test]
fn a_cycle_from_new_cyclic_is_kept() {
    #[derive(Trace, Save)]
    struct Parent<'gc>(u32, Gc<'gc, Child<'gc>>);
    #[derive(Trace, Save)]
    struct Child<'gc>(Late<'gc, Parent<'gc>>);
    round_trip!(
        |cx| cx.new_cyclic(|parent| Parent(40, cx.alloc(Child(parent)))),
        |_, &parent| assert!(parent.0 == 40 && Gc::ptr_eq(Late::gc(parent.1.0), parent))
    );
}

#[test]
fn cells_in_maps_get_their_own_contents() {
    type Slot<'gc> = GcCell<Option<(u8, Gc<'gc, Scope<'gc>>)>>;
    #[derive(Trace, Save)]
    struct Scope<'gc>(HashMap<u8, HashMap<u8, Slot<'gc>>>, BTreeMap<u8, Slot<'gc>>);
    fn slots<'a, 'gc>(scope: &'a Scope<'gc>) -> impl Iterator<Item = (u8, &'a Slot<'gc>)> {
        let row = |(&high, row): (&u8, &'a HashMap<u8, Slot<'gc>>)| {
            row.iter().map(move |(low, slot)| (high * 10 + low, slot))
        };
        let sorted = scope.1.iter().map(|(key, slot)| (100 + key, slot));
        scope.0.iter().flat_map(row).chain(sorted)
    }
    round_trip!(
        |cx| {
            let row = || (0..10).map(|key| (key, Slot::default()));
            let rows = (0..10).map(|key| (key, row().collect()));
            let scope = cx.alloc(Scope(rows.collect(), row().collect()));
            slots(&scope).for_each(|(key, slot)| slot.set(cx, Some((key, scope))));
            scope
        },
        |_, scope| {
            let is_right = |&(key, slot): &(u8, &Slot)| slot.get().unwrap().0 == key;
            assert_eq!(slots(scope).filter(is_right).count(), 110);
        }
    );
}

/// Is hashed by a cell, which on a cycle is filled late.
#[derive(Trace, Save)]
struct Person<'gc> {
    name: GcCell<GcStr<'gc>>,
    club: GcCell<Option<Gc<'gc, Club<'gc>>>>,
}

#[derive(Default, Trace, Save)]
struct Club<'gc> {
    founders: HashSet<Gc<'gc, Person<'gc>>>,
    board: GcOnce<HashSet<Gc<'gc, Person<'gc>>>>,
    dues: GcMap<'gc, Gc<'gc, Person<'gc>>, u8>,
}

impl Hash for Person<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.get().hash(state);
    }
}

impl PartialEq for Person<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Person<'_> {}

fn people<'gc>(cx: &gc_core::Mutator<'gc>) -> [Gc<'gc, Person<'gc>>; 20] {
    std::array::from_fn(|number| {
        let name = GcCell::new(cx.alloc_thin_str(&number.to_string()));
        cx.alloc(Person {
            name,
            club: GcCell::new(None),
        })
    })
}

#[test]
fn keys_are_hashed_after_their_cells_are_filled() {
    round_trip!(
        |cx| {
            let founders = HashSet::from(people(cx));
            let club = cx.alloc(Club {
                founders,
                ..Club::default()
            });
            for person in club.board.get_or_init(cx, || people(cx).into()) {
                person.club.set(cx, Some(club));
                club.dues.insert(cx, *person, 1);
            }
            club
        },
        |cx, club| for person in people(cx) {
            assert!(club.founders.contains(&person) && club.dues.contains_key(&person));
            assert!(club.board.get().unwrap().contains(&person));
        }
    );
}

#[test]
fn a_fixed_set_whose_keys_cannot_be_hashed_in_time_is_refused() {
    #[derive(Trace, Save)]
    struct Ranked<'gc>(GcCell<(u8, Option<Gc<'gc, Ladder<'gc>>>)>, u8);
    type Ladder<'gc> = std::collections::BTreeSet<ByRank<'gc>>;
    #[derive(Trace, Save)]
    struct ByRank<'gc>(Gc<'gc, Ranked<'gc>>);
    impl Ord for ByRank<'_> {
        fn cmp(&self, other: &Self) -> std::cmp::Ordering {
            (self.0.0.get().0, self.0.1).cmp(&(other.0.0.get().0, other.0.1))
        }
    }
    impl PartialOrd for ByRank<'_> {
        fn partial_cmp(&self, other: &Self) -> Option<std::cmp::Ordering> {
            Some(self.cmp(other))
        }
    }
    impl PartialEq for ByRank<'_> {
        fn eq(&self, other: &Self) -> bool {
            self.cmp(other).is_eq()
        }
    }
    impl Eq for ByRank<'_> {}
    let json = super::document("1", "[2,3],[[1,1],9],[[2,1],8]");
    assert_says(
        super::refusal::<Gc<Ladder>>(&json),
        "ordered by a cell on a cycle",
    );
}

#[derive(Trace, Save)]
struct Vertex<'gc> {
    number: usize,
    fixed: Vec<Gc<'gc, Self>>,
    cells: Vec<GcCell<Option<Gc<'gc, Self>>>>,
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn random_graphs_keep_every_edge(edges in vec((vec(0..99usize, 0..3), vec(0..99usize, 0..3)), 1..30)) {
        round_trip!(
            |cx| {
                let mut all: Vec<Gc<Vertex>> = Vec::new();
                for (number, (fixed, cells)) in edges.iter().enumerate() {
                    let fixed = fixed.iter().filter(|_| number > 0).map(|to| all[to % number]).collect();
                    let cells = cells.iter().map(|_| GcCell::new(None)).collect();
                    all.push(cx.alloc(Vertex { number, fixed, cells }));
                }
                for (vertex, (_, targets)) in all.iter().zip(&edges) {
                    for (cell, to) in vertex.cells.iter().zip(targets) {
                        cell.set(cx, Some(all[to % all.len()]));
                    }
                }
                all
            },
            |_, all| for (number, (fixed, cells)) in edges.iter().enumerate() {
                let (vertex, at) = (all[number], |index: usize| Gc::addr(all[index]));
                let fixed = fixed.iter().filter(|_| number > 0).map(|to| at(to % number));
                assert!(vertex.number == number && vertex.fixed.iter().copied().map(Gc::addr).eq(fixed));
                let found = vertex.cells.iter().map(|cell| Gc::addr(cell.get().unwrap()));
                assert!(found.eq(cells.iter().map(|to| at(to % all.len()))));
            }
        );
    }
}
