//! Which queues get a copy of what is published to a topic.

use std::sync::Arc;

use postern_protocol::{Destination, Kind, Message, Pattern, Value, is_wildcard};
use postern_selector::{Index, Selector, Subject};
use rustc_hash::FxHashMap;

use crate::peer::PeerKey;
use crate::publish::Targets;
use crate::queue::QueueKey;
use crate::{Core, Effects};

/// What a subscription, or a queue that a topic feeds, takes from that topic.
pub struct Feed {
    pub kind: Kind,
    /// A name or a pattern.
    pub topic: String,
    pub selector: Option<Arc<Selector>>,
    pub no_local: Option<Local>,
}

/// Whose messages a `noLocal` subscription skips.
#[derive(PartialEq, Eq)]
pub enum Local {
    Connection(PeerKey),
    ClientId(String),
}

impl Feed {
    pub fn new(topic: Destination<'_>, selector: Option<Arc<Selector>>, no_local: Option<Local>) -> Self {
        Self { kind: topic.kind, topic: topic.bare_name().to_owned(), selector, no_local }
    }

    pub fn selector_text(&self) -> &str {
        self.selector.as_ref().map_or("", |selector| selector.text())
    }
}

#[derive(Default)]
pub struct Topics {
    named: FxHashMap<String, Index<QueueKey>>,
    temporary: FxHashMap<String, Index<QueueKey>>,
    wildcards: FxHashMap<String, Index<QueueKey>>,
}

impl Topics {
    fn table(&mut self, feed: &Feed) -> &mut FxHashMap<String, Index<QueueKey>> {
        match feed.kind {
            Kind::TemporaryTopic => &mut self.temporary,
            _ if is_wildcard(&feed.topic) => &mut self.wildcards,
            _ => &mut self.named,
        }
    }

    fn indexes(&self, topic: Destination<'_>) -> impl Iterator<Item = &Index<QueueKey>> {
        let (name, is_temporary) = (topic.bare_name(), topic.kind.is_temporary());
        let covering =
            self.wildcards.iter().filter(move |(pattern, _)| !is_temporary && Pattern::text_covers(pattern, name));
        let exact = if is_temporary { &self.temporary } else { &self.named }.get(name);
        exact.into_iter().chain(covering.map(|(_, index)| index))
    }

    /// Every queue that the topic feeds, whatever its selector.
    pub fn subscribers(&self, topic: Destination<'_>) -> impl Iterator<Item = QueueKey> {
        self.indexes(topic).flat_map(Index::keys)
    }
}

impl<E: Effects> Core<E> {
    pub(crate) fn connect_feed(&mut self, key: QueueKey, feed: Feed) {
        self.topics.table(&feed).entry(feed.topic.clone()).or_default().insert(key, feed.selector.as_deref());
        self.queues[key].feed = Some(feed);
    }

    pub(crate) fn disconnect_feed(&mut self, key: QueueKey) {
        let Some(feed) = self.queues[key].feed.take() else { return };
        let table = self.topics.table(&feed);
        if let Some(index) = table.get_mut(&feed.topic) {
            index.remove(key, feed.selector.as_deref());
            if index.is_empty() {
                table.remove(&feed.topic);
            }
        }
    }

    /// The queues that want a message that this connection publishes.
    pub(crate) fn fan_out(&mut self, publisher: PeerKey, message: &Message<'_>) -> Targets {
        let subject = Subject { message, added: &[("JMSXDeliveryCount", Value::Int(1))] };
        for index in self.topics.indexes(message.destination) {
            index.candidates(&subject, &mut self.scratch_keys);
        }
        let is_local = |local: &Local| match local {
            Local::Connection(peer) => *peer == publisher,
            Local::ClientId(id) => self.peers[publisher].client_id.as_ref() == Some(id),
        };
        let wants = |feed: &Feed| {
            !feed.no_local.as_ref().is_some_and(is_local)
                && feed.selector.as_ref().is_none_or(|selector| selector.matches(&subject))
        };
        self.scratch_keys.drain(..).filter(|key| self.queues[*key].feed.as_ref().is_some_and(wants)).collect()
    }
}
