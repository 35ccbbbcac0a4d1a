//! Well-formed values from a small set, so that the steps of an input meet each other.

use arbitrary::Arbitrary;
use postern_protocol::{Destination, Draft, Kind, Source, Value};

const NAMES: [&str; 6] = ["a", "a.b", "a.*", "#", "DLQ", "temporary-1"];
const SELECTORS: [&str; 4] = ["", "n = 1", "JMSCorrelationID = 'x'", "JMSXDeliveryCount > 1"];
const PROPERTIES: [&str; 6] =
    ["n", "JMSXGroupID", "JMS_Postern_DedupId", "JMS_Postern_Priority", "JMS_Postern_DeliverAt", "AMQ_SCHEDULED_DELAY"];

pub fn pick<T: Copy>(choices: &[T], number: u8) -> T {
    choices[usize::from(number) % choices.len()]
}

pub fn destination(number: u8) -> Destination<'static> {
    let kind = pick(&[Kind::Queue, Kind::Topic, Kind::TemporaryQueue, Kind::TemporaryTopic], number / 8);
    Destination { kind, name: pick(&NAMES, number % 8) }
}

pub fn selector(number: u8) -> &'static str {
    pick(&SELECTORS, number)
}

pub fn source([name, flags]: [u8; 2]) -> Source<'static> {
    Source {
        destination: destination(name),
        selector: selector(flags >> 4),
        subscription: (flags & 1 != 0).then_some("s"),
        durable: flags & 2 != 0,
        shared: flags & 4 != 0,
        no_local: flags & 8 != 0,
    }
}

#[derive(Arbitrary, Debug)]
pub enum Scalar<'a> {
    Null,
    Boolean(bool),
    Byte(i8),
    Int(i32),
    Long(i64),
    Float(f32),
    Double(f64),
    String(&'a [u8]),
    Bytes(&'a [u8]),
}

impl<'a> Scalar<'a> {
    pub fn value(&self) -> Value<'a> {
        match *self {
            Self::Null => Value::Null,
            Self::Boolean(it) => Value::Boolean(it),
            Self::Byte(it) => Value::Byte(it),
            Self::Int(it) => Value::Int(it),
            Self::Long(it) => Value::Long(it),
            Self::Float(it) => Value::Float(it),
            Self::Double(it) => Value::Double(it),
            Self::String(it) => Value::String(it),
            Self::Bytes(it) => Value::Bytes(it),
        }
    }
}

#[derive(Arbitrary, Debug)]
pub struct Letter<'a> {
    destination: u8,
    flags: u8,
    property: Option<(u8, Scalar<'a>)>,
}

impl Letter<'_> {
    pub fn encode(&self) -> Vec<u8> {
        let flag = |bit: u8| self.flags & bit != 0;
        Draft {
            persistent: !flag(1),
            time_to_live_ms: if flag(2) { 500 } else { 0 },
            delay_ms: if flag(4) { 300 } else { 0 },
            correlation_id: if flag(8) { Value::string("x") } else { Value::Null },
            priority: (self.flags >> 4) % 10,
            properties: self.property.iter().map(|(name, it)| (pick(&PROPERTIES, *name), it.value())).collect(),
            ..Draft::new(destination(self.destination), b"body")
        }
        .encode()
    }
}

/// Gives bytes the length that makes them a frame.
pub fn framed(bytes: &[u8]) -> Vec<u8> {
    [&(bytes.len() as u32).to_le_bytes(), bytes].concat()
}
