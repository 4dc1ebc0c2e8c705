//! Names a container, and the objects that it is made of, as its users know it.
//!
//! It goes by the text of `type_name`. Users cannot name a private type of `collections`, so whatever
//! mentions one is part of a container, and its module says which.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};

use crate::process::fork::Pass;

const COLLECTIONS: &str = "gc_core::collections::";

/// A module, the containers that it serves, and their parameters but for the hasher. A container may
/// be built on those that come after it.
const CONTAINERS: [(&str, &[&str], usize); 6] = [
    ("ordered::btree::", &["GcBTreeMap"], 2),
    ("ordered::index::", &["GcIndexMap"], 2),
    ("ordered::", &["GcBTreeMap", "GcIndexMap"], 2),
    ("map::", &["GcMap"], 2),
    ("hashed::", &["GcMap"], 2),
    ("vec::", &["GcVec"], 1),
];

/// For a part that does not tell its container's parameters, or which of two containers it is in.
const UNKNOWN: &str = "..";
const EITHER: &str = " or ";

/// A type of `collections` within a name.
struct Mention<'a> {
    /// From `collections` on.
    path: &'a str,
    arguments: Vec<&'a str>,
}

impl Mention<'_> {
    fn is_private(&self) -> bool {
        let name = self.path.rsplit("::").next().unwrap_or_default();
        !(["Gc", "Weak"].iter().any(|start| name.starts_with(start))
            || ["Iter", "Cursor"].iter().any(|end| name.ends_with(end)))
    }
}

fn mentions(name: &str) -> impl Iterator<Item = Mention<'_>> {
    name.match_indices(COLLECTIONS).map(|(at, _)| {
        let rest = &name[at + COLLECTIONS.len()..];
        let is_past = |letter: char| !letter.is_alphanumeric() && !"_:".contains(letter);
        let (path, rest) = rest.split_at(rest.find(is_past).unwrap_or(rest.len()));
        let arguments = rest.strip_prefix('<').map(arguments).unwrap_or_default();
        Mention { path, arguments }
    })
}

fn is_part(name: &str) -> bool {
    mentions(name).any(|mention| mention.is_private())
}

/// The types up to the bracket that closes a list.
fn arguments(list: &str) -> Vec<&str> {
    let (mut found, mut start, mut depth) = (Vec::new(), 0, 0);
    for (at, letter) in list.char_indices() {
        match letter {
            '<' | '(' | '[' => depth += 1,
            '>' if list[..at].ends_with('-') => {}
            '>' | ')' | ']' if depth > 0 => depth -= 1,
            ',' | '>' if depth == 0 => {
                found.push(list[start..at].trim());
                start = at + 1;
                if letter == '>' {
                    break;
                }
            }
            _ => {}
        }
    }
    found.retain(|argument| !argument.starts_with('\''));
    found
}

/// What a vector's segment, page or spine holds in the end. Each is a row of optional cells.
fn element(part: &str) -> Option<&str> {
    let options = part.match_indices("Option<");
    (options.filter_map(|(at, open)| arguments(&part[at + open.len()..]).pop()))
        .find(|held| !is_part(held))
}

fn container_of(name: &str) -> Option<String> {
    let mut own: Vec<_> = mentions(name).filter(Mention::is_private).collect();
    if own.is_empty() && name.starts_with(COLLECTIONS) {
        own.extend((mentions(name).next()).filter(|outermost| outermost.path.contains("::Gc")));
    }
    let (_, containers, parameters) = (CONTAINERS.iter())
        .find(|(module, ..)| own.iter().any(|mention| mention.path.starts_with(module)))?;
    let are_users = |all: &&[&str]| !all.iter().any(|argument| is_part(argument));
    let arguments = (own.iter())
        .find_map(|mention| mention.arguments.get(..*parameters).filter(are_users))
        .map(|all| all.join(", "));
    let element = || element(name).filter(|_| *parameters == 1);
    let arguments = arguments.as_deref().or_else(element).unwrap_or(UNKNOWN);
    let name = |container| format!("{container}<{arguments}>");
    Some(containers.iter().map(name).collect::<Vec<_>>().join(EITHER))
}

/// What to call objects of the type that `type_name` gives this name.
pub(crate) fn shown_name(name: &'static str) -> &'static str {
    /// They last as long as the process, which has only so many types.
    static NAMES: Mutex<BTreeSet<&str>> = Mutex::new(BTreeSet::new());
    let Some(container) = container_of(name) else {
        return name;
    };
    let _pass = Pass::for_lock();
    let mut names = NAMES.lock().unwrap_or_else(PoisonError::into_inner);
    names.get(&*container).copied().unwrap_or_else(|| {
        let name = container.leak();
        names.insert(name);
        name
    })
}

/// Whether a part whose name is `vague` may belong to the container that is called `exact`.
pub(crate) fn may_be_part_of(vague: &str, exact: &str) -> bool {
    let fits = |choice: &str| match choice.strip_suffix("..>") {
        Some(container) => exact.starts_with(container),
        None => choice == exact,
    };
    is_vague(vague) && !is_vague(exact) && vague.split(EITHER).any(fits)
}

pub(crate) fn is_vague(name: &str) -> bool {
    name.contains(EITHER) || name.ends_with("<..>")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(name: &str) -> Option<String> {
        container_of(&name.replace('@', COLLECTIONS))
    }

    #[test]
    fn arguments_may_hold_any_bracket() {
        let name = "[@hashed::Link<'_, @hashed::Entry<(u8, [u8; 2]), fn(u8, u8) -> A<u8>>>; 16]";
        let expected = "GcMap<(u8, [u8; 2]), fn(u8, u8) -> A<u8>>";
        assert_eq!(shown(name).unwrap(), expected);
    }

    #[test]
    fn users_types_that_mention_a_container_keep_their_names() {
        for name in ["(@vec::GcVec<'_, u8>, u8)", "@map::iter::MapCursor", "u8"] {
            assert_eq!(shown(name), None);
        }
    }

    #[test]
    fn part_that_does_not_tell_its_container_fits_each_that_it_could_be_in() {
        let entry = shown("@ordered::Entry<u8, i8>").unwrap();
        let words = shown("(@ordered::index::Bits, [@ordered::index::Word])").unwrap();
        let fits = |exact| [&entry, &words].map(|vague| may_be_part_of(vague, exact));
        assert_eq!(fits("GcBTreeMap<u8, i8>"), [true, false]);
        assert_eq!(fits("GcIndexMap<u8, i8>"), [true, true]);
        assert_eq!(fits("GcIndexMap<u8, u8>"), [false, true]);
        assert_eq!(fits(&words), [false, false]);
    }
}
