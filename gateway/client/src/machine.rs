//! A connection's state, with no I/O, no threads and no clock.

mod consumer;
mod delivery;
mod events;
mod outbound;
mod receive;
mod resume;
mod send;
mod session;
mod ticket;

use std::collections::BTreeMap;
use std::task::Waker;

use postern_protocol::{
    Code, Command, ConsumerId, Cursor, Destination, Error, Kind, Result, SessionId, limits, temporary_prefix,
};
use rustc_hash::FxHashMap;

use crate::Options;
use consumer::Consumer;
pub use delivery::Delivery;
use outbound::Outbound;
pub use receive::{LISTENERS, Received};
use resume::Lifeline;
use send::Credits;
pub use send::{Body, Sent};
pub use session::Mode;
use session::Session;
use ticket::{Open, Purpose};
pub use ticket::{Reply, Ticket};

/// One connection.
///
/// Its driver gives it the time with [`Self::set_time`], and then:
///
/// - sends [`Self::hello`] on each new link, and passes the answer to [`Self::welcomed`];
/// - writes what [`Self::take_output`] gives, at once if [`Self::is_urgent`] and otherwise soon, and
///   reports that with [`Self::wrote`];
/// - passes what it reads to [`Self::read`], and calls [`Self::tick`] about twice a second;
/// - calls [`Self::disconnected`] when the link breaks;
/// - wakes what [`Self::take_wakers`] gives, after any call.
///
/// A call that needs an answer returns a [`Ticket`] for [`Self::outcome`].
pub struct Machine {
    options: Options,
    now_ms: u64,
    outbound: Outbound,
    lifeline: Lifeline,
    open: FxHashMap<Ticket, Open>,
    sessions: BTreeMap<SessionId, Session>,
    consumers: FxHashMap<ConsumerId, Consumer>,
    /// Those with acknowledgements or credit that can wait for the next write.
    owing: Vec<ConsumerId>,
    credits: Credits,
    /// Sessions and consumers count on together, from 1.
    last_id: u32,
    started: bool,
    client_id: Option<String>,
    temporaries: BTreeMap<String, Kind>,
    is_closing: bool,
    failure: Option<Error>,
    wakers: Vec<Waker>,
}

impl Machine {
    /// The token is the connection's secret identity, and must be random.
    pub fn new(options: Options, resumable: bool, token: u128) -> Self {
        Self {
            options,
            now_ms: 0,
            outbound: Outbound::new(resumable),
            lifeline: Lifeline::new(token),
            open: FxHashMap::default(),
            sessions: BTreeMap::new(),
            consumers: FxHashMap::default(),
            owing: Vec::new(),
            credits: Credits::default(),
            last_id: 0,
            started: false,
            client_id: None,
            temporaries: BTreeMap::new(),

            is_closing: false,
            failure: None,
            wakers: Vec::new(),
        }
    }

    /// Any clock that does not go back.
    pub fn set_time(&mut self, now_ms: u64) {
        self.now_ms = self.now_ms.max(now_ms);
    }

    pub fn has_wakers(&self) -> bool {
        !self.wakers.is_empty()
    }

    pub fn will_wake(&self, waker: &Waker) -> bool {
        self.wakers.iter().any(|other| other.will_wake(waker))
    }

    pub fn has_failed(&self) -> bool {
        self.failure.is_some()
    }

    pub fn take_wakers(&mut self) -> Vec<Waker> {
        std::mem::take(&mut self.wakers)
    }

    /// What finished the connection, if anything has.
    pub fn check(&self) -> Result<()> {
        self.failure.as_ref().map_or(Ok(()), |failure| Err(failure.clone()))
    }

    fn check_open(&self) -> Result<()> {
        self.check()?;
        if self.is_closing { Err(closed("connection")) } else { Ok(()) }
    }

    /// Finishes the connection, and releases all who wait on it.
    pub fn fail(&mut self, cause: Error) {
        if self.failure.is_some() {
            return;
        }
        self.failure = Some(cause.clone());
        self.outbound.abandon();
        for ticket in self.pending_tickets() {
            let outcome = self.open[&ticket].purpose.outcome_without_answer(&cause);
            self.conclude(ticket, outcome);
        }
        self.session_ids().into_iter().for_each(|session| self.wake_waiters(session));
    }

    fn next_id(&mut self) -> Result<u32> {
        // Java takes ids as ints.
        if self.last_id == i32::MAX as u32 {
            return Err(Code::Limit.because("the connection has used up its session and consumer ids; open a new one"));
        }
        self.last_id += 1;
        Ok(self.last_id)
    }

    pub fn set_client_id(&mut self, id: &str) -> Result<Ticket> {
        self.check_open()?;
        limits::check_name(id, "client id", Code::InvalidClientId)?;
        Ok(self.request(Command::SetClientId(id), Purpose::SetClientId(id.to_owned())))
    }

    pub fn start(&mut self) -> Result<()> {
        self.check_open()?;
        self.started = true;
        self.session_ids().into_iter().for_each(|session| self.wake_waiters(session));
        Ok(())
    }

    /// Stops delivery, and gives the prefetch back.
    pub fn stop(&mut self) -> Result<Ticket> {
        self.check_open()?;
        if !std::mem::take(&mut self.started) {
            return Ok(self.finished_ticket());
        }
        self.consumer_ids().into_iter().for_each(|consumer| self.suspend(consumer));
        Ok(self.request(Command::Sync, Purpose::Courtesy(None)))
    }

    pub fn close(&mut self) -> Result<Ticket> {
        self.check_open()?;
        self.session_ids().into_iter().for_each(|session| self.wind_up(session));
        self.is_closing = true;
        Ok(self.request(Command::Close, Purpose::Close))
    }

    pub fn directory(&mut self) -> Result<Ticket> {
        self.check_open()?;
        Ok(self.request(Command::Directory, Purpose::Directory))
    }

    pub fn create_temporary(&mut self, kind: Kind) -> Result<Ticket> {
        self.check_open()?;
        let name = format!("{}{}", temporary_prefix(self.lifeline.token), self.outbound.next_number());
        Ok(self.request(
            Command::CreateTemporary(Destination { kind, name: &name }),
            Purpose::CreateTemporary(kind, name.clone()),
        ))
    }

    pub fn delete_temporary(&mut self, destination: Destination<'_>) -> Result<Ticket> {
        self.check_open()?;
        check_names(destination, "")?;
        Ok(self.request(Command::DeleteTemporary(destination), Purpose::DeleteTemporary(destination.name.to_owned())))
    }

    pub fn unsubscribe(&mut self, name: &str) -> Result<Ticket> {
        self.check_open()?;
        limits::check_name(name, "subscription's name", Code::InvalidDestination)?;
        Ok(self.request(Command::Unsubscribe { name }, Purpose::Plain))
    }

    /// Asks for a page, from `Cursor::default()` on. With no cursor it only checks its arguments.
    pub fn browse(&mut self, queue: Destination<'_>, selector: &str, cursor: Option<Cursor>) -> Result<Ticket> {
        self.check_open()?;
        check_names(queue, selector)?;
        let page = ticket::Page::new(queue, selector, cursor);
        Ok(self.request(Command::Browse { queue, selector, cursor }, Purpose::Browse(Box::new(page))))
    }
}

fn closed(what: &str) -> Error {
    Code::IllegalState.because(format!("the {what} is closed"))
}

/// Refuses here what would not fit in a frame, which would cost the connection.
fn check_names(destination: Destination<'_>, selector: &str) -> Result<()> {
    limits::check_name(destination.name, "destination's name", Code::InvalidDestination)?;
    if selector.len() > limits::SELECTOR_BYTES {
        let (bytes, limit) = (selector.len(), limits::SELECTOR_BYTES);
        return Err(Code::InvalidSelector.because(format!("the selector takes {bytes} bytes; the limit is {limit}")));
    }
    Ok(())
}
