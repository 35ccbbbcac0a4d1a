//! Random runs, and the proof that they would notice a missing safeguard.

use postern_simulation::{Promise, Sabotage, Tally, run};

#[test]
fn no_seed_breaks_a_promise_and_every_kind_of_fault_occurs() {
    let mut total = Tally::default();
    for seed in 0..300 {
        total.add(&run(seed, None).unwrap_or_else(|failure| panic!("{failure}")));
    }
    for what in [
        "bodies loaded",
        "chunked sends",
        "client crashes",
        "commits",
        "commits of unknown outcome",
        "dead letters",
        "empty probes judged",
        "failed starts",
        "failed writes",
        "full disks",
        "power cuts",
        "repeats",
        "resumes",
        "rollbacks",
        "segments dropped",
        "sends repeated under a dedup id",
    ] {
        assert!(total.0.get(what).is_some_and(|times| *times > 0), "there were no {what}");
    }
}

#[test]
fn a_seed_always_gives_the_same_run() {
    for seed in 0..10 {
        assert_eq!(run(seed, None).unwrap(), run(seed, None).unwrap());
    }
}

fn assert_noticed(sabotage: Sabotage, promise: Promise) {
    let breaks_it = |seed: &u64| run(*seed, Some(sabotage)).is_err_and(|failure| failure.promise == promise);
    let seed =
        (0..2000).find(breaks_it).unwrap_or_else(|| panic!("no seed broke {promise:?} without the {sabotage:?}"));
    assert!(run(seed, None).is_ok(), "seed {seed} fails even with the {sabotage:?}");
}

#[test]
fn without_syncs_a_confirmed_message_is_lost() {
    assert_noticed(Sabotage::Sync, Promise::NothingLost);
}

#[test]
fn without_the_duplicate_check_a_message_is_stored_twice() {
    assert_noticed(Sabotage::DuplicateCheck, Promise::StoredOnce);
}

#[test]
fn without_fencing_a_superseded_link_stores_a_message_twice() {
    assert_noticed(Sabotage::Fencing, Promise::StoredOnce);
}
