//! The `<queue>` element of a space.

use postern_core::{DeclaredQueue, QueueRule, WhenFull};
use postern_protocol::{Pattern, Result, is_wildcard, spelling};

use super::values;
use super::xml::Element;

pub struct QueueConfig {
    /// The queues that the rule is for.
    pub on: Pattern,
    pub rule: QueueRule,
    /// `name` creates the queue, and `match` does not.
    pub declared: Option<DeclaredQueue>,
}

impl QueueConfig {
    pub fn read(element: &Element<'_>) -> Result<Self> {
        #[rustfmt::skip]
        let ([
            name, matching, from_topic, max_deliveries, delay, max_delay, keeps_order,
            dead_letter_queue, expiry_queue, exclusive, last_value_key, max_size, when_full,
        ], []) = element.open([
            "name", "match", "from-topic", "max-deliveries", "redelivery-delay", "max-redelivery-delay", "redelivery-keeps-order",
            "dead-letter-queue", "expiry-queue", "exclusive", "last-value-key", "max-size", "when-full",
        ], [])?;
        let (on, declared) =
            match (name.read(exact)?, matching.read(values::pattern)?, from_topic.read(values::pattern)?) {
                (Some(on), None, from_topic) => {
                    (on.clone(), Some(DeclaredQueue { name: on.as_str().to_owned(), from_topic }))
                }
                (None, Some(on), None) => (on, None),
                (None, Some(_), Some(_)) => {
                    return Err(from_topic.error("'from-topic' needs a queue with a 'name', not a 'match'"));
                }
                _ => return Err(element.error("<queue> needs either 'name' or 'match'")),
            };
        let another_queue = |text: &str| match values::destination(text)? {
            same if same == on.as_str() => Err(format!("'{same}' would send messages back to itself")),
            other => Ok(other),
        };
        let rule = QueueRule {
            max_deliveries: max_deliveries.read(values::count)?,
            redelivery_delay_ms: delay.read(values::delay_ms)?,
            max_redelivery_delay_ms: max_delay.read(values::delay_ms)?,
            redelivery_keeps_order: keeps_order.read(values::flag)?,
            dead_letter_queue: dead_letter_queue.read(another_queue)?,
            expiry_queue: expiry_queue.read(another_queue)?,
            exclusive: exclusive.read(values::flag)?,
            last_value_key: last_value_key.read(values::name)?,
            max_size_bytes: max_size.read(values::size_bytes)?,
            when_full: when_full.read(policy_when_full)?,
        };
        if rule.redelivery_delay_ms.zip(rule.max_redelivery_delay_ms).is_some_and(|(first, longest)| first > longest) {
            return Err(max_delay.error("'max-redelivery-delay' is shorter than 'redelivery-delay'"));
        }
        Ok(Self { on, rule, declared })
    }
}

fn exact(text: &str) -> values::Checked<Pattern> {
    if is_wildcard(text) {
        return Err(format!("'{text}' is a pattern, which goes in 'match'"));
    }
    values::pattern(text)
}

fn policy_when_full(text: &str) -> values::Checked<WhenFull> {
    match text.to_ascii_lowercase().as_str() {
        "wait" => Ok(WhenFull::Wait),
        "drop-oldest" => Ok(WhenFull::DropOldest),
        _ => Err(format!("'{text}' is no policy; {}", spelling::suggestion(text, &["wait", "drop-oldest"]))),
    }
}
