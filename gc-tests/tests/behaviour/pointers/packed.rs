//! Enums in one word, and which cells take no lock.

use std::thread;

use gc_core::{
    CellAlign, Ephemeron, Gc, GcAny, GcCell, GcMutex, GcSlice, GcStr, GcVec, Identical, Identity,
    Pack, Packed, Stash, Trace, Weak, project,
};

use super::support::{Token, Tokens, busy_heap, every_step, manual_heap};
use crate::bounds::{Watchdog, until_cycles};

#[derive(Clone, Copy, Debug, Default, PartialEq, Trace, Pack)]
enum Plain {
    #[default]
    Nil,
    Eof,
    Bool(bool),
    Char(char),
    I8(i8),
    I16(i16),
    Float(f64),
    I32(i32),
    U8(u8),
    U16(u16),
    U32 {
        value: u32,
    },
    F32(f32),
}

/// As many kinds of pointer as fit.
#[derive(Clone, Copy, Trace, Pack)]
enum Value<'gc> {
    Float(f64),
    Token(Gc<'gc, Token>),
    Int(i32),
    Byte(Gc<'gc, u8>),
    Text(GcStr<'gc>),
    Row(GcSlice<'gc, Word<'gc>>),
    Table(GcMutex<'gc, Vec<Word<'gc>>>),
    Any(GcAny<'gc>),
    Weak(Weak<'gc, Token>),
    Note(Ephemeron<'gc, Token, Token>),
    Key(Identity<'gc, Token>),
    List(Gc<'gc, GcVec<'gc, Word<'gc>>>),
    Cell(Gc<'gc, GcCell<Word<'gc>>>),
    Third(Gc<'gc, Token>),
    Second(Gc<'gc, Token>),
    Last(Gc<'gc, Token>),
    Nil,
}

type Word<'gc> = Packed<Value<'gc>>;

const _: () = assert!(size_of::<Option<Word>>() == 8 && GcCell::<Option<Word>>::IS_LOCK_FREE);

#[test]
fn every_small_value_comes_back_at_its_extremes() {
    use Plain::*;
    let values = [
        [Nil, Eof],
        [Bool(false), Bool(true)],
        [Char('\0'), Char(char::MAX)],
        [I8(i8::MIN), I8(i8::MAX)],
        [I16(i16::MIN), I16(-1)],
        [I32(i32::MIN), I32(-1)],
        [I32(0), I32(i32::MAX)],
        [U8(u8::MAX), U16(u16::MAX)],
        [U32 { value: 0 }, U32 { value: u32::MAX }],
        [F32(f32::MIN), Float(0.0)],
    ];
    let values = values.as_flattened();
    for (index, &value) in values.iter().enumerate() {
        let packed = Packed::new(value);
        assert_eq!(packed.get(), value);
        let is_same = |&other: &Plain| packed.is_identical(&other.into());
        assert_eq!(values.iter().position(is_same), Some(index));
    }
    assert_eq!(format!("{:?}", Packed::<Plain>::default()), "Nil");
}

#[test]
fn every_float_stays_a_float_and_only_a_nan_may_lose_its_sign() {
    for top in 0..=u64::from(u16::MAX) {
        for rest in [0, 1, 0x1234_5678_9abc, (1 << 48) - 1] {
            let stored = f64::from_bits(top << 48 | rest);
            let Value::Float(found) = Word::new(Value::Float(stored)).get() else {
                panic!("{:#x} is no longer a float", stored.to_bits());
            };
            let may_differ = u64::from(stored.is_nan()) << 63;
            assert_eq!((stored.to_bits() ^ found.to_bits()) & !may_differ, 0);
        }
    }
}

#[test]
fn number_with_an_objects_address_in_its_bits_keeps_nothing_alive() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let _root = heap.enter(|cx| {
        let address = Gc::addr(cx.alloc(tokens.make())) as u64;
        let float = |top: u64| Value::Float(f64::from_bits(top << 48 | address));
        let floats = (0..16).chain(0xfff0..=0xffff).map(float);
        let numbers = floats.chain([Value::Int(address as i32)]);
        cx.root(cx.alloc(Vec::from_iter(numbers.map(Word::new))))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn every_kind_of_pointer_is_traced_and_comes_back_in_a_later_scope() {
    let (heap, tokens) = (manual_heap(), Tokens::default());
    let words: Stash<[Word; 14]> = heap.enter(|cx| {
        let token = || cx.alloc(tokens.make());
        let word = || Word::new(Value::Token(token()));
        let (first, list) = (token(), cx.alloc(GcVec::new()));
        list.push(cx, word());
        let values = [
            Value::Token(first),
            Value::List(list),
            Value::Row(cx.alloc_with_header((), [word()])),
            Value::Table(GcMutex::new(cx, vec![word()])),
            Value::Any(cx.alloc_any(tokens.make())),
            Value::Note(Ephemeron::new(cx, first, token())),
            Value::Key(Identity(token())),
            Value::Cell(cx.alloc(GcCell::new(word()))),
            Value::Third(token()),
            Value::Second(token()),
            Value::Last(token()),
            Value::Byte(project!(cx.alloc(([0u8, 11], tokens.make())), .0[1])),
            Value::Text(cx.alloc_thin_str("twelve chars")),
            Value::Weak(cx.downgrade(token())),
        ];
        cx.stash(values.map(Word::new))
    });
    assert_eq!(tokens.alive_after_collecting(&heap), tokens.made() - 1);
    heap.enter(|cx| {
        let id = |word: Word| match word.get() {
            Value::Token(token) => token.id,
            _ => panic!("it is not a token"),
        };
        let found = words.get(cx).map(|word| match word.get() {
            Value::Token(token) => token.id,
            Value::List(list) => id(list.get(0).unwrap()),
            Value::Row(row) => id(row[0]),
            Value::Table(table) => id(table.read(cx)[0]),
            Value::Any(any) => any.downcast::<Token>().unwrap().id,
            Value::Note(note) => note.upgrade(cx).unwrap().1.id,
            Value::Key(key) => key.id,
            Value::Cell(cell) => id(cell.get()),
            Value::Third(token) => token.id + 100,
            Value::Second(token) => token.id + 200,
            Value::Last(token) => token.id + 300,
            Value::Byte(byte) => usize::from(*byte),
            Value::Text(text) => text.len(),
            Value::Weak(weak) => weak.upgrade(cx).map_or(13, |token| token.id + 400),
            Value::Float(_) | Value::Int(_) | Value::Nil => panic!("it is not a pointer"),
        });
        assert_eq!(found, [0, 1, 2, 3, 4, 5, 6, 7, 108, 209, 310, 11, 12, 13]);
    });
    drop(words);
    assert_eq!(tokens.alive_after_collecting(&heap), 0);
}

#[test]
fn packed_pointer_moved_behind_the_marker_survives() {
    for step in every_step() {
        for (from, to) in [(0, 1), (1, 0)] {
            let (heap, tokens) = (manual_heap(), Tokens::default());
            let cells = heap.enter(|cx| {
                let cells = [(); 2].map(|()| cx.alloc(GcCell::new(Word::new(Value::Nil))));
                cells[from].set(cx, Value::Last(cx.alloc(tokens.make())).into());
                cx.stash(cells)
            });
            step.interrupt(&heap, || {
                heap.enter(|cx| {
                    let cells = cells.get(cx);
                    cells[to].set(cx, cells[from].swap(cx, Value::Float(0.5).into()));
                });
            });
            assert_eq!((heap.stats().cycles, tokens.alive()), (1, 1), "{step:?}");
        }
    }
}

#[test]
fn threads_count_through_one_cell_whose_kind_changes_while_cycles_end() {
    let (_watchdog, heap) = (Watchdog::start(), busy_heap());
    let cell = heap.enter(|cx| cx.root(cx.alloc(GcCell::new(Word::new(Value::Int(0))))));
    let count = |word: Word| match word.get() {
        Value::Int(count) => count,
        Value::Float(count) => count as i32,
        Value::Any(count) => *count.downcast().unwrap(),
        _ => panic!("it was never stored"),
    };
    let add_one = || {
        heap.request_collection();
        cell.with(|cx, cell| {
            let next = |old| match count(old) + 1 {
                new if new % 3 == 0 => Value::Int(new),
                new if new % 3 == 1 => Value::Float(new.into()),
                new => Value::Any(cx.alloc_any(new)),
            };
            let mut old = cell.get();
            while let Err(found) = cell.compare_exchange(cx, old, next(old).into()) {
                old = found;
            }
        });
    };
    let add = || until_cycles(&heap, 20).map(|()| add_one()).count();
    let added = thread::scope(|threads| {
        let other = threads.spawn(add);
        add() + other.join().unwrap()
    });
    assert_eq!(cell.with(|_, cell| count(cell.get())) as usize, added);
}

#[test]
fn constant_says_whether_a_cell_is_lock_free_wherever_it_lies() {
    #[derive(Clone, Copy, Default, Trace)]
    struct Halves(u32, u32);

    fn check<T: CellAlign + Copy + Default>() -> bool {
        #[derive(Default)]
        #[repr(C, align(64))]
        struct Shifted<T: CellAlign + Copy + Default>(u8, GcCell<T>);
        let (promised, shifted) = (GcCell::<T>::IS_LOCK_FREE, Shifted::<T>::default());
        assert_eq!(shifted.1.is_lock_free(), promised);
        promised
    }
    assert!(check::<u8>() && check::<Option<u32>>() && check::<Halves>());
    assert!(check::<Packed<Plain>>() && check::<Option<Gc<u8>>>());
    assert!(!check::<(u32, u32)>() && !check::<[u8; 3]>() && !check::<Option<u128>>());
    assert!(!check::<Option<Gc<str>>>());
    let is_wide = cfg!(any(
        target_arch = "x86_64",
        target_arch = "aarch64",
        target_family = "wasm"
    ));
    assert_eq!(GcCell::<Plain>::IS_LOCK_FREE, is_wide);
}
