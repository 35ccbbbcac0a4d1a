//! Which queues get a copy of what is published to a topic.

use std::sync::Arc;

use postern_protocol::{Destination, Kind, Message, Value, is_wildcard};
use postern_selector::{Index, Selector, Subject};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::peer::PeerKey;
use crate::publish::Targets;
use crate::queue::QueueKey;
use crate::wildcards::Wildcards;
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
    wildcards: Wildcards<Index<QueueKey>>,
}

impl Topics {
    /// Changes the index of a feed's topic. One that is left empty is not kept.
    fn update(&mut self, feed: &Feed, change: impl FnOnce(&mut Index<QueueKey>)) {
        let changed = |index: Option<Index<QueueKey>>| {
            let mut index = index.unwrap_or_default();
            change(&mut index);
            (!index.is_empty()).then_some(index)
        };
        if is_wildcard(&feed.topic) {
            return self.wildcards.update(&feed.topic, |index| *index = changed(index.take()));
        }
        let table = if feed.kind.is_temporary() { &mut self.temporary } else { &mut self.named };
        let index = changed(table.remove(&feed.topic));
        table.extend(index.map(|index| (feed.topic.clone(), index)));
    }

    fn indexes(&self, topic: Destination<'_>) -> SmallVec<[&Index<QueueKey>; 4]> {
        if topic.kind.is_temporary() {
            return self.temporary.get(topic.name).into_iter().collect();
        }
        let mut indexes = self.named.get(topic.bare_name()).into_iter().collect();
        self.wildcards.covering(topic.bare_name(), &mut indexes);
        indexes
    }

    /// Every queue that the topic feeds, whatever its selector.
    pub fn subscribers(&self, topic: Destination<'_>) -> impl Iterator<Item = QueueKey> {
        self.indexes(topic).into_iter().flat_map(Index::keys)
    }
}

impl<E: Effects> Core<E> {
    pub(crate) fn connect_feed(&mut self, key: QueueKey, feed: Feed) {
        self.topics.update(&feed, |index| index.insert(key, feed.selector.as_deref()));
        self.queues[key].feed = Some(feed);
    }

    pub(crate) fn disconnect_feed(&mut self, key: QueueKey) {
        let Some(feed) = self.queues[key].feed.take() else { return };
        self.topics.update(&feed, |index| index.remove(key, feed.selector.as_deref()));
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
