//! Live objects and bytes, by type.

use std::cmp::Reverse;
use std::fmt;

use crate::Heap;
use crate::walk::{Detail, Gaps, Object, Visitor, is_vague, may_be_part_of, shown_name};

/// What the roots reach, by type. It prints as a table.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Census {
    /// Largest first, charged bytes included.
    pub types: Vec<TypeCount>,
    /// What could not be counted.
    pub gaps: Gaps,
}

/// One row of a [`Census`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TypeCount {
    /// As [`std::any::type_name`] gives it. A container and all the objects that it is made of share
    /// a row, with a name such as `GcMap<u32, f64>`.
    pub name: &'static str,
    /// How many objects have this type.
    pub objects: u64,
    /// The size of their slots.
    pub bytes: u64,
    /// What they own outside the heap: in std's types, and by their [`Charge`](crate::Charge)s.
    pub charged_bytes: u64,
    /// The address of the first that was met, for [`Heap::why_alive`].
    pub example: usize,
}

impl Census {
    /// The row for `T`, if any is alive. Lifetimes make no difference.
    pub fn of<T: ?Sized>(&self) -> Option<&TypeCount> {
        let name = shown_name(std::any::type_name::<T>());
        self.types.iter().find(|row| row.name == name)
    }

    /// The objects of all types.
    pub fn objects(&self) -> u64 {
        self.types.iter().map(|row| row.objects).sum()
    }

    /// The bytes of all types, in the heap.
    pub fn bytes(&self) -> u64 {
        self.types.iter().map(|row| row.bytes).sum()
    }

    /// The charged bytes of all types.
    pub fn charged_bytes(&self) -> u64 {
        self.types
            .iter()
            .fold(0, |sum, row| sum.saturating_add(row.charged_bytes))
    }
}

impl fmt::Display for Census {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "   objects        bytes      charged  type")?;
        let columns = |objects, bytes, charged| format!("{objects:>10} {bytes:>12} {charged:>12}");
        for row in &self.types {
            let numbers = columns(row.objects, row.bytes, row.charged_bytes);
            writeln!(f, "{numbers}  {}", row.name)?;
        }
        let totals = columns(self.objects(), self.bytes(), self.charged_bytes());
        write!(f, "{totals}  total")?;
        self.gaps.append_to(f)
    }
}

/// By type number.
#[derive(Default)]
struct Counter {
    rows: Vec<TypeCount>,
    charged: Vec<u64>,
}

impl Visitor for Counter {
    const DETAIL: Detail = Detail::Counts;

    fn charged(&mut self, object: Object, bytes: u64) {
        let row = object.type_number as usize;
        self.charged.resize(self.charged.len().max(row + 1), 0);
        self.charged[row] = self.charged[row].saturating_add(bytes);
    }

    fn counted(&mut self, first: Object, objects: u64) {
        let row = first.type_number as usize;
        if row == self.rows.len() {
            self.rows.push(TypeCount {
                name: first.type_name,
                objects: 0,
                bytes: 0,
                charged_bytes: self.charged.get(row).copied().unwrap_or(0),
                example: first.start.get(),
            });
        }
        self.rows[row].objects += objects;
        self.rows[row].bytes += objects * first.bytes as u64;
    }
}

/// Moves each part whose type does not tell its container to the one row that it can belong to.
fn merge_vague(rows: &mut Vec<TypeCount>) {
    let parts: Vec<_> = rows.extract_if(.., |row| is_vague(row.name)).collect();
    for part in parts {
        let mut fitting = (rows.iter_mut()).filter(|row| may_be_part_of(part.name, row.name));
        if let (Some(row), None) = (fitting.next(), fitting.next()) {
            row.objects += part.objects;
            row.bytes += part.bytes;
            row.charged_bytes = row.charged_bytes.saturating_add(part.charged_bytes);
        } else {
            rows.push(part);
        }
    }
}

impl Heap {
    /// Counts what the roots reach, by type. Objects that only an open scope holds are left out.
    ///
    /// Other threads run on, but no cycle starts or ends until it returns. It may be called inside a
    /// scope. If threads are changing the heap, it counts what it found reachable at some moment of
    /// the call, and can miss an object that they keep moving.
    ///
    /// ```
    /// let heap = gc_core::Heap::new();
    /// let _kept = heap.enter(|cx| cx.root(cx.alloc([cx.alloc(1u64), cx.alloc(2)])));
    /// let census = heap.census();
    /// assert_eq!(census.of::<u64>().map(|row| (row.objects, row.bytes)), Some((2, 16)));
    /// println!("{census}");
    /// ```
    pub fn census(&self) -> Census {
        let mut counter = Counter::default();
        let gaps = self.inspect(&mut counter, |_, gaps| gaps);
        let mut types = counter.rows;
        merge_vague(&mut types);
        let size = |row: &TypeCount| row.bytes.saturating_add(row.charged_bytes);
        types.sort_by_key(|row| (Reverse(size(row)), row.name));
        Census { types, gaps }
    }
}
