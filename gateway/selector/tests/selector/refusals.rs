//! Selectors that are refused when they are created.

use postern_protocol::Code;
use postern_selector::Selector;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

use crate::{draft, seeded, with_subject};

pub fn refusal(text: &str) -> String {
    let error = Selector::parse(text).expect_err(text);
    assert_eq!(error.code, Code::InvalidSelector);
    error.text
}

#[track_caller]
fn assert_refused(cases: &[(&str, usize, &str)]) {
    for (text, column, cause) in cases {
        let error = refusal(text);
        assert!(error.contains(&format!("column {column}:")) && error.contains(cause), "{error}");
    }
}

#[test]
fn an_error_shows_the_place() {
    assert_eq!(refusal("é =\n= 1"), "invalid selector at column 5: expected a name or value\n  é = = 1\n      ^");
    let error = refusal(&format!("{0}? {0}", "a OR ".repeat(1000)));
    let [_, excerpt, caret] = error.lines().collect::<Vec<_>>()[..] else { panic!("{error}") };
    assert!(error.contains("column 5001:") && excerpt.len() < 100);
    assert_eq!(excerpt.find('?'), caret.find('^'));
}

#[test]
fn bad_syntax_is_refused() {
    assert_refused(&[
        ("a =", 4, "ends"),
        ("a b", 3, "expected an operator"),
        ("a = 'b", 5, "no closing quote"),
        ("\"\" = 1", 1, "quoted name"),
        ("a AND (b OR c", 7, "never closed"),
        ("a)", 2, "closes nothing"),
        ("a != 1", 3, "<>"),
        ("a && b", 3, "AND"),
        ("a\u{a0}= 1", 2, "U+00A0"),
        ("a = NULL", 5, "IS"),
        ("a = NOT b", 5, "expected a name"),
        ("a NOT NULL", 3, "BETWEEN, IN or LIKE"),
        ("a IS TRUE", 6, "NULL"),
        ("a BETWEEN 1 OR 2", 3, "upper bound"),
        ("(a BETWEEN 1) AND 2", 4, "upper bound"),
        ("a IN ()", 7, "strings"),
        ("a IN ('x' 'y')", 11, "comma"),
        ("a LIKE 'x' ESCAPE 'ab'", 19, "one character"),
        ("a LIKE 'x!' ESCAPE '!'", 8, "followed by"),
        ("a LIKE '!x' ESCAPE '!'", 8, "followed by"),
    ]);
}

#[test]
fn a_keyword_is_not_a_name() {
    for keyword in ["NULL", "true", "False", "NOT", "and", "OR", "BETWEEN", "LIKE", "in", "IS", "ESCAPE"] {
        assert!(refusal(&format!("{keyword} = 0")).starts_with("invalid selector"));
    }
}

#[test]
fn a_number_that_java_would_not_compile_is_refused() {
    assert_refused(&[
        ("a = 9223372036854775808", 5, "range of a long"),
        ("a = -9223372036854775809L", 5, "range of a long"),
        ("a = 0x10000000000000000", 5, "range of a long"),
        ("a = 09", 5, "octal"),
        ("a = 1e309", 5, "range of a double"),
        ("a = 1e-50f", 5, "range of a float"),
        ("a = 1_", 5, "malformed"),
        ("a = 1e", 6, "expected an operator"),
    ]);
}

#[test]
fn types_that_cannot_fit_are_refused() {
    assert_refused(&[
        ("p > 'foo'", 5, "needs a number, but this is a string"),
        ("p <= TRUE", 6, "needs a number"),
        ("p BETWEEN 'a' AND 'b'", 11, "BETWEEN needs a number"),
        ("p NOT IN (1,2,3)", 11, "only strings"),
        ("p LIKE 7", 8, "pattern"),
        ("'a' LIKE 'a'", 1, "the name of a header or property"),
        ("JMSPriority IN ('1')", 1, "needs a string"),
        ("JMSDeliveryMode = 2", 1, "a string cannot be compared with a number"),
        ("a + 1", 1, "a selector needs a condition"),
        ("a AND 'b'", 7, "AND needs a condition"),
        ("NOT 1", 5, "NOT needs a condition"),
        ("-'a' = b", 2, "arithmetic"),
        ("1 < a < 5", 1, "this is a condition"),
    ]);
}

#[test]
fn the_idioms_of_other_brokers_are_refused_by_name() {
    assert_refused(&[
        ("XPATH '//a'", 1, "XPATH is not supported"),
        ("a AND xquery 'b'", 7, "xquery is not supported"),
        (" convert_string_expressions:a > 1", 2, "convert_string_expressions: is not supported"),
        ("hyphenated_props:a-b = 1", 1, "hyphenated_props: is not supported"),
        ("REGEX('a', b)", 1, "functions"),
        ("trace-id = 'x'", 1, "double quotes"),
        ("trace-id IS NULL", 1, "double quotes"),
        ("order.id = 1", 6, "double quotes"),
        ("JMSRedelivered", 1, "JMSXDeliveryCount"),
        ("JMSExpiration > 0", 1, "JMSExpiration cannot be selected on"),
    ]);
}

const FRAGMENTS: [&str; 28] = [
    "a",
    "é",
    "1",
    "0x",
    ".",
    "e",
    "_",
    "'",
    "'%é'",
    "\"",
    "(",
    "(",
    ")",
    ")",
    "=",
    "<",
    "-",
    "/",
    ",",
    " ",
    " AND ",
    " OR ",
    " NOT ",
    " BETWEEN ",
    " IN ",
    " LIKE ",
    " ESCAPE ",
    " IS NULL ",
];

proptest! {
    #![proptest_config(seeded(5000))]

    #[test]
    fn any_text_is_refused_with_a_place_or_evaluates(fragments in vec(select(&FRAGMENTS[..]), 1..9)) {
        match Selector::parse(&fragments.concat()) {
            Ok(selector) => _ = with_subject(&draft(&[]), &[], |subject| selector.map(|found| found.matches(subject))),
            Err(error) => prop_assert!(error.text.ends_with('^'), "{}", error),
        }
    }
}
