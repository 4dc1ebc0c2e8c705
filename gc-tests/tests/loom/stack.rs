use gc_core::{Gc, GcCell, Heap, Mutator, Root, Trace};

#[derive(Trace)]
struct Node<'gc>(u32, Option<Gc<'gc, Node<'gc>>>);
type Stack<'gc> = GcCell<Option<Gc<'gc, Node<'gc>>>>;

fn push<'gc>(cx: &Mutator<'gc>, stack: &Stack<'gc>, value: u32) {
    stack.update(cx, |top| Some(cx.alloc(Node(value, top))));
}

fn pop<'gc>(cx: &Mutator<'gc>, stack: &Stack<'gc>) -> Option<u32> {
    loop {
        let top = stack.get()?;
        if stack.compare_exchange(cx, Some(top), top.1).is_ok() {
            return Some(top.0);
        }
    }
}

#[test]
fn each_value_is_popped_once() {
    let mut model = loom::model::Builder::new();
    (model.preemption_bound, model.max_branches) = (Some(2), 10_000);
    model.check(|| {
        let heap = Heap::new();
        let stack: Root<Stack> = heap.enter(|cx| cx.root(cx.alloc(Stack::new(None))));
        stack.with(|cx, stack| push(cx, &stack, 1));
        heap.request_collection();
        let (other_heap, other_stack) = (heap.clone(), stack.clone());
        let other = loom::thread::spawn(move || {
            while other_heap.step_once(64) {}
            other_stack.with(|cx, stack| pop(cx, &stack))
        });
        stack.with(|cx, stack| push(cx, &stack, 2));
        let mine = stack.with(|cx, stack| pop(cx, &stack));
        assert_eq!(mine.unwrap() + other.join().unwrap().unwrap(), 3);
    });
}
