//! Noticing a dead link, and going on over a new one with nothing lost or done twice.

use postern_protocol::{Code, Command, Destination, Error, Hello, Outcome, PREAMBLE, Request, Result, Welcome, frame};

use super::outbound::Keep;
use super::session::{Mode, cut_transaction};
use super::ticket::{Purpose, Reply};
use super::{Machine, Ticket};

const PING_MS: u64 = 1000;

pub struct Lifeline {
    pub token: u128,
    attempts: u32,
    store: Option<u128>,
    /// The last time that the broker stated.
    pub broker_time_ms: Option<u64>,
    resume_window_ms: u64,
    pinged_at_ms: u64,
    /// Since when a ping has gone without any sign of life.
    silent_since_ms: Option<u64>,
    /// Since when there has been no link, and why.
    outage: Option<(u64, Error)>,
}

impl Lifeline {
    pub fn new(token: u128) -> Self {
        Self {
            token,
            attempts: 0,
            store: None,
            broker_time_ms: None,
            resume_window_ms: 0,
            pinged_at_ms: 0,
            silent_since_ms: None,
            outage: None,
        }
    }

    pub fn heard(&mut self) {
        self.silent_since_ms = None;
    }

    pub fn outage(&self) -> Option<&Error> {
        self.outage.as_ref().map(|(_, cause)| cause)
    }
}

impl Machine {
    /// The first bytes for a new link.
    pub fn hello(&mut self) -> Vec<u8> {
        self.lifeline.attempts += 1;
        let hello = Hello {
            space: &self.options.space,
            user: self.options.user.as_deref(),
            password: self.options.password.as_deref(),
            token: self.lifeline.token,
            attempt: self.lifeline.attempts,
            last_heard_ms: self.lifeline.broker_time_ms,
        };
        let mut bytes = PREAMBLE.to_vec();
        frame::put(&mut bytes, &hello, &[]);
        bytes
    }

    /// Asks for a sign of life, which also wakes a thread that is blocked on the link.
    pub fn ping(&mut self) {
        if self.outbound.is_up {
            let pending = self.open.iter().filter(|(_, open)| open.outcome.is_none()).map(|(ticket, _)| *ticket).min();
            let number = self.outbound.next_number();
            self.outbound.put(number, Command::Ping { oldest_open: pending.unwrap_or(number) }, Keep::No, |_| {});
            self.outbound.seal_lot(number);
            self.outbound.is_urgent = true;
            self.lifeline.pinged_at_ms = self.now_ms;
            self.lifeline.silent_since_ms.get_or_insert(self.now_ms);
        }
    }

    /// Whether the broker has left a ping unanswered for too long.
    pub fn is_silent(&self) -> bool {
        let timeout_ms = self.options.connect_timeout_ms.max(2 * PING_MS);
        self.outbound.resumable
            && self.lifeline.silent_since_ms.is_some_and(|since_ms| self.now_ms - since_ms >= timeout_ms)
    }

    /// Keeps the link alive. An error means that it is dead.
    pub fn tick(&mut self) -> Result<()> {
        if self.is_silent() {
            return Err(Code::ConnectionLost.because("the broker has been silent for longer than the connectTimeout"));
        }
        if self.outbound.resumable && self.now_ms - self.lifeline.pinged_at_ms >= PING_MS {
            self.outbound.shrink();
            self.ping();
        }
        Ok(())
    }

    /// Notes that the link is gone. Unless that finishes the connection, the driver looks for another.
    pub fn disconnected(&mut self, cause: Error) {
        if !self.outbound.resumable {
            return self.fail(cause);
        }
        self.outbound.cut();
        self.wrote(0);
        (self.lifeline.outage, self.lifeline.silent_since_ms) = (Some((self.now_ms, cause)), None);
        self.credits = Default::default();
        self.restart_uploads();
        for session in self.sessions.values_mut().filter(|session| session.mode == Mode::Transacted) {
            session.is_doomed |= session.has_sent || session.holds_any();
        }
        self.consumer_ids().into_iter().for_each(|consumer| self.suspend(consumer));
        self.pending_tickets().into_iter().for_each(|ticket| self.do_without_link(ticket, true));
    }

    /// Notes why another link could not be had, and finishes the connection if it is time to.
    pub fn reconnect_failed(&mut self, cause: Error) {
        let Some((since_ms, last_cause)) = &mut self.lifeline.outage else { return };
        let window_ms = self.lifeline.resume_window_ms;
        if !cause.code.may_pass() {
            self.fail(cause.code.because(format!("the connection could not be resumed: {cause}")));
        } else if self.now_ms - *since_ms >= window_ms {
            self.fail(Code::ConnectionLost.because(format!(
                "the connection was lost, and not regained within the resume window of {window_ms} ms: {cause}"
            )));
        } else {
            *last_cause = cause;
        }
    }

    /// Starts to use a new link. After an earlier one, it rebuilds the broker's state for this
    /// connection, and sends again what the broker has not done.
    pub fn welcomed(&mut self, welcome: Welcome) {
        let earlier_store = self.lifeline.store.replace(welcome.store);
        (self.lifeline.broker_time_ms, self.lifeline.resume_window_ms) =
            (Some(welcome.now_ms), welcome.resume_window_ms);
        (self.lifeline.outage, self.lifeline.pinged_at_ms) = (None, self.now_ms);
        let Some(earlier_store) = earlier_store else {
            self.outbound.is_up = true;
            return;
        };
        if self.is_closing && welcome.processed == 0 {
            // The close got through, and the broker forgot the connection. A replay could store twice.
            let close =
                self.pending_tickets().into_iter().find(|ticket| matches!(self.open[ticket].purpose, Purpose::Close));
            return close.into_iter().for_each(|ticket| self.answer(ticket, Ok(Reply::Done)));
        }
        let is_same_store = earlier_store == welcome.store;
        self.pay_owing();
        // While the link still counts as down, so that what this queues is replayed in its order.
        self.resolve_doubts(&welcome, is_same_store);
        if self.failure.is_some() {
            return;
        }
        (self.outbound.is_up, self.outbound.is_urgent) = (true, true);
        self.rebuild();
        self.replay(welcome.processed, is_same_store);
        for session in self.session_ids() {
            let Some(state) = self.sessions.get_mut(&session) else { continue };
            if !is_same_store {
                // Their tags would name other messages here.
                state.take_held();
            }
            let (durable, transient): (Vec<_>, Vec<_>) = state.held().into_iter().partition(|handed| handed.durable);
            self.settle(&durable, Outcome::Keep { durable: true });
            self.settle(&transient, Outcome::Keep { durable: false });
        }
        self.consumer_ids().into_iter().for_each(|consumer| self.suspend(consumer));
        self.outbound.put(0, Command::Resumed, Keep::No, |_| {});
        for ticket in self.pending_tickets() {
            if let Some(Purpose::Browse(page)) = self.open.get_mut(&ticket).map(|open| &mut open.purpose) {
                page.restart();
            }
            self.ask_again(ticket);
        }
    }

    /// Answers the requests whose answers were lost with the link.
    fn resolve_doubts(&mut self, welcome: &Welcome, is_same_store: bool) {
        for ticket in self.pending_tickets() {
            let Some(open) = self.open.get_mut(&ticket).filter(|open| open.purpose.question().is_none()) else {
                continue;
            };
            let refusal =
                welcome.refusals.iter().find(|(refused, _)| *refused == ticket).map(|(_, error)| error.clone());
            match open.purpose {
                // Only its answer would have had the broker forget the connection.
                Purpose::Close => {}
                _ if ticket <= welcome.processed => self.answer(ticket, refusal.map_or(Ok(Reply::Done), Err)),
                Purpose::Commit(..) if is_same_store => self.answer(ticket, Err(cut_transaction())),
                Purpose::Commit(..) => {
                    let outcome = open.purpose.outcome_without_answer(
                        &Code::ConnectionLost.because("the connection has moved to another broker"),
                    );
                    self.conclude(ticket, outcome);
                }
                Purpose::Send => open.purpose = Purpose::Resend,
                Purpose::Upload(session) => self.offer_upload_again(ticket, session),
                _ => {}
            }
        }
    }

    fn offer_upload_again(&mut self, ticket: Ticket, session: u32) {
        self.sessions
            .entry(session)
            .and_modify(|session| drop(session.upload.take_if(|upload| upload.ticket == Some(ticket))));
        self.conclude(ticket, Ok(Reply::Done));
    }

    /// Each of these commands does nothing if the broker still has what it makes.
    fn rebuild(&mut self) {
        let consumers = self.consumer_ids();
        let mut put = |command| self.outbound.put(0, command, Keep::No, |_| {});
        self.client_id.iter().filter(|_| !self.is_closing).for_each(|id| put(Command::SetClientId(id)));
        for (name, kind) in self.temporaries.iter().filter(|_| !self.is_closing) {
            put(Command::CreateTemporary(Destination { kind: *kind, name }));
        }
        for id in &consumers {
            let consumer = &self.consumers[id];
            put(Command::OpenConsumer { consumer: *id, source: consumer.source.borrow() });
        }
        self.consumers.values_mut().for_each(|consumer| consumer.suspensions = 0);
    }

    fn replay(&mut self, processed: u64, is_same_store: bool) {
        let kept = self.outbound.take_kept();
        let mut rest = &kept[..];
        while let Ok(Some((Request { number, command }, payload))) = frame::take(&mut rest, usize::MAX) {
            let is_owed = match command {
                Command::Settle { .. } | Command::CloseConsumer { .. } => is_same_store && number > processed,
                // One that has been answered must not get a second, different answer.
                _ => self.open.get(&number).is_some_and(|open| open.outcome.is_none()),
            };
            if is_owed {
                self.outbound.put(number, command, Keep::ForReplay, |out| out.extend_from_slice(payload));
            }
        }
    }
}
