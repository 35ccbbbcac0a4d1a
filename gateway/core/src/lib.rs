//! The broker as a state machine.

mod settings;

pub use settings::{DeclaredQueue, Policy, QueueRule, Settings};
