//! Runs a range of seeds.

use std::process::ExitCode;

use postern_simulation::{Tally, run};

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|text| text.parse()).collect();
    let Ok(&[first, count]) = numbers.as_deref() else {
        eprintln!("usage: postern-simulation FIRST_SEED COUNT");
        return ExitCode::FAILURE;
    };
    let (mut total, mut failures) = (Tally::default(), 0);
    for seed in first..first.saturating_add(count) {
        match run(seed, None) {
            Ok(tally) => total.add(&tally),
            Err(failure) => {
                println!("{failure}");
                failures += 1;
            }
        }
    }
    println!("{failures} of {count} seeds failed. The others covered {:#?}", total.0);
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
