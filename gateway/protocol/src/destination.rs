//! Queues and topics by name.

use std::fmt;

use serde::{Deserialize, Serialize};
use siphasher::sip128::SipHasher24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Kind {
    Queue = 1,
    Topic = 2,
    TemporaryQueue = 3,
    TemporaryTopic = 4,
}

impl Kind {
    /// The kind that a byte of the message format stands for.
    pub fn from_byte(byte: u8) -> Option<Self> {
        [Self::Queue, Self::Topic, Self::TemporaryQueue, Self::TemporaryTopic]
            .into_iter()
            .find(|kind| *kind as u8 == byte)
    }

    pub fn is_topic(self) -> bool {
        matches!(self, Self::Topic | Self::TemporaryTopic)
    }

    pub fn is_temporary(self) -> bool {
        matches!(self, Self::TemporaryQueue | Self::TemporaryTopic)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Destination<'a> {
    pub kind: Kind,
    /// As the application wrote it, so it may end in `?option=value`.
    pub name: &'a str,
}

impl<'a> Destination<'a> {
    pub fn queue(name: &'a str) -> Self {
        Self { kind: Kind::Queue, name }
    }

    pub fn topic(name: &'a str) -> Self {
        Self { kind: Kind::Topic, name }
    }

    /// The name without its options: what the broker knows the destination by.
    pub fn bare_name(&self) -> &'a str {
        self.name.split_once('?').map_or(self.name, |(bare, _)| bare)
    }

    /// The options after the name, as names and values.
    pub fn options(&self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let query = self.name.split_once('?').map(|(_, query)| query);
        query.into_iter().flat_map(|query| query.split('&')).map(|pair| pair.split_once('=').unwrap_or((pair, "")))
    }
}

/// What the names of a connection's temporary destinations begin with. Only one who knows its token
/// can claim them, and they do not give the token away.
pub fn temporary_prefix(token: u128) -> String {
    format!("temporary-{:032x}-", SipHasher24::new_with_key(&token.to_le_bytes()).hash(b"temporary").as_u128())
}

impl fmt::Display for Destination<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let temporary = if self.kind.is_temporary() { "temporary " } else { "" };
        let kind = if self.kind.is_topic() { "topic" } else { "queue" };
        write!(f, "{temporary}{kind} '{}'", self.bare_name())
    }
}
