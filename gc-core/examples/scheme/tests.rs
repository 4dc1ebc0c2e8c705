use std::path::Path;
use std::{env, fs, io, process};

use gc_core::{Gogc, Heap};

use crate::reader::MAX_NESTING;
use crate::{Fallible, interpret, on_deep_stack, run_file};

const IOTA: &str = "(define iota (lambda (n acc) (if (= n 0) acc (iota (- n 1) (cons n acc)))))";
const TOO_DEEP: &str = "recursion is more than 250000 deep";

fn run_on(heap: &Heap, source: &str) -> Fallible<String> {
    let mut printed = Vec::new();
    on_deep_stack(|| interpret(heap, source, &mut printed))?;
    Ok(String::from_utf8(printed).unwrap().trim_end().into())
}

fn run(source: &str) -> Fallible<String> {
    run_on(&Heap::new(), &format!("{IOTA} {source}"))
}

#[track_caller]
fn assert_fails(source: &str, message: &str) {
    assert_eq!(
        run(source),
        Err(format!("line 1: {message}").into()),
        "{source:.200}"
    );
}

#[test]
fn expressions_have_their_values_with_or_without_collection() {
    let cases = [
        ("(list (+ 1 2) (- 1 2.5) (* 3 4) (% -7 3))", "(3 -1.5 12 2)"),
        ("(list (< 1 2.0) (= 1 1.0) (= 'a 'b))", "(true true false)"),
        ("(list (if '() 1 2) (if #f 1 2) (if #f 1))", "(1 2 ())"),
        ("(let ((a 1) (b (+ a 1))) (set! a 5) (cons a b))", "(5 . 2)"),
        ("(((lambda (a) (lambda (b) (- a b))) 5) 3)", "2"),
        ("(begin (define a '(1 (x))) (car (cdr a)))", "(x)"),
        ("(list (null? '()) (length '(1 2)))", "(true 2)"),
        ("(apply list '(1 2 3 4 5 6))", "(1 2 3 4 5 6)"),
        ("(map (lambda (a) (list a)) '(1 2))", "((1) (2))"),
        ("(sort - '(3 1 2))", "(1 2 3)"),
        ("(sort (lambda (a b) 0) '(3 1 2))", "(3 1 2)"),
        ("(string-append \"é (\" 1)", "é (1"),
        ("(string-append \"\" \"\")", ""),
        (
            "(let ((v (make-vector 2 0))) (vector-set! v 1 'x) (vector-ref v 1))",
            "x",
        ),
        (
            "(let ((t (make-table))) (table-set! t \"k\" 1) (table-ref t \"k\"))",
            "1",
        ),
        ("(table-ref (make-table) car)", "false"),
    ];
    for gogc in [Gogc::Off, Gogc::Percent(0)] {
        let heap = Heap::builder().gogc(gogc).build();
        for (source, value) in cases {
            let printed = run_on(&heap, &format!("(display {source})"));
            assert_eq!(printed.as_deref(), Ok(value), "{source}");
        }
    }
}

#[test]
fn shipped_programs_are_right_at_a_smaller_size() {
    let sorted = "(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 ...)";
    let (fib, map) = (
        include_str!("programs/fib.scm"),
        include_str!("programs/map.scm"),
    );
    let cycles = include_str!("programs/cycles.scm");
    // This generator visits every number up to its modulus.
    let sort = include_str!("programs/sort.scm").replace("(cons s", "(cons (+ s 1)");
    for (source, printed) in [
        (fib.replace("35", "20"), "6765"),
        (map.replace("1000000", "5000"), "5000"),
        (cycles.replace("(< 30", "(< -1"), "1024"),
        (
            sort.replace("300000", "2048").replace("2147483648", "2048"),
            sorted,
        ),
    ] {
        let heap = Heap::builder().min_heap(64 << 10).build();
        assert_eq!(run_on(&heap, &source).as_deref(), Ok(printed));
    }
}

#[test]
fn bad_programs_get_clear_errors() {
    for (source, message) in [
        ("(display (+ 1 2)", "`(` is never closed"),
        ("1)", "unexpected `)`"),
        ("\"abc", "`\"` is never closed"),
        ("'", "nothing follows `'`"),
        (
            "9223372036854775808",
            "9223372036854775808 does not fit in 64 bits",
        ),
        ("(if)", "expected (if TEST THEN [ELSE])"),
        ("(lambda (1) 1)", "expected a name, not an integer"),
        ("(lambda (a))", "a body cannot be empty"),
        ("(let (a) a)", "expected (NAME VALUE) in `let`"),
        ("nothing", "`nothing` is not defined"),
        ("(1 2)", "expected a procedure, not an integer"),
        ("(+ 1 \"2\")", "+: expected a number, not a string"),
        ("(car '())", "car: expected a pair, not the empty list"),
        ("(map car 1)", "expected a list, not an integer"),
        ("(apply + (cons 1 2))", "expected a list, not a dotted pair"),
        ("(car)", "car takes 1 argument, not 0"),
        ("(sort -)", "sort takes 2 arguments, not 1"),
        (
            "((lambda (a) a) 1 2)",
            "the procedure takes 1 argument, not 2",
        ),
        ("(* 4294967296 4294967296)", "*: integer overflow"),
        ("(% -9223372036854775808 -1)", "%: integer overflow"),
        ("(% 1 0)", "%: division by zero"),
        (
            "(make-vector -1 0)",
            "make-vector: the length must be from 0 to 67108864",
        ),
        (
            "(vector-ref (make-vector 2 0) 2)",
            "vector-ref: no index 2 in a vector of 2",
        ),
    ] {
        assert_fails(source, message);
    }
}

#[test]
fn byte_order_mark_and_line_endings_change_nothing() {
    for ending in ["\n", "\r\n", "\r"] {
        let run = |source: &str| run_on(&Heap::new(), &source.replace('\n', ending));
        assert_eq!(run("\u{feff}; note\n(display \"a\nb\")\n").unwrap(), "a\nb");
        assert_eq!(&*run("1\n\nx").unwrap_err(), "line 3: `x` is not defined");
        assert_eq!(run("\u{feff}").unwrap(), "");
    }
}

#[test]
fn file_that_is_missing_or_not_text_is_named() {
    let path = env::temp_dir().join(format!("not-text-{}.scm", process::id()));
    let error = |path: &Path| run_file(&Heap::new(), path, &mut io::sink()).unwrap_err();
    fs::write(&path, b"\xff\xfe(").unwrap();
    assert!(error(&path).contains("UTF-8"));
    fs::remove_file(&path).unwrap();
    assert!(error(&path).starts_with(path.to_str().unwrap()));
}

#[test]
fn bad_comparator_is_an_error_or_gives_some_order() {
    let sort = |body: &str| {
        format!("(define n 1) (display (length (sort (lambda (a b) {body}) (iota 500 '()))))")
    };
    let random = "(set! n (% (* n 75) 65537)) (- (% n 3) 1)";
    assert_fails(&sort("#t"), "expected an integer, not a boolean");
    let late_error = format!("(if (= a 400) (% 1 0)) {random}");
    for body in [random, &late_error, "-1", "(- (% (* a b) 3) 1)"] {
        let printed = run(&sort(body));
        let expected = [
            "500",
            "line 1: the comparator is not a total order",
            "line 1: %: division by zero",
        ];
        let (Ok(text) | Err(text)) = printed.map_err(String::from);
        assert!(expected.contains(&&*text), "{body}: {text}");
    }
}

#[test]
fn recursion_may_go_a_hundred_thousand_calls_deep() {
    let source = "
        (define copy (lambda (xs) (if (null? xs) xs (cons (list (car xs)) (copy (cdr xs))))))
        (define sum (lambda (xs) (if (null? xs) 0 (+ (car (car xs)) (sum (cdr xs))))))
        (display (sum (copy (iota 100000 '()))))";
    let heap = Heap::builder().min_heap(256 << 10).build();
    assert_eq!(
        run_on(&heap, &format!("{IOTA} {source}")).unwrap(),
        "5000050000"
    );
}

#[test]
fn endless_recursion_is_an_error_by_every_route() {
    for body in [
        "(+ 1 (f))",
        "(if (f) 1 2)",
        "(apply f '())",
        "(map (lambda (a) (f)) '(1))",
        "(sort (lambda (a b) (f)) (iota 21 '()))",
    ] {
        assert_fails(&format!("(define f (lambda () {body})) (f)"), TOO_DEEP);
    }
    assert_fails(
        "(define p (list apply)) (set-cdr! p (list p)) (apply apply p)",
        TOO_DEEP,
    );
}

#[test]
fn source_nests_to_the_limit_and_no_further() {
    let sum = |depth| format!("(display {}0{})", "(+ 1 ".repeat(depth), ")".repeat(depth));
    assert_eq!(run(&sum(MAX_NESTING - 1)).unwrap(), "9999");
    for source in [sum(MAX_NESTING), "(".repeat(1 << 20), "'".repeat(1 << 20)] {
        assert_fails(&source, "lists nest more than 10000 deep");
    }
}

#[test]
fn deep_circular_or_vast_lists_fail_to_print() {
    let nest = |item: &str, depth: usize| {
        format!(
            "(define f (lambda (n x) (if (= n 0) x (f (- n 1) {item})))) (display (f {depth} 'x))"
        )
    };
    let too_deep = "the list holds itself, or nests more than 10000 deep";
    assert!(run(&nest("(list x)", MAX_NESTING)).is_ok());
    assert_fails(&nest("(list x)", MAX_NESTING + 1), too_deep);
    assert_fails(&nest("(list x x)", 60), "the text is over 67108864 bytes");
    assert_fails(
        "(define p '(1)) (set-cdr! p (list p)) (display p)",
        too_deep,
    );
    let ring = "(define p '(1 2 3 4)) (set-cdr! (cdr (cdr p)) (cdr p))";
    for call in ["(display p)", "(map list p)", "(sort - p)", "(apply + p)"] {
        assert_fails(&format!("{ring} {call}"), "the list is circular");
    }
}

#[test]
fn cycles_end_during_one_recursive_call() {
    let prelude = "
        (define junk (lambda () (let ((p (list (make-vector 100 0)))) (set-cdr! p p) 1)))
        (define tree (lambda (n) (if (= n 0) (junk) (+ (tree (- n 1)) (tree (- n 1))))))";
    for (call, printed) in [
        ("(tree 15)", "32768"),
        ("(map tree '(14 14))", "(16384 16384)"),
        (
            "(sort (lambda (a b) (tree 15) (- (car a) (car b))) '((2) (1)))",
            "((1) (2))",
        ),
    ] {
        // With no background thread, the figures do not depend on the scheduler.
        let heap = Heap::builder().workers(0).min_heap(1 << 20).build();
        let source = format!("{prelude} (display {call})");
        assert_eq!(run_on(&heap, &source).unwrap(), printed);
        let stats = heap.stats();
        assert!(stats.cycles > 20, "{call}: {} cycles", stats.cycles);
        assert!(
            stats.heap_bytes < 4 << 20,
            "{call}: {} bytes",
            stats.heap_bytes
        );
    }
}
