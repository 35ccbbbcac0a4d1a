//! A queue, which also serves as a topic's subscription, and how messages enter and leave it.

use std::collections::VecDeque;

use postern_protocol::{Message, Tag};
use postern_selector::{Index, Subject};
use rustc_hash::FxHashMap;

use crate::backlog::{Backlog, Entry};
use crate::consumer::ConsumerKey;
use crate::groups::Groups;
use crate::horizon::Horizons;
use crate::record::Record;
use crate::store::{Stored, hash};
use crate::subscription::Subscription;
use crate::topics::Feed;
use crate::turn::Timer;
use crate::{Core, Effects, Policy, WhenFull};

pub type QueueKey = u32;

pub struct Queue {
    /// Its name in the journal, which no other queue ever has.
    pub id: u64,
    /// For a subscription, that of its topic.
    pub name: String,
    pub policy: Policy,
    /// Whether the journal holds its persistent messages.
    pub durable: bool,
    /// The segment that has its definition, or an earlier one. 0 until it is first needed there.
    pub recorded_in: u32,
    /// The log position of its definition, if consumers wait for that.
    pub defined_through: u64,
    /// The last-value key, if a destination's options set it and not the configuration.
    pub own_last_value_key: Option<String>,
    pub feed: Option<Feed>,
    pub subscription: Option<Subscription>,
    pub deleted: bool,
    /// Consumers, and messages on their way in. The key is not reused while there are any.
    pub references: u32,

    pub backlog: Backlog,
    pub last_values: FxHashMap<u128, Tag>,
    /// The weight of all its messages, from their send to their acknowledgement.
    pub bytes: u64,
    pub unacknowledged: u64,
    pub expired: u64,
    pub dropped: u64,
    pub horizons: Horizons,

    /// Those that are attached, oldest first.
    pub consumers: Vec<ConsumerKey>,
    /// Those that are not closed, which includes any whose connection may yet resume.
    pub open_consumers: u32,
    /// Those that may be able to take a message, in the order of their turns.
    pub rotation: VecDeque<ConsumerKey>,
    /// Those that cannot take just any message, and so keep cursors.
    pub filtered: Index<ConsumerKey>,
    pub probing: Vec<ConsumerKey>,
    pub exclusive: Option<ConsumerKey>,
    pub groups: Groups,
    /// Back-offs whose consumer closed: its selector, and when they end. The next consumer with
    /// that selector takes one over, so that a consumer made for each message keeps the order too.
    pub orphan_holds: Vec<(String, u64)>,
    /// Nothing is delivered while this many absent consumers may still bring acknowledgements.
    pub pauses: u32,
    /// Messages that have had all their deliveries, and are buried once nothing pauses the queue.
    pub condemned: Vec<Tag>,

    pub is_dirty: bool,
    pub is_stalled: bool,
    pub wake_at_ms: Option<u64>,
}

/// The state of one queue or subscription.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Statistics {
    /// For a subscription, that of its topic.
    pub name: String,
    pub is_subscription: bool,
    pub ready: u64,
    pub scheduled: u64,
    pub unacknowledged: u64,
    /// Since the broker started, as is `dropped`.
    pub expired: u64,
    pub dropped: u64,
}

impl Queue {
    pub fn new(id: u64, name: &str, policy: Policy, durable: bool) -> Self {
        Self {
            id,
            name: name.to_owned(),
            policy,
            durable,
            recorded_in: 0,
            defined_through: 0,
            own_last_value_key: None,
            feed: None,
            subscription: None,
            deleted: false,
            references: 0,
            backlog: Backlog::default(),
            last_values: FxHashMap::default(),
            bytes: 0,
            unacknowledged: 0,
            expired: 0,
            dropped: 0,
            horizons: Horizons::default(),
            consumers: Vec::new(),
            open_consumers: 0,
            rotation: VecDeque::new(),
            filtered: Index::default(),
            probing: Vec::new(),
            exclusive: None,
            groups: Groups::default(),
            orphan_holds: Vec::new(),
            pauses: 0,
            condemned: Vec::new(),
            is_dirty: false,
            is_stalled: false,
            wake_at_ms: None,
        }
    }

    pub fn last_value_key(&self) -> Option<&str> {
        self.policy.last_value_key.as_deref().or(self.own_last_value_key.as_deref())
    }

    /// What a message would replace others by.
    pub fn last_value_of(&self, stored: &Stored) -> Option<u128> {
        let key = hash(self.last_value_key()?.as_bytes());
        stored.extras.as_ref()?.last_values.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    /// How a log line or an error names it.
    pub fn title(&self) -> String {
        match &self.subscription {
            None => format!("queue '{}'", self.name),
            Some(Subscription { name: Some(name), .. }) => {
                format!("subscription '{}' to topic '{}'", name.name, self.name)
            }
            Some(_) => format!("a subscription to topic '{}'", self.name),
        }
    }
}

/// Whether a growing count has just reached 1, 10, 100 and so on, and is worth a log line.
pub fn is_milestone(count: u64) -> bool {
    10u64.pow(count.ilog10()) == count
}

impl<E: Effects> Core<E> {
    pub fn statistics(&self) -> Vec<Statistics> {
        let describe = |queue: &Queue| Statistics {
            name: queue.name.clone(),
            is_subscription: queue.subscription.is_some(),
            ready: queue.backlog.ready_count() as u64,
            scheduled: queue.backlog.scheduled_count() as u64,
            unacknowledged: queue.unacknowledged,
            expired: queue.expired,
            dropped: queue.dropped,
        };
        self.queues.iter().filter(|(_, queue)| !queue.deleted).map(|(_, queue)| describe(queue)).collect()
    }

    /// Has the queue dispatched at the end of this turn.
    pub(crate) fn touch(&mut self, key: QueueKey) {
        if let Some(queue) = self.queues.get_mut(key)
            && !std::mem::replace(&mut queue.is_dirty, true)
        {
            self.dirty_queues.push_back(key);
        }
    }

    /// Has the queue dispatched at this time, or earlier.
    pub(crate) fn wake_queue_at(&mut self, key: QueueKey, at_ms: u64) {
        let wake_at_ms = &mut self.queues[key].wake_at_ms;
        if wake_at_ms.is_none_or(|planned_ms| at_ms < planned_ms) {
            if let Some(planned_ms) = wake_at_ms.replace(at_ms) {
                self.timers.remove(&(planned_ms, Timer::Queue(key)));
            }
            self.timers.insert((at_ms, Timer::Queue(key)));
        }
    }

    /// Puts a message in line, from `not_before_ms` on.
    pub(crate) fn enqueue(&mut self, key: QueueKey, tag: Tag, entry: Entry, not_before_ms: u64) {
        let queue = &mut self.queues[key];
        if queue.deleted {
            return self.discard(key, entry);
        }
        if not_before_ms > self.now_ms {
            queue.backlog.schedule(not_before_ms, tag, entry);
            return self.wake_queue_at(key, not_before_ms);
        }
        if self.store[entry.slot].extras.is_some() && !self.claim_last_value(key, tag, entry) {
            return self.discard(key, entry);
        }
        let stored = &self.store[entry.slot];
        self.queues[key].backlog.insert(tag, entry, stored);
        if stored.fingerprints.group != 0 {
            self.start_grouping(key);
        }
        if !self.queues[key].filtered.is_empty() {
            self.show_to_filtered(key, tag, entry);
        }
        self.touch(key);
    }

    /// Drops the waiting message that this one replaces. Says no if that one is the newer.
    pub(crate) fn claim_last_value(&mut self, key: QueueKey, tag: Tag, entry: Entry) -> bool {
        let queue = &self.queues[key];
        let Some(value) = queue.last_value_of(&self.store[entry.slot]) else { return true };
        match queue.last_values.get(&value).copied() {
            Some(other) if other.sequence() > tag.sequence() => return false,
            Some(other) => self.dequeue(key, other).into_iter().for_each(|replaced| self.discard(key, replaced)),
            None => {}
        }
        self.queues[key].last_values.insert(value, tag);
        true
    }

    /// Points the consumers that might want a newly ready message at it.
    fn show_to_filtered(&mut self, key: QueueKey, tag: Tag, entry: Entry) {
        let mut interested = std::mem::take(&mut self.scratch_keys);
        let (filtered, stored) = (&self.queues[key].filtered, &self.store[entry.slot]);
        match stored.body().and_then(|body| Message::parse(body).ok()) {
            Some(message) => crate::seek::as_subject(&message, stored, entry, |subject: &Subject<'_>| {
                filtered.candidates(subject, &mut interested);
            }),
            None => interested.extend(filtered.keys()),
        }
        for consumer in interested.drain(..) {
            self.consumers[consumer].look_from(tag);
            self.offer_turn(consumer);
        }
        self.scratch_keys = interested;
    }

    /// Takes a ready message out of line.
    pub(crate) fn dequeue(&mut self, key: QueueKey, tag: Tag) -> Option<Entry> {
        let queue = &mut self.queues[key];
        let entry = queue.backlog.remove(tag, &self.store)?;
        if !queue.last_values.is_empty()
            && let Some(value) = queue.last_value_of(&self.store[entry.slot])
        {
            queue.last_values.remove(&value);
        }
        Some(entry)
    }

    /// Ends the queue's hold on a message that is out of line.
    pub(crate) fn discard(&mut self, key: QueueKey, entry: Entry) {
        let (queue, stored) = (&mut self.queues[key], &mut self.store[entry.slot]);
        if stored.remove_holder(key) && !queue.deleted {
            self.log.add(&Record::Remove { queue: queue.id, tag: stored.tag });
        }
        queue.bytes -= stored.weight();
        self.store.release(entry.slot);
        self.room_may_have_grown = true;
    }

    /// Journals what an entry says of its deliveries.
    pub(crate) fn mark(&mut self, key: QueueKey, entry: Entry) {
        let Entry { slot, deliveries, suspect } = entry;
        let tag = self.store[slot].tag;
        if let Some(holder) = self.store[slot].holder_mut(key)
            && (holder.deliveries, holder.suspect) != (deliveries, suspect)
        {
            (holder.deliveries, holder.suspect) = (deliveries, suspect);
            self.log.add(&Record::Mark { queue: self.queues[key].id, tag, deliveries, suspect });
        }
    }

    /// Applies [`WhenFull::DropOldest`]. The newest message stays, however long it is.
    pub(crate) fn shed(&mut self, key: QueueKey) {
        while let queue = &self.queues[key]
            && queue.bytes > queue.policy.max_size_bytes
            && queue.policy.when_full == WhenFull::DropOldest
            && queue.backlog.ready_count() > 1
            && let Some((tag, entry)) = queue.backlog.first()
        {
            self.dequeue(key, tag);
            self.discard(key, entry);
            let queue = &mut self.queues[key];
            queue.dropped += 1;
            if is_milestone(queue.dropped) {
                let (title, limit, dropped) = (queue.title(), queue.policy.max_size_bytes, queue.dropped);
                self.effects
                    .warn(format!("{title} is at its max-size of {limit} bytes; oldest messages dropped: {dropped}"));
            }
        }
    }
}
