//! Other crates' containers are traced, rooted and counted as std's are.

use std::hash::RandomState;

use bytes::{Bytes, BytesMut};
use gc_core::Gc;
use hashbrown::{HashMap, HashSet, HashTable};
use indexmap::{IndexMap, IndexSet};
use smallvec::SmallVec;

use super::owned::owned;
use crate::probes::assert_traced;

#[test]
fn keys_and_values_are_traced() {
    assert_traced!(|probe| IndexMap::from([(probe(), probe()), (probe(), probe())]));
    assert_traced!(|probe| IndexSet::from([probe(), probe()]));
    assert_traced!(|probe| HashMap::<_, _, RandomState>::from_iter([(probe(), probe())]));
    assert_traced!(|probe| HashSet::<_, RandomState>::from_iter([probe(), probe()]));
    assert_traced!(|probe| {
        let mut table = HashTable::new();
        table.insert_unique(0, probe(), |&probe| Gc::addr(probe) as u64);
        table
    });
}

#[test]
fn a_small_vector_is_traced_inline_and_spilled() {
    assert_traced!(|probe| SmallVec::<[_; 2]>::from_iter([probe()]));
    assert_traced!(|probe| SmallVec::<[_; 2]>::from_iter([probe(), probe(), probe()]));
}

#[test]
fn maps_count_for_about_their_size() {
    let pairs = || (0..1000u64).map(|number| (number, number));
    for bytes in [
        owned(IndexMap::<_, _>::from_iter(pairs())),
        owned(IndexSet::<_>::from_iter(pairs())),
        owned(HashMap::<_, _, RandomState>::from_iter(pairs())),
        owned(HashSet::<_, RandomState>::from_iter(pairs())),
        owned(HashTable::<(u64, u64)>::with_capacity(1000)),
    ] {
        assert!((16_000..48_000).contains(&bytes), "{bytes}");
    }
}

#[test]
fn a_small_vector_counts_its_buffer_only_once_it_spills() {
    assert_eq!(owned(SmallVec::<[u64; 4]>::from_iter(0..4)), 0);
    assert_eq!(owned(SmallVec::<[u64; 4]>::with_capacity(512)), 4096);
    assert_eq!(owned(SmallVec::from_buf([String::with_capacity(64)])), 64);
}

#[test]
fn bytes_count_unless_they_are_shared_or_static() {
    let buffer = || Bytes::from(vec![0; 4096]);
    assert_eq!(owned(buffer()), 4096);
    assert_eq!(owned(BytesMut::with_capacity(4096)), 4096);
    assert_eq!(owned(Bytes::from_static(&[0; 4096])), 0);
    let shared = buffer();
    assert_eq!(owned(shared.clone()), 0);
}
