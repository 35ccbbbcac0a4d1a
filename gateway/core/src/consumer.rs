//! A consumer's life and credit.

use std::sync::Arc;

use postern_protocol::{ConsumerId, Event, Result, Source, Tag, limits};
use postern_selector::Selector;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::backlog::Entry;
use crate::peer::PeerKey;
use crate::queue::QueueKey;
use crate::record::Record;
use crate::settle::Fate;
use crate::store::Slot;
use crate::{Core, Effects, horizon, names};

pub type ConsumerKey = u32;

/// The most that a client's credit can make the broker buffer for one consumer.
const MOST_CREDIT_BYTES: u64 = 64 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Presence {
    Attached,
    /// Its link is gone, but its connection may yet resume.
    #[default]
    Away,
    /// Kept only until what it was handed is settled.
    Closed,
}

/// Byte counts are in credit, from the consumer's start.
#[derive(Default)]
pub struct Consumer {
    pub peer: PeerKey,
    pub id: ConsumerId,
    pub queue: QueueKey,
    pub selector: Option<Arc<Selector>>,
    pub wants_exclusive: bool,
    pub presence: Presence,
    /// Whether it counts among its queue's pauses.
    pub pauses_queue: bool,
    /// The log position of its record. Until that is safe, a restarted broker would not wait for it.
    pub recorded_through: u64,

    pub sent_bytes: u64,
    pub taken_bytes: u64,
    pub limit_bytes: u64,
    /// Since when its application has been asking, with nothing prefetched or on its way.
    pub waiting_since_ms: Option<u64>,
    pub progressed_at_ms: u64,
    pub is_recalled: bool,
    pub in_rotation: bool,
    pub held_until_ms: u64,
    pub probes: Vec<u64>,

    /// If it is filtered: for each rank that may have something for it, where to look from.
    pub cursors: Option<SmallVec<[Tag; 2]>>,
    pub unacknowledged: FxHashMap<Tag, Delivery>,
    /// What was taken from it while it was away, and whether its application says that it holds that.
    pub lost: FxHashMap<Tag, bool>,
    /// The suspect whose count was raised for this consumer, and the log position of that.
    pub counted: Option<(Tag, u64)>,
    /// The chunked message that is going out, which has a reference for it, and its next chunk.
    pub stream: Option<(Slot, usize)>,
}

#[derive(Clone, Copy)]
pub struct Delivery {
    pub entry: Entry,
    /// The consumer's `sent_bytes` before it.
    pub offset_bytes: u64,
    pub owns_group: bool,
}

impl Consumer {
    pub fn selector_text(&self) -> &str {
        self.selector.as_ref().map_or("", |selector| selector.text())
    }

    pub fn look_from(&mut self, tag: Tag) {
        let Some(cursors) = &mut self.cursors else { return };
        match cursors.binary_search_by_key(&tag.lane(), |cursor| cursor.lane()) {
            Ok(index) => cursors[index] = cursors[index].min(tag),
            Err(index) => cursors.insert(index, tag),
        }
    }
}

impl<E: Effects> Core<E> {
    pub(crate) fn open_consumer(
        &mut self,
        peer: PeerKey,
        id: ConsumerId,
        source: Source<'_>,
        selector: Option<Arc<Selector>>,
    ) -> Result<()> {
        let options = names::check(source.destination, names::Use::Consume)?;
        self.authorize(peer, crate::Right::Receive, source.destination)?;
        let earlier = self.peers[peer].consumers.get(&id).copied();
        let key = match earlier.map(|key| (key, &self.consumers[key])) {
            Some((_, consumer)) if consumer.presence != Presence::Away => return Ok(()),
            Some((key, consumer)) if self.is_source_of(consumer.queue, source) => key,
            _ => {
                limits::check_count(self.peers[peer].consumers.len(), "consumers")?;
                earlier.into_iter().for_each(|key| self.abandon_consumer(key));
                let queue = match source.destination.kind.is_topic() {
                    true => self.subscribe(peer, source, selector.clone())?,
                    false => self.queue_to_read(peer, source.destination, &options)?,
                };
                let key = self.add_consumer(peer, id, queue);
                self.record_consumer(key);
                key
            }
        };
        let consumer = &mut self.consumers[key];
        // A subscription applies its selector when a message is published.
        consumer.selector = selector.filter(|_| !source.destination.kind.is_topic());
        consumer.wants_exclusive = options.exclusive;
        let defined_through = &mut self.peers[peer].defined_through;
        *defined_through = self.queues[consumer.queue].defined_through.max(*defined_through);
        self.attach(key);
        Ok(())
    }

    fn is_source_of(&self, queue: QueueKey, source: Source<'_>) -> bool {
        let queue = &self.queues[queue];
        !queue.deleted
            && queue.name == source.destination.bare_name()
            && queue.subscription.is_some() == source.destination.kind.is_topic()
    }

    /// Makes a consumer that is away.
    pub(crate) fn add_consumer(&mut self, peer: PeerKey, id: ConsumerId, queue: QueueKey) -> ConsumerKey {
        let key = self.consumers.insert(Consumer { peer, id, queue, ..Consumer::default() });
        self.peers[peer].consumers.insert(id, key);
        self.queues[queue].references += 1;
        self.queues[queue].open_consumers += 1;
        key
    }

    fn attach(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        let queue_key = consumer.queue;
        let queue = &mut self.queues[queue_key];
        consumer.presence = Presence::Attached;
        queue.consumers.push(key);
        queue.horizons.clear_at_ms = None;
        queue.orphan_holds.retain(|(_, until_ms)| *until_ms > self.now_ms);
        if let Some(index) = queue.orphan_holds.iter().position(|(selector, _)| selector == consumer.selector_text()) {
            consumer.held_until_ms = queue.orphan_holds.swap_remove(index).1;
        }
        let may_be_exclusive = queue.exclusive.is_none() && (queue.policy.exclusive || consumer.wants_exclusive);
        if consumer.selector.is_some() || queue.groups.in_use {
            self.filter(key);
        }
        if may_be_exclusive {
            self.choose_exclusive(queue_key);
        }
    }

    /// Makes a consumer keep cursors, and look at all that is ready.
    pub(crate) fn filter(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        let queue = &mut self.queues[consumer.queue];
        if consumer.cursors.replace(queue.backlog.lane_starts()).is_none() {
            queue.filtered.insert(key, consumer.selector.as_deref());
        }
        self.offer_turn(key);
    }

    fn choose_exclusive(&mut self, key: QueueKey) {
        let queue = &mut self.queues[key];
        let is_exclusive = |consumer: &ConsumerKey| queue.policy.exclusive || self.consumers[*consumer].wants_exclusive;
        queue.exclusive = queue.consumers.iter().copied().find(is_exclusive);
        // A group that stayed with a consumer that is shut out would never be delivered.
        let shut_out = queue.consumers.iter().filter(|other| queue.exclusive.is_some_and(|only| only != **other));
        shut_out.for_each(|other| queue.groups.detach(*other));
        queue.consumers.clone().into_iter().for_each(|consumer| self.offer_turn(consumer));
    }

    /// Puts a consumer in its queue's rotation, if it has credit.
    pub(crate) fn offer_turn(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        let queue = consumer.queue;
        if consumer.presence == Presence::Attached && consumer.sent_bytes < consumer.limit_bytes {
            if !std::mem::replace(&mut consumer.in_rotation, true) {
                self.queues[queue].rotation.push_back(key);
            }
            self.touch(queue);
        }
    }

    pub(crate) fn flow(&mut self, key: ConsumerKey, taken_bytes: u64, limit_bytes: u64, waiting: bool) {
        let consumer = &mut self.consumers[key];
        if taken_bytes > consumer.taken_bytes {
            (consumer.taken_bytes, consumer.progressed_at_ms) = (taken_bytes, self.now_ms);
        }
        consumer.limit_bytes = limit_bytes.min(consumer.sent_bytes.saturating_add(MOST_CREDIT_BYTES));
        consumer.is_recalled = false;
        let queue = consumer.queue;
        if waiting && taken_bytes == consumer.sent_bytes {
            consumer.waiting_since_ms.get_or_insert(self.now_ms);
            // It asks for more, so it survived the suspect that it was handed.
            if consumer.counted.is_some_and(|(tag, _)| consumer.unacknowledged.contains_key(&tag)) {
                self.uncount(key);
            }
        }
        self.offer_turn(key);
        self.plan_balance(queue);
    }

    pub(crate) fn probe(&mut self, key: ConsumerKey, request: u64) {
        let consumer = &mut self.consumers[key];
        let queue = consumer.queue;
        if consumer.probes.is_empty() {
            self.queues[queue].probing.push(key);
        }
        consumer.probes.push(request);
        self.touch(queue);
    }

    /// Ends a consumer's credit, and takes back the deliveries that its client has not received.
    pub(crate) fn suspend(&mut self, key: ConsumerKey, received_bytes: u64) {
        // It is the client's word, and must leave room to count on.
        let received_bytes = received_bytes.min(u64::MAX / 2);
        self.end_credit(key);
        let consumer = &mut self.consumers[key];
        let in_flight = consumer.unacknowledged.iter().filter(|(_, delivery)| delivery.offset_bytes >= received_bytes);
        let in_flight: Vec<_> = in_flight.map(|(tag, _)| *tag).collect();
        (consumer.sent_bytes, consumer.taken_bytes) = (received_bytes, received_bytes);
        in_flight.into_iter().for_each(|tag| self.settle_one(key, tag, Fate::Unseen));
    }

    pub(crate) fn end_credit(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        (consumer.limit_bytes, consumer.waiting_since_ms, consumer.is_recalled) = (0, None, false);
        let queue = consumer.queue;
        if let Some((slot, _)) = consumer.stream.take() {
            self.store.release(slot);
        }
        if consumer.counted.is_some_and(|(tag, _)| !consumer.unacknowledged.contains_key(&tag)) {
            self.uncount(key);
        }
        self.touch(queue);
    }

    /// Takes a consumer out of its queue's dispatch.
    pub(crate) fn detach(&mut self, key: ConsumerKey, presence: Presence) {
        self.end_credit(key);
        let consumer = &mut self.consumers[key];
        let (peer, queue_key) = (consumer.peer, consumer.queue);
        let queue = &mut self.queues[queue_key];
        let before = std::mem::replace(&mut consumer.presence, presence);
        queue.consumers.retain(|other| *other != key);
        queue.probing.retain(|other| *other != key);
        queue.groups.detach(key);
        if std::mem::take(&mut consumer.in_rotation) {
            queue.rotation.retain(|other| *other != key);
        }
        if consumer.cursors.take().is_some() {
            queue.filtered.remove(key, consumer.selector.as_deref());
        }
        let was_exclusive = queue.exclusive == Some(key);
        let is_closing = presence == Presence::Closed && before != Presence::Closed;
        queue.open_consumers -= u32::from(is_closing);
        std::mem::take(&mut consumer.probes).into_iter().for_each(|request| self.emit(peer, &Event::Done { request }));
        if was_exclusive {
            self.choose_exclusive(queue_key);
        }
        if is_closing {
            self.end_unused_subscription(queue_key);
        }
    }

    /// Closes a consumer whose client can no longer say what it saw.
    pub(crate) fn abandon_consumer(&mut self, key: ConsumerKey) {
        self.detach(key, Presence::Closed);
        self.lose_deliveries(key);
        self.consumers[key].lost.clear();
        self.remove_if_finished(key);
    }

    pub(crate) fn remove_if_finished(&mut self, key: ConsumerKey) {
        let consumer = &self.consumers[key];
        if consumer.presence != Presence::Closed || !consumer.unacknowledged.is_empty() || !consumer.lost.is_empty() {
            return;
        }
        self.unpause(key);
        let consumer = self.consumers.remove(key);
        let (peer, queue) = (&mut self.peers[consumer.peer], &mut self.queues[consumer.queue]);
        peer.consumers.remove(&consumer.id);
        if consumer.held_until_ms > self.now_ms {
            queue.orphan_holds.push((consumer.selector_text().to_owned(), consumer.held_until_ms));
        }
        if queue.durable && peer.recorded_in != 0 {
            self.log.add(&Record::DropConsumer { peer: peer.id, consumer: consumer.id });
        }
        if queue.durable && queue.consumers.is_empty() {
            peer.left_queues.insert(consumer.queue);
            queue.horizons.clear_at_ms = Some(self.now_ms + horizon::LINGER_MS);
            self.touch(consumer.queue);
        }
        self.release_queue(consumer.queue);
    }
}
