//! What becomes of a message that a consumer had.

use postern_protocol::{Event, Outcome, Tag};

use crate::backlog::Entry;
use crate::consumer::{ConsumerKey, Delivery, Presence};
use crate::queue::QueueKey;
use crate::{Core, Effects, Receipt};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Fate {
    Consumed,
    /// The application never saw it.
    Unseen,
    /// The application saw it, and rolled back or recovered.
    Refused,
    /// The consumer is gone, and may have seen it.
    Lost,
}

impl<E: Effects> Core<E> {
    pub(crate) fn settle(&mut self, key: ConsumerKey, outcome: Outcome, tags: &[u8]) {
        let (peer, queue) = (self.consumers[key].peer, self.consumers[key].queue);
        let (resuming, in_process) = (self.peers[peer].is_resuming, !self.peers[peer].resumable);
        for tag in Tag::list(tags) {
            if resuming && outcome != Outcome::Return {
                self.reclaim(key, tag, outcome);
            }
            if !self.consumers[key].lost.is_empty() && !matches!(outcome, Outcome::Keep { .. }) {
                self.settle_lost(key, tag, outcome);
            }
            match outcome {
                Outcome::Acknowledge => {
                    if in_process && self.is_journaled_for(key, tag) {
                        self.effects.receipt(Receipt::new(self.queues[queue].id, tag));
                    }
                    self.settle_one(key, tag, Fate::Consumed);
                }
                Outcome::AcknowledgeIn(session) => self.stage_acknowledgement(key, session, tag),
                Outcome::Return => self.settle_one(key, tag, Fate::Unseen),
                Outcome::Redeliver => self.settle_one(key, tag, Fate::Refused),
                Outcome::Keep { .. } => {}
            }
        }
        if !resuming {
            self.remove_if_finished(key);
        }
    }

    fn is_journaled_for(&self, key: ConsumerKey, tag: Tag) -> bool {
        let consumer = &self.consumers[key];
        self.queues[consumer.queue].durable
            && consumer.unacknowledged.get(&tag).is_some_and(|delivery| self.store[delivery.entry.slot].persistent)
    }

    /// Gives a resuming consumer a message back that was taken from it, unless another has it now.
    fn reclaim(&mut self, key: ConsumerKey, tag: Tag, outcome: Outcome) {
        let queue = self.consumers[key].queue;
        // A replayed rollback clears the suspicion, although the message may have gone out again after it.
        let may_be_its = |entry: Entry| entry.suspect || (entry.deliveries > 0 && outcome != Outcome::Redeliver);
        if self.queues[queue].backlog.get(tag).is_some_and(may_be_its)
            && let Some(entry) = self.dequeue(queue, tag)
        {
            // Losing it raised a count of 0, for the delivery that its client is still going on with.
            let deliveries = if entry.suspect && entry.deliveries == 1 { 0 } else { entry.deliveries };
            self.hand_over(key, tag, Entry { deliveries, ..entry }, 0);
            self.consumers[key].lost.remove(&tag);
        } else if let Outcome::Keep { durable } = outcome
            && !self.consumers[key].unacknowledged.contains_key(&tag)
            && (durable || self.consumers[key].lost.contains_key(&tag))
        {
            self.consumers[key].lost.insert(tag, true);
        }
    }

    fn settle_lost(&mut self, key: ConsumerKey, tag: Tag, outcome: Outcome) {
        let consumer = &mut self.consumers[key];
        if consumer.lost.remove(&tag).is_some()
            && outcome == Outcome::Acknowledge
            && !consumer.unacknowledged.contains_key(&tag)
        {
            let (peer, consumer) = (consumer.peer, consumer.id);
            self.emit(peer, &Event::Forfeited { consumer });
        }
    }

    pub(crate) fn hand_over(&mut self, key: ConsumerKey, tag: Tag, entry: Entry, offset_bytes: u64) {
        let consumer = &mut self.consumers[key];
        let queue = &mut self.queues[consumer.queue];
        let group = self.store[entry.slot].fingerprints.group;
        let owns_group = group != 0 && queue.groups.deliver(group, key);
        consumer.unacknowledged.insert(tag, Delivery { entry, offset_bytes, owns_group });
        queue.unacknowledged += 1;
    }

    pub(crate) fn lose_deliveries(&mut self, key: ConsumerKey) {
        let mut tags: Vec<_> = self.consumers[key].unacknowledged.keys().copied().collect();
        tags.sort_unstable();
        self.consumers[key].lost.extend(tags.iter().map(|tag| (*tag, false)));
        tags.into_iter().for_each(|tag| self.settle_one(key, tag, Fate::Lost));
    }

    /// Does nothing if the consumer does not have the message, so a repeat is harmless.
    pub(crate) fn settle_one(&mut self, key: ConsumerKey, tag: Tag, fate: Fate) {
        let consumer = &mut self.consumers[key];
        let Some(Delivery { mut entry, owns_group, .. }) = consumer.unacknowledged.remove(&tag) else { return };
        let was_alone = consumer.counted.take_if(|(counted, _)| *counted == tag).is_some();
        let queue_key = consumer.queue;
        let queue = &mut self.queues[queue_key];
        queue.unacknowledged -= 1;
        if owns_group {
            let group = self.store[entry.slot].fingerprints.group;
            let can_go_on = consumer.presence == Presence::Attached && queue.exclusive.is_none_or(|only| only == key);
            queue.groups.settle(group, fate != Fate::Unseen, can_go_on);
            self.touch(queue_key);
        }
        let mut not_before_ms = 0;
        match fate {
            Fate::Consumed => return self.discard(queue_key, entry),
            Fate::Unseen => {}
            Fate::Refused => {
                (entry.deliveries, entry.suspect) = (entry.delivery_count(), false);
                if !self.is_exhausted(queue_key, entry) {
                    not_before_ms = self.back_off(key, entry.deliveries);
                }
            }
            // Only a message that was alone can be blamed for the crash. The others are just flagged.
            Fate::Lost => {
                entry.deliveries = if was_alone { entry.delivery_count() } else { entry.deliveries.max(1) };
                entry.suspect = true;
                if !was_alone {
                    self.mark(queue_key, entry);
                    return self.enqueue(queue_key, tag, entry, 0);
                }
            }
        }
        self.mark(queue_key, entry);
        if fate != Fate::Unseen && self.is_exhausted(queue_key, entry) {
            return self.condemn(queue_key, tag, entry);
        }
        self.enqueue(queue_key, tag, entry, not_before_ms);
    }

    /// Whether a message has had all its deliveries. The dead-letter queue keeps its own for ever.
    pub(crate) fn is_exhausted(&self, key: QueueKey, entry: Entry) -> bool {
        let queue = &self.queues[key];
        let is_last_stop = queue.subscription.is_none() && queue.name == queue.policy.dead_letter_queue;
        (1..=entry.deliveries).contains(&queue.policy.max_deliveries) && !is_last_stop && !queue.deleted
    }

    /// When a refused message may come again. Its consumer waits too, if the order is to be kept.
    fn back_off(&mut self, key: ConsumerKey, deliveries: u16) -> u64 {
        let consumer = &mut self.consumers[key];
        let policy = &self.queues[consumer.queue].policy;
        let Some(doublings) = deliveries.checked_sub(2) else { return 0 };
        let delay_ms = policy.redelivery_delay_ms.saturating_mul(1 << doublings.min(32));
        let until_ms = self.now_ms.saturating_add(delay_ms.min(policy.max_redelivery_delay_ms));
        if policy.redelivery_keeps_order {
            consumer.held_until_ms = consumer.held_until_ms.max(until_ms);
        }
        // While consumers resume, it stays where one of them can reclaim it.
        if self.queues[consumer.queue].pauses > 0 { 0 } else { until_ms }
    }

    /// Withdraws the count that was written ahead for a consumer's suspect.
    pub(crate) fn uncount(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        let Some((tag, _)) = consumer.counted.take() else { return };
        let queue = consumer.queue;
        let held = consumer.unacknowledged.get(&tag).map(|delivery| delivery.entry);
        if let Some(entry) = held.or(self.queues[queue].backlog.get(tag)) {
            self.mark(queue, entry);
        }
    }
}
