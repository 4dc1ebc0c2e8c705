//! Values that live only while their keys do (rule 7), resolved by the driver in bounded steps.
//!
//! A pass looks at each unresolved pair once, and then follows the values whose keys are marked.
//! While it does, marking a key releases its values at once, so a chain in any order takes one pass.

use super::waiting::Waiting;
use super::{Marker, Marking};
use crate::memory::Span;
use crate::trace::{Address, Tracer};

#[derive(Default)]
pub(crate) struct Ephemerons {
    /// Those before `examined` had white keys when this pass looked.
    waiting: Waiting,
    examined: usize,
    /// Pairs that markers found, which no pass has seen yet.
    arrivals: Vec<(Address, Address)>,
}

impl Ephemerons {
    pub fn begin_pass(&mut self) {
        self.examined = 0;
    }

    /// Frees some of its memory once the cycle is over, and says whether there was any.
    pub fn forget_some(&mut self) -> bool {
        self.waiting.forget_some()
    }

    /// Takes the pass about `budget` further, and says whether it is over.
    pub fn resolve(&mut self, marker: &mut Marker, marking: Marking<'_>, budget: usize) -> bool {
        // SAFETY: each pair was scanned in this cycle, so neither object has been swept.
        let is_marked = |address| unsafe { Span::is_marked_at(address, marking.epoch()) };
        // Even a marked value spoils the round. A scope of this round can read it through the pair
        // while it is white, and may have shaded it, but spoils nothing until it ends.
        let release = |value, marker: &mut Marker| {
            marker
                .touch()
                .edges
                .extend((!is_marked(value)).then_some(value))
        };
        let mut work = 0;
        while work < budget {
            work += 1;
            if self.waiting.link_next() {
                continue;
            }
            if self.examined < self.waiting.len() {
                if let Some(value) = self.waiting.release(self.examined, is_marked) {
                    release(value, marker);
                }
                self.examined += 1;
            } else if let Some((key, value)) =
                self.arrivals.pop().or_else(|| marker.pop_ephemeron())
            {
                if is_marked(key) {
                    release(value, marker);
                } else {
                    // SAFETY: as above.
                    let key_object = unsafe { Span::of(key) }.start_of(key);
                    self.waiting.add(key_object, value);
                    self.examined += 1;
                }
            } else {
                let mut on_mark = |object, tracer: &mut Tracer| {
                    self.waiting.release_for(object, &mut tracer.edges)
                };
                let marked = if marker.is_touched() {
                    marker.mark_with(marking, budget, false, &mut on_mark)
                } else {
                    0
                };
                work += marked;
                if marked == 0 {
                    self.arrivals = marking.grey().take_ephemerons();
                    if self.arrivals.is_empty() {
                        return true;
                    }
                }
            }
        }
        false
    }
}
