//! Asking a consumer for its prefetch back when another could use it.

use postern_protocol::Event;

use crate::consumer::Consumer;
use crate::queue::QueueKey;
use crate::{Core, Effects};

/// A consumer that has waited this long gets what others with its selector have prefetched.
const STARVED_MS: u64 = 10;
/// A consumer that has taken nothing for this long gives its prefetch to any that is livelier.
const STALLED_MS: u64 = 200;

fn holds_prefetch(consumer: &Consumer) -> bool {
    consumer.sent_bytes > consumer.taken_bytes && !consumer.is_recalled && consumer.stream.is_none()
}

impl<E: Effects> Core<E> {
    pub(crate) fn plan_balance(&mut self, key: QueueKey) {
        if self.queues[key].consumers.len() > 1 {
            self.wake_queue_at(key, self.now_ms + STARVED_MS);
        }
    }

    pub(crate) fn balance(&mut self, key: QueueKey) {
        let (queue, now_ms) = (&self.queues[key], self.now_ms);
        if queue.consumers.len() < 2 || queue.exclusive.is_some() {
            return;
        }
        let consumers = || queue.consumers.iter().map(|key| (*key, &self.consumers[*key]));
        let waiting = || consumers().filter_map(|(_, consumer)| Some((consumer.waiting_since_ms?, consumer)));
        let anyone_waits = waiting().next().is_some();
        let last_progress_ms = consumers().map(|(_, consumer)| consumer.progressed_at_ms).max().unwrap_or(0);
        // A consumer that waits for other messages, or other groups, is no reason to disturb a busy one.
        let mut starved: Vec<_> = waiting()
            .filter(|(since_ms, consumer)| {
                since_ms + STARVED_MS <= now_ms && consumer.held_until_ms <= now_ms && !queue.groups.in_use
            })
            .map(|(_, consumer)| consumer.selector_text())
            .collect();
        starved.sort_unstable();

        let (recalled, kept): (Vec<_>, Vec<_>) = consumers()
            .filter(|(_, consumer)| holds_prefetch(consumer) && self.peers[consumer.peer].is_present())
            .partition(|(_, consumer)| {
                let stalled_at_ms = consumer.progressed_at_ms + STALLED_MS;
                starved.first() == Some(&"")
                    || starved.binary_search(&consumer.selector_text()).is_ok()
                    || last_progress_ms >= stalled_at_ms
                    || (anyone_waits && now_ms >= stalled_at_ms)
            });
        let look_again = anyone_waits && !kept.is_empty();
        for key in recalled.into_iter().map(|(key, _)| key).collect::<Vec<_>>() {
            let consumer = &mut self.consumers[key];
            consumer.is_recalled = true;
            let (peer, id) = (consumer.peer, consumer.id);
            self.emit(peer, &Event::Recall { consumer: id });
        }
        if look_again {
            self.plan_balance(key);
        }
    }
}
