//! The messages of one queue that no consumer has, in delivery order.

use std::collections::{BTreeMap, BTreeSet};

use postern_protocol::{MessageId, Tag};
use postern_selector::Selector;
use smallvec::SmallVec;

use crate::store::{Fingerprints, Slot, Store, Stored, hash};

/// Below this depth a scan is as quick as an index.
const INDEX_DEPTH: usize = 32;

/// A queue's reference to a message.
#[derive(Clone, Copy)]
pub struct Entry {
    pub slot: Slot,
    /// How often an application is known to have seen it.
    pub deliveries: u16,
    /// A consumer was lost while it had the message, so it goes out alone.
    pub suspect: bool,
}

impl Entry {
    pub fn new(slot: Slot) -> Self {
        Self { slot, deliveries: 0, suspect: false }
    }

    /// The count that its next delivery shows.
    pub fn delivery_count(self) -> u16 {
        self.deliveries.saturating_add(1)
    }
}

/// A header that a selector needs to have one value, and that value's fingerprint.
#[derive(Clone, Copy)]
pub struct Needle {
    header: usize,
    fingerprint: u32,
}

fn indexed_headers(stored: &Stored) -> [u32; 2] {
    [stored.fingerprints.correlation, stored.fingerprints.id]
}

impl Needle {
    pub fn of(selector: &Selector) -> Option<Self> {
        if let Some(id) = selector.required_message_id() {
            return Some(Self { header: 1, fingerprint: MessageId::from_text(id).map_or(0, Fingerprints::of_id) });
        }
        selector.required_correlation_id().map(|id| Self { header: 0, fingerprint: hash(id) })
    }
}

#[derive(Default)]
pub struct Backlog {
    ready: BTreeMap<Tag, Entry>,
    /// Of those that are ready.
    expiring: BTreeSet<(u64, Tag)>,
    /// By correlation id and by message id. Each is built when a selector first needs it.
    indexes: [Option<BTreeSet<(u32, Tag)>>; 2],
    /// Those that wait for their delivery time or for a back-off.
    scheduled: BTreeMap<(u64, Tag), Entry>,
}

impl Backlog {
    /// Builds a backlog at once, which is quicker and tighter than message by message.
    pub fn of(ready: Vec<(Tag, Entry)>, store: &Store) -> Self {
        let expiries = ready.iter().map(|(tag, entry)| (store[entry.slot].expires_at_ms, *tag));
        let expiring = expiries.filter(|(at_ms, _)| *at_ms != 0).collect();
        Self { ready: ready.into_iter().collect(), expiring, ..Self::default() }
    }

    pub fn ready_count(&self) -> usize {
        self.ready.len()
    }

    pub fn scheduled_count(&self) -> usize {
        self.scheduled.len()
    }

    pub fn first(&self) -> Option<(Tag, Entry)> {
        self.ready.first_key_value().map(|(tag, entry)| (*tag, *entry))
    }

    pub fn get(&self, tag: Tag) -> Option<Entry> {
        self.ready.get(&tag).copied()
    }

    pub fn insert(&mut self, tag: Tag, entry: Entry, stored: &Stored) {
        self.ready.insert(tag, entry);
        if stored.expires_at_ms != 0 {
            self.expiring.insert((stored.expires_at_ms, tag));
        }
        for (index, fingerprint) in self.indexes.iter_mut().zip(indexed_headers(stored)) {
            if let Some(index) = index {
                index.insert((fingerprint, tag));
            }
        }
    }

    pub fn remove(&mut self, tag: Tag, store: &Store) -> Option<Entry> {
        let entry = match self.ready.first_entry()? {
            first if *first.key() == tag => first.remove(),
            _ => self.ready.remove(&tag)?,
        };
        let stored = &store[entry.slot];
        if stored.expires_at_ms != 0 {
            self.expiring.remove(&(stored.expires_at_ms, tag));
        }
        for (kept, fingerprint) in self.indexes.iter_mut().zip(indexed_headers(stored)) {
            if let Some(index) = kept
                && index.remove(&(fingerprint, tag))
                && index.is_empty()
            {
                *kept = None;
            }
        }
        Some(entry)
    }

    pub fn schedule(&mut self, at_ms: u64, tag: Tag, entry: Entry) {
        self.scheduled.insert((at_ms, tag), entry);
    }

    pub fn take_due(&mut self, now_ms: u64) -> Option<(Tag, Entry)> {
        let due = self.scheduled.first_entry().filter(|first| first.key().0 <= now_ms)?;
        let ((_, tag), entry) = due.remove_entry();
        Some((tag, entry))
    }

    pub fn first_expired(&self, now_ms: u64) -> Option<Tag> {
        self.expiring.first().filter(|(at_ms, _)| *at_ms <= now_ms).map(|(_, tag)| *tag)
    }

    /// When a message is next due or expires.
    pub fn next_deadline_ms(&self) -> Option<u64> {
        let due_ms = self.scheduled.first_key_value().map(|((at_ms, _), _)| *at_ms);
        due_ms.into_iter().chain(self.expiring.first().map(|(at_ms, _)| *at_ms)).min()
    }

    pub fn into_entries(self) -> impl Iterator<Item = Entry> {
        self.ready.into_values().chain(self.scheduled.into_values())
    }

    /// The first tag of each rank that has any.
    pub fn lane_starts(&self) -> SmallVec<[Tag; 2]> {
        let first_from = |from: Tag| self.ready.range(from..).next().map(|(tag, _)| *tag);
        std::iter::successors(first_from(Tag(0)), |tag| first_from(tag.lane_end().next())).collect()
    }

    /// Call before [`Self::between`] with a needle, to let that use an index.
    pub fn index_for(&mut self, needle: Needle, store: &Store) {
        if self.ready.len() > INDEX_DEPTH {
            let keyed = |(tag, entry): (&Tag, &Entry)| (indexed_headers(&store[entry.slot])[needle.header], *tag);
            self.indexes[needle.header].get_or_insert_with(|| self.ready.iter().map(keyed).collect());
        }
    }

    /// The ready messages from one tag through another, less some that cannot have the needle.
    pub fn between(&self, from: Tag, through: Tag, needle: Option<Needle>) -> impl Iterator<Item = (Tag, Entry)> {
        let indexed = needle.and_then(|Needle { header, fingerprint }| {
            let tags = self.indexes[header].as_ref()?.range((fingerprint, from)..=(fingerprint, through));
            Some(tags.map(|(_, tag)| (*tag, self.ready[tag])))
        });
        let all = indexed.is_none().then(|| self.ready.range(from..=through).map(|(tag, entry)| (*tag, *entry)));
        indexed.into_iter().flatten().chain(all.into_iter().flatten())
    }
}
