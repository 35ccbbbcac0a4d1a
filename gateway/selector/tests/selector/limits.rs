//! Selectors of extreme size and shape.

use std::thread;

use postern_protocol::Value::{self, Boolean, Int};
use postern_protocol::limits::SELECTOR_BYTES;
use postern_selector::{Index, NESTING_LIMIT};

use crate::refusals::refusal;
use crate::{draft, matches, selector, with_subject};

/// Parses, indexes, evaluates and drops a selector on a 256 KiB stack.
fn matches_on_small_stack(text: String) -> bool {
    let run = move || {
        let selector = selector(&text);
        Index::default().insert(0, Some(&selector));
        let message = draft(&[("n", Int(9_999)), ("s", Value::string("9999")), ("t", Boolean(true))]);
        with_subject(&message, &[], |subject| selector.matches(subject))
    };
    thread::Builder::new().stack_size(256 << 10).spawn(run).unwrap().join().unwrap()
}

fn chain(term: impl Fn(usize) -> String, separator: &str) -> String {
    (0..10_000).map(term).collect::<Vec<_>>().join(separator)
}

#[test]
fn a_chain_can_be_of_any_length() {
    for text in [
        chain(|i| format!("n = {i}"), " OR "),
        chain(|i| format!("n >= {i}"), " AND "),
        chain(|i| format!("(n = {i} AND s = '{i}')"), " OR "),
        chain(|_| "1".into(), " + ") + " = n + 1",
        format!("s IN ({})", chain(|i| format!("'{i}'"), ",")),
        "-".repeat(10_000) + "n = n",
    ] {
        assert!(matches_on_small_stack(text));
    }
}

#[test]
fn parentheses_around_the_steps_of_a_chain_are_not_nesting() {
    let (opening, closing) = ("(".repeat(10_000), ")".repeat(10_000));
    assert!(matches_on_small_stack(format!("{opening}t{closing}")));
    assert!(matches_on_small_stack(format!("{opening}{})", chain(|i| format!("n = {i}"), ") OR "))));
    assert!(matches_on_small_stack(format!("({}{closing}", chain(|i| format!("n = {i}"), " OR ("))));
}

#[test]
fn nesting_works_up_to_its_limit_and_is_refused_beyond() {
    let shapes: [fn(usize) -> String; 5] = [
        |depth| "NOT ".repeat(depth) + "t",
        |depth| "t = (".repeat(depth) + "t" + &")".repeat(depth),
        |depth| "t".to_owned() + &" = t".repeat(depth),
        |depth| "n = ".to_owned() + &"0 + (".repeat(depth - 1) + "n" + &")".repeat(depth - 1),
        |depth| (0..depth).map(|level| ["t AND (", "u OR ("][level % 2]).collect::<String>() + "t" + &")".repeat(depth),
    ];
    for shape in shapes {
        assert!(matches_on_small_stack(shape(NESTING_LIMIT)));
        for depth in [NESTING_LIMIT + 1, 10_000] {
            assert!(refusal(&shape(depth)).contains("nest more than 100 deep"));
        }
    }
}

#[test]
fn text_over_the_limit_is_refused() {
    assert!(refusal(&"a".repeat(SELECTOR_BYTES + 1)).contains("the limit is 1 MiB"));
}

#[test]
fn like_answers_patterns_that_would_stall_a_backtracking_matcher() {
    let value = "a".repeat(50_000);
    let message = draft(&[("s", Value::string(&value))]);
    assert!(!matches(&format!("s LIKE '{}%b%'", "%a".repeat(5_000)), &message));
    assert!(!matches(&format!("s LIKE '%{}b%'", "a".repeat(20_000)), &message));
    assert!(matches(&format!("s LIKE '{}%'", "%a_a".repeat(5_000)), &message));
    assert!(refusal(&format!("s LIKE '%{}b%'", "a_".repeat(128))).contains("256 characters"));
}
