//! Working out what the journal's records add up to.

use std::collections::{BTreeMap, HashMap};
use std::hash::{BuildHasher, BuildHasherDefault, Hasher};
use std::sync::Arc;

use postern_protocol::{ConsumerId, Destination, Error, Tag};
use postern_selector::Selector;
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::dedup::Remembered;
use crate::queue::QueueKey;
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
    slots: HashMap<Tag, Slot, BuildHasherDefault<NeighbourHasher>>,
    chunk_ids: FxHashMap<Slot, Vec<Tag>>,
    /// A queue's place here is its key in the core.
    queues: Vec<RecoveredQueue>,
    queue_keys: FxHashMap<u64, QueueKey>,
    peers: BTreeMap<u64, RecoveredPeer>,
    dedup_ids: FxHashMap<u128, Remembered>,
    reserved_sequences: u64,
    receipts: Vec<(u64, Tag)>,
}

/// Puts runs of eight tags side by side in a table. Replay meets tags in order, and with millions
/// of them scattered it would spend most of its time on cache misses.
#[derive(Default)]
struct NeighbourHasher(u64);

impl Hasher for NeighbourHasher {
    fn write(&mut self, bytes: &[u8]) {
        self.write_u64(FxBuildHasher.hash_one(bytes));
    }

    fn write_u64(&mut self, tag: u64) {
        // The table takes a slot from the low bits, and tells entries apart by the top seven.
        self.0 = FxBuildHasher.hash_one(tag >> 3) << 3 ^ (tag & 7) ^ tag << 61;
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

#[derive(Default)]
pub struct RecoveredQueue {
    pub id: u64,
    pub definition: Option<Definition>,
    pub recorded_in: u32,
    pub horizons: Vec<Tag>,
}

pub enum Definition {
    Queue { name: String, last_value_key: Option<String> },
    Subscription(Subscription, Feed),
}

#[derive(Default)]
pub struct RecoveredPeer {
    pub identity: Option<(u128, Option<String>)>,
    pub recorded_in: u32,
    pub processed: u64,
    pub refusals: BTreeMap<u64, Error>,
    pub consumers: BTreeMap<ConsumerId, u64>,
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
        self.slots = HashMap::default();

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
