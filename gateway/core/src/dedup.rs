//! The recent values of `JMS_Postern_DedupId`.

use std::collections::VecDeque;
use std::hash::Hasher;

use postern_protocol::Destination;
use rustc_hash::FxHashSet;
use siphasher::sip128::{Hasher128, SipHasher13};

use crate::record::Record;
use crate::{Core, Effects};

/// Past this many, the oldest is forgotten before its window ends.
const MOST_IDS: usize = 1_000_000;
/// About what one takes in the journal.
const RECORD_BYTES: i64 = 32;

/// A hash wide enough to stand for its parts. It is journaled, so it must never change.
pub fn digest(parts: &[&[u8]]) -> u128 {
    let mut hasher = SipHasher13::new();
    for part in parts {
        hasher.write(&(part.len() as u64).to_le_bytes());
        hasher.write(part);
    }
    hasher.finish128().as_u128()
}

/// An id is a repeat only within one destination.
pub fn identify(destination: Destination<'_>, id: &[u8]) -> u128 {
    digest(&[&[destination.kind as u8], destination.bare_name().as_bytes(), id])
}

#[derive(Default)]
pub struct DedupIds {
    known: FxHashSet<u128>,
    oldest_first: VecDeque<Remembered>,
}

pub struct Remembered {
    pub id: u128,
    pub until_ms: u64,
    pub segment: u32,
}

impl<E: Effects> Core<E> {
    /// Says whether the id is a repeat. If not, it is added to the next append.
    pub(crate) fn is_repeat(&mut self, id: u128) -> bool {
        self.forget_dedup_ids();
        if self.dedup_ids.known.contains(&id) {
            return true;
        }
        let until_ms = self.now_ms + self.settings.dedup_window_ms;
        self.log.add(&Record::Dedup { id, until_ms });
        self.remember_dedup_id(Remembered { id, until_ms, segment: self.store.segments.newest() });
        false
    }

    pub(crate) fn remember_dedup_id(&mut self, remembered: Remembered) {
        self.store.segments.add_live(remembered.segment, RECORD_BYTES);
        self.dedup_ids.known.insert(remembered.id);
        self.dedup_ids.oldest_first.push_back(remembered);
    }

    pub(crate) fn forget_dedup_ids(&mut self) {
        let DedupIds { known, oldest_first } = &mut self.dedup_ids;
        while let Some(oldest) = oldest_first.front()
            && (oldest.until_ms <= self.now_ms || oldest_first.len() > MOST_IDS)
        {
            known.remove(&oldest.id);
            self.store.segments.add_live(oldest.segment, -RECORD_BYTES);
            oldest_first.pop_front();
        }
    }

    pub(crate) fn rewrite_dedup_ids(&mut self, retired_segment: u32) {
        self.forget_dedup_ids();
        for index in 0..self.dedup_ids.oldest_first.len() {
            let remembered = &mut self.dedup_ids.oldest_first[index];
            if remembered.segment <= retired_segment {
                self.log.add(&Record::Dedup { id: remembered.id, until_ms: remembered.until_ms });
                remembered.segment = self.store.segments.newest();
                self.store.segments.add_live(remembered.segment, RECORD_BYTES);
            }
            if index % 4096 == 0 {
                self.seal();
            }
        }
    }
}
