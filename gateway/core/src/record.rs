//! What the core writes to the journal. `docs/storage.md` explains the set.
//!
//! One journal record holds any number of these, in postcard, and they take effect together. They
//! are encoded by position: new variants go at the end, and no field may change.
//!
//! Segments are dropped oldest first, after what still matters in them is written again. So a
//! record may name something that replay has not met yet, or never will.

use postern_protocol::{ConsumerId, Dead, Error, Tag};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::store::{Fingerprints, LastValue};
use crate::subscription::SubscriptionName;

#[derive(Debug, Serialize, Deserialize)]
pub enum Record<'a> {
    /// Replaces any earlier record of the same tag.
    Message(#[serde(borrow)] MessageRecord<'a>),
    /// The payload is part of the body of a message that names this id.
    Chunk {
        id: Tag,
    },
    /// The payload was written only to free memory.
    Spill,
    /// A transaction committed this staged message, under a tag that gives its place in line.
    Publish {
        staged: Tag,
        tag: Tag,
    },
    /// The queue no longer holds the message.
    Remove {
        queue: u64,
        tag: Tag,
    },
    Mark {
        queue: u64,
        tag: Tag,
        deliveries: u16,
        suspect: bool,
    },
    /// Messages of this tag's rank and below it may have been delivered.
    Horizon {
        queue: u64,
        tag: Tag,
    },
    /// All that was delivered from the queue is removed or marked.
    ClearHorizons {
        queue: u64,
    },
    Queue {
        id: u64,
        name: &'a str,
        last_value_key: Option<&'a str>,
    },
    Subscription {
        id: u64,
        name: SubscriptionName,
        topic: &'a str,
        selector: &'a str,
        shared: bool,
        no_local: bool,
    },
    DropQueue {
        id: u64,
    },
    /// Sequence numbers below this may be in use.
    Sequences {
        reserved: u64,
    },
    Dedup {
        id: u128,
        until_ms: u64,
    },
    /// A connection that may resume.
    Peer {
        id: u64,
        token: u128,
        user: Option<&'a str>,
    },
    Processed {
        peer: u64,
        request: u64,
    },
    Refusal {
        peer: u64,
        request: u64,
        error: Error,
    },
    Consumer {
        peer: u64,
        consumer: ConsumerId,
        queue: u64,
    },
    DropConsumer {
        peer: u64,
        consumer: ConsumerId,
    },
    DropPeer {
        id: u64,
    },
}

#[derive(Debug, Serialize, Deserialize)]
pub struct MessageRecord<'a> {
    pub tag: Tag,
    /// It counts only if a `Publish` follows.
    pub staged: bool,
    pub expires_at_ms: u64,
    pub fingerprints: Fingerprints,
    /// A queue id, a delivery count, and whether a lost consumer may have seen it.
    pub holders: SmallVec<[(u64, u16, bool); 1]>,
    #[serde(borrow)]
    pub extras: Option<Box<ExtrasRecord<'a>>>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct ExtrasRecord<'a> {
    /// The address and length of the payload, if it is that of an earlier record.
    pub payload: Option<(u64, u32)>,
    pub deliver_at_ms: u64,
    #[serde(borrow)]
    pub dead: Option<Dead<'a>>,
    pub last_values: Vec<LastValue>,
    pub chunks: Vec<Tag>,
}
