//! Moving bodies between the journal and the cache.

use std::sync::Arc;

use postern_protocol::{Code, Error};

use crate::store::{Reading, Slot, Store};
use crate::{Core, Effects, Load};

const READ_AHEAD_BYTES: u64 = 2 << 20;
const READ_AHEAD_MESSAGES: usize = 2048;

/// The slots among the next few whose bodies are neither in memory nor on their way.
pub fn read_ahead(store: &Store, slots: impl Iterator<Item = Slot>) -> Vec<Slot> {
    let mut bytes = 0;
    slots
        .take(READ_AHEAD_MESSAGES)
        .take_while(|slot| {
            let has_room = bytes < READ_AHEAD_BYTES;
            bytes += u64::from(store[*slot].length);
            has_room
        })
        .filter(|slot| store[*slot].body().is_none() && store[*slot].reading == Reading::Idle)
        .collect()
}

impl<E: Effects> Core<E> {
    /// Takes the outcome of [`Effects::load`]. A failure is a text that names the file and offset.
    pub fn loaded(&mut self, load: Load, body: Result<Arc<[u8]>, String>) {
        let wanted =
            self.store.get_mut(load.slot).filter(|s| s.address == load.address && s.reading == Reading::Loading);
        match (wanted, body) {
            (None, _) => {}
            (Some(stored), Ok(body)) => {
                stored.reading = Reading::Idle;
                self.store.cache(load.slot, body);
            }
            (Some(stored), Err(cause)) => {
                stored.reading = Reading::Damaged;
                self.effects.warn(format!("a stored message cannot be read, and its queue stops at it: {cause}"));
                self.damage = Some(cause);
            }
        }
        self.retry_stalled();
    }

    pub(crate) fn load(&mut self, slots: Vec<Slot>) {
        for slot in slots {
            let stored = &mut self.store[slot];
            stored.reading = Reading::Loading;
            self.effects.load(Load { address: stored.address, length: stored.length, slot });
        }
    }

    /// The error for whoever needs a slot's body, if that could not be read.
    pub(crate) fn damage_of(&self, slot: Slot) -> Option<Error> {
        let cause = self.damage.as_ref().filter(|_| self.store[slot].reading == Reading::Damaged)?;
        Some(Code::Storage.because(format!("the next message cannot be read, and is not skipped: {cause}")))
    }

    /// Runs last in a turn, so that what was loaded is used before it can be evicted.
    pub(crate) fn trim_cache(&mut self) {
        if self.store.kept_bytes > 0 && self.disk_full.is_none() {
            self.store.list_kept();
        }
        while self.log.enabled && self.store.cached_bytes() > self.settings.cache_bytes + self.store.kept_bytes {
            let Some(slot) = self.store.next_to_evict() else { break };
            if self.store[slot].address == 0 {
                // Senders have no credit by now, so memory grows only by what was on its way.
                if self.effects.admit(0).is_err() {
                    self.store.keep(slot);
                    continue;
                }
                self.write_slot(slot);
            }
            self.store.evict(slot);
        }
    }
}
