//! Consumers: their life, and what passes between them and the broker.

use std::collections::VecDeque;
use std::task::Waker;

use postern_protocol::{
    Code, Command, ConsumerId, Destination, Envelope, Error, Kind, Outcome, Result, SessionId, Source, Tag, charge,
    limits,
};

use super::delivery::Delivery;
use super::outbound::Keep;
use super::session::Handed;
use super::ticket::{Purpose, Reply};
use super::{Machine, Ticket, check_names, closed};

/// How far ahead the chunks of one message may run.
const CHUNK_WINDOW_BYTES: u64 = 4 << 20;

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
pub struct Partial {
    delivery: Delivery,
    missing_bytes: usize,
    pub probes: Vec<Ticket>,
}

/// Byte counts are in credit, from the consumer's start.
pub struct Consumer {
    pub session: SessionId,
    pub source: OwnedSource,
    pub is_listening: bool,
    pub waker: Option<Waker>,
    pub stopped: Option<Error>,

    pub prefetch: VecDeque<Delivery>,
    pub partial: Option<Partial>,
    acknowledged: Vec<Tag>,
    is_owing: bool,
    /// How many `Suspend`s are unanswered. Until none is, deliveries are void.
    pub suspensions: u32,

    pub received_bytes: u64,
    pub taken_bytes: u64,
    pub window_bytes: u64,
    /// What the broker was last told.
    pub limit_bytes: u64,
    /// The application has asked, and nothing has come since.
    pub is_waiting: bool,
    /// What the last delivery cost, or 0 if there has been none since the window was closed.
    pub last_charge_bytes: u64,
    pub last_was_redelivered: bool,
}

impl Consumer {
    pub fn wanted_limit_bytes(&self) -> u64 {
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

    pub(super) fn consumer(&mut self, id: ConsumerId) -> Result<&mut Consumer> {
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

    pub(super) fn acknowledge_lazily(&mut self, handed: Handed) {
        match self.consumers.get_mut(&handed.consumer) {
            Some(consumer) => {
                consumer.acknowledged.push(handed.tag);
                self.owe(handed.consumer);
            }
            None => self.settle(&[handed], Outcome::Acknowledge),
        }
    }

    pub(super) fn owe(&mut self, id: ConsumerId) {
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
