//! Sessions: what the application has been handed, and how that is settled.

use std::collections::{BTreeMap, VecDeque};
use std::task::Waker;

use postern_protocol::{Code, Command, ConsumerId, Error, Outcome, Result, SessionId, Tag, limits};

use super::outbound::Keep;
use super::send::Upload;
use super::ticket::Purpose;
use super::{Machine, Ticket, closed};

const TAGS_PER_FRAME: usize = 32 << 10;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    Transacted,
    #[default]
    Auto,
    Client,
    DupsOk,
    Individual,
}

impl Mode {
    pub(super) fn is_automatic(self) -> bool {
        matches!(self, Self::Auto | Self::DupsOk)
    }
}

#[derive(Clone, Copy)]
pub struct Handed {
    pub consumer: ConsumerId,
    pub tag: Tag,
    pub durable: bool,
}

#[derive(Default)]
pub struct Session {
    pub mode: Mode,
    pub is_closed: bool,
    pub consumers: Vec<ConsumerId>,

    /// The last delivery on top. There are several only while a listener itself receives.
    pub in_hand: Vec<Handed>,
    /// Earlier deliveries that the application has yet to settle, and whether each is durable.
    unsettled: BTreeMap<(ConsumerId, Tag), bool>,
    /// An acknowledgement must leave the process before the next delivery.
    pub owes_write: bool,
    /// Where in the output that acknowledgement ends.
    pub gate_bytes: u64,

    /// Listening consumers that may have a message, in turn, and those that must ask for one.
    pub ready_listeners: VecDeque<ConsumerId>,
    pub dry_listeners: Vec<ConsumerId>,
    pub listener_waker: Option<Waker>,
    pub is_woken: bool,

    /// The broker may hold something for it: a transaction's messages, or chunks.
    pub has_sent: bool,
    /// A broken link cut its transaction.
    pub is_doomed: bool,
    /// Of a send that nobody waited for.
    pub refusal: Option<Error>,
    pub upload: Option<Upload>,
    /// The head and compressed body of a message that has to be offered again.
    pub packed: Option<(Vec<u8>, Vec<u8>)>,
}

impl Session {
    pub fn hand_over(&mut self, handed: Handed) {
        if !self.mode.is_automatic() {
            self.file_in_hand();
        }
        self.in_hand.push(handed);
    }

    fn file_in_hand(&mut self) {
        self.unsettled.extend(self.in_hand.drain(..).map(|handed| ((handed.consumer, handed.tag), handed.durable)));
    }

    pub fn holds_any(&self) -> bool {
        !self.in_hand.is_empty() || !self.unsettled.is_empty()
    }

    /// All that the application holds, with those of one consumer mostly together.
    pub fn held(&self) -> Vec<Handed> {
        let unsettled = self.unsettled.iter().map(|(&(consumer, tag), &durable)| Handed { consumer, tag, durable });
        unsettled.chain(self.in_hand.iter().copied()).collect()
    }

    pub fn take_held(&mut self) -> Vec<Handed> {
        let held = self.held();
        self.in_hand.clear();
        self.unsettled.clear();
        held
    }

    fn take_one(&mut self, consumer: ConsumerId, tag: Tag) -> Option<Handed> {
        self.file_in_hand();
        self.unsettled.remove(&(consumer, tag)).map(|durable| Handed { consumer, tag, durable })
    }
}

pub fn cut_transaction() -> Error {
    Code::RolledBack.because("the transaction was rolled back, because the connection to the broker broke during it")
}

impl Machine {
    pub fn open_session(&mut self, mode: Mode) -> Result<SessionId> {
        self.check_open()?;
        limits::check_count(self.sessions.len(), "sessions")?;
        let id = self.next_id()?;
        self.sessions.insert(id, Session { mode, ..Session::default() });
        Ok(id)
    }

    pub(super) fn session(&mut self, id: SessionId) -> Result<&mut Session> {
        self.check()?;
        self.sessions.get_mut(&id).filter(|session| !session.is_closed).ok_or_else(|| closed("session"))
    }

    /// In order, for a caller that will change them.
    pub(super) fn session_ids(&self) -> Vec<SessionId> {
        self.sessions.keys().copied().collect()
    }

    pub fn is_transacted(&self, id: SessionId) -> bool {
        self.sessions.get(&id).is_some_and(|session| session.mode == Mode::Transacted)
    }

    pub fn close_session(&mut self, id: SessionId) -> Result<Ticket> {
        self.session(id)?;
        self.wind_up(id);
        Ok(self.request(Command::Sync, Purpose::Courtesy(Some(id))))
    }

    /// Rolls a session back and closes its consumers. It stays, to hear of a late refusal.
    pub(super) fn wind_up(&mut self, id: SessionId) {
        if self.session(id).is_err() {
            return;
        }
        self.undo(id);
        self.wake_waiters(id);
        let Some(session) = self.sessions.get_mut(&id) else { return };
        session.is_closed = true;
        std::mem::take(&mut session.consumers).into_iter().for_each(|consumer| self.remove_consumer(consumer));
    }

    /// Makes the session's current or next blocking receive return.
    pub fn wake(&mut self, id: SessionId) {
        if let Some(session) = self.sessions.get_mut(&id) {
            session.is_woken = true;
            self.wake_waiters(id);
        }
    }

    pub(super) fn wake_waiters(&mut self, id: SessionId) {
        let Some(session) = self.sessions.get_mut(&id) else { return };
        self.wakers.extend(session.listener_waker.take());
        for id in &session.consumers {
            self.wakers.extend(self.consumers.get_mut(id).and_then(|consumer| consumer.waker.take()));
        }
    }

    /// The application is done with the last delivery, which acknowledges it in the automatic modes.
    pub fn consumed(&mut self, id: SessionId) -> Result<()> {
        let session = self.session(id)?;
        if session.mode.is_automatic()
            && let Some(handed) = session.in_hand.pop()
        {
            session.owes_write |= handed.durable && session.mode == Mode::Auto;
            self.acknowledge_lazily(handed);
        }
        Ok(())
    }

    /// Puts the last delivery back, first in line and unmarked.
    pub fn put_back(&mut self, id: SessionId) -> Result<()> {
        if let Some(handed) = self.session(id)?.in_hand.pop() {
            self.suspend(handed.consumer);
            self.settle(&[handed], Outcome::Return);
            self.outbound.is_urgent = true;
        }
        Ok(())
    }

    /// Sends the last delivery back as one that failed.
    pub fn refuse_last(&mut self, id: SessionId) {
        let last = self.sessions.get_mut(&id).and_then(|session| session.in_hand.pop());
        self.redeliver(last.as_slice());
    }

    /// Makes a delivery of one session the last delivery of another.
    pub fn transfer(&mut self, from: SessionId, consumer: ConsumerId, tag: Tag, to: SessionId) -> Result<()> {
        self.session(to)?;
        let handed = self.session(from)?.take_one(consumer, tag);
        let handed = handed.ok_or_else(|| Code::IllegalState.because("the message has gone back to the broker"))?;
        self.session(to)?.hand_over(handed);
        Ok(())
    }

    pub fn acknowledge(&mut self, id: SessionId) -> Result<Ticket> {
        let held = self.session(id)?.take_held();
        Ok(self.acknowledge_now(&held))
    }

    pub fn acknowledge_one(&mut self, id: SessionId, consumer: ConsumerId, tag: Tag) -> Result<Ticket> {
        let held = self.session(id)?.take_one(consumer, tag);
        Ok(self.acknowledge_now(held.as_slice()))
    }

    fn acknowledge_now(&mut self, held: &[Handed]) -> Ticket {
        self.settle(held, Outcome::Acknowledge);
        // Only the journal has anything to make safe.
        if held.iter().any(|handed| handed.durable) {
            let consumers = held.chunk_by(|a, b| a.consumer == b.consumer).map(|run| run[0].consumer);
            self.request(Command::Sync, Purpose::Acknowledge(consumers.collect()))
        } else {
            self.finished_ticket()
        }
    }

    pub(super) fn forfeited(&mut self, consumer: ConsumerId) {
        let error = Code::IllegalState
            .because("a message was acknowledged too late: it went to another consumer while the connection was down");
        let is_its = |ticket: &Ticket| matches!(&self.open[ticket].purpose, Purpose::Acknowledge(all) if all.contains(&consumer));
        match self.pending_tickets().into_iter().find(is_its) {
            Some(ticket) => self.answer(ticket, Err(error)),
            None => tracing::warn!("{error}"),
        }
    }

    pub fn commit(&mut self, id: SessionId) -> Result<Ticket> {
        let is_up = self.outbound.is_up;
        let session = self.session(id)?;
        if !session.has_sent && !session.holds_any() && !session.is_doomed {
            return Ok(self.finished_ticket());
        }
        if session.is_doomed || !is_up {
            self.undo(id);
            return Ok(self.ticket_with(Err(cut_transaction())));
        }
        session.has_sent = false;
        let received = session.take_held();
        self.settle(&received, Outcome::AcknowledgeIn(id));
        Ok(self.request(Command::Commit { session: id }, Purpose::Commit(received)))
    }

    /// Rolls back or recovers: what is not acknowledged comes again, in order.
    pub fn rollback(&mut self, id: SessionId) -> Result<Ticket> {
        let session = self.session(id)?;
        let has_work = session.has_sent || session.holds_any();
        self.undo(id);
        Ok(if has_work { self.request(Command::Sync, Purpose::Courtesy(None)) } else { self.finished_ticket() })
    }

    fn undo(&mut self, id: SessionId) {
        let Some(session) = self.sessions.get_mut(&id) else { return };
        let has_staged = std::mem::take(&mut session.has_sent);
        (session.is_doomed, session.upload) = (false, None);
        let held = session.take_held();
        if has_staged {
            self.outbound.tell(Command::Rollback { session: id }, Keep::No, &[]);
        }
        self.redeliver(&held);
    }

    /// Sends messages back with all that was prefetched behind them, which keeps the order.
    pub(super) fn redeliver(&mut self, held: &[Handed]) {
        for run in held.chunk_by(|a, b| a.consumer == b.consumer) {
            self.suspend(run[0].consumer);
        }
        self.settle(held, Outcome::Redeliver);
    }

    pub(super) fn settle(&mut self, held: &[Handed], outcome: Outcome) {
        for run in held.chunk_by(|a, b| a.consumer == b.consumer) {
            self.settle_tags(run[0].consumer, outcome, run.iter().map(|handed| handed.tag));
        }
    }

    pub(super) fn settle_tags(
        &mut self,
        consumer: ConsumerId,
        outcome: Outcome,
        mut tags: impl ExactSizeIterator<Item = Tag>,
    ) {
        let keep = if matches!(outcome, Outcome::AcknowledgeIn(_) | Outcome::Keep { .. }) {
            Keep::No
        } else {
            Keep::ForReplay
        };
        while tags.len() > 0 {
            let number = self.outbound.next_number();
            let fill = |out: &mut Vec<u8>| tags.by_ref().take(TAGS_PER_FRAME).for_each(|tag| tag.put(out));
            self.outbound.put(number, Command::Settle { consumer, outcome }, keep, fill);
        }
    }
}
