//! Handing a queue's messages to its consumers.

use postern_protocol::{Envelope, Error, Event, Tag, charge};

use crate::backlog::Entry;
use crate::consumer::ConsumerKey;
use crate::loading::read_ahead;
use crate::queue::QueueKey;
use crate::seek::{Found, Search};
use crate::store::{Slot, Stored};
use crate::{Core, Effects};

/// Why a consumer got nothing.
enum Miss {
    /// It leaves the rotation until something changes.
    Idle,
    /// It keeps its place, and waits for a sync or a read.
    Stalled,
    OutOfTime,
}

pub fn envelope(stored: &Stored, entry: Entry, durable: bool, now_ms: u64) -> Envelope<'_> {
    Envelope {
        tag: stored.tag,
        delivery_count: entry.delivery_count(),
        durable,
        time_to_live_ms: if stored.expires_at_ms == 0 { 0 } else { stored.expires_at_ms.saturating_sub(now_ms).max(1) },
        chunked_bytes: stored.chunked_bytes(),
        dead: stored.dead(),
    }
}

impl<E: Effects> Core<E> {
    /// Does all that is due for a queue, and says whether the turn's budget lasted.
    pub(crate) fn dispatch(&mut self, key: QueueKey) -> bool {
        if self.queues[key].pauses > 0 {
            // Nothing expires or is buried either: an absent consumer may have acknowledged it.
            self.answer_probes(key);
            return true;
        }
        self.bury_condemned(key);
        if !self.apply_deadlines(key) {
            return false;
        }
        if std::mem::take(&mut self.queues[key].groups.freed) {
            self.queues[key].consumers.clone().into_iter().for_each(|consumer| self.filter(consumer));
        }
        let finished = self.rotate(key);
        if !self.queues[key].probing.is_empty() {
            self.answer_probes(key);
        }
        let queue = &self.queues[key];
        if let Some(at_ms) = queue.backlog.next_deadline_ms().into_iter().chain(queue.horizons.clear_at_ms).min() {
            self.wake_queue_at(key, at_ms);
        }
        finished
    }

    fn apply_deadlines(&mut self, key: QueueKey) -> bool {
        if self.queues[key].horizons.clear_at_ms.is_some_and(|at_ms| at_ms <= self.now_ms) {
            self.clear_horizons(key);
        }
        while self.budget.spend() {
            if let Some((tag, entry)) = self.queues[key].backlog.take_due(self.now_ms) {
                self.enqueue(key, tag, entry, 0);
            } else if let Some(tag) = self.queues[key].backlog.first_expired(self.now_ms) {
                self.dequeue(key, tag).into_iter().for_each(|entry| self.expire(key, entry));
            } else {
                return true;
            }
        }
        false
    }

    /// Gives consumers one message each in turn, until none can take another.
    fn rotate(&mut self, key: QueueKey) -> bool {
        let mut stalled = Vec::new();
        let mut finished = true;
        while finished
            && self.queues[key].backlog.ready_count() > 0
            && let Some(consumer) = self.queues[key].rotation.pop_front()
        {
            match self.offer(key, consumer) {
                Ok(()) => self.queues[key].rotation.push_back(consumer),
                Err(Miss::Idle) => self.consumers[consumer].in_rotation = false,
                Err(Miss::Stalled) => {
                    stalled.push(consumer);
                    // Without selectors, all would stall at the same message.
                    if self.queues[key].filtered.is_empty() {
                        break;
                    }
                }
                Err(Miss::OutOfTime) => {
                    self.queues[key].rotation.push_back(consumer);
                    finished = false;
                }
            }
        }
        let queue = &mut self.queues[key];
        if !stalled.is_empty() && !std::mem::replace(&mut queue.is_stalled, true) {
            self.stalled_queues.push(key);
        }
        stalled.into_iter().rev().for_each(|consumer| queue.rotation.push_front(consumer));
        finished
    }

    fn offer(&mut self, queue: QueueKey, key: ConsumerKey) -> Result<(), Miss> {
        let consumer = &self.consumers[key];
        if consumer.sent_bytes >= consumer.limit_bytes
            || consumer.stream.is_some()
            || self.queues[queue].exclusive.is_some_and(|only| only != key)
        {
            return Err(Miss::Idle);
        }
        if consumer.held_until_ms > self.now_ms {
            self.wake_consumer_at(key, consumer.held_until_ms);
            return Err(Miss::Idle);
        }
        let (tag, entry) = self.next_for(queue, key)?;
        let durable = self.queues[queue].durable && self.store[entry.slot].persistent;
        if entry.suspect {
            self.count_ahead(queue, key, tag, entry)?;
        } else if durable && !self.pass_horizon(queue, tag) {
            return Err(Miss::Stalled);
        }
        if durable && !self.log.is_synced(self.consumers[key].recorded_through) {
            self.log.hurry_through(self.consumers[key].recorded_through);
            return Err(Miss::Stalled);
        }
        self.dequeue(queue, tag);
        self.deliver(key, tag, entry, durable);
        self.plan_balance(queue);
        Ok(())
    }

    /// The first message that the consumer may have, with its body in memory.
    fn next_for(&mut self, queue: QueueKey, key: ConsumerKey) -> Result<(Tag, Entry), Miss> {
        let consumer = &self.consumers[key];
        let selector = consumer.selector.clone();
        let found = if consumer.cursors.is_some() {
            self.seek_from_cursors(
                Search { queue, from: Tag(0), through: Tag(0), selector: selector.as_deref(), consumer: Some(key) },
                key,
            )
        } else {
            match self.queues[queue].backlog.first() {
                None => Found::Nothing,
                Some((tag, _)) if !self.budget.spend() => Found::OutOfTime(tag),
                Some((tag, entry)) if self.store[entry.slot].body().is_some() => Found::Message(tag, entry),
                Some((tag, entry)) => Found::Unloaded(tag, entry),
            }
        };
        match found {
            Found::Message(tag, entry) => Ok((tag, entry)),
            Found::Nothing => Err(Miss::Idle),
            Found::OutOfTime(_) => Err(Miss::OutOfTime),
            Found::Unloaded(tag, entry) => {
                if let Some(error) = self.damage_of(entry.slot) {
                    self.report_damage(key, error);
                    return Err(Miss::Idle);
                }
                self.load_from(queue, tag, selector.as_deref());
                Err(Miss::Stalled)
            }
        }
    }

    /// Searches rank by rank, and leaves the cursors where the search stopped.
    fn seek_from_cursors(&mut self, search: Search<'_>, key: ConsumerKey) -> Found {
        while let Some(&from) = self.consumers[key].cursors.as_ref().and_then(|cursors| cursors.first()) {
            let found = self.seek(Search { from, through: from.lane_end(), ..search });
            let Some(cursors) = &mut self.consumers[key].cursors else { break };
            match found {
                Found::Nothing => _ = cursors.remove(0),
                Found::Message(tag, _) | Found::Unloaded(tag, _) | Found::OutOfTime(tag) => {
                    cursors[0] = tag;
                    return found;
                }
            }
        }
        Found::Nothing
    }

    /// A suspect goes only to an application that is asking, and only once its count is safe.
    fn count_ahead(&mut self, queue: QueueKey, key: ConsumerKey, tag: Tag, entry: Entry) -> Result<(), Miss> {
        if self.consumers[key].waiting_since_ms.is_none() {
            return Err(Miss::Idle);
        }
        let position = match self.consumers[key].counted {
            Some((counted, position)) if counted == tag => position,
            _ => {
                self.uncount(key);
                self.mark(queue, Entry { deliveries: entry.delivery_count(), ..entry });
                let position = if self.store[entry.slot].has_holders() { self.log.hurry() } else { 0 };
                self.consumers[key].counted = Some((tag, position));
                position
            }
        };
        if self.log.is_synced(position) { Ok(()) } else { Err(Miss::Stalled) }
    }

    fn deliver(&mut self, key: ConsumerKey, tag: Tag, entry: Entry, durable: bool) {
        self.hand_over(key, tag, entry, self.consumers[key].sent_bytes);
        let (consumer, stored) = (&mut self.consumers[key], &self.store[entry.slot]);
        if consumer.taken_bytes == consumer.sent_bytes {
            consumer.progressed_at_ms = self.now_ms;
        }
        consumer.sent_bytes += charge(stored.length as usize);
        consumer.waiting_since_ms = None;
        if let (Some(link), Some(body)) = (&self.peers[consumer.peer].link, stored.body()) {
            let envelope = envelope(stored, entry, durable, self.now_ms);
            self.effects.emit(link, &Event::Deliver { consumer: consumer.id, envelope }, body);
        }
        if !stored.chunks().is_empty() {
            consumer.stream = Some((entry.slot, 0));
            self.store.retain(entry.slot);
            self.streaming.push(key);
        }
    }

    /// Sends the chunks that consumers have credit for.
    pub(crate) fn stream_chunks(&mut self) {
        for key in std::mem::take(&mut self.streaming) {
            while let Some((slot, index)) = self.consumers.get(key).and_then(|consumer| consumer.stream) {
                if !self.send_chunk(key, slot, index) {
                    if !self.streaming.contains(&key) {
                        self.streaming.push(key);
                    }
                    break;
                }
            }
        }
    }

    fn send_chunk(&mut self, key: ConsumerKey, slot: Slot, index: usize) -> bool {
        let consumer = &mut self.consumers[key];
        let rest = &self.store[slot].chunks()[index..];
        let Some(&chunk) = rest.first() else {
            consumer.stream = None;
            self.store.release(slot);
            self.offer_turn(key);
            return true;
        };
        if consumer.sent_bytes >= consumer.limit_bytes {
            return false;
        }
        let (Some(link), Some(body)) = (&self.peers[consumer.peer].link, self.store[chunk].body()) else {
            match self.damage_of(chunk) {
                Some(error) => self.report_damage(key, error),
                None => self.load(read_ahead(&self.store, rest.iter().copied())),
            }
            return false;
        };
        self.effects.emit(link, &Event::Chunk { consumer: consumer.id }, body);
        consumer.sent_bytes += charge(body.len());
        (consumer.stream, consumer.progressed_at_ms) = (Some((slot, index + 1)), self.now_ms);
        true
    }

    fn report_damage(&mut self, key: ConsumerKey, error: Error) {
        let consumer = &mut self.consumers[key];
        let (peer, id) = (consumer.peer, consumer.id);
        consumer.limit_bytes = 0;
        self.emit(peer, &Event::Stopped { consumer: id, error });
    }

    /// Answers each probe whose consumer has been served, or has nothing to wait for.
    pub(crate) fn answer_probes(&mut self, key: QueueKey) {
        let mut probing = std::mem::take(&mut self.queues[key].probing);
        let may_deliver = self.queues[key].backlog.ready_count() > 0 && self.queues[key].pauses == 0;
        probing.retain(|key| {
            let consumer = &mut self.consumers[*key];
            let is_pending = may_deliver && consumer.in_rotation && consumer.waiting_since_ms.is_some();
            if !is_pending {
                let peer = consumer.peer;
                std::mem::take(&mut consumer.probes)
                    .into_iter()
                    .for_each(|request| self.emit(peer, &Event::Done { request }));
            }
            is_pending
        });
        self.queues[key].probing = probing;
    }
}
