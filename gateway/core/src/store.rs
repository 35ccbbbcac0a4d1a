//! The messages that the space holds: a compact index of all, and a bounded cache of their bytes.

use std::collections::VecDeque;
use std::ops::{Index, IndexMut};
use std::sync::Arc;

use postern_protocol::{Dead, MessageId, Tag, charge};
use serde::{Deserialize, Serialize};

use crate::queue::QueueKey;
use crate::segments::Segments;
use crate::table::Table;

pub type Slot = u32;

/// At most what the record of a message takes in the journal, without its bytes and its extras.
const RECORD_BYTES: u64 = 112;

/// One message, however many queues hold it, or one chunk of a long body.
pub struct Stored {
    pub tag: Tag,
    /// Where the journal has the bytes, or 0.
    pub address: u64,
    pub length: u32,
    references: u32,
    /// 0 for never.
    pub expires_at_ms: u64,
    pub fingerprints: Fingerprints,
    pub form: Form,
    pub persistent: bool,
    pub reading: Reading,
    body: Option<Arc<[u8]>>,
    /// The first of the durable holders, which is nearly always the only one.
    holder: Holder,
    pub extras: Option<Box<Extras>>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Form {
    Published,
    /// Sent in a transaction that has not committed.
    Staged,
    Chunk,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reading {
    Idle,
    Loading,
    Damaged,
}

/// Hashes that find or place a message without its bytes. They are journaled, so the functions that
/// make them must never change. 0 means none.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Fingerprints {
    pub correlation: u32,
    pub id: u32,
    /// Groups that collide share a consumer, which bounds the table of owners.
    pub group: u16,
}

pub fn hash(bytes: &[u8]) -> u32 {
    crc32fast::hash(bytes).max(1)
}

impl Fingerprints {
    /// An id is random bits counted up, so folding it spreads as well as hashing it.
    pub fn of_id(id: MessageId) -> u32 {
        id.0.as_chunks().0.iter().fold(0, |folded, word| folded ^ u32::from_be_bytes(*word)).max(1)
    }
}

/// The hash of a last-value queue's key property's name, and that of the message's value for it.
pub type LastValue = (u32, u128);

/// A queue for which the journal holds a message, and what it says of its deliveries.
#[derive(Clone, Copy)]
pub struct Holder {
    pub queue: QueueKey,
    pub deliveries: u16,
    pub suspect: bool,
}

impl Holder {
    const NONE: Self = Self::new(QueueKey::MAX);

    pub const fn new(queue: QueueKey) -> Self {
        Self { queue, deliveries: 0, suspect: false }
    }
}

/// What few messages have.
#[derive(Default)]
pub struct Extras {
    more_holders: Vec<Holder>,
    /// About what these added to the message's record when it was last written.
    recorded_bytes: u32,
    pub deliver_at_ms: u64,
    /// The reason, and the queue.
    pub dead: Option<(Box<str>, Box<str>)>,
    pub last_values: Vec<LastValue>,
    /// Each has a reference from this message.
    pub chunks: Vec<Slot>,
    pub chunked_bytes: u32,
}

impl Stored {
    /// Has one reference, which is the caller's.
    pub fn new(tag: Tag, form: Form, length: u32, body: Option<Arc<[u8]>>) -> Self {
        Self {
            tag,
            address: 0,
            length,
            references: 1,
            expires_at_ms: 0,
            fingerprints: Fingerprints::default(),
            form,
            persistent: false,
            reading: Reading::Idle,
            body,
            holder: Holder::NONE,
            extras: None,
        }
    }

    pub fn body(&self) -> Option<&Arc<[u8]>> {
        self.body.as_ref()
    }

    pub fn extras_mut(&mut self) -> &mut Extras {
        self.extras.get_or_insert_default()
    }

    pub fn chunks(&self) -> &[Slot] {
        self.extras.as_ref().map_or(&[], |extras| &extras.chunks)
    }

    pub fn chunked_bytes(&self) -> u32 {
        self.extras.as_ref().map_or(0, |extras| extras.chunked_bytes)
    }

    pub fn deliver_at_ms(&self) -> u64 {
        self.extras.as_ref().map_or(0, |extras| extras.deliver_at_ms)
    }

    pub fn dead(&self) -> Option<Dead<'_>> {
        self.extras.as_ref()?.dead.as_ref().map(|(reason, queue)| Dead { reason, queue })
    }

    /// What the message counts for against a queue's size limit.
    pub fn weight(&self) -> u64 {
        charge(self.length as usize) + u64::from(self.chunked_bytes())
    }

    /// What writing it again would take. Were this too low, compaction would never be satisfied.
    fn footprint(&self) -> u64 {
        u64::from(self.length)
            + RECORD_BYTES
            + self.extras.as_ref().map_or(0, |extras| u64::from(extras.recorded_bytes))
    }

    pub fn has_holders(&self) -> bool {
        self.holder.queue != Holder::NONE.queue
    }

    pub fn holders(&self) -> impl Iterator<Item = &Holder> {
        self.has_holders().then_some(&self.holder).into_iter().chain(self.extras.iter().flat_map(|e| &e.more_holders))
    }

    pub fn holder_mut(&mut self, queue: QueueKey) -> Option<&mut Holder> {
        if self.holder.queue == queue {
            return Some(&mut self.holder);
        }
        self.extras.as_mut()?.more_holders.iter_mut().find(|holder| holder.queue == queue)
    }

    pub fn add_holder(&mut self, holder: Holder) {
        if self.has_holders() { self.extras_mut().more_holders.push(holder) } else { self.holder = holder }
    }

    /// Says whether the queue was a holder.
    pub fn remove_holder(&mut self, queue: QueueKey) -> bool {
        if self.holder_mut(queue).is_none() {
            return false;
        }
        let last = self.extras.as_mut().and_then(|extras| extras.more_holders.pop()).unwrap_or(Holder::NONE);
        if let Some(holder) = self.holder_mut(queue) {
            *holder = last;
        }
        true
    }
}

#[derive(Default)]
pub struct Store {
    slots: Table<Stored>,
    pub segments: Segments,
    cached_bytes: u64,
    /// Slots that may have a body, roughly oldest first. A reused slot keeps its place, so the list
    /// is never longer than the slab.
    eviction_order: VecDeque<Slot>,
    /// Those whose turn to leave memory came while the disk was full, and what they took then.
    kept: Vec<Slot>,
    pub kept_bytes: u64,
    is_listed: Vec<bool>,
}

impl Store {
    pub fn insert(&mut self, mut stored: Stored) -> Slot {
        let body = stored.body.take();
        let slot = self.slots.insert(stored);
        if let Some(body) = body {
            self.cache(slot, body);
        }
        slot
    }

    pub fn get(&self, slot: Slot) -> Option<&Stored> {
        self.slots.get(slot)
    }

    pub fn get_mut(&mut self, slot: Slot) -> Option<&mut Stored> {
        self.slots.get_mut(slot)
    }

    pub fn slots(&self) -> Vec<Slot> {
        self.slots.keys_where(|_| true)
    }

    pub fn retain(&mut self, slot: Slot) {
        self[slot].references += 1;
    }

    pub fn release(&mut self, slot: Slot) {
        let stored = &mut self[slot];
        stored.references -= 1;
        if stored.references > 0 {
            return;
        }
        let stored = self.slots.remove(slot);
        self.segments.vacate(stored.address, stored.footprint());
        self.cached_bytes -= stored.body().map_or(0, |body| charge(body.len()));
        stored.chunks().iter().for_each(|chunk| self.release(*chunk));
    }

    /// Notes where the journal now has a slot's bytes.
    pub fn place(&mut self, slot: Slot, address: u64) {
        let stored = &mut self.slots[slot];
        self.segments.vacate(stored.address, stored.footprint());
        if let Some(extras) = &mut stored.extras {
            let names = extras.dead.as_ref().map_or(0, |(reason, queue)| reason.len() + queue.len());
            extras.recorded_bytes =
                (32 + names + 16 * (extras.more_holders.len() + extras.chunks.len()) + 24 * extras.last_values.len())
                    as u32;
        }
        self.segments.occupy(address, stored.footprint(), slot);
        (stored.address, stored.reading) = (address, Reading::Idle);
    }

    pub fn cached_bytes(&self) -> u64 {
        self.cached_bytes
    }

    pub fn cache(&mut self, slot: Slot, body: Arc<[u8]>) {
        self.cached_bytes += charge(body.len());
        self[slot].body = Some(body);
        self.list(slot);
    }

    /// In place of [`Self::evict`]: leaves a body in memory until [`Self::list_kept`].
    pub fn keep(&mut self, slot: Slot) {
        self.kept_bytes += charge(self[slot].length as usize);
        self.kept.push(slot);
    }

    pub fn list_kept(&mut self) {
        self.kept_bytes = 0;
        std::mem::take(&mut self.kept).into_iter().for_each(|slot| self.list(slot));
    }

    fn list(&mut self, slot: Slot) {
        if self.is_listed.len() <= slot as usize {
            self.is_listed.resize(slot as usize + 1, false);
        }
        if !std::mem::replace(&mut self.is_listed[slot as usize], true) {
            self.eviction_order.push_back(slot);
        }
    }

    /// The slot whose body should leave memory next. Follow with [`Self::evict`].
    pub fn next_to_evict(&mut self) -> Option<Slot> {
        loop {
            let slot = self.eviction_order.pop_front()?;
            self.is_listed[slot as usize] = false;
            if self.slots.get(slot).is_some_and(|stored| stored.body.is_some()) {
                return Some(slot);
            }
        }
    }

    pub fn evict(&mut self, slot: Slot) {
        self.cached_bytes -= self[slot].body.take().map_or(0, |body| charge(body.len()));
    }

    /// Gives back the memory of a backlog that is gone.
    pub fn shrink(&mut self) {
        if self.slots.is_empty_with_room_for(1 << 16) {
            (self.slots, self.eviction_order, self.is_listed) = Default::default();
        }
    }
}

impl Index<Slot> for Store {
    type Output = Stored;

    fn index(&self, slot: Slot) -> &Stored {
        &self.slots[slot]
    }
}

impl IndexMut<Slot> for Store {
    fn index_mut(&mut self, slot: Slot) -> &mut Stored {
        &mut self.slots[slot]
    }
}
