//! `Heap::write_snapshot`, read back through the file's own description of its fields.

use std::collections::HashSet;
use std::io::{self, Write};

use gc_core::{Ephemeron, Gc, Heap, Trace, Untraced};
use serde_json::Value;

use super::{quiet_heap, rooted_list};

#[derive(Debug)]
pub struct Entry {
    kind: String,
    pub name: String,
    id: u64,
    bytes: u64,
    /// Each edge's name or index, and the position of its target.
    edges: Vec<(String, usize)>,
}

/// Takes a snapshot, and checks that it is consistent.
pub fn read_snapshot(heap: &Heap) -> Vec<Entry> {
    let mut bytes = Vec::new();
    heap.write_snapshot(&mut bytes).unwrap();
    let file: Value = serde_json::from_slice(&bytes).unwrap();
    let meta = &file["snapshot"]["meta"];
    let array = |value: &Value| value.as_array().unwrap().clone();
    let text = |table: &Value, index: u64| table[index as usize].as_str().unwrap().to_owned();
    let (node_fields, edge_fields) = (array(&meta["node_fields"]), array(&meta["edge_fields"]));
    let get = |row: &[Value], fields: &[Value], name: &str| {
        row[fields.iter().position(|field| field == name).unwrap()]
            .as_u64()
            .unwrap()
    };

    let (nodes, edges) = (array(&file["nodes"]), array(&file["edges"]));
    assert_eq!(
        file["snapshot"]["node_count"],
        nodes.len() / node_fields.len()
    );
    assert_eq!(
        file["snapshot"]["edge_count"],
        edges.len() / edge_fields.len()
    );
    let mut edges = edges.chunks(edge_fields.len()).map(|row| {
        let [kind, name, to] =
            ["type", "name_or_index", "to_node"].map(|name| get(row, &edge_fields, name));
        let to = to as usize;
        assert!(to < nodes.len() && to.is_multiple_of(node_fields.len()));
        let name = match text(&meta["edge_types"][0], kind).as_str() {
            "element" => name.to_string(),
            _ => text(&file["strings"], name),
        };
        (name, to / node_fields.len())
    });
    let entries: Vec<_> = nodes
        .chunks(node_fields.len())
        .map(|row| {
            let get = |name| get(row, &node_fields, name);
            Entry {
                kind: text(&meta["node_types"][0], get("type")),
                name: text(&file["strings"], get("name")),
                id: get("id"),
                bytes: get("self_size"),
                edges: (0..get("edge_count"))
                    .map(|_| edges.next().unwrap())
                    .collect(),
            }
        })
        .collect();
    assert_eq!(edges.next(), None);
    let ids: HashSet<_> = entries.iter().map(|entry| entry.id).collect();
    assert_eq!(ids.len(), entries.len());
    entries
}

#[test]
fn empty_heap_has_only_the_node_for_its_roots() {
    let [roots] = &read_snapshot(&Heap::new())[..] else {
        panic!("more than one node")
    };
    assert_eq!(
        (&*roots.kind, &*roots.name, roots.edges.len()),
        ("synthetic", "(roots)", 0)
    );
}

#[test]
fn nodes_and_edges_are_those_of_the_heap() {
    #[derive(Trace)]
    struct Holder<'gc>(
        Gc<'gc, u64>,
        Gc<'gc, u32>,
        Gc<'gc, u64>,
        gc_core::Charge<'gc>,
    );

    let heap = quiet_heap();
    let _kept = heap.enter(|cx| {
        cx.alloc(0i8);
        let (shared, key) = (cx.alloc(1), cx.alloc(2));
        (
            cx.root(cx.alloc(Holder(shared, key, shared, cx.charge(1_000)))),
            cx.stash(Ephemeron::new(cx, key, cx.alloc(3u16))),
        )
    });
    let entries = read_snapshot(&heap);
    let describe = |name: &str| {
        let entry = entries
            .iter()
            .find(|entry| entry.name.contains(name))
            .unwrap();
        let edges = entry
            .edges
            .iter()
            .map(|(edge, to)| format!(", {edge}: {}", entries[*to].name));
        format!(
            "{} of {}{}",
            entry.kind,
            entry.bytes,
            edges.collect::<String>()
        )
    };
    assert_eq!((entries.len(), entries[0].edges.len()), (6, 2));
    assert_eq!(describe("Holder"), "object of 1032, 0: u64, 1: u32, 2: u64");
    assert_eq!(describe("u32"), "object of 4, ephemeron value: u16");
    assert_eq!(describe("u64"), "object of 8");
}

#[test]
fn type_names_stay_text() {
    struct Größe<const A: char, const B: char>;
    type Odd = Untraced<(Größe<'"', '\\'>, Größe<'\n', '<'>, Option<extern "C" fn()>)>;

    let heap = quiet_heap();
    let value: Odd = Untraced((Größe, Größe, None));
    let _kept = heap.enter(|cx| cx.root(cx.alloc(value)));
    assert_eq!(read_snapshot(&heap)[1].name, std::any::type_name::<Odd>());
}

#[test]
fn object_keeps_its_id_from_one_snapshot_to_the_next() {
    let heap = quiet_heap();
    let _kept = heap.enter(|cx| cx.root(cx.alloc(cx.alloc(1u64))));
    let id = || {
        read_snapshot(&heap)
            .into_iter()
            .find(|entry| entry.name == "u64")
            .unwrap()
            .id
    };
    let before = id();
    let _more = rooted_list(&heap, 100);
    heap.collect();
    assert_eq!(id(), before);
}

#[test]
fn error_in_the_last_write_is_returned() {
    let error = Heap::new().write_snapshot(&mut [0u8; 100][..]).unwrap_err();
    assert_eq!(error.kind(), io::ErrorKind::WriteZero);
}

#[test]
fn writer_may_wait_for_a_cycle() {
    struct Collecting<'a>(&'a Heap);
    impl Write for Collecting<'_> {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0.collect();
            Ok(bytes.len())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    let heap = quiet_heap();
    let _kept = rooted_list(&heap, 2_000);
    heap.write_snapshot(Collecting(&heap)).unwrap();
    assert!(heap.stats().cycles > 1);
}
