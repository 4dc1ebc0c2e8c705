//! The order in which a graph's objects can be built. Both searches keep their paths in lists.

use std::collections::HashSet;
use std::mem::replace;

use super::error::fault;
use super::graph::{Graph, MOST_OBJECTS};
use super::{Blanks, Flat, Id, Object, Place, Result, Save, Visitor};

const SOFT: u32 = MOST_OBJECTS as u32 + 1;

/// Each object's pointers.
pub(super) struct Edges {
    /// The index of an object, and perhaps `SOFT`.
    targets: Vec<u32>,
    /// Where each object's targets start, and then where the last one's end.
    starts: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Object,
    Key,
    Place,
}

/// Lists the edges of a graph whose numbers are all in range.
pub(super) struct Survey<'b, 'a, 'gc> {
    blanks: &'b mut Blanks<'a, 'gc>,
    within: Within,
    targets: Vec<u32>,
    late: HashSet<Id>,
}

impl<'gc> Survey<'_, '_, 'gc> {
    #[inline]
    fn visit_within<T: Save<'gc>>(&mut self, within: Within, flat: &Flat<T>) -> Result {
        let outer = replace(&mut self.within, within);
        T::__visit(flat, self)?;
        self.within = outer;
        Ok(())
    }
}

impl<'gc> Visitor<'gc> for Survey<'_, '_, 'gc> {
    #[inline]
    fn pointer<P: Object<'gc>>(&mut self, id: Id) -> Result {
        let flag = u32::from(self.within == Within::Place) * SOFT;
        self.targets.push(id.index() as u32 | flag);
        Ok(())
    }

    fn late<P: Object<'gc>>(&mut self, id: Id) -> Result {
        self.late.insert(id);
        self.targets.push(id.index() as u32 | SOFT);
        Ok(())
    }

    #[inline]
    fn place<P: Place<'gc>>(&mut self, contents: &Flat<P::Contents>) -> Result {
        if !<P::Contents as crate::Trace>::has_pointers() {
            return Ok(());
        }
        let within = match self.within {
            Within::Object if P::can_be_empty(self.blanks) => Within::Place,
            within => within,
        };
        self.visit_within::<P::Contents>(within, contents)
    }

    #[inline]
    fn key<K: Save<'gc>>(&mut self, key: &Flat<K>) -> Result {
        let within = match self.within {
            Within::Object => Within::Key,
            within => within,
        };
        self.visit_within::<K>(within, key)
    }
}

impl Edges {
    /// Also gives the objects that a `Late` points to.
    pub fn of<'gc, T: Save<'gc>>(
        graph: &Graph<'gc>,
        blanks: &mut Blanks<'_, 'gc>,
    ) -> Result<(Self, HashSet<Id>)> {
        let mut survey = Survey {
            blanks,
            within: Within::Object,
            targets: Vec::new(),
            late: HashSet::new(),
        };
        T::__visit(graph.root::<T>(), &mut survey)?;
        survey.targets.clear();
        let mut starts = Vec::with_capacity(graph.len() + 1);
        starts.push(0);
        for id in (0..graph.len()).map(Id::at) {
            (graph.kind_of(id).survey)(graph, id, &mut survey)?;
            starts.push(survey.targets.len());
        }
        survey.blanks.check()?;
        let Survey { targets, late, .. } = survey;
        Ok((Self { targets, starts }, late))
    }

    #[inline]
    fn len(&self) -> usize {
        self.starts.len() - 1
    }

    #[inline]
    fn from(&self, object: u32) -> &[u32] {
        &self.targets[self.starts[object as usize]..self.starts[object as usize + 1]]
    }

    /// Tarjan's algorithm. It gives each group of objects that reach each other after all that they
    /// point to, and says whether the group has a cycle.
    pub fn for_each_group(&self, mut each: impl FnMut(&[u32], bool) -> Result) -> Result {
        const NEW: u32 = 0;
        const DONE: u32 = u32::MAX;
        // The lowest place in `open`, from 1, that each object is known to reach.
        let mut lowest = vec![NEW; self.len()];
        let mut open = Vec::new();
        // An object's place in `open`, and how many of its edges are done.
        let mut path: Vec<(u32, usize)> = Vec::new();
        for start in 0..self.len() as u32 {
            let mut entered = (lowest[start as usize] == NEW).then_some(start);
            loop {
                if let Some(object) = entered.take() {
                    open.push(object);
                    lowest[object as usize] = open.len() as u32;
                    path.push((open.len() as u32, 0));
                }
                let Some((place, done)) = path.last_mut() else {
                    break;
                };
                let (place, first) = (*place, *place as usize - 1);
                let object = open[first];
                if let Some(target) = self.from(object).get(*done).map(|edge| edge & !SOFT) {
                    match lowest[target as usize] {
                        NEW => entered = Some(target),
                        reached => {
                            lowest[object as usize] = lowest[object as usize].min(reached);
                            *done += 1;
                        }
                    }
                    continue;
                }
                path.pop();
                if lowest[object as usize] == place {
                    let is_itself = |edge: &u32| edge & !SOFT == object;
                    let group = &open[first..];
                    let has_cycle = group.len() > 1 || self.from(object).iter().any(is_itself);
                    each(group, has_cycle)?;
                    (open.drain(first..)).for_each(|member| lowest[member as usize] = DONE);
                }
            }
        }
        Ok(())
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    New,
    OnPath,
    Sorted,
}

/// Puts objects after the targets of their hard edges.
pub(super) struct Sorter<'e> {
    edges: &'e Edges,
    progress: Vec<Progress>,
    /// An object, and how many of its edges are done.
    path: Vec<(u32, usize)>,
}

impl<'e> Sorter<'e> {
    pub fn new(edges: &'e Edges) -> Self {
        Self {
            edges,
            progress: vec![Progress::New; edges.len()],
            path: Vec::new(),
        }
    }

    /// Gives `start` and all that it needs, but none that it has given before.
    pub fn sort(&mut self, graph: &Graph<'_>, start: u32, mut each: impl FnMut(Id)) -> Result {
        self.enter(graph, start)?;
        while let Some((object, done)) = self.path.last_mut() {
            if let Some(&edge) = self.edges.from(*object).get(*done) {
                *done += 1;
                if edge & SOFT == 0 {
                    self.enter(graph, edge)?;
                }
            } else {
                self.progress[*object as usize] = Progress::Sorted;
                each(Id::at(*object as usize));
                self.path.pop();
            }
        }
        Ok(())
    }

    #[inline]
    fn enter(&mut self, graph: &Graph<'_>, object: u32) -> Result {
        match self.progress[object as usize] {
            Progress::New => {
                self.progress[object as usize] = Progress::OnPath;
                self.path.push((object, 0));
                Ok(())
            }
            Progress::OnPath => {
                let id = Id::at(object as usize);
                Err(fault!(
                    "{id}, behind a `{}`, is on a cycle that cannot be built: no cell or mutex on \
                     it can start with another value (a field that is not traced needs `Default`)",
                    (graph.kind_of(id).name)()
                ))
            }
            Progress::Sorted => Ok(()),
        }
    }
}
