//! Finding, creating and deleting queues.

use postern_protocol::{Code, Destination, Error, Kind, Result, is_wildcard, limits};

use crate::peer::PeerKey;
use crate::queue::{Queue, QueueKey};
use crate::record::Record;
use crate::topics::Feed;
use crate::turn::Timer;
use crate::{Core, Effects, Right, names};

fn undeclared(destination: Destination<'_>) -> Error {
    Code::InvalidDestination.because(format!("{destination} is not declared, and this space has auto-create=\"false\""))
}

impl<E: Effects> Core<E> {
    /// The queue of this name, which is created if need be.
    pub(crate) fn queue_named(&mut self, name: &str) -> QueueKey {
        if let Some(key) = self.queue_keys.get(name) {
            return *key;
        }
        let queue = Queue::new(self.log.sequence(), name, self.settings.policy(name, false), self.log.enabled);
        let key = self.queues.insert(queue);
        self.register_queue(key);
        key
    }

    /// Makes a queue findable by name, and connects it to the topic that feeds it.
    pub(crate) fn register_queue(&mut self, key: QueueKey) {
        let name = self.queues[key].name.clone();
        let declared = self.settings.queues.iter().filter(|declared| declared.name == name);
        let topic = declared.filter_map(|declared| declared.from_topic.as_ref()).next().map(|topic| topic.as_str());
        if let Some(topic) = topic.or(names::virtual_topic(&name)) {
            self.connect_feed(key, Feed::new(Destination::topic(topic), None, None));
        }
        self.queue_keys.insert(name, key);
    }

    /// The queue that a client names, if it exists or the client may create it.
    pub(crate) fn queue_to_use(
        &mut self,
        peer: PeerKey,
        destination: Destination<'_>,
        options: &names::Options<'_>,
    ) -> Result<QueueKey> {
        let name = destination.bare_name();
        if !self.queue_keys.contains_key(name) {
            if !self.settings.auto_create {
                return Err(undeclared(destination));
            }
            self.authorize(peer, Right::Create, destination)?;
            if self.queue_keys.len() >= limits::QUEUES {
                return Err(Code::Limit.because(format!(
                    "{destination} cannot be created: a space may have at most {} queues",
                    limits::QUEUES
                )));
            }
            if let Some(topic) = names::virtual_topic(name) {
                self.authorize(peer, Right::Receive, Destination::topic(topic))?;
            }
        }
        let key = self.queue_named(name);
        let queue = &self.queues[key];
        if options.last_value_key.is_some() && options.last_value_key != queue.last_value_key() {
            // The option makes a queue drop messages, so it never changes one that others rely on.
            let is_declared = self.settings.queues.iter().any(|declared| declared.name == name);
            if queue.last_value_key().is_some() || queue.bytes > 0 || queue.open_consumers > 0 || is_declared {
                return Err(Code::InvalidDestination
                    .because(format!("{destination} already exists without that last-value key")));
            }
            self.authorize(peer, Right::Create, destination)?;
            self.queues[key].own_last_value_key = options.last_value_key.map(str::to_owned);
            self.define_queue(key);
        } else if queue.feed.is_some() && queue.recorded_in == 0 && queue.durable {
            self.define_queue(key);
        }
        Ok(key)
    }

    pub(crate) fn queue_to_read(
        &mut self,
        peer: PeerKey,
        destination: Destination<'_>,
        options: &names::Options<'_>,
    ) -> Result<QueueKey> {
        match destination.kind {
            Kind::TemporaryQueue => self.own_temporary(peer, destination)?.queue.ok_or_else(|| undeclared(destination)),
            _ => self.queue_to_use(peer, destination, options),
        }
    }

    /// A topic has no state of its own, so all that can be wrong with one is not being declared.
    pub(crate) fn check_topic(&self, topic: Destination<'_>) -> Result<()> {
        let name = topic.bare_name();
        if self.settings.auto_create
            || is_wildcard(name)
            || self.settings.topics.iter().any(|declared| declared == name)
        {
            return Ok(());
        }
        Err(undeclared(topic))
    }

    /// Journals a definition that must be safe before a consumer of the queue is told that it is open.
    pub(crate) fn define_queue(&mut self, key: QueueKey) {
        self.record_queue(key);
        self.queues[key].defined_through = self.log.position();
    }

    pub(crate) fn ensure_recorded(&mut self, key: QueueKey) {
        if self.queues[key].recorded_in == 0 {
            self.record_queue(key);
        }
    }

    /// Journals a durable queue's definition and horizons.
    pub(crate) fn record_queue(&mut self, key: QueueKey) {
        let queue = &mut self.queues[key];
        if !queue.durable || queue.deleted {
            return;
        }
        queue.recorded_in = self.store.segments.newest();
        let id = queue.id;
        self.log.add(&match (&queue.subscription, &queue.feed) {
            (Some(subscription), Some(feed)) => subscription.record(id, feed),
            _ => Record::Queue { id, name: &queue.name, last_value_key: queue.own_last_value_key.as_deref() },
        });
        queue.horizons.written().for_each(|tag| self.log.add(&Record::Horizon { queue: id, tag }));
    }

    /// Deletes a subscription or temporary queue, with its messages.
    pub(crate) fn delete_queue(&mut self, key: QueueKey) {
        self.disconnect_feed(key);
        let queue = &mut self.queues[key];
        queue.deleted = true;
        queue.references += 1;
        queue.last_values.clear();
        if let Some(name) = queue.subscription.as_ref().and_then(|subscription| subscription.name.as_ref()) {
            self.subscription_keys.remove(name);
        }
        if std::mem::take(&mut queue.recorded_in) != 0 {
            self.log.add(&Record::DropQueue { id: queue.id });
        }
        std::mem::take(&mut queue.backlog).into_entries().for_each(|entry| self.discard(key, entry));
        self.release_queue(key);
    }

    pub(crate) fn release_queue(&mut self, key: QueueKey) {
        let queue = &mut self.queues[key];
        queue.references -= 1;
        if queue.deleted
            && queue.references == 0
            && let Some(at_ms) = self.queues.remove(key).wake_at_ms
        {
            self.timers.remove(&(at_ms, Timer::Queue(key)));
        }
    }
}
