//! The broker's end of a link, as the core sees it: a buffer of events, and a way to move them on.

use std::sync::OnceLock;

use parking_lot::Mutex;
use postern_core::Right;
use postern_protocol::{Code, Destination, Event, PREAMBLE, Result, frame};

use crate::Rights;

/// What carries an outlet's bytes to its client.
pub trait Sink: Send + Sync {
    /// Moves on what it can without blocking, and sees to the rest.
    fn flush(&self, outbox: &Mutex<Outbox>);
}

pub struct Outbox {
    pub bytes: Vec<u8>,
    /// No more will follow these bytes.
    pub is_closed: bool,
    /// Some thread is going to flush it.
    is_touched: bool,
}

pub struct Outlet<S: ?Sized = dyn Sink> {
    pub outbox: Mutex<Outbox>,
    /// Set at login.
    pub rights: OnceLock<Rights>,
    pub sink: S,
}

impl<S: Sink> Outlet<S> {
    pub fn new(sink: S) -> Self {
        let outbox = Outbox { bytes: PREAMBLE.to_vec(), is_closed: false, is_touched: false };
        Self { outbox: Mutex::new(outbox), rights: OnceLock::new(), sink }
    }
}

impl<S: Sink + ?Sized> Outlet<S> {
    /// Says whether the caller must flush it.
    #[inline]
    pub fn put(&self, event: &Event<'_>, payload: &[u8]) -> bool {
        let mut outbox = self.outbox.lock();
        frame::put(&mut outbox.bytes, event, payload);
        !std::mem::replace(&mut outbox.is_touched, true)
    }

    pub fn close(&self) {
        self.outbox.lock().is_closed = true;
    }

    pub fn flush(&self) {
        self.outbox.lock().is_touched = false;
        self.sink.flush(&self.outbox);
    }

    #[inline]
    pub fn authorize(&self, right: Right, destination: Destination<'_>) -> Result<()> {
        self.rights
            .get()
            .ok_or_else(|| Code::Security.because("the connection has not logged in"))?
            .check(right, destination)
    }
}
