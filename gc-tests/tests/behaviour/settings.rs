//! How `GOGC` and `GOMEMLIMIT` are spelled.

use gc_core::{Gogc, parse_bytes};

#[test]
fn percentages_are_read_as_go_reads_them() {
    for (text, percent) in [
        ("", 100),
        ("50", 50),
        ("+50", 50),
        ("050", 50),
        (" 50\r\n", 50),
        ("0", 0),
    ] {
        assert_eq!(text.parse(), Ok(Gogc::Percent(percent)), "{text:?}");
    }
}

#[test]
fn off_in_any_case_and_negative_numbers_turn_cycles_off() {
    for text in ["off", "OFF", " Off ", "-1", "-2147483648"] {
        assert_eq!(text.parse(), Ok(Gogc::Off), "{text:?}");
    }
}

#[test]
fn anything_else_gets_one_line_with_the_variable_and_the_value() {
    for text in ["50%", "1.5", "abc", "2147483648", "5\n0"] {
        let message = text.parse::<Gogc>().unwrap_err().to_string();
        assert!(
            message.starts_with(&format!("invalid GOGC {text:?}: expected")),
            "{message}"
        );
        assert_eq!(message.lines().count(), 1);
    }
}

#[test]
fn a_printed_setting_reads_back() {
    for gogc in [Gogc::Off, Gogc::Percent(0), Gogc::default()] {
        assert_eq!(gogc.to_string().parse(), Ok(gogc));
    }
}

#[test]
fn units_are_powers_of_1024() {
    for (text, bytes) in [
        ("0", 0),
        ("123", 123),
        ("123B", 123),
        ("2KiB", 2048),
        ("3MiB", 3 << 20),
        ("4GiB", 4 << 30),
        ("5TiB", 5 << 40),
        (" 64 mib\r\n", 64 << 20),
    ] {
        assert_eq!(parse_bytes(text), Ok(Some(bytes)), "{text:?}");
    }
}

#[test]
fn empty_and_off_are_no_limit() {
    for text in ["", " ", "off", "OFF"] {
        assert_eq!(parse_bytes(text), Ok(None), "{text:?}");
    }
}

#[test]
fn decimal_units_fractions_and_overflow_are_refused() {
    for text in [
        "1GB",
        "1G",
        "1.5GiB",
        "MiB",
        "-1",
        "1,024",
        "16777216TiB",
        "1é",
    ] {
        let error = parse_bytes(text).unwrap_err();
        assert_eq!((error.variable(), error.value()), ("GOMEMLIMIT", text));
    }
}
