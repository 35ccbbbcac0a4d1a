//! What a client asks of the broker.
//!
//! Variants and fields are encoded by position, so new ones go at the end, and any other change
//! needs a new protocol version.

use serde::{Deserialize, Serialize};

use crate::Destination;

pub type SessionId = u32;
/// Chosen by the client, and unique within its connection.
pub type ConsumerId = u32;

/// Names a message within its queue, across restarts too. Tags sort in delivery order: by rank,
/// highest first, and then by a sequence number that a store never reuses.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Tag(pub u64);

impl Tag {
    pub const TOP_RANK: u8 = 100;
    const SEQUENCE_BITS: u32 = 56;

    pub fn new(rank: u8, sequence: u64) -> Self {
        Self(u64::from(Self::TOP_RANK - rank) << Self::SEQUENCE_BITS).with_sequence(sequence)
    }

    /// The same for all tags of one rank, and lower for those that go first.
    pub fn lane(self) -> u8 {
        (self.0 >> Self::SEQUENCE_BITS) as u8
    }

    pub fn sequence(self) -> u64 {
        self.0 & ((1 << Self::SEQUENCE_BITS) - 1)
    }

    pub fn with_sequence(self, sequence: u64) -> Self {
        Self(self.0 - self.sequence() + sequence)
    }

    /// The highest tag of this one's rank.
    pub fn lane_end(self) -> Self {
        self.with_sequence((1 << Self::SEQUENCE_BITS) - 1)
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }

    /// Appends this to the payload of [`Command::Settle`].
    pub fn put(self, payload: &mut Vec<u8>) {
        payload.extend_from_slice(&self.0.to_le_bytes());
    }

    /// The tags in the payload of [`Command::Settle`].
    pub fn list(payload: &[u8]) -> impl Iterator<Item = Self> {
        payload.as_chunks().0.iter().map(|bytes| Self(u64::from_le_bytes(*bytes)))
    }
}

/// The first frame of a link.
#[derive(Clone, Serialize, Deserialize)]
pub struct Hello<'a> {
    pub space: &'a str,
    pub user: Option<&'a str>,
    pub password: Option<&'a str>,
    /// The connection's random identity, which lasts through all of its links.
    pub token: u128,
    /// Grows with each link that the connection tries, so that a late old one cannot oust a new one.
    pub attempt: u32,
    /// When resuming: the last time that the client heard the broker state.
    pub last_heard_ms: Option<u64>,
}

/// A command and its number. Numbers grow within a connection, through reconnects too, which is how
/// the broker can say what it has already done. Those that rebuild state on a new link are all 0.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request<'a> {
    pub number: u64,
    #[serde(borrow)]
    pub command: Command<'a>,
}

/// "Answered" means by `Done` or `Refused`, unless another event is named.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Command<'a> {
    /// The payload is a message, or its head if `chunks` of its body came before. Answered, once it
    /// is safe, if `confirm` is set.
    Send { session: SessionId, transacted: bool, confirm: bool, chunks: u32 },
    /// The payload is a piece of the body of the session's next message.
    Chunk { session: SessionId, index: u32 },
    /// The payload is a list of tags.
    Settle { consumer: ConsumerId, outcome: Outcome },
    /// The consumer's application has taken this much, and the broker may start deliveries below
    /// `limit_bytes`. Both count from the consumer's start. `waiting` means that it is asking now.
    Flow { consumer: ConsumerId, taken_bytes: u64, limit_bytes: u64, waiting: bool },
    /// Answered by `Credit` when the destination has room, or refused after `wait_ms`.
    Credit { destination: Destination<'a>, wait_ms: u64 },
    /// Answered once it is safe.
    Commit { session: SessionId },
    /// Drops what the transaction sent. The client settles what it received.
    Rollback { session: SessionId },
    /// Answered once all that came before is safe.
    Sync,
    /// Answered.
    OpenConsumer { consumer: ConsumerId, source: Source<'a> },
    /// Answered after any message that the consumer can have now.
    Probe { consumer: ConsumerId },
    /// Ends the consumer's credit, and takes back what is still on its way. Answered by `Suspended`.
    Suspend { consumer: ConsumerId, received_bytes: u64 },
    /// Suspends for good. What the application was handed can still be settled.
    CloseConsumer { consumer: ConsumerId, received_bytes: u64 },
    /// Answered.
    Unsubscribe { name: &'a str },
    /// Answered by any number of `Browsed`, and then `Page`.
    Browse { queue: Destination<'a>, selector: &'a str, cursor: Option<Cursor> },
    /// Answered.
    CreateTemporary(Destination<'a>),
    /// Answered.
    DeleteTemporary(Destination<'a>),
    /// Answered.
    SetClientId(&'a str),
    /// Answered by `Directory`.
    Directory,
    /// Answered by `Pong`. The client has the outcome of every request below `oldest_open`.
    Ping { oldest_open: u64 },
    /// The client has rebuilt its state on a new link, and replayed all that it had to.
    Resumed,
    /// Answered once all that came before is safe.
    Close,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Outcome {
    Acknowledge,
    /// Acknowledge when this session commits.
    AcknowledgeIn(SessionId),
    /// The application never saw these, so they go back unmarked.
    Return,
    /// The application saw these and did not acknowledge them.
    Redeliver,
    /// After a reconnect: the application still holds these. Unless they are `durable`, a broker that
    /// has restarted no longer has them, and neither has any other consumer.
    Keep {
        durable: bool,
    },
}

/// What a consumer reads from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Source<'a> {
    #[serde(borrow)]
    pub destination: Destination<'a>,
    /// Empty for none.
    pub selector: &'a str,
    /// The name of a durable or shared subscription.
    pub subscription: Option<&'a str>,
    pub durable: bool,
    pub shared: bool,
    pub no_local: bool,
}

impl<'a> Source<'a> {
    pub fn new(destination: Destination<'a>) -> Self {
        Self { destination, selector: "", subscription: None, durable: false, shared: false, no_local: false }
    }
}

/// A browser's place in a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Cursor {
    pub tag: Tag,
    /// Within a chunked message: the chunk that comes next.
    pub chunk: Option<u32>,
}
