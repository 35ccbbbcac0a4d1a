//! What a message's headers and properties ask of the broker.

use crate::{Code, Message, Result, Tag, Value};

/// The client reads these too, so that a bad one fails the send that carries it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Directions<'a> {
    /// 0 to [`Tag::TOP_RANK`].
    pub rank: u8,
    /// Durations, not times, so that the sender's clock does not matter.
    pub time_to_live_ms: Option<u64>,
    pub delay_ms: u64,
    pub group: Option<&'a [u8]>,
    pub dedup_id: Option<&'a [u8]>,
}

impl<'a> Directions<'a> {
    #[inline]
    pub fn of(message: &Message<'a>) -> Result<Self> {
        let after_send = |time_ms: i64| time_ms.saturating_sub(message.sent_at_ms()).max(0) as u64;
        let mut directions = Self {
            rank: message.priority() * 10 + 5,
            time_to_live_ms: (message.expiration_ms() != 0).then(|| after_send(message.expiration_ms())),
            delay_ms: after_send(message.delivery_time_ms()),
            group: None,
            dedup_id: None,
        };
        let mut properties = message.properties();
        for (name, value) in properties.by_ref().filter(|(_, value)| *value != Value::Null) {
            match name {
                b"JMSXGroupID" => directions.group = Some(string(name, value)?),
                b"JMS_Postern_DedupId" => directions.dedup_id = Some(string(name, value)?),
                b"JMS_Postern_DeliverAt" | b"_AMQ_SCHED_DELIVERY" => {
                    directions.delay_ms = directions.delay_ms.max(after_send(integer(name, value)?));
                }
                b"AMQ_SCHEDULED_DELAY" => {
                    directions.delay_ms = directions.delay_ms.max(integer(name, value)?.max(0) as u64)
                }
                b"JMS_Postern_Priority" => {
                    let rank = u8::try_from(integer(name, value)?).ok().filter(|rank| *rank <= Tag::TOP_RANK);
                    directions.rank = rank.ok_or_else(|| refusal(name, "must be from 0 to 100"))?;
                }
                b"AMQ_SCHEDULED_CRON" | b"AMQ_SCHEDULED_PERIOD" | b"AMQ_SCHEDULED_REPEAT" => {
                    return Err(refusal(name, "asks for a cron or repeating schedule, which Postern does not support"));
                }
                b"JMS_Postern_Position" | b"JMS_Postern_Reports" => return Err(refusal(name, "is not supported")),
                _ => {}
            }
        }
        if !properties.ended_cleanly() {
            return Err(Code::MessageFormat.because("the message's properties are malformed"));
        }
        Ok(directions)
    }
}

fn refusal(name: &[u8], why: &str) -> crate::Error {
    Code::MessageFormat.because(format!("the property {} {why}", String::from_utf8_lossy(name)))
}

fn string<'a>(name: &[u8], value: Value<'a>) -> Result<&'a [u8]> {
    match value {
        Value::String(text) => Ok(text),
        _ => Err(refusal(name, "must be a string")),
    }
}

/// Converts as `getLongProperty` does, because frameworks often set headers as strings.
fn integer(name: &[u8], value: Value<'_>) -> Result<i64> {
    match value {
        Value::String(text) => str::from_utf8(text).ok().and_then(|text| text.parse().ok()),
        _ => value.as_integer(),
    }
    .ok_or_else(|| refusal(name, "must be a whole number"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Destination, Draft};

    fn rank_and_delay(name: &str, value: Value<'_>) -> Result<(u8, u64)> {
        let draft =
            Draft { sent_at_ms: 5000, properties: vec![(name, value)], ..Draft::new(Destination::queue("q"), b"") };
        Directions::of(&Message::parse(&draft.encode())?).map(|directions| (directions.rank, directions.delay_ms))
    }

    #[test]
    fn a_delivery_time_counts_from_the_senders_own_clock() {
        assert_eq!(rank_and_delay("JMS_Postern_DeliverAt", Value::Long(5250)), Ok((45, 250)));
        assert_eq!(rank_and_delay("_AMQ_SCHED_DELIVERY", Value::Long(10)), Ok((45, 0)));
        assert_eq!(rank_and_delay("AMQ_SCHEDULED_DELAY", Value::string("70")), Ok((45, 70)));
    }

    #[test]
    fn a_rank_outside_its_range_is_refused() {
        assert_eq!(rank_and_delay("JMS_Postern_Priority", Value::Int(100)), Ok((100, 0)));
        assert!(rank_and_delay("JMS_Postern_Priority", Value::Int(101)).is_err());
        assert!(rank_and_delay("JMS_Postern_Priority", Value::Int(-1)).is_err());
    }
}
