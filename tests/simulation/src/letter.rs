//! The messages that applications send, and the places that they read them from.

use fastrand::Rng;
use postern_protocol::{Destination, Draft, Kind, MessageId, Source, Value};

pub const COLOURS: u8 = 3;
/// The only colour that [`Line::Shared`] selects.
pub const SHARED_COLOUR: u8 = 0;

/// A queue or subscription.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Line {
    /// A queue with one consumer at a time and no selector, so its order and its probes can be judged.
    Solo,
    Busy,
    /// A queue that may have a size limit, or an exclusive consumer.
    Bounded,
    DeadLetters,
    /// An unshared durable subscription.
    Durable,
    /// A shared durable subscription.
    Shared,
    /// A subscription that ends with its consumer, which has this number.
    Fleeting(usize),
    Temporary,
}

impl Line {
    pub const QUEUES: [Self; 3] = [Self::Solo, Self::Busy, Self::Bounded];

    /// Each subscription reads the one topic by another pattern, which tells their dead letters apart.
    pub fn name(self) -> &'static str {
        match self {
            Self::Solo => "solo",
            Self::Busy => "busy",
            Self::Bounded => "bounded",
            Self::DeadLetters => "DLQ",
            Self::Durable => "news.today",
            Self::Shared => "news.*",
            Self::Fleeting(_) => "*.today",
            Self::Temporary => "",
        }
    }

    pub fn is_durable(self) -> bool {
        !matches!(self, Self::Fleeting(_) | Self::Temporary)
    }

    pub fn source<'a>(self, selector: &'a str, temporary: &'a str) -> Source<'a> {
        let topic = Source { selector, ..Source::new(Destination::topic(self.name())) };
        match self {
            Self::Durable | Self::Shared => {
                Source { subscription: Some("reader"), durable: true, shared: self == Self::Shared, ..topic }
            }
            Self::Fleeting(_) => topic,
            Self::Temporary => {
                Source { destination: Destination { kind: Kind::TemporaryQueue, name: temporary }, ..topic }
            }
            _ => Source { destination: Destination::queue(self.name()), ..topic },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Address {
    Queue(Line),
    Topic,
    Temporary(String),
}

#[derive(Clone, Debug)]
pub struct Letter {
    pub number: usize,
    /// The session that sends it.
    pub producer: usize,
    pub address: Address,
    pub persistent: bool,
    pub priority: u8,
    /// It is a property and the correlation id, and the group if there is one.
    pub colour: u8,
    pub is_grouped: bool,
    pub has_dedup_id: bool,
    pub delay_ms: u64,
    pub time_to_live_ms: u64,
    pub body_bytes: usize,
}

impl Letter {
    pub fn encode(&self) -> Vec<u8> {
        let destination = match &self.address {
            Address::Queue(line) => Destination::queue(line.name()),
            Address::Topic => Destination::topic(Line::Durable.name()),
            Address::Temporary(name) => Destination { kind: Kind::TemporaryQueue, name },
        };
        let mut body = vec![0; self.body_bytes];
        Rng::with_seed(self.number as u64).fill(&mut body);
        let (colour, number) = (self.colour.to_string(), self.number.to_string());
        let mut properties = vec![("colour", Value::Int(self.colour.into()))];
        properties.extend(self.is_grouped.then(|| ("JMSXGroupID", Value::string(&colour))));
        properties.extend(self.has_dedup_id.then(|| ("JMS_Postern_DedupId", Value::string(&number))));
        let draft = Draft {
            persistent: self.persistent,
            priority: self.priority,
            id: MessageId((self.number as u128).to_be_bytes()),
            sent_at_ms: 1,
            time_to_live_ms: self.time_to_live_ms as i64,
            delay_ms: self.delay_ms as i64,
            correlation_id: Value::string(&colour),
            properties,
            ..Draft::new(destination, &body)
        };
        draft.encode()
    }

    pub fn is_for(&self, line: Line) -> bool {
        match (&self.address, line) {
            (Address::Queue(queue), _) => *queue == line,
            (Address::Topic, Line::Shared) => self.colour == SHARED_COLOUR,
            (Address::Topic, Line::Durable | Line::Fleeting(_)) | (Address::Temporary(_), Line::Temporary) => true,
            _ => false,
        }
    }
}
