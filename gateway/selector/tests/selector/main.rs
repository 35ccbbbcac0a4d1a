//! Selectors through their public interface.

mod index;
mod limits;
mod reference;
mod refusals;
mod rules;

use postern_protocol::{Destination, Draft, Message, Value};
use postern_selector::{Selector, Subject};
use proptest::test_runner::{Config, RngSeed};

type Properties<'a> = [(&'a str, Value<'a>)];

fn selector(text: &str) -> Selector {
    Selector::parse(text).unwrap_or_else(|error| panic!("{error}")).expect("the text is not blank")
}

fn draft<'a>(properties: &Properties<'a>) -> Draft<'a> {
    Draft { properties: properties.to_vec(), ..Draft::new(Destination::queue("q"), b"") }
}

fn with_subject<T>(draft: &Draft<'_>, added: &Properties<'_>, read: impl FnOnce(&Subject<'_>) -> T) -> T {
    read(&Subject { message: &Message::parse(&draft.encode()).unwrap(), added })
}

fn matches(text: &str, draft: &Draft<'_>) -> bool {
    with_subject(draft, &[], |subject| selector(text).matches(subject))
}

/// `None` is unknown: neither the condition nor its negation matches.
fn truth(text: &str, draft: &Draft<'_>) -> Option<bool> {
    match (matches(text, draft), matches(&format!("NOT ({text})"), draft)) {
        (true, true) => panic!("{text} is both true and false"),
        (false, false) => None,
        (truth, _) => Some(truth),
    }
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7670), failure_persistence: None, ..Config::default() }
}
