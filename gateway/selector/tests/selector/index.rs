//! The index finds every selector that matches, and few others.

use std::collections::BTreeMap;

use postern_protocol::Value::{self, Double, Float, Int, Long};
use postern_protocol::{Draft, MessageId};
use postern_selector::{Index, Selector};
use proptest::collection::vec;
use proptest::option;
use proptest::prelude::*;
use proptest::sample::select;

use crate::reference::{NAMES, NUMBERS, properties, values};
use crate::{Properties, draft, seeded, selector, with_subject};

fn index_of(texts: impl IntoIterator<Item = String>) -> Index<usize> {
    let mut index = Index::default();
    texts.into_iter().enumerate().for_each(|(key, text)| index.insert(key, Some(&selector(&text))));
    index
}

fn candidates(index: &Index<usize>, message: &Draft<'_>, added: &Properties<'_>) -> Vec<usize> {
    let mut found = Vec::new();
    with_subject(message, added, |subject| index.candidates(subject, &mut found));
    found.sort_unstable();
    found
}

#[test]
fn the_term_that_tells_selectors_apart_is_used_wherever_it_stands() {
    let message = draft(&[("region", Value::string("EU")), ("kind", Value::string("x")), ("account", Int(717))]);
    for position in 0..3 {
        let index = index_of((0..2000).map(|account| {
            let mut terms = vec!["region = 'EU'".to_owned(), "kind IN ('x', 'y')".to_owned()];
            terms.insert(position, format!("account = {account}"));
            terms.join(" AND ")
        }));
        let found = candidates(&index, &message, &[]);
        assert!(found.contains(&717) && found.len() <= 3, "{found:?}");
    }
}

#[test]
fn a_number_is_found_in_any_type_that_equals_it() {
    let index = index_of(
        ["n = 17", "17.0 = n", "n = 17f", "n = 16 OR n = 17L OR n = 17", "n = 18", "n = '17'"].map(String::from),
    );
    for value in [Value::Byte(17), Int(17), Long(17), Float(17.0), Double(17.0)] {
        assert_eq!(candidates(&index, &draft(&[("n", value)]), &[]), [0, 1, 2, 3]);
    }
}

#[test]
fn large_neighbouring_ids_are_told_apart() {
    let index = index_of((0..1000).map(|n| format!("id = {}", (1_i64 << 60) + n)));
    assert_eq!(candidates(&index, &draft(&[("id", Long((1 << 60) + 5))]), &[]), [5]);
}

#[test]
fn headers_are_indexed() {
    let id = format!("JMSMessageID = 'ID:{}'", "01".repeat(16));
    let index = index_of([&id, "JMSPriority = 4", "JMSPriority = 5", "JMSType = 'a'"].map(String::from));
    assert_eq!(candidates(&index, &Draft { id: MessageId([1; 16]), ..draft(&[]) }, &[]), [0, 1]);
}

#[test]
fn a_repeated_or_hidden_property_counts_once() {
    let index = index_of(["n = 1 OR n = 2", "n = 2", "other = 1"].map(String::from));
    assert_eq!(candidates(&index, &draft(&[("n", Int(2)), ("n", Int(1))]), &[("n", Int(1))]), [0]);
}

fn term() -> impl Strategy<Value = String> {
    let name = || select(&NAMES[..]);
    let literal = select([&NUMBERS.map(|(text, _)| text)[..], &["'x'", "''", "TRUE", "FALSE"]].concat());
    let equality = (name(), literal).prop_map(|(name, literal)| format!("{name} = {literal}")).boxed();
    let tests = select(&["", "IN ('x', '1')", "NOT IN ('x')", "> 0", "<> 1", "IS NULL"][..]);
    prop_oneof![
        4 => equality.clone(),
        2 => vec(equality.clone(), 2..4).prop_map(|terms| format!("({})", terms.join(" OR "))),
        1 => equality.prop_map(|term| format!("NOT {term}")),
        2 => (name(), tests).prop_map(|(name, test)| format!("{name} {test}")),
    ]
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn candidates_hold_each_match_once_as_keys_come_and_go(
        changes in vec((0..40_usize, option::weighted(0.9, vec(term(), 0..3))), 80),
        messages in vec(values(), 40),
    ) {
        let (mut index, mut present) = (Index::default(), BTreeMap::<usize, Option<Selector>>::new());
        for (key, terms) in changes {
            index.remove(key, present.remove(&key).flatten().as_ref());
            if let Some(terms) = terms {
                index.insert(key, present.entry(key).or_insert(Selector::parse(&terms.join(" AND "))?).as_ref());
            }
        }
        let mut keys: Vec<_> = index.keys().collect();
        keys.sort_unstable();
        prop_assert!(keys.iter().eq(present.keys()));
        let messages: Vec<_> = messages.into_iter().map(|values| draft(&properties(values))).collect();
        for message in &messages {
            let found = candidates(&index, message, &[]);
            prop_assert!(found.is_sorted_by(|a, b| a < b) && found.iter().all(|key| present.contains_key(key)));
            for (key, selector) in &present {
                let matches = with_subject(message, &[], |subject| selector.as_ref().is_none_or(|it| it.matches(subject)));
                prop_assert!(!matches || found.contains(key), "{:?} on {:?}", selector, message.properties);
            }
        }
        present.iter().for_each(|(key, selector)| index.remove(*key, selector.as_ref()));
        prop_assert!(index.is_empty() && messages.iter().all(|message| candidates(&index, message, &[]).is_empty()));
    }
}
