//! Postern's client: connections, sessions, credit and prefetch.
//!
//! [`Machine`] is the logic, and does no I/O. [`Connection`] drives one over a [`Transport`] with
//! the threads that call it, and a [`Reactor`] stands in when none does.

mod compression;
mod connection;
mod dial;
mod link;
mod machine;
mod options;
mod reactor;
mod socket;
mod transport;
mod url;
mod waiting;

pub use connection::{Connection, random};
pub use dial::Route;
pub use machine::{Body, Delivery, LISTENERS, Machine, Mode, Received, Reply, Sent, Ticket};
pub use options::Options;
pub use reactor::{Reactor, Watch};
pub use transport::Transport;
pub use url::{Target, Url};
pub use waiting::Wait;
