#![no_main]

use arbitrary::Arbitrary;
use postern_fuzz::samples::Letter;
use postern_fuzz::{broker, segments};

#[derive(Arbitrary, Debug)]
enum Case<'a> {
    Segments(segments::Case<'a>),
    Records(Vec<(&'a [u8], Option<Letter<'a>>)>, Vec<broker::Step<'a>>),
}

libfuzzer_sys::fuzz_target!(|case: Case<'_>| match case {
    Case::Segments(case) => segments::run(&case),
    Case::Records(records, steps) => broker::run(&records, &steps),
});
