//! The standard library's sort, for a comparator that cannot be trusted.

use std::cell::Cell;
use std::cmp::Ordering;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use crate::{Fallible, fail};

thread_local! {
    /// Set while `sort_by` runs and its comparator does not. A panic then is about the order.
    static IS_IN_SORT: Cell<bool> = const { Cell::new(false) };
}

/// Fails if `compare` does, or if `sort_by` notices that it is not a total order.
pub fn try_sort_by<T>(
    items: &mut [T],
    mut compare: impl FnMut(&T, &T) -> Fallible<Ordering>,
) -> Fallible {
    silence_panics_about_order();
    let mut outcome = Ok(());
    let until_failure = |a: &T, b: &T| {
        if outcome.is_err() {
            return Ordering::Equal;
        }
        IS_IN_SORT.set(false);
        let order = compare(a, b);
        IS_IN_SORT.set(true);
        order.unwrap_or_else(|error| {
            outcome = Err(error);
            Ordering::Equal
        })
    };
    let sorted = panic::catch_unwind(AssertUnwindSafe(|| items.sort_by(until_failure)));
    match (sorted, IS_IN_SORT.replace(false)) {
        (Ok(()), _) => outcome,
        (Err(_), true) => outcome.and(fail("the comparator is not a total order")),
        (Err(bug), false) => panic::resume_unwind(bug),
    }
}

fn silence_panics_about_order() {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            if !IS_IN_SORT.get() {
                report(info);
            }
        }));
    });
}
