//! The headers and properties that a selector can name, and their values in a message.

use std::cell::OnceCell;

use postern_protocol::{Message, Value};

/// A message as a selector sees it.
#[derive(Clone, Copy, Debug)]
pub struct Subject<'a> {
    pub message: &'a Message<'a>,
    /// Properties set by the broker. They hide the message's own of the same name.
    pub added: &'a [(&'a str, Value<'a>)],
}

/// Room for `JMSMessageID`, the one value that the head does not hold as a selector sees it.
pub type IdText = OnceCell<[u8; 35]>;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Header {
    DeliveryMode,
    Priority,
    MessageId,
    Timestamp,
    CorrelationId,
    Type,
}

#[derive(PartialEq)]
pub enum Field {
    Header(Header),
    Property(Box<[u8]>),
}

impl Field {
    pub fn named(name: &str) -> Result<Self, String> {
        Ok(Self::Header(match name {
            "JMSDeliveryMode" => Header::DeliveryMode,
            "JMSPriority" => Header::Priority,
            "JMSMessageID" => Header::MessageId,
            "JMSTimestamp" => Header::Timestamp,
            "JMSCorrelationID" => Header::CorrelationId,
            "JMSType" => Header::Type,
            // As properties these would be null in every message, and silently select nothing.
            "JMSRedelivered" => return Err("JMSRedelivered cannot be selected on; use JMSXDeliveryCount > 1".into()),
            "JMSDestination" | "JMSReplyTo" | "JMSExpiration" | "JMSDeliveryTime" => {
                return Err(format!(
                    "{name} cannot be selected on; the headers that can are JMSDeliveryMode, JMSPriority, \
                     JMSMessageID, JMSTimestamp, JMSCorrelationID and JMSType"
                ));
            }
            _ => return Ok(Self::Property(name.as_bytes().into())),
        }))
    }
}

impl<'a> Subject<'a> {
    pub(crate) fn header(&self, header: Header, id_text: &'a IdText) -> Value<'a> {
        let message = self.message;
        match header {
            Header::DeliveryMode => {
                Value::string(if message.is_persistent() { "PERSISTENT" } else { "NON_PERSISTENT" })
            }
            Header::Priority => Value::Int(message.priority().into()),
            Header::MessageId => {
                message.id().map_or(Value::Null, |id| Value::String(id_text.get_or_init(|| id.text())))
            }
            Header::Timestamp => Value::Long(message.timestamp_ms()),
            Header::CorrelationId => match message.correlation_id {
                // `getJMSCorrelationID` shows bytes as text too.
                Value::Bytes(bytes) => Value::String(bytes),
                other => other,
            },
            Header::Type => message.type_name,
        }
    }

    /// Every property. Where a name repeats, the first counts.
    #[inline]
    pub(crate) fn properties(&self) -> impl Iterator<Item = (&'a [u8], Value<'a>)> {
        self.added.iter().map(|(name, value)| (name.as_bytes(), *value)).chain(self.message.properties())
    }

    #[inline]
    pub(crate) fn property(&self, name: &[u8]) -> Value<'a> {
        // Names of one length mostly differ at the end, and testing that byte saves a call to memcmp.
        let last = name.last();
        self.properties()
            .find(|(found, _)| found.last() == last && *found == name)
            .map_or(Value::Null, |(_, value)| value)
    }
}
