//! Messages that expired or used up their deliveries.

use postern_protocol::Tag;

use crate::backlog::Entry;
use crate::log::Action;
use crate::publish::Parcel;
use crate::queue::{QueueKey, is_milestone};
use crate::store::{Form, Stored};
use crate::{Core, Effects};

impl<E: Effects> Core<E> {
    /// Puts a message that has had all its deliveries in line for the dead-letter queue. It does not go
    /// at once, because a consumer that pauses its queue may yet acknowledge it.
    pub(crate) fn condemn(&mut self, key: QueueKey, tag: Tag, entry: Entry) {
        self.queues[key].condemned.push(tag);
        self.enqueue(key, tag, entry, 0);
    }

    pub(crate) fn bury_condemned(&mut self, key: QueueKey) {
        for tag in std::mem::take(&mut self.queues[key].condemned) {
            if let Some(entry) = self.dequeue(key, tag) {
                let target = self.queues[key].policy.dead_letter_queue.clone();
                self.divert(key, entry, &target, "max-deliveries");
            }
        }
    }

    /// Disposes of an expired message that is out of line.
    pub(crate) fn expire(&mut self, key: QueueKey, entry: Entry) {
        let queue = &mut self.queues[key];
        queue.expired += 1;
        match queue.policy.expiry_queue.clone() {
            Some(target) => self.divert(key, entry, &target, "expired"),
            None => {
                if is_milestone(queue.expired) && queue.subscription.is_none() {
                    self.effects.warn(format!("expired messages dropped from {}: {}", queue.title(), queue.expired));
                }
                self.discard(key, entry);
            }
        }
    }

    /// The copy shares the original's bytes, in memory and on disk, so nothing has to be read.
    fn divert(&mut self, key: QueueKey, entry: Entry, target: &str, reason: &str) {
        let target = self.queue_named(target);
        let tag = self.store[entry.slot].tag.with_sequence(self.log.sequence());
        let original = &self.store[entry.slot];
        let (address, length) = (original.address, original.length);
        let mut copy = Stored::new(tag, Form::Published, length, original.body().cloned());
        (copy.fingerprints, copy.persistent) = (original.fingerprints, original.persistent);
        let extras = copy.extras_mut();
        extras.dead = Some((reason.into(), self.queues[key].name.as_str().into()));
        (extras.chunks, extras.chunked_bytes) = (original.chunks().to_vec(), original.chunked_bytes());
        extras.chunks.iter().for_each(|chunk| self.store.retain(*chunk));

        let parcel = Parcel { slot: self.store.insert(copy), targets: smallvec::smallvec![target] };
        let is_journaled = self.address_parcel(&parcel);
        if address != 0 {
            self.store.place(parcel.slot, address);
        }
        // The removal and the copy go into one append.
        self.discard(key, entry);
        match (is_journaled, address) {
            (false, _) => {}
            (true, 0) => self.write_slot(parcel.slot),
            (true, _) => self.describe_slot(parcel.slot, Some((address, length))),
        }
        self.after(if is_journaled { self.log.position() } else { 0 }, Action::Publish(parcel));
    }
}
