//! Building a core from what the journal replays.

use std::collections::BTreeMap;
use std::sync::Arc;

use postern_protocol::{ConsumerId, Destination, Error, Tag};
use postern_selector::Selector;
use rustc_hash::FxHashMap;

use crate::backlog::{Backlog, Entry};
use crate::dedup::Remembered;
use crate::peer::Peer;
use crate::queue::{Queue, QueueKey};
use crate::record::{MessageRecord, Record};
use crate::segments::segment_of;
use crate::store::{Form, Holder, Slot, Store, Stored};
use crate::subscription::Subscription;
use crate::topics::{Feed, Local};
use crate::{Core, Effects, Receipt, Settings};

/// What the core must know of the journal beneath it.
#[derive(Clone, Copy, Debug)]
pub struct StoreFacts {
    pub id: u128,
    /// Whether there is a journal at all.
    pub journaled: bool,
    /// How much garbage the journal may hold on top of as much as is live.
    pub slack_bytes: u64,
}

/// Feed it every record with [`Self::replay`] and then any receipts, and call [`Self::finish`].
#[derive(Default)]
pub struct Recovery {
    store: Store,
    slots: FxHashMap<Tag, Slot>,
    chunk_ids: FxHashMap<Slot, Vec<Tag>>,
    /// A queue's place here is its key in the core.
    queues: Vec<RecoveredQueue>,
    queue_keys: FxHashMap<u64, QueueKey>,
    peers: BTreeMap<u64, RecoveredPeer>,
    dedup_ids: FxHashMap<u128, Remembered>,
    reserved_sequences: u64,
    receipts: Vec<(u64, Tag)>,
}

#[derive(Default)]
struct RecoveredQueue {
    id: u64,
    definition: Option<Definition>,
    recorded_in: u32,
    horizons: Vec<Tag>,
}

enum Definition {
    Queue { name: String, last_value_key: Option<String> },
    Subscription(Subscription, Feed),
}

#[derive(Default)]
struct RecoveredPeer {
    identity: Option<(u128, Option<String>)>,
    recorded_in: u32,
    processed: u64,
    refusals: BTreeMap<u64, Error>,
    consumers: BTreeMap<ConsumerId, u64>,
}

impl Recovery {
    pub fn replay(&mut self, address: u64, mut meta: &[u8], payload_length: u32) -> Result<(), String> {
        self.store.segments.extend(address, meta.len() + payload_length as usize);
        while !meta.is_empty() {
            let record;
            (record, meta) =
                postcard::take_from_bytes(meta).map_err(|cause| format!("a record is malformed: {cause}"))?;
            self.apply(record, address, payload_length)?;
        }
        Ok(())
    }

    pub fn receipt(&mut self, receipt: Receipt) {
        self.receipts.push(receipt.queue_and_tag());
    }

    fn apply(&mut self, record: Record<'_>, address: u64, length: u32) -> Result<(), String> {
        let segment = segment_of(address);
        match record {
            Record::Message(message) => self.add_message(message, address, length),
            Record::Chunk { id } => _ = self.add_slot(Stored::new(id, Form::Chunk, length, None), address),
            Record::Spill => {}
            Record::Publish { staged, tag } => {
                if let Some(slot) = self.slots.remove(&staged) {
                    (self.store[slot].tag, self.store[slot].form) = (tag, Form::Published);
                    self.slots.insert(tag, slot);
                }
            }
            Record::Remove { queue, tag } => _ = self.remove(queue, tag),
            Record::Mark { queue, tag, deliveries, suspect } => {
                if let (Some(&slot), Some(&queue)) = (self.slots.get(&tag), self.queue_keys.get(&queue))
                    && let Some(holder) = self.store[slot].holder_mut(queue)
                {
                    *holder = Holder { queue, deliveries, suspect };
                }
            }
            Record::Horizon { queue, tag } => {
                let horizons = &mut self.queue(queue).horizons;
                horizons.retain(|horizon| horizon.lane() != tag.lane());
                horizons.push(tag);
            }
            Record::ClearHorizons { queue } => self.queue(queue).horizons.clear(),
            Record::Queue { id, name, last_value_key } => {
                self.define(
                    id,
                    segment,
                    Definition::Queue { name: name.to_owned(), last_value_key: last_value_key.map(str::to_owned) },
                );
            }
            Record::Subscription { id, name, topic, selector, shared, no_local } => {
                let selector = Selector::parse(selector).map_err(|error| error.text)?.map(Arc::new);
                let local = name.client_id.clone().filter(|_| no_local).map(Local::ClientId);
                let feed = Feed::new(Destination::topic(topic), selector, local);
                self.define(id, segment, Definition::Subscription(Subscription { name: Some(name), shared }, feed));
            }
            Record::DropQueue { id } => self.queue(id).definition = None,
            Record::Sequences { reserved } if reserved > Tag(0).lane_end().sequence() / 2 => {
                return Err(format!("{reserved} sequence numbers cannot have been used"));
            }
            Record::Sequences { reserved } => self.reserved_sequences = reserved.max(self.reserved_sequences),
            Record::Dedup { id, until_ms } => _ = self.dedup_ids.insert(id, Remembered { id, until_ms, segment }),
            Record::Peer { id, token, user } => {
                let identity = Some((token, user.map(str::to_owned)));
                self.peers.insert(id, RecoveredPeer { identity, recorded_in: segment, ..RecoveredPeer::default() });
            }
            Record::Processed { peer, request } => self.peers.entry(peer).or_default().processed = request,
            Record::Refusal { peer, request, error } => {
                self.peers.entry(peer).or_default().refusals.insert(request, error);
            }
            Record::Consumer { peer, consumer, queue } => {
                self.peers.entry(peer).or_default().consumers.insert(consumer, queue);
            }
            Record::DropConsumer { peer, consumer } => {
                self.peers.entry(peer).or_default().consumers.remove(&consumer);
            }
            Record::DropPeer { id } => _ = self.peers.remove(&id),
        }
        Ok(())
    }

    fn queue_key(&mut self, id: u64) -> QueueKey {
        *self.queue_keys.entry(id).or_insert_with(|| {
            self.queues.push(RecoveredQueue { id, ..RecoveredQueue::default() });
            self.queues.len() as QueueKey - 1
        })
    }

    fn queue(&mut self, id: u64) -> &mut RecoveredQueue {
        let key = self.queue_key(id);
        &mut self.queues[key as usize]
    }

    fn define(&mut self, id: u64, segment: u32, definition: Definition) {
        let queue = self.queue(id);
        (queue.definition, queue.recorded_in) = (Some(definition), segment);
    }

    fn add_message(&mut self, record: MessageRecord<'_>, address: u64, length: u32) {
        let (address, length) = record.extras.as_ref().and_then(|extras| extras.payload).unwrap_or((address, length));
        let mut stored =
            Stored::new(record.tag, if record.staged { Form::Staged } else { Form::Published }, length, None);
        (stored.persistent, stored.expires_at_ms, stored.fingerprints) =
            (true, record.expires_at_ms, record.fingerprints);
        for (queue, deliveries, suspect) in record.holders {
            stored.add_holder(Holder { queue: self.queue_key(queue), deliveries, suspect });
        }
        let mut chunk_ids = Vec::new();
        if let Some(recorded) = record.extras {
            let extras = stored.extras_mut();
            (extras.deliver_at_ms, extras.last_values, chunk_ids) =
                (recorded.deliver_at_ms, recorded.last_values, recorded.chunks);
            extras.dead = recorded.dead.map(|dead| (dead.reason.into(), dead.queue.into()));
        }
        let slot = self.add_slot(stored, address);
        if !chunk_ids.is_empty() {
            self.chunk_ids.insert(slot, chunk_ids);
        }
    }

    fn add_slot(&mut self, stored: Stored, address: u64) -> Slot {
        let tag = stored.tag;
        let slot = self.store.insert(stored);
        self.store.place(slot, address);
        if let Some(replaced) = self.slots.insert(tag, slot) {
            self.drop_slot(replaced);
        }
        slot
    }

    fn drop_slot(&mut self, slot: Slot) {
        if !self.chunk_ids.is_empty() {
            self.chunk_ids.remove(&slot);
        }
        self.store.release(slot);
    }

    /// Says whether the queue held the message.
    fn remove(&mut self, queue: u64, tag: Tag) -> bool {
        let (Some(&slot), Some(&queue)) = (self.slots.get(&tag), self.queue_keys.get(&queue)) else { return false };
        let was_held = self.store[slot].remove_holder(queue);
        if !self.store[slot].has_holders() {
            self.slots.remove(&tag);
            self.drop_slot(slot);
        }
        was_held
    }

    /// The core has work for the journal at once. Sync that before any client connects.
    pub fn finish<E: Effects>(mut self, effects: E, settings: Settings, facts: StoreFacts, now_ms: u64) -> Core<E> {
        let mut receipts = std::mem::take(&mut self.receipts);
        receipts.retain(|(queue, tag)| self.remove(*queue, *tag));
        let incomplete = self.join_chunks();
        self.slots = FxHashMap::default();

        let mut core = Core::new(effects, settings, facts, self.store, now_ms);
        (core.log.enabled, core.log.next_sequence) = (facts.journaled, self.reserved_sequences);
        core.log.sequence();
        receipts.into_iter().for_each(|(queue, tag)| core.log.add(&Record::Remove { queue, tag }));
        if incomplete > 0 {
            core.effects.warn(format!("messages left out because salvage removed part of their bodies: {incomplete}"));
        }
        let horizons: Vec<_> = self.queues.into_iter().map(|queue| core.restore_queue(queue)).collect();
        let has_suspects = core.restore_messages(&horizons);
        for (id, peer) in self.peers {
            core.restore_peer(id, peer, &self.queue_keys, &has_suspects);
        }
        for key in core.queues.keys_where(|queue| queue.deleted) {
            core.queues.remove(key);
        }
        for declared in core.settings.queues.clone() {
            core.queue_named(&declared.name);
        }
        core.queue_named("DLQ");
        core.queues.keys_where(|_| true).into_iter().for_each(|key| core.shed(key));
        let mut dedup_ids: Vec<_> = self.dedup_ids.into_values().collect();
        dedup_ids.sort_unstable_by_key(|remembered| (remembered.until_ms, remembered.id));
        dedup_ids.into_iter().for_each(|remembered| core.remember_dedup_id(remembered));
        core.forget_dedup_ids();
        core.end_turn();
        core
    }

    /// Gives each chunked message its chunks, and returns how many lack some and were dropped.
    fn join_chunks(&mut self) -> usize {
        let mut incomplete = 0;
        for (slot, ids) in std::mem::take(&mut self.chunk_ids) {
            let Some(chunks) = ids.iter().map(|id| self.slots.get(id).copied()).collect::<Option<Vec<_>>>() else {
                incomplete += usize::from(self.store[slot].form == Form::Published && self.is_wanted(slot));
                self.store.release(slot);
                continue;
            };
            chunks.iter().for_each(|chunk| self.store.retain(*chunk));
            let chunked_bytes = chunks.iter().map(|chunk| self.store[*chunk].length).sum();
            let extras = self.store[slot].extras_mut();
            (extras.chunks, extras.chunked_bytes) = (chunks, chunked_bytes);
        }
        incomplete
    }

    fn is_wanted(&self, slot: Slot) -> bool {
        self.store[slot].holders().any(|holder| self.queues[holder.queue as usize].definition.is_some())
    }
}

impl<E: Effects> Core<E> {
    /// Returns its horizons.
    fn restore_queue(&mut self, recovered: RecoveredQueue) -> Vec<Tag> {
        let name = match &recovered.definition {
            Some(Definition::Queue { name, .. }) => name,
            Some(Definition::Subscription(_, feed)) => &feed.topic,
            None => "",
        };
        let key = self.queues.insert(Queue::new(recovered.id, name, self.settings.policy(name, false), true));
        self.queues[key].recorded_in = recovered.recorded_in;
        match recovered.definition {
            Some(Definition::Queue { last_value_key, .. }) => {
                self.queues[key].own_last_value_key = last_value_key;
                self.register_queue(key);
            }
            Some(Definition::Subscription(subscription, feed)) => self.register_subscription(key, subscription, feed),
            None => self.queues[key].deleted = true,
        }
        recovered.horizons
    }

    /// Puts every message in line, and flags those below a horizon. Says which queues have suspects.
    fn restore_messages(&mut self, horizons: &[Vec<Tag>]) -> Vec<bool> {
        let mut ready = vec![Vec::new(); horizons.len()];
        let mut unusual = Vec::new();
        let mut has_suspects = vec![false; horizons.len()];
        let mut holders = Vec::new();
        for slot in self.store.slots() {
            holders.extend(self.store[slot].holders().copied());
            for Holder { queue: key, deliveries, suspect } in holders.drain(..) {
                let (queue, stored) = (&mut self.queues[key], &mut self.store[slot]);
                if queue.deleted || stored.form != Form::Published {
                    stored.remove_holder(key);
                    continue;
                }
                let (tag, deliver_at_ms) = (stored.tag, stored.deliver_at_ms());
                queue.bytes += stored.weight();
                queue.groups.in_use |= stored.fingerprints.group != 0;
                let is_usual = deliver_at_ms <= self.now_ms && queue.last_value_key().is_none();
                self.store.retain(slot);
                let mut entry = Entry { slot, deliveries, suspect };
                let is_below = |horizon: &Tag| horizon.lane() == tag.lane() && tag < *horizon;
                if !suspect && deliver_at_ms <= self.now_ms && horizons[key as usize].iter().any(is_below) {
                    (entry.deliveries, entry.suspect) = (deliveries.max(1), true);
                    self.mark(key, entry);
                }
                has_suspects[key as usize] |= entry.suspect;
                // A count of 1 only says that it may have been seen.
                let is_dead = entry.deliveries > 1 && self.is_exhausted(key, entry);
                if is_usual && !is_dead {
                    ready[key as usize].push((tag, entry))
                } else {
                    unusual.push((tag, key, entry, is_dead))
                }
            }
            self.store.release(slot);
            if slot % 4096 == 0 {
                self.seal();
            }
        }
        for (key, ready) in (0..).zip(ready) {
            self.queues[key].backlog = Backlog::of(ready, &self.store);
            self.touch(key);
            if !horizons[key as usize].is_empty() {
                self.log.add(&Record::ClearHorizons { queue: self.queues[key].id });
            }
        }
        unusual.sort_unstable_by_key(|(tag, ..)| tag.sequence());
        for (tag, key, entry, is_dead) in unusual {
            if is_dead {
                self.condemn(key, tag, entry)
            } else {
                self.enqueue(key, tag, entry, self.store[entry.slot].deliver_at_ms())
            }
        }
        has_suspects
    }

    fn restore_peer(
        &mut self,
        id: u64,
        recovered: RecoveredPeer,
        queue_keys: &FxHashMap<u64, QueueKey>,
        has_suspects: &[bool],
    ) {
        let Some((token, user)) = recovered.identity else { return };
        let mut peer = Peer::new(id, token, user.as_deref(), true);
        (peer.recorded_in, peer.processed) = (recovered.recorded_in, recovered.processed);
        peer.refusals = recovered.refusals.into_iter().collect();
        let key = self.peers.insert(peer);
        self.peer_keys.insert(token, key);
        for (consumer, queue) in recovered.consumers {
            if let Some(&queue) = queue_keys.get(&queue).filter(|queue| !self.queues[**queue].deleted) {
                let consumer = self.add_consumer(key, consumer, queue);
                if has_suspects[queue as usize] {
                    self.pause(consumer);
                }
            }
        }
        self.start_absence(key);
        self.restart_grace_ends_ms = self.now_ms + self.settings.resume_grace_ms;
    }
}
