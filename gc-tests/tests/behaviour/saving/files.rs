//! Files in format 1. Users have stored such files, so these never change: a new format adds its own.

use std::collections::BTreeMap;

use gc_core::{
    Ephemeron, Gc, GcCell, GcMap, GcMutex, GcOnce, GcSlice, GcStr, GcVec, Heap, Identity, Late,
    Mutator, Save, Saved, StrObject, Trace, Weak, WeakKeyMap, WeakSet, WeakValueMap,
};

pub const POSTCARD: &[u8] = include_bytes!("format-1.postcard");

pub fn read_json() -> &'static str {
    include_str!("format-1.json").trim_end()
}

#[derive(Clone, Copy, Trace, Save)]
enum Value<'gc> {
    Nil,
    Number(f64),
    Sample { sample: Gc<'gc, Sample<'gc>> },
}

/// Has one of each type that the format describes.
#[derive(Trace, Save)]
pub struct Sample<'gc> {
    plain: (u8, i64, String, [bool; 2], BTreeMap<char, Option<u32>>),
    itself: Late<'gc, Self>,
    name: GcStr<'gc>,
    text: Gc<'gc, str>,
    numbers: Gc<'gc, [u16]>,
    row: GcSlice<'gc, Value<'gc>, GcStr<'gc>>,
    cell: GcCell<Value<'gc>>,
    once: [GcOnce<Gc<'gc, u8>>; 2],
    mutex: GcMutex<'gc, Vec<Value<'gc>>>,
    vec: GcVec<'gc, Value<'gc>>,
    map: GcMap<'gc, Identity<'gc, u8>, Value<'gc>>,
    weak: Weak<'gc, u8>,
    pair: Ephemeron<'gc, u8, str>,
    strings: WeakSet<'gc, StrObject>,
    by_key: WeakKeyMap<'gc, u8, str>,
    by_value: WeakValueMap<'gc, u8, u8>,
}

fn sample<'gc>(cx: &Mutator<'gc>) -> Gc<'gc, Sample<'gc>> {
    let (byte, text, strings) = (cx.alloc(7u8), cx.alloc_str("text"), WeakSet::new());
    let name = strings.intern(cx, "name");
    let sample = cx.new_cyclic(|itself| Sample {
        plain: (
            1,
            -2,
            "three".into(),
            [true, false],
            [('a', Some(4)), ('b', None)].into(),
        ),
        itself,
        name,
        text,
        numbers: cx.alloc_slice([5, 600]),
        row: cx.alloc_with_header(name, [Value::Nil, Value::Number(0.5)]),
        cell: GcCell::new(Value::Nil),
        once: Default::default(),
        mutex: GcMutex::new(cx, Vec::new()),
        vec: GcVec::new(),
        map: GcMap::new(),
        weak: cx.downgrade(byte),
        pair: Ephemeron::new(cx, byte, text),
        strings,
        by_key: WeakKeyMap::new(),
        by_value: WeakValueMap::new(),
    });
    let value = Value::Sample { sample };
    sample.cell.set(cx, value);
    sample.once[0].set(cx, byte).unwrap();
    sample.mutex.lock(cx).push(value);
    sample.vec.push(cx, value);
    sample.map.insert(cx, Identity(byte), value);
    sample.by_key.insert(cx, byte, text);
    sample.by_value.insert(cx, 8, byte);
    sample
}

#[track_caller]
fn assert_is_stored(saved: &Saved<Gc<'static, Sample<'static>>>) {
    assert_eq!(serde_json::to_string(saved).unwrap(), read_json());
    assert_eq!(postcard::to_stdvec(saved).unwrap(), POSTCARD);
}

#[test]
fn the_sample_is_written_as_its_files_are() {
    assert_is_stored(&Heap::new().enter(|cx| cx.save(&sample(cx))).unwrap());
}

#[test]
fn each_file_loads_as_the_sample() {
    let from_json = serde_json::from_str(read_json()).unwrap();
    for saved in [from_json, postcard::from_bytes(POSTCARD).unwrap()] {
        Heap::new().enter(|cx| {
            let sample = cx.load::<Gc<Sample>>(saved).unwrap();
            assert!(Gc::ptr_eq(Late::gc(sample.itself), sample) && sample.numbers[1] == 600);
            assert_is_stored(&cx.save(&sample).unwrap());
        });
    }
}
