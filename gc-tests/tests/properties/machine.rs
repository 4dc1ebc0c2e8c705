//! Runs a program on a heap and on the model, and compares them.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use gc_core::{Gc, Heap, Mutator, Phase, Root, WeakRoot};
use proptest::sample::Index;

use super::model::{Id, Model};
use super::node::{Kind, Life, Node};
use super::program::{Nudge, Op, Step};

/// A pointer, and the node that the model says it leads to.
type Held<'gc> = (Id, Gc<'gc, Node<'gc>>);

#[derive(Clone)]
enum Handle {
    Strong(Root<Node<'static>>),
    Weak(WeakRoot<Node<'static>>),
}

pub struct Machine {
    heap: Heap,
    model: Model,
    roots: Vec<(Id, Handle)>,
    /// Destructors and cleanups: whose each is, and how often it has run.
    farewells: Vec<(Id, Arc<AtomicU32>)>,
    /// By id: whether the heap has been seen to count the node as dead, which is for ever.
    is_gone: Vec<bool>,
}

impl Machine {
    pub fn new(heap: Heap) -> Self {
        Self {
            heap,
            model: Model::default(),
            roots: Vec::new(),
            farewells: Vec::new(),
            is_gone: Vec::new(),
        }
    }

    pub fn run(&mut self, step: &Step) {
        match step {
            Step::Scope(ops) => self.heap.clone().enter(|cx| {
                let mut hand = Vec::new();
                ops.iter().for_each(|op| _ = self.apply(cx, &mut hand, op));
                hand.iter().for_each(|&(id, node)| assert_eq!(node.id, id));
                self.assert_none_died(&self.reachable(&hand));
            }),
            Step::DropRoot(root) => _ = pick(&self.roots, root).map(|at| self.roots.remove(at)),
            Step::CloneRoot(root) => {
                let copy = pick(&self.roots, root).map(|at| self.roots[at].clone());
                self.roots.extend(copy);
            }
            Step::Collector(steps) => nudge(&self.heap, *steps),
            Step::Settle => self.settle(),
        }
        self.assert_none_died(&self.reachable(&[]));
    }

    /// Checks the graph once more, then that all of it goes when the roots do.
    pub fn finish(mut self) {
        self.settle();
        self.roots.clear();
        self.settle();
        assert_eq!(self.heap.stats().live_bytes, 0);
        drop(self.heap);
        assert!(
            self.farewells
                .iter()
                .all(|(_, runs)| runs.load(Relaxed) == 1)
        );
    }

    /// Gives `None` if there is nothing to apply the operation to.
    fn apply<'gc>(&mut self, cx: &Mutator<'gc>, hand: &mut Vec<Held<'gc>>, op: &Op) -> Option<()> {
        let held = |index: &Index| Some(hand[pick(hand, index)?]);
        match op {
            Op::Allocate {
                kind,
                has_destructor,
                first,
            } => {
                let first = first.as_ref().and_then(held);
                hand.push(self.allocate(cx, *kind, *has_destructor, first));
            }
            Op::Chain { len, tail, holder } => {
                let link = |next, _| Some(self.allocate(cx, Kind::Cells, false, next));
                let head = (0..*len).fold(tail.as_ref().and_then(held), link);
                let holder = holder.as_ref().and_then(held);
                hand.extend(head);
                self.write(cx, holder?, 0, head, hand);
            }
            Op::Read { from, slot } => _ = self.read(cx, held(from)?, *slot, hand),
            Op::Write { to, slot, target } => {
                self.write(cx, held(to)?, *slot, target.as_ref().and_then(held), hand);
            }
            Op::Move { from, to, slot } => {
                let (from, to) = (held(from)?, held(to)?);
                let moved = self.read(cx, from, *slot, hand)?;
                self.write(cx, from, *slot, None, hand);
                self.write(cx, to, 1 - slot, Some(moved), hand);
            }
            Op::Root(index) => {
                let (id, node) = held(index)?;
                self.roots.push((id, Handle::Strong(cx.root(node))));
            }
            Op::WeakRoot(index) => {
                let (id, node) = held(index)?;
                self.roots.push((id, Handle::Weak(cx.weak_root(node))));
            }
            Op::Fetch { root, unroot } => {
                let at = pick(&self.roots, root)?;
                self.fetch(cx, at, hand);
                unroot.then(|| self.roots.remove(at));
            }
            Op::AddCleanup(index) => {
                let (id, node) = held(index)?;
                let life = self.farewell(id);
                cx.add_cleanup(node, || drop(life));
            }
            Op::Collector(steps) => {
                thread::scope(|threads| _ = threads.spawn(|| nudge(&self.heap, *steps)));
            }
        }
        Some(())
    }

    fn farewell(&mut self, id: Id) -> Life {
        let runs = Arc::<AtomicU32>::default();
        self.farewells.push((id, runs.clone()));
        Life(runs)
    }

    fn allocate<'gc>(
        &mut self,
        cx: &Mutator<'gc>,
        kind: Kind,
        has_destructor: bool,
        first: Option<Held<'gc>>,
    ) -> Held<'gc> {
        let (first_id, first) = first.unzip();
        let id = self.model.add(kind, first_id);
        self.is_gone.push(false);
        let life = has_destructor.then(|| self.farewell(id));
        (id, Node::new(cx, id, kind, life, first))
    }

    fn fetch<'gc>(&mut self, cx: &Mutator<'gc>, root: usize, hand: &mut Vec<Held<'gc>>) {
        let (id, found) = match &self.roots[root] {
            (id, Handle::Strong(root)) => (*id, Some(root.get(cx))),
            (id, Handle::Weak(root)) => (*id, root.upgrade(cx)),
        };
        self.compare(found, Some(id), Some(id), hand);
    }

    fn read<'gc>(
        &mut self,
        cx: &Mutator<'gc>,
        (id, node): Held<'gc>,
        slot: usize,
        hand: &mut Vec<Held<'gc>>,
    ) -> Option<Held<'gc>> {
        let (expected, weak) = (
            self.model.nodes[id].slots[slot],
            self.model.weak_target(id, slot),
        );
        if self.model.nodes[id].kind.is_keyed() && slot == 1 {
            // Reading the value revives the key.
            self.read(cx, (id, node), 0, hand);
        }
        self.compare(node.read(cx, slot), expected, weak, hand)
    }

    /// Checks what a pointer gave, and takes it in hand. It may give nothing if it depends on
    /// `weak_target`, and that is unreachable.
    fn compare<'gc>(
        &mut self,
        found: Option<Gc<'gc, Node<'gc>>>,
        mut expected: Option<Id>,
        weak_target: Option<Id>,
        hand: &mut Vec<Held<'gc>>,
    ) -> Option<Held<'gc>> {
        if let (Some(_), Some(target)) = (expected, weak_target) {
            if found.is_none() && !self.is_gone[target] {
                assert!(
                    !self.reachable(hand)[target],
                    "a weak pointer lost node {target}"
                );
                self.is_gone[target] = true;
            }
            expected = expected.filter(|_| !self.is_gone[target]);
        }
        assert_eq!(found.map(|node| node.id), expected);
        expected.zip(found).inspect(|&held| hand.push(held))
    }

    fn write<'gc>(
        &mut self,
        cx: &Mutator<'gc>,
        (id, node): Held<'gc>,
        slot: usize,
        target: Option<Held<'gc>>,
        hand: &mut Vec<Held<'gc>>,
    ) {
        if self.model.nodes[id].kind.is_keyed() {
            // Writing may revive the key, which the model must know.
            self.read(cx, (id, node), 0, hand);
        }
        let (target_id, target) = target.unzip();
        self.model.write(id, slot, target_id);
        node.write(cx, slot, target);
    }

    fn reachable(&self, hand: &[Held<'_>]) -> Vec<bool> {
        let strong = (self.roots.iter()).filter(|(_, root)| matches!(root, Handle::Strong(_)));
        (self.model).reach(
            strong
                .map(|root| root.0)
                .chain(hand.iter().map(|held| held.0)),
        )
    }

    fn assert_none_died(&self, reachable: &[bool]) {
        for (id, runs) in &self.farewells {
            let most = u32::from(!reachable[*id]);
            assert!(
                runs.load(Relaxed) <= most,
                "node {id} was dropped early, or twice"
            );
        }
        let is_revived = |id: &Id| reachable[*id] && self.is_gone[*id];
        assert_eq!(
            (0..reachable.len()).find(is_revived),
            None,
            "a dead node is back"
        );
    }

    fn settle(&mut self) {
        self.heap.collect();
        self.heap.collect();
        let reachable = self.reachable(&[]);
        self.assert_none_died(&reachable);
        for (id, runs) in &self.farewells {
            assert!(
                reachable[*id] || runs.load(Relaxed) == 1,
                "node {id} outlived two cycles"
            );
        }
        self.is_gone = reachable.iter().map(|reached| !reached).collect();

        let (stats, census) = (self.heap.stats(), self.heap.census());
        let nodes = census.of::<Node>().map_or(0, |row| row.objects);
        assert_eq!(
            nodes,
            reachable.iter().filter(|&&reached| reached).count() as u64
        );
        assert_eq!(
            stats.allocated_objects - stats.freed_objects,
            census.objects()
        );
        assert_eq!(stats.allocated_bytes - stats.freed_bytes, census.bytes());
        assert_eq!(stats.owned_bytes, census.charged_bytes());
        let held = census.bytes() + census.charged_bytes();
        assert_eq!([stats.live_bytes, stats.heap_bytes], [held; 2]);
        self.heap.clone().enter(|cx| self.read_everything(cx));
    }

    fn read_everything(&mut self, cx: &Mutator<'_>) {
        let mut to_visit = Vec::new();
        (0..self.roots.len()).for_each(|root| self.fetch(cx, root, &mut to_visit));
        let mut visited = vec![false; self.model.nodes.len()];
        while let Some(held) = to_visit.pop() {
            if !std::mem::replace(&mut visited[held.0], true) {
                (0..2).for_each(|slot| _ = self.read(cx, held, slot, &mut to_visit));
            }
        }
    }
}

fn pick<T>(items: &[T], index: &Index) -> Option<usize> {
    (!items.is_empty()).then(|| index.index(items.len()))
}

fn nudge(heap: &Heap, Nudge { steps, pointers }: Nudge) {
    match heap.phase() {
        Phase::Off if steps % 3 == 0 => heap.request_collection(),
        Phase::Off => heap.request_minor_collection(),
        _ => {}
    }
    (0..steps).for_each(|_| _ = heap.step_once(pointers));
}
