//! Checks of the whole graph.

use std::collections::{HashMap, HashSet};

use gc_core::{Gc, Mutator};

use super::cargo::Cargo;
use super::containers::WeakMaps;
use super::graph::{Anchor, Graph};
use super::life::{CLEANUPS, DESTRUCTORS};
use super::node::{Link, Slot};
use super::watcher::Watcher;

/// Other threads could add nodes as fast as a walk visits them.
const LONGEST_CONCURRENT_WALK: usize = 20_000;

struct Walk<'gc> {
    to_visit: Vec<Link<'gc>>,
    visited: HashMap<u64, Link<'gc>>,
    watchers: Vec<Gc<'gc, Watcher<'gc>>>,
    weak_maps: Gc<'gc, WeakMaps<'gc>>,
}

impl<'gc> Walk<'gc> {
    fn from_roots(cx: &Mutator<'gc>, graph: &Graph) -> Self {
        let anchors = (graph.anchors.iter())
            .filter_map(|berth| berth.lock().clone())
            .filter(|anchor| !matches!(anchor, Anchor::Weak(..)))
            .filter_map(|anchor| anchor.get(cx));
        let table = graph.table(cx).iter().filter_map(Slot::get);
        Self {
            to_visit: anchors.chain(table).collect(),
            visited: HashMap::new(),
            watchers: Vec::new(),
            weak_maps: graph.weak_maps.get(cx),
        }
    }

    fn follow_strong_links(&mut self, cx: &Mutator<'gc>, most: usize) {
        while self.visited.len() < most
            && let Some(link) = self.to_visit.pop()
        {
            let node = link.follow();
            if self.visited.insert(link.id, link).is_none() {
                node.list(cx, &mut self.to_visit);
                self.to_visit.extend(self.weak_maps.note(cx, link));
                if let Cargo::Watcher(watcher) = node.cargo {
                    self.watchers.push(watcher);
                }
            }
        }
    }

    /// Takes up the values of ephemerons whose keys have been reached, and says if there were any.
    fn release_values(&mut self, cx: &Mutator<'gc>) -> bool {
        let is_reached = |key| self.visited.contains_key(&key);
        for watcher in
            (self.watchers).extract_if(.., |watcher| watcher.key().is_some_and(is_reached))
        {
            let (_, value) = (watcher.upgrade(cx)).expect("a weak pointer lost a reachable node");
            self.to_visit.extend(value);
        }
        !self.to_visit.is_empty()
    }
}

/// Checks much of the graph while other threads change it.
pub fn sample(cx: &Mutator<'_>, graph: &Graph) {
    Walk::from_roots(cx, graph).follow_strong_links(cx, LONGEST_CONCURRENT_WALK);
}

/// With no other thread left, checks that exactly the reachable nodes survive two cycles. Returns
/// how many they are.
pub fn exact(graph: &Graph) -> usize {
    graph.heap.collect();
    graph.heap.collect();
    graph.heap.enter(|cx| {
        let mut walk = Walk::from_roots(cx, graph);
        walk.follow_strong_links(cx, usize::MAX);
        while walk.release_values(cx) {
            walk.follow_strong_links(cx, usize::MAX);
        }
        assert!(
            (walk.watchers.iter()).all(|watcher| watcher.upgrade(cx).is_none())
                && walk
                    .weak_maps
                    .indexed(cx)
                    .all(|link| walk.visited.contains_key(&link.id)),
            "a weak pointer still gives a node that has been unreachable for two cycles"
        );
        let lives = || (walk.visited.values()).filter_map(|link| Some((link.id, link.node.life?)));
        let with_cleanups: HashSet<_> = lives()
            .filter_map(|(id, life)| life.has_cleanup().then_some(id))
            .collect();
        DESTRUCTORS.assert_open("destructors", lives().map(|(id, _)| id));
        CLEANUPS.assert_open("cleanups", with_cleanups.into_iter());
        walk.visited.len()
    })
}

/// Checks that dropping the heap runs every destructor and cleanup that is left.
pub fn teardown(graph: Graph) {
    drop(graph);
    DESTRUCTORS.assert_open("destructors", std::iter::empty());
    CLEANUPS.assert_open("cleanups", std::iter::empty());
}
