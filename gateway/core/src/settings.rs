//! What an operator can set for a space and its queues.

use postern_protocol::{Pattern, ServedName};

#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    /// Whether using a queue or topic that is not declared creates it.
    pub auto_create: bool,
    /// The queues that exist from the start.
    pub queues: Vec<DeclaredQueue>,
    /// The topics that exist from the start.
    pub topics: Vec<String>,
    /// For each setting, the last rule that covers a queue's name and has a value wins. A
    /// subscription goes by the name of its topic.
    pub rules: Vec<(Pattern, QueueRule)>,
    /// The JNDI names that clients can look up.
    pub served_names: Vec<ServedName>,
    /// How much memory message bodies may take. Past it they are read from the journal.
    pub cache_bytes: u64,
    /// How long a connection whose link broke can be resumed.
    pub resume_window_ms: u64,
    /// How long its unacknowledged messages wait for it before other consumers get them.
    pub resume_grace_ms: u64,
    /// How long a `JMS_Postern_DedupId` is remembered.
    pub dedup_window_ms: u64,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            auto_create: true,
            queues: Vec::new(),
            topics: Vec::new(),
            rules: Vec::new(),
            served_names: Vec::new(),
            cache_bytes: 32 << 20,
            resume_window_ms: 60_000,
            resume_grace_ms: 2000,
            dedup_window_ms: 600_000,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeclaredQueue {
    pub name: String,
    /// The queue also gets a copy of what is published to these topics.
    pub from_topic: Option<Pattern>,
}

/// Overrides for the fields of [`Policy`].
#[derive(Clone, Debug, Default, PartialEq)]
pub struct QueueRule {
    pub max_deliveries: Option<u16>,
    pub redelivery_delay_ms: Option<u64>,
    pub max_redelivery_delay_ms: Option<u64>,
    pub redelivery_keeps_order: Option<bool>,
    pub dead_letter_queue: Option<String>,
    pub expiry_queue: Option<String>,
    pub exclusive: Option<bool>,
    pub last_value_key: Option<String>,
    pub max_size_bytes: Option<u64>,
    pub when_full: Option<WhenFull>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum WhenFull {
    /// Senders wait, and are then refused.
    Wait,
    /// The messages that are first in line are dropped, counted and logged.
    DropOldest,
}

/// How one queue behaves.
#[derive(Clone, Debug, PartialEq)]
pub struct Policy {
    /// A message that has been delivered this often is dead. 0 means never.
    pub max_deliveries: u16,
    /// The wait before the third delivery. It doubles for each one after.
    pub redelivery_delay_ms: u64,
    pub max_redelivery_delay_ms: u64,
    /// Whether the consumer waits with its message, or lets later ones pass.
    pub redelivery_keeps_order: bool,
    pub dead_letter_queue: String,
    /// Where expired messages go. With none they are counted and dropped.
    pub expiry_queue: Option<String>,
    /// Whether only the oldest consumer gets messages.
    pub exclusive: bool,
    /// A message replaces a waiting one that has the same value of this property.
    pub last_value_key: Option<String>,
    pub max_size_bytes: u64,
    pub when_full: WhenFull,
}

impl Settings {
    /// The policy of a queue, or of a subscription to the topic `name`. By default a subscription
    /// that is not durable is `expendable`: it loses old messages rather than hold publishers up.
    pub fn policy(&self, name: &str, expendable: bool) -> Policy {
        let rules: Vec<_> = self.rules.iter().rev().filter(|(on, _)| on.covers(name)).map(|(_, rule)| rule).collect();
        fn last<T>(rules: &[&QueueRule], field: impl Fn(&QueueRule) -> Option<T>) -> Option<T> {
            rules.iter().find_map(|rule| field(rule))
        }
        let redelivery_delay_ms = last(&rules, |rule| rule.redelivery_delay_ms).unwrap_or(100);
        Policy {
            max_deliveries: last(&rules, |rule| rule.max_deliveries).unwrap_or(10),
            redelivery_delay_ms,
            max_redelivery_delay_ms: last(&rules, |rule| rule.max_redelivery_delay_ms)
                .unwrap_or(redelivery_delay_ms.max(5000)),
            redelivery_keeps_order: last(&rules, |rule| rule.redelivery_keeps_order).unwrap_or(true),
            dead_letter_queue: last(&rules, |rule| rule.dead_letter_queue.clone()).unwrap_or_else(|| "DLQ".to_owned()),
            expiry_queue: last(&rules, |rule| rule.expiry_queue.clone()),
            exclusive: last(&rules, |rule| rule.exclusive).unwrap_or(false),
            last_value_key: last(&rules, |rule| rule.last_value_key.clone()),
            max_size_bytes: last(&rules, |rule| rule.max_size_bytes).unwrap_or(if expendable {
                1 << 30
            } else {
                u64::MAX
            }),
            when_full: last(&rules, |rule| rule.when_full).unwrap_or(if expendable {
                WhenFull::DropOldest
            } else {
                WhenFull::Wait
            }),
        }
    }
}
