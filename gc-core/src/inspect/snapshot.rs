//! The heap's graph in V8's `.heapsnapshot` format.
//!
//! It is JSON whose nodes and edges are flat arrays of integers, laid out as `meta` says. A node's
//! edges follow those of the node before it, and name their target by its offset in `nodes`.
//! DevTools reads the file as a stream, so the keys must keep this order.

use std::io::{self, BufWriter, Write};
use std::iter;
use std::ops::ControlFlow;

use crate::Heap;
use crate::walk::{Detail, Edge, Gaps, Link, Object, Visitor};

const META: &str = r#"{
"node_fields":["type","name","id","self_size","edge_count","detachedness"],
"node_types":[["hidden","array","string","object","code","closure","regexp","number","native","synthetic","concatenated string","sliced string","symbol","bigint","object shape"],"string","number","number","number","number"],
"edge_fields":["type","name_or_index","to_node"],
"edge_types":[["context","element","property","internal","hidden","shortcut","weak"],"string_or_number","node"],
"trace_function_info_fields":["function_id","name","script_name","script_id","line","column"],
"trace_node_fields":["id","function_info_index","count","size","children"],
"sample_fields":["timestamp_us","last_assigned_id"],
"location_fields":["object_index","script_id","line","column"]}"#;
const NODE_FIELDS: usize = 6;
const OBJECT_NODE: u32 = 3;
const SYNTHETIC_NODE: u32 = 9;
const ELEMENT_EDGE: u32 = 1;
const INTERNAL_EDGE: u32 = 3;

/// The strings that come before the types' names.
const FIXED_STRINGS: [&str; 2] = ["(roots)", "ephemeron value"];
const ROOTS_NAME: u32 = 0;
const EPHEMERON_NAME: u32 = 1;

/// DevTools keeps every field in 32 bits.
#[derive(Default)]
struct Node {
    name: u32,
    id: u32,
    bytes: u32,
    edges: u32,
}

/// Node 0 stands for the roots, so each object's node is one past its number.
struct Graph {
    nodes: Vec<Node>,
    edges: Vec<(u32, u32, Link)>,
    strings: Vec<&'static str>,
}

impl Visitor for Graph {
    const DETAIL: Detail = Detail::Edges;

    fn edge(&mut self, edge: Edge) -> ControlFlow<()> {
        let Edge { from, to, link, .. } = edge;
        if edge.discovers {
            let name = FIXED_STRINGS.len() + to.type_number as usize;
            self.strings.resize(self.strings.len().max(name + 1), "");
            self.strings[name] = to.type_name;
            self.nodes.push(Node {
                name: name as u32,
                // Objects never move, so this lets DevTools match them between two snapshots.
                id: to.start.get() as u32,
                bytes: to.bytes.try_into().unwrap_or(u32::MAX),
                edges: 0,
            });
        }
        let from = from.map_or(0, |from| from.number + 1);
        self.nodes[from as usize].edges += 1;
        self.edges.push((from, to.number + 1, link));
        ControlFlow::Continue(())
    }

    fn charged(&mut self, object: Object, bytes: u64) {
        let node = &mut self.nodes[object.number as usize + 1];
        node.bytes = node
            .bytes
            .saturating_add(bytes.try_into().unwrap_or(u32::MAX));
    }
}

impl Graph {
    fn new() -> Self {
        Self {
            nodes: vec![Node {
                name: ROOTS_NAME,
                id: 1,
                ..Node::default()
            }],
            edges: Vec::new(),
            strings: FIXED_STRINGS.into(),
        }
    }

    /// Addresses that agree in their low bits get the next ids that are free.
    fn separate_ids(&mut self) {
        let mut by_id: Vec<_> = self.nodes.iter_mut().map(|node| &mut node.id).collect();
        by_id.sort();
        let (mut least, mut left) = (1, by_id.len() as u32);
        for id in by_id {
            left -= 1;
            *id = (*id).clamp(least, u32::MAX - left);
            least = id.saturating_add(1);
        }
    }

    fn write(mut self, out: &mut impl Write) -> io::Result<()> {
        self.separate_ids();
        // It is stable, so an object's pointers stay in the order of its fields.
        self.edges.sort_by_key(|&(from, ..)| from);

        let (nodes, edges) = (self.nodes.len(), self.edges.len());
        writeln!(
            out,
            r#"{{"snapshot":{{"meta":{META},"node_count":{nodes},"edge_count":{edges},"trace_function_count":0}},"#
        )?;
        let kinds = iter::once(SYNTHETIC_NODE).chain(iter::repeat(OBJECT_NODE));
        write_array(out, "nodes", kinds.zip(&self.nodes), |out, (kind, node)| {
            let (name, id, bytes, edges) = (node.name, node.id, node.bytes, node.edges);
            write!(out, "{kind},{name},{id},{bytes},{edges},0")
        })?;
        out.write_all(b",\n")?;
        let by_node = self.edges.chunk_by(|a, b| a.0 == b.0);
        let indexed = by_node.flat_map(|edges| (0u32..).zip(edges));
        write_array(out, "edges", indexed, |out, (index, &(_, to, link))| {
            let (kind, name) = match link {
                Link::Ephemeron => (INTERNAL_EDGE, EPHEMERON_NAME),
                Link::Root | Link::Pointer => (ELEMENT_EDGE, index),
            };
            write!(out, "{kind},{name},{}", to as usize * NODE_FIELDS)
        })?;
        out.write_all(b",\n")?;
        writeln!(
            out,
            r#""trace_function_infos":[],"trace_tree":[],"samples":[],"locations":[],"#
        )?;
        write_array(out, "strings", self.strings, |out, text| {
            write!(out, "\"{}\"", json_escape::escape_str(text))
        })?;
        out.write_all(b"}\n")
    }
}

fn write_array<W: Write, T>(
    out: &mut W,
    key: &str,
    rows: impl IntoIterator<Item = T>,
    mut write_row: impl FnMut(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    write!(out, "\"{key}\":[")?;
    for (index, row) in rows.into_iter().enumerate() {
        if index > 0 {
            out.write_all(b",\n")?;
        }
        write_row(out, row)?;
    }
    out.write_all(b"]")
}

impl Heap {
    /// Writes what the roots reach in V8's `.heapsnapshot` format, which the Memory panel of Chrome's
    /// DevTools loads. It holds types, sizes and pointers, and none of the objects' data.
    ///
    /// The graph is read beside other threads as [`census`](Self::census) reads it. The collector is
    /// free again before the first write, and writes are buffered.
    ///
    /// ```no_run
    /// # let heap = gc_core::Heap::new();
    /// heap.write_snapshot(std::fs::File::create("app.heapsnapshot")?)?;
    /// # Ok::<(), std::io::Error>(())
    /// ```
    ///
    /// # Errors
    ///
    /// Any from `out`.
    pub fn write_snapshot(&self, out: impl Write) -> io::Result<Gaps> {
        let mut graph = Graph::new();
        let gaps = self.inspect(&mut graph, |_, gaps| gaps);
        let mut out = BufWriter::new(out);
        graph.write(&mut out)?;
        out.flush()?;
        Ok(gaps)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_ids_that_collide_are_changed() {
        let mut graph = Graph::new();
        let ids = [64, 64, 65, 4096, u32::MAX, u32::MAX];
        graph.nodes.extend(ids.map(|id| Node {
            id,
            ..Node::default()
        }));
        graph.separate_ids();
        let ids: Vec<_> = graph.nodes.iter().map(|node| node.id).collect();
        assert_eq!(ids, [1, 64, 65, 66, 4096, u32::MAX - 1, u32::MAX]);
    }
}
