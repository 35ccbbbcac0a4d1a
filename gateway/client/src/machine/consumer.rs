//! Consumers: the prefetch, and the credit that fills it.
//!
//! A consumer's window starts at nothing, and grows each time that its application runs dry. So one
//! that is slow, or takes a single message, hoards none, and one that is fast soon has the most.

use std::collections::VecDeque;
use std::task::{Poll, Waker};

use postern_protocol::{
    Code, Command, ConsumerId, Dead, Destination, Envelope, Error, Kind, Outcome, Result, SessionId, Source, Tag,
    charge, limits,
};

use super::outbound::Keep;
use super::session::Handed;
use super::ticket::{Purpose, Reply};
use super::{Machine, Ticket, check_names, closed};

/// Stands for every listening consumer of a session.
pub const LISTENERS: ConsumerId = 0;
const WINDOW_GROWTH: u64 = 4;
/// How far ahead the chunks of one message may run.
const CHUNK_WINDOW_BYTES: u64 = 4 << 20;

/// A message, and what the broker said of it.
#[derive(Debug)]
pub struct Delivery {
    pub consumer: ConsumerId,
    pub tag: Tag,
    pub delivery_count: u16,
    /// The encoded message.
    pub bytes: Vec<u8>,
    dead: Option<Box<(String, String)>>,
    durable: bool,
    expires_at_ms: u64,
    charge_bytes: u64,
}

impl Delivery {
    pub(super) fn new(consumer: ConsumerId, envelope: &Envelope<'_>, payload: &[u8], now_ms: u64) -> Self {
        let mut bytes = Vec::with_capacity(payload.len() + (envelope.chunked_bytes as usize).min(limits::BODY_BYTES));
        bytes.extend_from_slice(payload);
        Self {
            consumer,
            tag: envelope.tag,
            delivery_count: envelope.delivery_count,
            bytes,
            dead: envelope.dead.map(|dead| Box::new((dead.reason.to_owned(), dead.queue.to_owned()))),
            durable: envelope.durable,
            expires_at_ms: if envelope.time_to_live_ms == 0 {
                u64::MAX
            } else {
                now_ms.saturating_add(envelope.time_to_live_ms)
            },
            charge_bytes: charge(payload.len()),
        }
    }

    pub fn dead(&self) -> Option<Dead<'_>> {
        self.dead.as_deref().map(|(reason, queue)| Dead { reason, queue })
    }
}

pub enum Received {
    Message(Delivery),
    /// By [`Machine::wake`].
    Woken,
}

/// Kept to open the consumer again on a new link.
pub struct OwnedSource {
    kind: Kind,
    name: String,
    selector: String,
    subscription: Option<String>,
    flags: [bool; 3],
}

impl OwnedSource {
    pub fn borrow(&self) -> Source<'_> {
        let (destination, [durable, shared, no_local]) =
            (Destination { kind: self.kind, name: &self.name }, self.flags);
        Source {
            destination,
            selector: &self.selector,
            subscription: self.subscription.as_deref(),
            durable,
            shared,
            no_local,
        }
    }
}

/// A message whose chunks are still coming.
struct Partial {
    delivery: Delivery,
    missing_bytes: usize,
    probes: Vec<Ticket>,
}

/// Byte counts are in credit, from the consumer's start.
pub struct Consumer {
    session: SessionId,
    pub source: OwnedSource,
    is_listening: bool,
    pub waker: Option<Waker>,
    stopped: Option<Error>,

    prefetch: VecDeque<Delivery>,
    partial: Option<Partial>,
    acknowledged: Vec<Tag>,
    is_owing: bool,
    /// How many `Suspend`s are unanswered. Until none is, deliveries are void.
    pub suspensions: u32,

    pub received_bytes: u64,
    taken_bytes: u64,
    window_bytes: u64,
    /// What the broker was last told.
    limit_bytes: u64,
    /// The application has asked, and nothing has come since.
    is_waiting: bool,
    /// What the last delivery cost, or 0 if there has been none since the window was closed.
    last_charge_bytes: u64,
    last_was_redelivered: bool,
}

impl Consumer {
    fn wanted_limit_bytes(&self) -> u64 {
        let chunks = |partial: &Partial| self.received_bytes + (partial.missing_bytes as u64).min(CHUNK_WINDOW_BYTES);
        let whole = self.taken_bytes + self.window_bytes.max(self.is_waiting.into());
        self.partial.as_ref().map_or(whole, |partial| whole.max(chunks(partial)))
    }

    fn file(&mut self, delivery: Delivery) {
        (self.last_charge_bytes, self.last_was_redelivered) = (delivery.charge_bytes, delivery.delivery_count > 1);
        self.is_waiting = false;
        let outranked =
            self.prefetch.iter().rev().take_while(|earlier| earlier.tag.lane() > delivery.tag.lane()).count();
        self.prefetch.insert(self.prefetch.len() - outranked, delivery);
    }
}

impl Machine {
    pub fn open_consumer(&mut self, session: SessionId, source: Source<'_>) -> Result<Ticket> {
        self.session(session)?;
        check_names(source.destination, source.selector)?;
        if let Some(name) = source.subscription {
            limits::check_name(name, "subscription's name", Code::InvalidDestination)?;
        }
        let consumer = self.next_id()?;
        let owned = OwnedSource {
            kind: source.destination.kind,
            name: source.destination.name.to_owned(),
            selector: source.selector.to_owned(),
            subscription: source.subscription.map(str::to_owned),
            flags: [source.durable, source.shared, source.no_local],
        };
        Ok(self.request(
            Command::OpenConsumer { consumer, source },
            Purpose::OpenConsumer(session, consumer, Box::new(owned)),
        ))
    }

    pub(super) fn add_consumer(&mut self, session: SessionId, id: ConsumerId, source: OwnedSource) -> Result<Reply> {
        match self.session(session) {
            Ok(session) => session.consumers.push(id),
            Err(error) => {
                self.outbound.tell(Command::CloseConsumer { consumer: id, received_bytes: 0 }, Keep::ForReplay, &[]);
                return Err(error);
            }
        }
        let consumer = Consumer {
            session,
            source,
            is_listening: false,
            waker: None,
            stopped: None,
            prefetch: VecDeque::new(),
            partial: None,
            acknowledged: Vec::new(),
            is_owing: false,
            suspensions: 0,
            received_bytes: 0,
            taken_bytes: 0,
            window_bytes: 0,
            limit_bytes: 0,
            is_waiting: false,
            last_charge_bytes: 0,
            last_was_redelivered: false,
        };
        self.consumers.insert(id, consumer);
        Ok(Reply::Consumer(id))
    }

    fn consumer(&mut self, id: ConsumerId) -> Result<&mut Consumer> {
        self.check()?;
        self.consumers.get_mut(&id).ok_or_else(|| closed("consumer"))
    }

    /// In order.
    pub(super) fn consumer_ids(&self) -> Vec<ConsumerId> {
        self.sessions.values().flat_map(|session| session.consumers.iter().copied()).collect()
    }

    /// What the consumer handed over can still be settled afterwards.
    pub fn close_consumer(&mut self, id: ConsumerId) -> Result<Ticket> {
        self.consumer(id)?;
        self.remove_consumer(id);
        Ok(self.request(Command::Sync, Purpose::Courtesy(None)))
    }

    pub(super) fn remove_consumer(&mut self, id: ConsumerId) {
        self.suspend(id);
        let Some(consumer) = self.consumers.remove(&id) else { return };
        self.wakers.extend(consumer.waker);
        if let Some(session) = self.sessions.get_mut(&consumer.session) {
            session.consumers.retain(|other| *other != id);
            session.dry_listeners.retain(|other| *other != id);
        }
        self.outbound.tell(
            Command::CloseConsumer { consumer: id, received_bytes: consumer.received_bytes },
            Keep::ForReplay,
            &[],
        );
    }

    /// Adds a consumer to its session's [`LISTENERS`], or removes it.
    pub fn listen(&mut self, id: ConsumerId, listening: bool) -> Result<()> {
        let consumer = self.consumer(id)?;
        if std::mem::replace(&mut consumer.is_listening, listening) != listening {
            self.announce(id);
        }
        Ok(())
    }

    /// Wakes whoever waits on a consumer that now has a message, or must ask for one afresh.
    fn announce(&mut self, id: ConsumerId) {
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
        if self.has_message(id)? || !self.started {
            return Ok(self.finished_ticket());
        }
        Ok(self.request(Command::Probe { consumer: id }, Purpose::Probe(id)))
    }

    /// Holds a probe's answer back while the message that it found is still coming.
    pub(super) fn waits_for_chunks(&mut self, id: ConsumerId, probe: Ticket) -> bool {
        let consumer = self.consumers.get_mut(&id).filter(|consumer| consumer.prefetch.is_empty());
        consumer.and_then(|consumer| consumer.partial.as_mut()).map(|partial| partial.probes.push(probe)).is_some()
    }

    pub(super) fn acknowledge_lazily(&mut self, handed: Handed) {
        match self.consumers.get_mut(&handed.consumer) {
            Some(consumer) => {
                consumer.acknowledged.push(handed.tag);
                self.owe(handed.consumer);
            }
            None => self.settle(&[handed], Outcome::Acknowledge),
        }
    }

    fn owe(&mut self, id: ConsumerId) {
        if self.consumers.get_mut(&id).is_some_and(|consumer| !std::mem::replace(&mut consumer.is_owing, true)) {
            self.owing.push(id);
        }
    }

    /// Queues the acknowledgements and credit that have been waiting for a write.
    pub(super) fn pay_owing(&mut self) {
        while let Some(id) = self.owing.pop() {
            let Some(consumer) = self.consumers.get_mut(&id) else { continue };
            consumer.is_owing = false;
            consumer.limit_bytes = consumer.wanted_limit_bytes();
            let Consumer { taken_bytes, limit_bytes, is_waiting: waiting, .. } = *consumer;
            let mut acknowledged = std::mem::take(&mut consumer.acknowledged);
            self.settle_tags(id, Outcome::Acknowledge, acknowledged.drain(..));
            self.consumers.entry(id).and_modify(|consumer| consumer.acknowledged = acknowledged);
            self.outbound.tell(Command::Flow { consumer: id, taken_bytes, limit_bytes, waiting }, Keep::No, &[]);
        }
    }

    /// Gives a consumer's prefetch back, and closes its window.
    pub(super) fn suspend(&mut self, id: ConsumerId) {
        self.pay_owing();
        let Some(consumer) = self.consumers.get_mut(&id) else { return };
        let partial = consumer.partial.take();
        consumer.received_bytes -= partial.as_ref().map_or(0, |partial| partial.delivery.charge_bytes);
        let (received_bytes, prefetch) = (consumer.received_bytes, std::mem::take(&mut consumer.prefetch));
        (consumer.taken_bytes, consumer.limit_bytes) = (received_bytes, received_bytes);
        (consumer.window_bytes, consumer.last_charge_bytes, consumer.is_waiting) = (0, 0, false);
        consumer.suspensions += 1;
        self.outbound.tell(Command::Suspend { consumer: id, received_bytes }, Keep::No, &[]);
        self.settle_tags(id, Outcome::Return, prefetch.iter().map(|delivery| delivery.tag));
        self.announce(id);
        partial.into_iter().flat_map(|partial| partial.probes).for_each(|probe| self.conclude(probe, Ok(Reply::Done)));
    }

    pub(super) fn recalled(&mut self, id: ConsumerId) {
        if self.consumers.get(&id).is_some_and(|consumer| !consumer.prefetch.is_empty()) {
            self.suspend(id);
        } else {
            self.owe(id);
        }
        self.outbound.is_urgent = true;
    }

    pub(super) fn stopped(&mut self, id: ConsumerId, error: Error) {
        if let Some(consumer) = self.consumers.get_mut(&id).filter(|consumer| consumer.stopped.is_none()) {
            tracing::error!("a consumer of {} has stopped: {error}", consumer.source.borrow().destination);
            consumer.stopped = Some(error);
            self.wakers.extend(consumer.waker.take());
            let probes = consumer.partial.as_mut().map(|partial| std::mem::take(&mut partial.probes));
            probes.into_iter().flatten().for_each(|probe| self.conclude(probe, Ok(Reply::Done)));
        }
    }

    pub(super) fn delivered(&mut self, id: ConsumerId, envelope: &Envelope<'_>, payload: &[u8]) {
        let Some(consumer) = self.consumers.get_mut(&id).filter(|consumer| consumer.suspensions == 0) else { return };
        let delivery = Delivery::new(id, envelope, payload, self.now_ms);
        consumer.received_bytes += delivery.charge_bytes;
        if envelope.chunked_bytes > 0 {
            consumer.partial =
                Some(Partial { delivery, missing_bytes: envelope.chunked_bytes as usize, probes: Vec::new() });
            self.outbound.is_urgent = true;
            return self.owe(id);
        }
        consumer.file(delivery);
        if consumer.prefetch.len() == 1 {
            self.announce(id);
        }
    }

    pub(super) fn chunk_delivered(&mut self, id: ConsumerId, payload: &[u8]) {
        let Some(consumer) = self.consumers.get_mut(&id) else { return };
        let Some(partial) = &mut consumer.partial else { return };
        partial.delivery.bytes.extend_from_slice(payload);
        partial.delivery.charge_bytes += charge(payload.len());
        partial.missing_bytes = partial.missing_bytes.saturating_sub(payload.len());
        consumer.received_bytes += charge(payload.len());
        let Some(Partial { delivery, probes, .. }) = consumer.partial.take_if(|partial| partial.missing_bytes == 0)
        else {
            self.outbound.is_urgent = true;
            return self.owe(id);
        };
        consumer.file(delivery);
        if consumer.prefetch.len() == 1 {
            self.announce(id);
        }
        probes.into_iter().for_each(|probe| self.conclude(probe, Ok(Reply::Done)));
    }
}
