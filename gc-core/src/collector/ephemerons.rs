//! Values that live only while their keys do (rule 7), resolved by the driver in bounded steps.
//!
//! A pass looks at each unresolved pair once, and then follows the values whose keys are marked.
//! While it does, marking a key releases its values at once, so a chain in any order takes one pass.

use std::collections::HashMap;

use super::Shared;
use crate::memory::{Epoch, Span};
use crate::protocol::Marker;
use crate::trace::{Address, Tracer};

#[derive(Default)]
pub(super) struct Ephemerons {
    /// As `(key, value)`. Those before `examined` had white keys when this pass looked.
    unresolved: Vec<(Address, Address)>,
    examined: usize,
    /// Pairs that markers found, which no pass has seen yet.
    arrivals: Vec<(Address, Address)>,
    values_by_key: HashMap<Address, Vec<Address>>,
}

impl Ephemerons {
    pub fn begin_pass(&mut self) {
        self.examined = 0;
    }
}

impl Shared {
    /// Takes the pass about `budget` further, and says whether it is over.
    pub(super) fn resolve_ephemerons(
        &self,
        pass: &mut Ephemerons,
        marker: &mut Marker,
        epoch: Epoch,
        budget: usize,
    ) -> bool {
        // SAFETY: each pair was scanned in this cycle, so neither object has been swept.
        let is_marked = |address| unsafe { Span::is_marked_at(address, epoch) };
        let release = |value, marker: &mut Marker| {
            if !is_marked(value) {
                marker.tracer.visit(value);
            }
            // Even a marked value spoils the round. A scope of this round can read it through the
            // pair while it is white, and may have shaded it, but spoils nothing until it ends.
            marker.touched = true;
        };
        let mut work = 0;
        while work < budget {
            work += 1;
            if let Some(&(key, value)) = pass.unresolved.get(pass.examined) {
                if is_marked(key) {
                    pass.unresolved.swap_remove(pass.examined);
                    release(value, marker);
                } else {
                    pass.examined += 1;
                }
            } else if let Some((key, value)) = pass
                .arrivals
                .pop()
                .or_else(|| marker.tracer.ephemerons.pop())
            {
                if is_marked(key) {
                    release(value, marker);
                } else {
                    // SAFETY: as above.
                    let key_object = unsafe { Span::of(key) }.start_of(key);
                    pass.values_by_key
                        .entry(key_object)
                        .or_default()
                        .push(value);
                    pass.unresolved.push((key, value));
                    pass.examined += 1;
                    work += 8;
                }
            } else {
                let mut on_mark = |object, tracer: &mut Tracer| {
                    // `remove` hashes its key even if the map is empty.
                    if !pass.values_by_key.is_empty() {
                        let values = pass.values_by_key.remove(&object);
                        tracer.edges.extend(values.into_iter().flatten());
                    }
                };
                let marked = if marker.touched {
                    self.mark_with(marker, epoch, budget, false, &mut on_mark)
                } else {
                    0
                };
                work += marked;
                if marked == 0 {
                    pass.arrivals = std::mem::take(&mut self.grey.ephemerons.lock());
                    if pass.arrivals.is_empty() {
                        return true;
                    }
                }
            }
        }
        false
    }
}
