//! Handing the prefetch to the application, and asking for more.
//!
//! A consumer's window starts at nothing, and grows each time that its application runs dry. So one
//! that is slow, or takes a single message, hoards none, and one that is fast soon has the most.

use std::task::{Poll, Waker};

use postern_protocol::{Command, ConsumerId, Outcome, Result, SessionId};

use super::delivery::Delivery;
use super::session::Handed;
use super::ticket::Purpose;
use super::{Machine, Ticket};

/// Stands for every listening consumer of a session.
pub const LISTENERS: ConsumerId = 0;
const WINDOW_GROWTH: u64 = 4;

pub enum Received {
    Message(Delivery),
    /// By [`Machine::wake`].
    Woken,
}

impl Machine {
    /// Adds a consumer to its session's [`LISTENERS`], or removes it.
    pub fn listen(&mut self, id: ConsumerId, listening: bool) -> Result<()> {
        let consumer = self.consumer(id)?;
        if std::mem::replace(&mut consumer.is_listening, listening) != listening {
            self.announce(id);
        }
        Ok(())
    }

    /// Wakes whoever waits on a consumer that now has a message, or must ask for one afresh.
    pub(super) fn announce(&mut self, id: ConsumerId) {
        let Some(consumer) = self.consumers.get_mut(&id) else { return };
        self.wakers.extend(consumer.waker.take());
        if let (true, Some(session)) = (consumer.is_listening, self.sessions.get_mut(&consumer.session)) {
            if !consumer.prefetch.is_empty() {
                session.ready_listeners.push_back(id);
            } else if !session.dry_listeners.contains(&id) {
                session.dry_listeners.push(id);
            }
            self.wakers.extend(session.listener_waker.take());
        }
    }

    /// The next delivery of a consumer, or of the session's [`LISTENERS`]. Only a call that
    /// `may_wait` can be woken.
    pub fn receive(
        &mut self,
        id: SessionId,
        consumer: ConsumerId,
        may_wait: bool,
        waker: Option<&Waker>,
    ) -> Poll<Result<Received>> {
        let session = self.session(id)?;
        if may_wait && std::mem::take(&mut session.is_woken) {
            return Poll::Ready(Ok(Received::Woken));
        }
        let ready = match consumer {
            LISTENERS => self.ready_listener(id),
            _ => self.has_message(consumer)?.then_some(consumer),
        };
        // After the look, so that asking for more shares the acknowledgement's write.
        let is_clear = self.pass_gate(id);
        if let Some(delivery) = ready.filter(|_| is_clear).and_then(|consumer| self.hand_over(id, consumer)) {
            return Poll::Ready(Ok(Received::Message(delivery)));
        }
        if !is_clear && ready.is_some() {
            self.outbound.write_waiters.extend(waker.cloned());
        }
        match consumer {
            LISTENERS => self.session(id)?.listener_waker = waker.cloned(),
            _ => self.consumer(consumer)?.waker = waker.cloned(),
        }
        Poll::Pending
    }

    /// Says whether the session's last acknowledgement has left the process, and hurries it if not.
    fn pass_gate(&mut self, id: SessionId) -> bool {
        let Some(session) = self.sessions.get_mut(&id) else { return false };
        if !std::mem::take(&mut session.owes_write) {
            return self.outbound.has_written(session.gate_bytes);
        }
        self.pay_owing();
        let gate_bytes = self.outbound.end_bytes();
        self.sessions.entry(id).and_modify(|session| session.gate_bytes = gate_bytes);
        self.outbound.is_urgent |= !self.outbound.frames.is_empty();
        self.outbound.has_written(gate_bytes)
    }

    fn ready_listener(&mut self, id: SessionId) -> Option<ConsumerId> {
        while self.started
            && let Some(dry) = self.sessions.get_mut(&id)?.dry_listeners.pop()
        {
            if self.consumers.get(&dry).is_some_and(|consumer| consumer.is_listening) {
                // A listener has nobody to tell of damage. It was logged when it came.
                self.has_message(dry).ok();
            }
        }
        loop {
            let next = *self.sessions.get(&id)?.ready_listeners.front()?;
            if self.consumers.get(&next).is_some_and(|consumer| consumer.is_listening)
                && self.has_message(next) == Ok(true)
            {
                return Some(next);
            }
            self.sessions.get_mut(&id)?.ready_listeners.pop_front();
        }
    }

    /// Says whether a consumer has a message, and asks the broker for one if not.
    fn has_message(&mut self, id: ConsumerId) -> Result<bool> {
        let (now_ms, may_ask, most_bytes) =
            (self.now_ms, self.started && self.outbound.is_up, self.options.prefetch_bytes);
        let consumer = self.consumer(id)?;
        let expired = consumer.prefetch.iter().take_while(|delivery| delivery.expires_at_ms <= now_ms).count();
        if expired > 0 {
            // The broker counts them, and keeps them if it is told to.
            let expired: Vec<_> = consumer.prefetch.drain(..expired).collect();
            consumer.taken_bytes += expired.iter().map(|delivery| delivery.charge_bytes).sum::<u64>();
            self.settle_tags(id, Outcome::Return, expired.iter().map(|delivery| delivery.tag));
            self.owe(id);
            return self.has_message(id);
        }
        if !consumer.prefetch.is_empty() {
            return Ok(true);
        }
        if let Some(error) = &consumer.stopped {
            return Err(error.clone());
        }
        if may_ask && !std::mem::replace(&mut consumer.is_waiting, true) {
            let grown_bytes = consumer.window_bytes.max(consumer.last_charge_bytes) * WINDOW_GROWTH;
            consumer.window_bytes = grown_bytes.min(most_bytes.into());
            // The broker holds a suspect back until it hears that the application is asking.
            let is_awaited = consumer.limit_bytes <= consumer.received_bytes || consumer.last_was_redelivered;
            self.outbound.is_urgent |= is_awaited;
            self.owe(id);
        }
        Ok(false)
    }

    fn hand_over(&mut self, session: SessionId, id: ConsumerId) -> Option<Delivery> {
        let (consumer, session) = (self.consumers.get_mut(&id)?, self.sessions.get_mut(&session)?);
        let delivery = consumer.prefetch.pop_front()?;
        consumer.taken_bytes += delivery.charge_bytes;
        session.hand_over(Handed { consumer: id, tag: delivery.tag, durable: delivery.durable });
        if session.ready_listeners.front() == Some(&id) {
            if consumer.prefetch.is_empty() {
                session.ready_listeners.pop_front();
                session.dry_listeners.push(id);
            } else {
                session.ready_listeners.rotate_left(1);
            }
        }
        let half_bytes = consumer.window_bytes / 2;
        self.outbound.is_urgent |= half_bytes > 0 && consumer.wanted_limit_bytes() >= consumer.limit_bytes + half_bytes;
        self.owe(id);
        Some(delivery)
    }

    /// Asks the broker for a message now. If there is none when the ticket is done, it had none.
    pub fn probe(&mut self, id: ConsumerId) -> Result<Ticket> {
        // A message that waits for an acknowledgement to be written is not yet to be had.
        let session = self.consumer(id)?.session;
        if (self.has_message(id)? && self.pass_gate(session)) || !self.started {
            return Ok(self.finished_ticket());
        }
        Ok(self.request(Command::Probe { consumer: id }, Purpose::Probe(id)))
    }

    /// Holds a probe's answer back while the message that it found is still coming.
    pub(super) fn waits_for_chunks(&mut self, id: ConsumerId, probe: Ticket) -> bool {
        let consumer = self.consumers.get_mut(&id).filter(|consumer| consumer.prefetch.is_empty());
        consumer.and_then(|consumer| consumer.partial.as_mut()).map(|partial| partial.probes.push(probe)).is_some()
    }
}
