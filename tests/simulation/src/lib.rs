//! The real client, core and journal over a faulty disk and network, on one thread, decided by a seed.

/// Prints a line of the run's history if `POSTERN_TRACE` is set.
macro_rules! trace {
    ($($text:tt)*) => {
        if *crate::IS_TRACING {
            eprintln!($($text)*);
        }
    };
}

mod application;
pub mod broker;
mod checker;
mod client;
mod letter;
pub mod network;
mod plan;
mod world;

use std::fmt;
use std::panic::catch_unwind;
use std::sync::LazyLock;

pub use checker::{Promise, Tally};
pub use plan::Sabotage;

static IS_TRACING: LazyLock<bool> = LazyLock::new(|| std::env::var_os("POSTERN_TRACE").is_some());

#[derive(Debug)]
pub struct Failure {
    pub seed: u64,
    pub promise: Promise,
    pub detail: String,
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { seed, promise, detail } = self;
        write!(f, "seed {seed} broke {promise:?}: {detail}\n  ")?;
        write!(f, "rerun: POSTERN_TRACE=1 cargo run -p postern-simulation --profile simulation -- {seed} 1")
    }
}

/// Runs one seed to its end, or to the first broken promise.
pub fn run(seed: u64, sabotage: Option<Sabotage>) -> Result<Tally, Failure> {
    let outcome = catch_unwind(|| world::World::new(plan::Plan::new(seed, sabotage)).run());
    let panicked = |_| Err((Promise::NoPanic, "the panic's message is above".to_owned()));
    outcome.unwrap_or_else(panicked).map_err(|(promise, detail)| Failure { seed, promise, detail })
}
