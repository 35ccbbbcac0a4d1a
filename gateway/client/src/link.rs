//! A transport with its buffers, from the greeting on.

use std::io;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use postern_protocol::frame::{self, Inbox};
use postern_protocol::{Code, Error, Event, Patience, Result, STREAMING_BYTES, Welcome, limits, take_preamble};

use crate::Transport;

/// How long a broker that has shown itself may take to check a password and sync its journal.
const WELCOME_TIMEOUT: Duration = Duration::from_secs(30);

pub struct Link {
    /// What errors call it.
    pub name: String,
    pub transport: Box<dyn Transport>,
    /// Held for the length of a write, so that frames leave in order.
    pub writing: Mutex<Unwritten>,
    /// Locked by the thread that has the reader's role.
    pub inbox: Mutex<Inbox>,
}

#[derive(Default)]
pub struct Unwritten {
    pub bytes: Vec<u8>,
    pub written: usize,
}

impl Link {
    /// Sends `hello`, and waits for the broker's answer.
    pub fn greet(
        name: &str,
        transport: Box<dyn Transport>,
        hello: &[u8],
        timeout: Duration,
        patience: &Patience,
    ) -> Result<(Self, Welcome)> {
        let link = Self { name: name.to_owned(), transport, writing: Mutex::default(), inbox: Mutex::default() };
        if hello.len() > limits::GREETING_BYTES {
            return Err(Code::Security.because("the user name and password are too long"));
        }
        let welcome = link.await_welcome(hello, timeout, patience).inspect_err(|_| link.transport.shut())?;
        Ok((link, welcome))
    }

    fn await_welcome(&self, mut hello: &[u8], mut timeout: Duration, patience: &Patience) -> Result<Welcome> {
        let (started, mut inbox, mut is_postern) = (Instant::now(), self.inbox.lock(), false);
        let unreachable =
            |cause: io::Error| Code::Unreachable.because(format!("cannot connect to {}: {cause}", self.name));
        let stranger = |cause: Error| cause.code.because(format!("cannot connect to {}: {cause}", self.name));
        loop {
            if !hello.is_empty() {
                hello = &hello[self.transport.write(hello).map_err(unreachable)?..];
                self.transport.assist(true);
            }
            let Some(left) = timeout.checked_sub(started.elapsed()) else {
                return Err(unreachable(io::Error::other(format!(
                    "it did not answer within {} ms",
                    timeout.as_millis()
                ))));
            };
            self.read_within(&mut inbox, !hello.is_empty(), left, patience, started).map_err(unreachable)?;
            let mut unread = inbox.unread();
            if !is_postern && take_preamble(&mut unread).map_err(stranger)? {
                (is_postern, timeout) = (true, timeout.max(WELCOME_TIMEOUT));
            }
            let first =
                if is_postern { frame::take(&mut unread, limits::FRAME_BYTES).map_err(stranger)? } else { None };
            let outcome = first.map(|(event, _)| match event {
                Event::Welcome(welcome) => Ok(welcome),
                Event::Farewell(error) => Err(error),
                _ => Err(stranger(Code::Protocol.because("it did not begin with a welcome"))),
            });
            let left = unread.len();
            inbox.keep_last(left);
            if let Some(outcome) = outcome {
                patience.learn(started.elapsed());
                return outcome;
            }
        }
    }

    /// Reads what there is, or else what comes first within the timeout. Says whether there was any.
    pub fn read_within(
        &self,
        inbox: &mut Inbox,
        wants_to_write: bool,
        timeout: Duration,
        patience: &Patience,
        since: Instant,
    ) -> io::Result<bool> {
        if self.transport.read(inbox)? {
            return Ok(true);
        }
        if !wants_to_write
            && inbox.last_bytes < STREAMING_BYTES
            && let Some(polling) = patience.poll(since)
        {
            while polling.again() {
                if self.transport.read(inbox)? {
                    return Ok(true);
                }
            }
        }
        self.transport.wait(wants_to_write, timeout);
        self.transport.read(inbox)
    }

    /// Gives the buffers of a quiet link back.
    pub fn shrink(&self) {
        self.inbox.try_lock().into_iter().for_each(|mut inbox| inbox.shrink());
        if let Some(mut unwritten) = self.writing.try_lock().filter(|it| it.written == it.bytes.len()) {
            *unwritten = Unwritten::default();
        }
    }

    pub fn broken(&self, cause: impl std::fmt::Display) -> Error {
        Code::ConnectionLost.because(format!("the connection to {} broke: {cause}", self.name))
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.transport.shut();
    }
}
