//! The rules of durable and shared subscriptions.

use std::sync::Arc;

use postern_protocol::{Code, Destination, Pattern, Result, Source, limits};
use postern_selector::Selector;
use serde::{Deserialize, Serialize};

use crate::peer::PeerKey;
use crate::queue::{Queue, QueueKey};
use crate::record::Record;
use crate::topics::{Feed, Local};
use crate::{Core, Effects, Right};

/// The two durable kinds share one namespace, and shared subscriptions that are not durable another.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct SubscriptionName {
    pub durable: bool,
    pub client_id: Option<String>,
    pub name: String,
}

pub struct Subscription {
    pub name: Option<SubscriptionName>,
    pub shared: bool,
}

impl Subscription {
    pub fn record<'a>(&self, id: u64, feed: &'a Feed) -> Record<'a> {
        Record::Subscription {
            id,
            name: self.name.clone().unwrap_or_default(),
            topic: &feed.topic,
            selector: feed.selector_text(),
            shared: self.shared,
            no_local: feed.no_local.is_some(),
        }
    }

    fn is_durable(&self) -> bool {
        self.name.as_ref().is_some_and(|name| name.durable)
    }
}

impl<E: Effects> Core<E> {
    /// The subscription that a new consumer of a topic reads from, which is made if need be.
    pub(crate) fn subscribe(
        &mut self,
        peer: PeerKey,
        source: Source<'_>,
        selector: Option<Arc<Selector>>,
    ) -> Result<QueueKey> {
        let topic = source.destination;
        Pattern::parse(topic.bare_name())?;
        if !topic.kind.is_temporary() {
            self.check_topic(topic)?;
        } else if source.durable {
            return Err(Code::InvalidDestination.because(format!("{topic} cannot have a durable subscription")));
        } else {
            self.own_temporary(peer, topic)?;
        }
        let client_id = self.peers[peer].client_id.clone();
        let no_local = match (source.durable, &client_id) {
            (true, None) if !source.shared || source.no_local => {
                return Err(
                    Code::IllegalState.because("an unshared durable subscription needs a connection with a client id")
                );
            }
            (true, Some(id)) => source.no_local.then(|| Local::ClientId(id.clone())),
            _ => (source.no_local && !source.shared).then_some(Local::Connection(peer)),
        };
        let feed = Feed::new(topic, selector, no_local);

        let mut subscription = Subscription { name: None, shared: source.shared };
        if source.durable || source.shared {
            let name = source.subscription.unwrap_or_default();
            limits::check_name(name, "subscription's name", Code::InvalidDestination)?;
            let name = SubscriptionName { durable: source.durable, client_id, name: name.to_owned() };
            if let Some(&key) = self.subscription_keys.get(&name)
                && self.join_or_delete(peer, key, source.shared, &feed)?
            {
                return Ok(key);
            }
            subscription.name = Some(name);
        }
        let is_durable = subscription.is_durable();
        let id = self.log.sequence();
        let policy = self.settings.policy(&feed.topic, !is_durable);
        let key = self.queues.insert(Queue::new(id, &feed.topic, policy, is_durable && self.log.enabled));
        self.register_subscription(key, subscription, feed);
        if is_durable {
            self.define_queue(key);
        }
        Ok(key)
    }

    pub(crate) fn register_subscription(&mut self, key: QueueKey, subscription: Subscription, feed: Feed) {
        if let Some(name) = &subscription.name {
            self.subscription_keys.insert(name.clone(), key);
        }
        self.queues[key].subscription = Some(subscription);
        self.connect_feed(key, feed);
    }

    /// Says whether a consumer can join the subscription that has its name. If that is idle and
    /// differs from what is `wanted`, it is deleted to make way.
    fn join_or_delete(&mut self, peer: PeerKey, key: QueueKey, shared: bool, wanted: &Feed) -> Result<bool> {
        let queue = &self.queues[key];
        let refuse = |why: &str| Err(Code::InUse.because(format!("{} {why}", queue.title())));
        match queue.subscription.as_ref().is_some_and(|subscription| subscription.shared) {
            true if !shared => return refuse("is shared, so it cannot have an unshared consumer"),
            false if shared => return refuse("is not shared, so it cannot have a shared consumer"),
            false if !queue.consumers.is_empty() => return refuse("is not shared, and already has a consumer"),
            _ => {}
        }
        let is_same = |feed: &Feed| {
            (feed.kind, &feed.topic, feed.selector_text(), &feed.no_local)
                == (wanted.kind, &wanted.topic, wanted.selector_text(), &wanted.no_local)
        };
        if queue.feed.as_ref().is_some_and(is_same) {
            return Ok(true);
        }
        if !queue.consumers.is_empty() {
            return refuse("has a consumer, so its topic and selector cannot change");
        }
        self.authorize(peer, Right::Receive, Destination::topic(&queue.name))?;
        self.delete_queue(key);
        Ok(false)
    }

    pub(crate) fn unsubscribe(&mut self, peer: PeerKey, name: &str) -> Result<()> {
        let name =
            SubscriptionName { durable: true, client_id: self.peers[peer].client_id.clone(), name: name.to_owned() };
        let Some(&key) = self.subscription_keys.get(&name) else {
            let whose = name.client_id.map_or("without a client id".to_owned(), |id| format!("for client id '{id}'"));
            return Err(
                Code::InvalidDestination.because(format!("there is no durable subscription '{}' {whose}", name.name))
            );
        };
        let queue = &self.queues[key];
        self.authorize(peer, Right::Receive, Destination::topic(&queue.name))?;
        if !queue.consumers.is_empty() || queue.unacknowledged > 0 {
            return Err(Code::InUse.because(format!("{} has a consumer or an unacknowledged message", queue.title())));
        }
        self.record_progress(peer);
        self.delete_queue(key);
        Ok(())
    }

    /// A subscription that is not durable ends with its last consumer.
    pub(crate) fn end_unused_subscription(&mut self, key: QueueKey) {
        let queue = &self.queues[key];
        if queue.open_consumers == 0 && !queue.deleted && queue.subscription.as_ref().is_some_and(|it| !it.is_durable())
        {
            self.delete_queue(key);
        }
    }
}
