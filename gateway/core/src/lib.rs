//! The broker as a state machine: queues, topics, subscriptions, transactions and timers.
//!
//! It does no I/O and reads no clock. [`Core`] gives the calling order.

mod backlog;
mod balance;
mod browse;
mod compaction;
mod consumer;
mod credit;
mod dead_letter;
mod dedup;
mod destinations;
mod dispatch;
mod effects;
mod groups;
mod horizon;
mod input;
mod loading;
mod log;
mod names;
mod peer;
mod publish;
mod queue;
mod record;
mod recovery;
mod restore;
mod resume;
mod seek;
mod segments;
mod settings;
mod settle;
mod store;
mod subscription;
mod table;
mod temporary;
mod topics;
mod transaction;
mod turn;
mod wildcards;

pub use effects::{Effects, Load, Receipt, Right};
pub use input::Input;
pub use peer::{Arrival, Handle};
pub use queue::Statistics;
pub use recovery::{Recovery, StoreFacts};
pub use settings::{DeclaredQueue, Policy, QueueRule, Settings, WhenFull};
pub use turn::Core;
