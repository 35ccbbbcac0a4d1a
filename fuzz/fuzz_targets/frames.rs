#![no_main]

use arbitrary::Arbitrary;
use postern_fuzz::{broker, client};
use postern_protocol::{Hello, frame, limits, take_preamble};

#[derive(Arbitrary, Debug)]
enum Case<'a> {
    Requests(Vec<broker::Step<'a>>),
    Events(Vec<client::Step<'a>>),
    Greeting(&'a [u8]),
}

libfuzzer_sys::fuzz_target!(|case: Case<'_>| match case {
    Case::Requests(steps) => broker::run(&[], &steps),
    Case::Events(steps) => client::run(&steps),
    Case::Greeting(mut bytes) => {
        _ = take_preamble(&mut bytes);
        _ = frame::take::<Hello<'_>>(&mut bytes, limits::GREETING_BYTES);
    }
});
