//! Putting what recovery found into a new core.

use postern_protocol::Tag;
use rustc_hash::FxHashMap;

use crate::backlog::{Backlog, Entry};
use crate::peer::Peer;
use crate::queue::{Queue, QueueKey};
use crate::record::Record;
use crate::recovery::{Definition, RecoveredPeer, RecoveredQueue};
use crate::store::{Form, Holder};
use crate::{Core, Effects};

impl<E: Effects> Core<E> {
    /// Returns its horizons.
    pub(crate) fn restore_queue(&mut self, recovered: RecoveredQueue) -> Vec<Tag> {
        let name = match &recovered.definition {
            Some(Definition::Queue { name, .. }) => name,
            Some(Definition::Subscription(_, feed)) => &feed.topic,
            None => "",
        };
        let key = self.queues.insert(Queue::new(recovered.id, name, self.settings.policy(name, false), true));
        self.queues[key].recorded_in = recovered.recorded_in;
        match recovered.definition {
            Some(Definition::Queue { last_value_key, .. }) => {
                self.queues[key].own_last_value_key = last_value_key;
                self.register_queue(key);
            }
            Some(Definition::Subscription(subscription, feed)) => self.register_subscription(key, subscription, feed),
            None => self.queues[key].deleted = true,
        }
        recovered.horizons
    }

    /// Puts every message in line, and flags those below a horizon. Says which queues have suspects.
    pub(crate) fn restore_messages(&mut self, horizons: &[Vec<Tag>]) -> Vec<bool> {
        let mut ready = vec![Vec::new(); horizons.len()];
        let mut unusual = Vec::new();
        let mut has_suspects = vec![false; horizons.len()];
        let mut holders = Vec::new();
        for slot in self.store.slots() {
            holders.extend(self.store[slot].holders().copied());
            for Holder { queue: key, deliveries, suspect } in holders.drain(..) {
                let (queue, stored) = (&mut self.queues[key], &mut self.store[slot]);
                if queue.deleted || stored.form != Form::Published {
                    stored.remove_holder(key);
                    continue;
                }
                let (tag, deliver_at_ms) = (stored.tag, stored.deliver_at_ms());
                queue.bytes += stored.weight();
                queue.groups.in_use |= stored.fingerprints.group != 0;
                let is_usual = deliver_at_ms <= self.now_ms && queue.last_value_key().is_none();
                self.store.retain(slot);
                let mut entry = Entry { slot, deliveries, suspect };
                let is_below = |horizon: &Tag| horizon.lane() == tag.lane() && tag < *horizon;
                if !suspect && deliver_at_ms <= self.now_ms && horizons[key as usize].iter().any(is_below) {
                    (entry.deliveries, entry.suspect) = (deliveries.max(1), true);
                    self.mark(key, entry);
                }
                has_suspects[key as usize] |= entry.suspect;
                // A count of 1 only says that it may have been seen.
                let is_dead = entry.deliveries > 1 && self.is_exhausted(key, entry);
                if is_usual && !is_dead {
                    ready[key as usize].push((tag, entry))
                } else {
                    unusual.push((tag, key, entry, is_dead))
                }
            }
            self.store.release(slot);
            if slot % 4096 == 0 {
                self.seal();
            }
        }
        for (key, ready) in (0..).zip(ready) {
            self.queues[key].backlog = Backlog::of(ready, &self.store);
            self.touch(key);
            if !horizons[key as usize].is_empty() {
                self.log.add(&Record::ClearHorizons { queue: self.queues[key].id });
            }
        }
        unusual.sort_unstable_by_key(|(tag, ..)| tag.sequence());
        for (tag, key, entry, is_dead) in unusual {
            if is_dead {
                self.condemn(key, tag, entry)
            } else {
                self.enqueue(key, tag, entry, self.store[entry.slot].deliver_at_ms())
            }
        }
        has_suspects
    }

    pub(crate) fn restore_peer(
        &mut self,
        id: u64,
        recovered: RecoveredPeer,
        queue_keys: &FxHashMap<u64, QueueKey>,
        has_suspects: &[bool],
    ) {
        let Some((token, user)) = recovered.identity else { return };
        let mut peer = Peer::new(id, token, user.as_deref(), true);
        (peer.recorded_in, peer.processed) = (recovered.recorded_in, recovered.processed);
        peer.refusals = recovered.refusals.into_iter().collect();
        let key = self.peers.insert(peer);
        self.peer_keys.insert(token, key);
        for (consumer, queue) in recovered.consumers {
            if let Some(&queue) = queue_keys.get(&queue).filter(|queue| !self.queues[**queue].deleted) {
                let consumer = self.add_consumer(key, consumer, queue);
                if has_suspects[queue as usize] {
                    self.pause(consumer);
                }
            }
        }
        self.start_absence(key);
        self.restart_grace_ends_ms = self.now_ms + self.settings.resume_grace_ms;
    }
}
