//! How bytes reach a broker.

use std::io;
use std::time::Duration;

use postern_protocol::frame::Inbox;

use crate::Watch;

/// One link. Only [`Self::wait`] and [`Self::assist`] may block. One thread writes at a time, and one
/// reads or waits.
pub trait Transport: Send + Sync {
    /// Returns how much it took, which may be nothing.
    fn write(&self, bytes: &[u8]) -> io::Result<usize>;

    /// Follows a write. A broker in this process may use a thread that `will_wait` to sync its journal.
    fn assist(&self, _will_wait: bool) {}

    /// Says whether there was anything. The end of the link is an error.
    fn read(&self, inbox: &mut Inbox) -> io::Result<bool>;

    /// Returns when there may be something to read, or room to write if that is wanted.
    fn wait(&self, wants_to_write: bool, timeout: Duration);

    /// Starts telling a reactor when more arrives to be read, or stops.
    fn watch(&self, watch: &Watch, on: bool) -> io::Result<()>;

    /// Ends the link, and any wait on it.
    fn shut(&self);
}
