//! Which destination names and options are allowed.
//!
//! An idiom of another broker that Postern lacks is refused by name. Taken as an ordinary name, it
//! would make a queue that nobody reads.

use postern_protocol::{Code, Destination, Kind, Result, is_wildcard, limits};

const OPTIONS: [&str; 4] = ["consumer.exclusive", "exclusive", "last-value", "last-value-key"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Send,
    Consume,
    Browse,
}

#[derive(Default)]
pub struct Options<'a> {
    pub exclusive: bool,
    pub last_value_key: Option<&'a str>,
}

pub fn check<'a>(destination: Destination<'a>, purpose: Use) -> Result<Options<'a>> {
    let name = destination.bare_name();
    limits::check_name(destination.name, "destination's name", Code::InvalidDestination)?;
    limits::check_name(name, "destination's name", Code::InvalidDestination)?;
    let refuse = |why: &str| Err(Code::InvalidDestination.because(format!("{destination}: {why}")));
    if name.contains(',') {
        return refuse("composite destinations are not supported; use each name by itself");
    }
    if name.starts_with("ActiveMQ.Advisory.") || name == "activemq.notifications" {
        return refuse("advisory destinations are not supported");
    }
    if name.contains("::") {
        return refuse("fully qualified names (address::queue) are not supported; use a shared durable subscription");
    }
    if purpose == Use::Browse && destination.kind.is_topic() {
        return refuse("only a queue can be browsed");
    }
    if is_wildcard(name) && (purpose != Use::Consume || destination.kind != Kind::Topic) {
        return refuse("a wildcard can only be used to subscribe to topics");
    }

    let mut options = Options::default();
    for (option, value) in destination.options() {
        match (option, value.to_ascii_lowercase().parse::<bool>()) {
            _ if !OPTIONS.contains(&option) => {
                return refuse(&format!(
                    "the option '{option}' is not supported; those that are: {}",
                    OPTIONS.join(", ")
                ));
            }
            _ if destination.kind != Kind::Queue => return refuse(&format!("the option '{option}' is for queues")),
            ("last-value-key", _) if !value.is_empty() => options.last_value_key = Some(value),
            ("last-value", Ok(on)) => options.last_value_key = options.last_value_key.or(on.then_some("_AMQ_LVQ_NAME")),
            ("consumer.exclusive" | "exclusive", Ok(on)) => options.exclusive = on,
            _ => return refuse(&format!("'{value}' is no value for the option '{option}'")),
        }
    }
    Ok(options)
}

/// The topic that feeds a queue named `Consumer.X.VirtualTopic.Y`.
pub fn virtual_topic(queue: &str) -> Option<&str> {
    let (_, topic) = queue.strip_prefix("Consumer.")?.split_once('.')?;
    topic.starts_with("VirtualTopic.").then_some(topic)
}
