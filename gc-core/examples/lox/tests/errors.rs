use gc_core::Heap;

use crate::{decode, interpret, run_file};

/// What the program printed, its exit code and its error text.
fn failure(source: &str) -> (String, u8, String) {
    let mut printed = Vec::new();
    let failure = interpret(&Heap::new(), source, &mut printed).expect_err(source);
    let printed = String::from_utf8(printed).unwrap();
    (printed, failure.exit_code(), failure.to_string())
}

#[track_caller]
fn assert_rejected(source: &str, error: &str) {
    let expected = (String::new(), 65, format!("[line 1] Error{error}"));
    assert_eq!(failure(&format!("print 1; {source}")), expected);
}

#[test]
fn compile_errors_name_the_token_and_run_nothing() {
    for (source, error) in [
        ("\"open", ": Unterminated string."),
        ("é", ": Unexpected character."),
        ("print;", " at ';': Expect expression."),
        ("print 1", " at end: Expect ';' after value."),
        ("var nil;", " at 'nil': Expect variable name."),
        ("1.;", " at ';': Expect property name after '.'."),
        ("a + b = 1;", " at '=': Invalid assignment target."),
        (
            "{ var a; var a; }",
            " at 'a': Already a variable with this name in this scope.",
        ),
        (
            "{ var a = a; }",
            " at 'a': Can't read local variable in its own initializer.",
        ),
        ("return;", " at 'return': Can't return from top-level code."),
        (
            "class A { init() { return 1; } }",
            " at 'return': Can't return a value from an initializer.",
        ),
        ("this;", " at 'this': Can't use 'this' outside of a class."),
        (
            "super.m;",
            " at 'super': Can't use 'super' outside of a class.",
        ),
        (
            "class A { m() { super.m; } }",
            " at 'super': Can't use 'super' in a class with no superclass.",
        ),
        (
            "class A < A {}",
            " at 'A': A class can't inherit from itself.",
        ),
    ] {
        assert_rejected(source, error);
    }
}

#[test]
fn limits_are_compile_errors() {
    let each = |range: std::ops::Range<usize>, text: &str| -> String {
        range.map(|n| text.replace('#', &n.to_string())).collect()
    };
    let call = format!("f({}z);", each(0..255, "a,"));
    assert_rejected(&call, " at 'z': Can't have more than 255 arguments.");
    let function = format!("fun f({}z) {{}}", each(0..255, "a#,"));
    assert_rejected(&function, " at 'z': Can't have more than 255 parameters.");
    let block = format!("{{ {} }}", each(0..256, "var a#;"));
    assert_rejected(&block, " at 'a255': Too many local variables in function.");
    assert_rejected(
        &each(0..256, "#;"),
        " at '255': Too many constants in one chunk.",
    );

    let (outer, inner) = (each(0..200, "var a#;"), each(200..257, "var a#;"));
    let nest = format!(
        "{{ {outer} fun f() {{ {inner} fun g() {{ {} }} }} }}",
        each(0..257, "a#;")
    );
    assert_rejected(&nest, " at 'a256': Too many closure variables in function.");

    let long = format!("(true) {{ {} }}", "nil;".repeat(1 << 15));
    assert_rejected(&format!("while {long}"), " at '}': Loop body too large.");
    assert_rejected(
        &format!("if {long}"),
        " at '}': Too much code to jump over.",
    );
}

#[test]
fn deep_nesting_is_an_error_and_not_a_crash() {
    for opener in [
        "(",
        "{",
        "-",
        "a = ",
        "if (a) ",
        "fun f() {",
        "class A { m() {",
    ] {
        let (_, code, error) = failure(&opener.repeat(100_000));
        assert!(
            code == 65 && error.ends_with("Too much nesting."),
            "{opener}: {error}"
        );
    }
}

#[test]
fn each_bad_statement_is_reported_once() {
    let (_, _, errors) = failure("var 1 2 3;\nprint 1;\nprint * *;");
    let expected =
        "[line 1] Error at '1': Expect variable name.\n[line 3] Error at '*': Expect expression.";
    assert_eq!(errors, expected);
}

#[test]
fn runtime_errors_keep_earlier_output() {
    for (source, message) in [
        ("-nil;", "Operand must be a number."),
        ("nil - 1;", "Operands must be numbers."),
        ("if (1 < \"2\") {}", "Operands must be numbers."),
        ("\"a\" + 1;", "Operands must be two numbers or two strings."),
        ("a;", "Undefined variable 'a'."),
        ("a = 1;", "Undefined variable 'a'."),
        ("\"a\"();", "Can only call functions and classes."),
        ("fun f(a) {} f();", "Expected 1 arguments but got 0."),
        ("A(1);", "Expected 0 arguments but got 1."),
        ("clock(1);", "Expected 0 arguments but got 1."),
        ("A.x;", "Only instances have properties."),
        ("A.x = 1;", "Only instances have fields."),
        ("A.x();", "Only instances have methods."),
        ("A().x;", "Undefined property 'x'."),
        ("A().x();", "Undefined property 'x'."),
        ("class B < clock {}", "Superclass must be a class."),
    ] {
        let expected = ("1\n".into(), 70, format!("{message}\n[line 2] in script"));
        assert_eq!(
            failure(&format!("class A {{}} print 1;\n{source}")),
            expected
        );
    }
}

#[test]
fn stack_trace_lists_calls_from_the_innermost() {
    let source = "class A {}\nclass B < A { m() { super.m(); } }\nfun f() {\nB().m();\n}\nf();";
    let trace = "Undefined property 'm'.\n[line 2] in m()\n[line 4] in f()\n[line 6] in script";
    assert_eq!(failure(source).2, trace);
}

#[test]
fn endless_recursion_overflows_with_a_short_trace() {
    let (_, code, trace) = failure("fun f() { f(); } f();");
    assert!(trace.starts_with("Stack overflow.\n[line 1] in f()\n"));
    assert_eq!((code, trace.lines().count()), (70, 66));
}

#[test]
fn other_encodings_are_rejected_with_their_line() {
    let (utf16, latin1) = (&b"\xff\xfe1\0;\0"[..], &b"1;\r\n// caf\xe9\r\n2;"[..]);
    for (bytes, line) in [(utf16, 1), (latin1, 2)] {
        let failure = decode(bytes).unwrap_err();
        let expected = format!("[line {line}] Error: The file is not UTF-8.");
        assert_eq!((failure.exit_code(), failure.to_string()), (65, expected));
    }
}

#[test]
fn missing_file_is_named() {
    let failure = run_file(&Heap::new(), "absent.lox".as_ref(), &mut Vec::new()).unwrap_err();
    assert_eq!(failure.exit_code(), 74);
    assert!(failure.to_string().contains("absent.lox"));
}
