//! The stored form: a tuple of a name, a version, the root and a sequence of objects.
//!
//! No type is named. Each object is pointed to by the root or by an earlier one, and that pointer's
//! type says how to read it. So both directions learn of the types as they go, by visiting.

use std::collections::HashMap;
use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, SeqAccess};
use serde::ser::{self, SerializeSeq};
use serde::{Deserializer, Serialize, Serializer};

use super::error::fault;
use super::graph::Graph;
use super::{Flat, Id, Object, Save, Visitor};

const NAME: &str = "gc-core graph";
/// Any change to what is stored for any type needs a new one.
const VERSION: u32 = 1;

pub(super) fn write<T: Save<'static>, W: Serializer>(
    graph: &Graph<'static>,
    serializer: W,
) -> Result<W::Ok, W::Error> {
    let objects = Objects::<T>(graph, PhantomData);
    (NAME, VERSION, graph.root::<T>(), objects).serialize(serializer)
}

struct Objects<'a, T>(&'a Graph<'static>, PhantomData<T>);

impl<T: Save<'static>> Serialize for Objects<'_, T> {
    fn serialize<W: Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        let graph = self.0;
        let mut sequence = serializer.serialize_seq(Some(graph.len()))?;
        let mut writer = Writer {
            graph,
            by_kind: vec![None; graph.kind_count()],
            unknown_kinds: graph.kind_count(),
        };
        T::__visit(graph.root::<T>(), &mut writer).map_err(ser::Error::custom)?;
        for id in (0..graph.len()).map(Id::at) {
            let write = writer.by_kind[graph.kind_number_of(id) as usize];
            write.expect("an earlier object points to it")(&mut writer, id, &mut sequence)?;
        }
        sequence.end()
    }
}

type Write<'a, Q> = fn(&mut Writer<'a, Q>, Id, &mut Q) -> Result<(), <Q as SerializeSeq>::Error>;

struct Writer<'a, Q: SerializeSeq> {
    graph: &'a Graph<'static>,
    by_kind: Vec<Option<Write<'a, Q>>>,
    unknown_kinds: usize,
}

impl<Q: SerializeSeq> Writer<'_, Q> {
    fn write<P: Object<'static>>(&mut self, id: Id, sequence: &mut Q) -> Result<(), Q::Error> {
        let body = self.graph.body::<P>(id);
        if self.unknown_kinds > 0 {
            P::visit_body(body, self).map_err(ser::Error::custom)?;
        }
        sequence.serialize_element(body)
    }
}

impl<Q: SerializeSeq> Visitor<'static> for Writer<'_, Q> {
    #[inline]
    fn pointer<P: Object<'static>>(&mut self, id: Id) -> super::Result {
        let known = &mut self.by_kind[self.graph.kind_number_of(id) as usize];
        self.unknown_kinds -= usize::from(known.replace(Self::write::<P>).is_none());
        Ok(())
    }
}

pub(super) fn read<'de, T: Save<'static>, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Graph<'static>, D::Error> {
    deserializer.deserialize_tuple(4, Whole::<T>(PhantomData))
}

struct Whole<T>(PhantomData<T>);

impl<'de, T: Save<'static>> de::Visitor<'de> for Whole<T> {
    type Value = Graph<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a saved graph: its name, version, root and objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Self::Value, A::Error> {
        let missing = |part| de::Error::invalid_length(part, &self);
        if parts.next_element::<String>()?.ok_or_else(|| missing(0))? != NAME {
            return Err(de::Error::custom(format_args!(
                "this is not a saved graph, which starts with \"{NAME}\""
            )));
        }
        let version: u32 = parts.next_element()?.ok_or_else(|| missing(1))?;
        if version != VERSION {
            return Err(de::Error::custom(format_args!(
                "the graph was saved in format {version}, and this build reads format {VERSION}"
            )));
        }
        let root = Root::<T>(parts.next_element()?.ok_or_else(|| missing(2))?);
        parts.next_element_seed(root)?.ok_or_else(|| missing(3))
    }
}

/// Reads the objects that follow it.
struct Root<T: Save<'static>>(Flat<T>);

impl<'de, T: Save<'static>> DeserializeSeed<'de> for Root<T> {
    type Value = Graph<'static>;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Self::Value, D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de, T: Save<'static>> de::Visitor<'de> for Root<T> {
    type Value = Graph<'static>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a sequence of objects")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut objects: A) -> Result<Self::Value, A::Error> {
        let mut reader = Reader::<A> {
            graph: Graph::default(),
            by_kind: Vec::new(),
            ahead: HashMap::new(),
        };
        T::__visit(&self.0, &mut reader).map_err(de::Error::custom)?;
        reader.graph.put_root::<T>(self.0);
        while let Some(id) = reader.graph.next_without_body() {
            let read = reader.by_kind[reader.graph.kind_number_of(id) as usize];
            read(&mut reader, id, &mut objects)?;
        }
        objects.next_element_seed(Surplus(Id::at(reader.graph.len())))?;
        match reader.ahead.into_keys().min_by_key(|id| id.index()) {
            Some(id) => Err(dangling(id)),
            None => Ok(reader.graph),
        }
    }
}

fn dangling<E: de::Error>(id: Id) -> E {
    E::custom(format_args!("a pointer leads to {id}, which is missing"))
}

/// Refuses an object, whose type is unknown, without reading it.
struct Surplus(Id);

impl<'de> DeserializeSeed<'de> for Surplus {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, _: D) -> Result<(), D::Error> {
        let message = format_args!("nothing before {} points to it", self.0);
        Err(de::Error::custom(message))
    }
}

type Read<'de, A> = fn(&mut Reader<'de, A>, Id, &mut A) -> Result<(), <A as SeqAccess<'de>>::Error>;

struct Reader<'de, A: SeqAccess<'de>> {
    graph: Graph<'static>,
    by_kind: Vec<Read<'de, A>>,
    /// The kinds of objects that were mentioned before a lower number was. So no number in the
    /// input decides how much is allocated.
    ahead: HashMap<Id, u32>,
}

impl<'de, A: SeqAccess<'de>> Reader<'de, A> {
    fn read<P: Object<'static>>(&mut self, id: Id, objects: &mut A) -> Result<(), A::Error> {
        let body = objects.next_element()?.ok_or_else(|| dangling(id))?;
        P::visit_body(&body, self).map_err(de::Error::custom)?;
        self.graph.put_body::<P>(body);
        Ok(())
    }
}

impl<'de, A: SeqAccess<'de>> Visitor<'static> for Reader<'de, A> {
    fn pointer<P: Object<'static>>(&mut self, id: Id) -> super::Result {
        let kind = self.graph.kind_number::<P>();
        if kind as usize == self.by_kind.len() {
            self.by_kind.push(Self::read::<P>);
        }
        let known = if id.index() < self.graph.len() {
            self.graph.kind_number_of(id)
        } else if id.index() == self.graph.len() {
            self.graph.add(kind)?;
            while !self.ahead.is_empty()
                && let Some(next) = self.ahead.remove(&Id::at(self.graph.len()))
            {
                self.graph.add(next)?;
            }
            kind
        } else if id == Id::DEAD {
            return Err(fault!("a pointer that is not weak leads to {id}"));
        } else {
            *self.ahead.entry(id).or_insert(kind)
        };
        self.graph.expect_same(id, known, kind)
    }
}
