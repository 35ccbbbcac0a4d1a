//! Encoded messages, read in place. `docs/message-format.md` gives the layout.

use crate::value::{Reader, put_property, put_sized};
use crate::{Code, Destination, Kind, Result, Value, limits};

const VERSION: u8 = 1;
const FIXED_BYTES: usize = 48;
const BYTES_BODY: u8 = 2;

const FLAGS_AT: usize = 2;
const PERSISTENT: u8 = 1;
const ID_DISABLED: u8 = 2;
const TIMESTAMP_DISABLED: u8 = 4;
const COMPRESSED: u8 = 16;

/// A message id as the head holds it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MessageId(pub [u8; 16]);

impl MessageId {
    /// The id as `JMSMessageID` shows it.
    pub fn text(self) -> [u8; 35] {
        let mut text = [0; 35];
        text[..3].copy_from_slice(b"ID:");
        for (digits, byte) in text[3..].chunks_exact_mut(2).zip(self.0) {
            digits.copy_from_slice(&[byte >> 4, byte & 15].map(|n| b"0123456789abcdef"[usize::from(n)]));
        }
        text
    }

    /// The id that shows as exactly this text.
    pub fn from_text(text: &[u8]) -> Option<Self> {
        let digits = str::from_utf8(text.strip_prefix(b"ID:")?).ok()?;
        let id = Self(u128::from_str_radix(digits, 16).ok()?.to_be_bytes());
        (id.text() == text).then_some(id)
    }
}

/// A view of an encoded message, or of its head alone.
#[derive(Clone, Copy, Debug)]
pub struct Message<'a> {
    fixed: &'a [u8; FIXED_BYTES],
    pub destination: Destination<'a>,
    /// Null, a string or bytes.
    pub correlation_id: Value<'a>,
    /// `JMSType`: null or a string.
    pub type_name: Value<'a>,
    properties: Reader<'a>,
    pub body: &'a [u8],
}

impl<'a> Message<'a> {
    /// Reads the headers. The properties are read when asked for.
    #[inline]
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        Self::read(bytes).ok_or_else(|| Code::MessageFormat.because("the message's headers are malformed"))
    }

    #[inline]
    fn read(bytes: &'a [u8]) -> Option<Self> {
        let fixed: &[u8; FIXED_BYTES] = bytes.first_chunk()?;
        if fixed[0] != VERSION || fixed[3] > 9 {
            return None;
        }
        let head_length = u32::from_be_bytes(*fixed[4..].first_chunk()?);
        let (head, body) = bytes.split_at_checked(head_length as usize)?;
        let mut reader = Reader(head.get(FIXED_BYTES..)?);
        let kind = Kind::from_byte(reader.array::<1>()?[0])?;
        let destination = Destination { kind, name: str::from_utf8(reader.sized()?).ok()? };
        if reader.array()? != [0] {
            reader.sized()?;
        }
        let (correlation_id, type_name) = (reader.value()?, reader.value()?);
        Some(Self { fixed, destination, correlation_id, type_name, properties: reader, body })
    }

    /// Refuses a message with a head and body of these lengths if it is over a limit.
    pub fn check_size(head_bytes: usize, body_bytes: usize) -> Result<()> {
        for (what, bytes, limit) in [
            ("headers and properties take", head_bytes, limits::HEAD_BYTES),
            ("body takes", body_bytes, limits::BODY_BYTES),
        ] {
            if bytes > limit {
                return Err(Code::Limit.because(format!("the {what} {bytes} bytes; the limit is {} MiB", limit >> 20)));
            }
        }
        Ok(())
    }

    /// Sets or clears the flag that says that the body of an encoded message is compressed.
    pub fn mark_compressed(head: &mut [u8], compressed: bool) {
        head[FLAGS_AT] = head[FLAGS_AT] & !COMPRESSED | if compressed { COMPRESSED } else { 0 };
    }

    fn flag(&self, flag: u8) -> bool {
        self.fixed[FLAGS_AT] & flag != 0
    }

    fn field<const N: usize>(&self, offset: usize) -> [u8; N] {
        std::array::from_fn(|i| self.fixed[offset + i])
    }

    pub fn is_persistent(&self) -> bool {
        self.flag(PERSISTENT)
    }

    pub fn is_compressed(head: &[u8]) -> bool {
        head.get(FLAGS_AT).is_some_and(|flags| flags & COMPRESSED != 0)
    }

    pub fn priority(&self) -> u8 {
        self.fixed[3]
    }

    pub fn id(&self) -> Option<MessageId> {
        (!self.flag(ID_DISABLED)).then(|| MessageId(self.field(8)))
    }

    /// When it was sent, on the sender's clock, like the other times.
    pub fn sent_at_ms(&self) -> i64 {
        i64::from_be_bytes(self.field(24))
    }

    /// `JMSTimestamp`, which is 0 if the sender disabled it.
    pub fn timestamp_ms(&self) -> i64 {
        if self.flag(TIMESTAMP_DISABLED) { 0 } else { self.sent_at_ms() }
    }

    pub fn expiration_ms(&self) -> i64 {
        i64::from_be_bytes(self.field(32))
    }

    pub fn delivery_time_ms(&self) -> i64 {
        i64::from_be_bytes(self.field(40))
    }

    pub fn properties(&self) -> Properties<'a> {
        Properties(self.properties)
    }

    /// The value of a property, which is null if there is none.
    #[inline]
    pub fn property(&self, name: &[u8]) -> Value<'a> {
        self.properties().find(|(found, _)| *found == name).map_or(Value::Null, |(_, value)| value)
    }
}

/// The names, in UTF-8, and values of a message's properties.
#[derive(Clone, Debug)]
pub struct Properties<'a>(Reader<'a>);

impl Properties<'_> {
    /// Once the iterator has ended: whether that was at the end of the head, not at malformed bytes.
    pub fn ended_cleanly(&self) -> bool {
        self.0.0.is_empty()
    }
}

impl<'a> Iterator for Properties<'a> {
    type Item = (&'a [u8], Value<'a>);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        let mut reader = self.0;
        let property = (reader.sized()?, reader.value()?);
        self.0 = reader;
        Some(property)
    }
}

/// A bytes message to encode, for senders written in Rust.
#[derive(Clone, Debug)]
pub struct Draft<'a> {
    pub destination: Destination<'a>,
    pub persistent: bool,
    pub priority: u8,
    pub id: MessageId,
    pub sent_at_ms: i64,
    /// 0 for a message that never expires.
    pub time_to_live_ms: i64,
    pub delay_ms: i64,
    pub correlation_id: Value<'a>,
    pub type_name: Value<'a>,
    pub properties: Vec<(&'a str, Value<'a>)>,
    pub body: &'a [u8],
}

impl<'a> Draft<'a> {
    /// A message with the JMS defaults.
    pub fn new(destination: Destination<'a>, body: &'a [u8]) -> Self {
        Self {
            destination,
            persistent: true,
            priority: 4,
            id: MessageId::default(),
            sent_at_ms: 0,
            time_to_live_ms: 0,
            delay_ms: 0,
            correlation_id: Value::Null,
            type_name: Value::Null,
            properties: Vec::new(),
            body,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let flags = if self.persistent { PERSISTENT } else { 0 };
        let mut out = vec![VERSION, BYTES_BODY, flags, self.priority, 0, 0, 0, 0];
        out.extend_from_slice(&self.id.0);
        let expiration_ms = if self.time_to_live_ms == 0 { 0 } else { self.sent_at_ms + self.time_to_live_ms };
        for time_ms in [self.sent_at_ms, expiration_ms, self.sent_at_ms + self.delay_ms] {
            out.extend_from_slice(&time_ms.to_be_bytes());
        }
        out.push(self.destination.kind as u8);
        put_sized(&mut out, self.destination.name.as_bytes());
        out.push(0);
        self.correlation_id.encode(&mut out);
        self.type_name.encode(&mut out);
        for (name, value) in &self.properties {
            put_property(&mut out, name, *value);
        }
        let head_length = out.len() as u32;
        out[4..8].copy_from_slice(&head_length.to_be_bytes());
        out.extend_from_slice(self.body);
        out
    }
}
