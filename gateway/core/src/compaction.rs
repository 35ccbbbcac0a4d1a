//! Retiring journal segments, so that disk use follows live data.
//!
//! Only the oldest segment is ever retired. Then no record that cancels another can be lost before
//! the one it cancels, so a consumed message cannot come back.

use crate::loading::read_ahead;
use crate::log::Action;
use crate::record::Record;
use crate::segments::segment_of;
use crate::{Core, Effects};

/// Copying waits while this much is unsynced, which keeps it from crowding out senders.
const COPY_BYTES: u64 = 2 << 20;

impl<E: Effects> Core<E> {
    pub(crate) fn compact(&mut self) {
        while let Some((number, oldest)) = self.store.segments.oldest_sealed() {
            let segments = &self.store.segments;
            // Waiting until half is garbage means that a byte is copied at most once for each new one.
            let tolerated = match self.disk_full {
                None => segments.live_bytes * 2 + self.facts.slack_bytes,
                Some(_) => segments.live_bytes + segments.live_bytes / 4,
            };
            let is_due = segments.bytes > tolerated || self.copied_slots > 0;
            if oldest.live_bytes > 0 && !(is_due && self.copy_survivors(number)) {
                return;
            }
            self.retire(number);
        }
    }

    /// Takes a step, and says whether all are copied.
    fn copy_survivors(&mut self, number: u32) -> bool {
        loop {
            let Some((_, oldest)) = self.store.segments.oldest_sealed() else { return false };
            let rest = &oldest.slots[self.copied_slots..];
            let store = &self.store;
            let is_here = |slot: &u32| store.get(*slot).is_some_and(|stored| segment_of(stored.address) == number);
            let Some(skipped) = rest.iter().position(is_here) else { return true };
            let slot = rest[skipped];
            self.copied_slots += skipped;
            if store[slot].body().is_none() {
                let mut wanted = read_ahead(store, rest[skipped..].iter().copied().filter(is_here));
                wanted.sort_unstable_by_key(|slot| (store[*slot].address, *slot));
                wanted.dedup();
                self.load(wanted);
                return false;
            }
            if self.log.unsynced_bytes() > COPY_BYTES {
                self.log.hurry();
                return false;
            }
            self.write_slot(slot);
        }
    }

    /// Writes again all else that the segment may be the only one to say, and then drops it.
    fn retire(&mut self, number: u32) {
        self.log.add(&Record::Sequences { reserved: self.log.reserved_sequences });
        let is_here = |recorded_in: u32| (1..=number).contains(&recorded_in);
        self.queues
            .keys_where(|queue| is_here(queue.recorded_in))
            .into_iter()
            .for_each(|queue| self.record_queue(queue));
        self.peers.keys_where(|peer| is_here(peer.recorded_in)).into_iter().for_each(|peer| self.record_peer(peer));
        self.rewrite_dedup_ids(number);
        self.store.segments.retire_oldest();
        self.copied_slots = 0;
        self.after(self.log.position(), Action::DropSegments(number));
    }
}
