//! What the broker tells a client. The encoding rules of commands hold here too.

use serde::{Deserialize, Serialize};

use crate::{ConsumerId, Cursor, Destination, Error, SessionId, Tag, Value};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Event<'a> {
    /// The payload is a message, or its head if the envelope announces chunks.
    Deliver {
        consumer: ConsumerId,
        #[serde(borrow)]
        envelope: Envelope<'a>,
    },
    /// The payload is the next piece of the body of the consumer's last delivery.
    Chunk {
        consumer: ConsumerId,
    },
    Done {
        request: u64,
    },
    /// Request 0 is one that rebuilt state, so its refusal finishes the connection.
    Refused {
        request: u64,
        error: Error,
    },
    /// A send that asked for no confirmation was refused.
    SendRefused {
        session: SessionId,
        error: Error,
    },
    /// The connection may start messages to the destination until it has sent this much more.
    Credit {
        request: u64,
        bytes: u32,
    },
    /// Asks for the consumer's prefetch back, because another consumer could use it.
    Recall {
        consumer: ConsumerId,
    },
    /// The deliveries between `Suspend` and this were taken back.
    Suspended {
        consumer: ConsumerId,
    },
    /// The consumer's next message is damaged, so it gets no more.
    Stopped {
        consumer: ConsumerId,
        error: Error,
    },
    /// A message that the consumer has just acknowledged went to another while the link was down.
    Forfeited {
        consumer: ConsumerId,
    },
    /// A temporary destination that the connection has credit for was deleted.
    Gone(Destination<'a>),
    /// The payload is a browsed message or head, or, with no envelope, the next chunk.
    Browsed {
        request: u64,
        envelope: Option<Envelope<'a>>,
    },
    /// Ends a page. There is no `next` after the last.
    Page {
        request: u64,
        next: Option<Cursor>,
    },
    Directory {
        request: u64,
        names: Vec<ServedName>,
    },
    /// All requests up to `safe_through` would survive a crash.
    Pong {
        safe_through: u64,
        now_ms: u64,
    },
    /// Says that the link works, to a client whose `Ping` may be behind much else.
    Alive,
    /// The first event of a link, unless that is `Farewell`.
    Welcome(Welcome),
    /// The connection is finished, and resuming it will not help.
    Farewell(Error),
    /// The disk is full, so all credit to send is void.
    Revoke,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Welcome {
    /// Tags and request numbers mean something only within one store.
    pub store: u128,
    pub now_ms: u64,
    pub resume_window_ms: u64,
    /// Every request up to this one has been carried out and is safe, except for the `refusals`.
    pub processed: u64,
    pub refusals: Vec<(u64, Error)>,
}

/// What the broker knows of one delivery. It travels beside the sender's bytes, which never change.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Envelope<'a> {
    pub tag: Tag,
    /// 1 the first time.
    pub delivery_count: u16,
    /// Whether the journal holds the message for this consumer, so that its acknowledgement matters
    /// after a crash.
    pub durable: bool,
    /// What is left of the time to live, or 0 if there is none.
    pub time_to_live_ms: u64,
    /// The length of the body if it follows in chunks, or else 0.
    pub chunked_bytes: u32,
    #[serde(borrow)]
    pub dead: Option<Dead<'a>>,
}

/// Why a dead letter is one, and where it was.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dead<'a> {
    pub reason: &'a str,
    pub queue: &'a str,
}

impl<'a> Dead<'a> {
    pub fn properties(self) -> [(&'static str, Value<'a>); 2] {
        [
            ("JMS_Postern_DeadReason", Value::string(self.reason)),
            ("JMS_Postern_OriginalQueue", Value::string(self.queue)),
        ]
    }
}

/// A JNDI name that the broker serves.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServedName {
    pub name: String,
    pub binding: Binding,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Binding {
    Factory { client_id: Option<String> },
    Queue(String),
    Topic(String),
}

/// The credit that a payload of this length costs, in either direction. The overhead keeps tiny
/// messages from being almost free.
pub fn charge(payload_bytes: usize) -> u64 {
    payload_bytes as u64 + 64
}
