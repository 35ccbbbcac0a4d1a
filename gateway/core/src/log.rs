//! Writing to the journal, and the work that waits for a sync.

use std::collections::VecDeque;
use std::sync::Arc;

use postern_protocol::{Event, frame};

use crate::peer::Handle;
use crate::publish::Parcel;
use crate::record::{ExtrasRecord, MessageRecord, Record};
use crate::store::{Form, Slot};
use crate::{Core, Effects};

/// Records that nobody waits for are synced after this long, or once there are this many bytes.
const LAZY_MS: u64 = 20;
const LAZY_BYTES: u64 = 1 << 20;
/// Sequence numbers are reserved in blocks, so that none is used twice, even across a crash.
const SEQUENCE_BLOCK: u64 = 1 << 30;

/// Positions count the bytes that were added since the core was made.
#[derive(Default)]
pub struct Log {
    /// Off in a space that stores nothing.
    pub enabled: bool,
    /// What has been added since the last append. It goes into the next one, atomically.
    unsealed: Vec<u8>,
    sealed: u64,
    wanted: u64,
    begun: u64,
    synced: u64,
    pub lazy_deadline_ms: Option<u64>,
    deferred: VecDeque<(u64, Action)>,
    pub next_sequence: u64,
    pub reserved_sequences: u64,
}

pub enum Action {
    Publish(Parcel),
    Done(Handle, u64),
    Pong(Handle, u64),
    Welcome(Handle),
    /// Answers `Close`, and forgets the connection.
    Goodbye(Handle, u64),
    DropSegments(u32),
}

impl Log {
    pub fn add(&mut self, record: &Record<'_>) {
        if self.enabled {
            frame::encode(&mut self.unsealed, record);
        }
    }

    pub fn position(&self) -> u64 {
        self.sealed + self.unsealed.len() as u64
    }

    pub fn unsynced_bytes(&self) -> u64 {
        self.position() - self.synced
    }

    pub fn is_synced(&self, position: u64) -> bool {
        position <= self.synced
    }

    /// The position that the last of the waiting actions needs.
    pub fn last_awaited(&self) -> u64 {
        self.deferred.back().map_or(0, |(position, _)| *position)
    }

    /// Asks for a sync of all that has been added, and returns its position.
    pub fn hurry(&mut self) -> u64 {
        self.wanted = self.position();
        self.wanted
    }

    /// Asks for a sync that reaches this position, unless one has begun.
    pub fn hurry_through(&mut self, position: u64) {
        self.wanted = self.wanted.max(position);
    }

    /// The next number for a message, queue or connection.
    pub fn sequence(&mut self) -> u64 {
        self.next_sequence += 1;
        if self.next_sequence + SEQUENCE_BLOCK / 2 > self.reserved_sequences {
            self.reserved_sequences = self.next_sequence + SEQUENCE_BLOCK;
            self.add(&Record::Sequences { reserved: self.reserved_sequences });
            self.hurry();
        }
        self.next_sequence
    }
}

impl<E: Effects> Core<E> {
    /// How far something needs the journal synced, unless a sync that far has begun.
    pub fn wanted_sync(&self) -> Option<u64> {
        (self.log.wanted > self.log.begun).then_some(self.log.wanted)
    }

    /// Call just before taking the journal's batch. Pass the result to [`Self::synced`] afterwards.
    pub fn begin_sync(&mut self) -> u64 {
        self.seal();
        self.log.lazy_deadline_ms = None;
        self.log.begun = self.log.sealed;
        self.log.begun
    }

    pub fn synced(&mut self, position: u64) {
        self.log.synced = self.log.synced.max(position);
        while self.log.deferred.front().is_some_and(|(needed, _)| *needed <= position) {
            if let Some((_, action)) = self.log.deferred.pop_front() {
                self.act(action);
            }
        }
        self.room_may_have_grown = true;
        self.retry_stalled();
    }

    /// Acts now if the journal is synced up to `position`, and else once all that it holds is.
    /// Actions that wait keep their order.
    pub(crate) fn after(&mut self, position: u64, action: Action) {
        if self.log.is_synced(position) {
            self.act(action);
        } else {
            let position = self.log.hurry();
            self.log.deferred.push_back((position, action));
        }
    }

    fn act(&mut self, action: Action) {
        match action {
            Action::Publish(parcel) => self.publish(parcel),
            Action::Done(handle, request) => self.emit_to(handle, &Event::Done { request }),
            Action::Pong(handle, request) => self.confirm_safe(handle, request),
            Action::Welcome(handle) => self.welcome(handle),
            Action::Goodbye(handle, request) => self.goodbye(handle, request),
            Action::DropSegments(through) => self.effects.drop_segments(through),
        }
    }

    pub(crate) fn seal(&mut self) {
        if !self.log.unsealed.is_empty() {
            self.append(None);
        }
    }

    fn append(&mut self, payload: Option<Arc<[u8]>>) -> u64 {
        let length = self.log.unsealed.len() + payload.as_ref().map_or(0, |payload| payload.len());
        let address = self.effects.append(&self.log.unsealed, payload);
        self.log.unsealed.clear();
        self.log.unsealed.shrink_to(LAZY_BYTES as usize);
        self.log.sealed += length as u64;
        self.store.segments.extend(address, length);
        address
    }

    /// Sees to it that what nobody waits for is synced in the end.
    pub(crate) fn pace_lazy_records(&mut self) {
        let lazy_bytes = self.log.position() - self.log.begun.max(self.log.wanted);
        if lazy_bytes > LAZY_BYTES || self.log.lazy_deadline_ms.take_if(|at| *at <= self.now_ms).is_some() {
            self.log.hurry();
        } else if lazy_bytes > 0 {
            self.log.lazy_deadline_ms.get_or_insert(self.now_ms + LAZY_MS);
        }
    }

    /// Writes a slot, whose body must be in memory, as it stands now.
    pub(crate) fn write_slot(&mut self, slot: Slot) {
        self.describe_slot(slot, None);
        let address = self.append(self.store[slot].body().cloned());
        self.store.place(slot, address);
    }

    /// Adds the record that brings a slot back after a restart. Its bytes are either at `payload`,
    /// or the payload of the next append.
    pub(crate) fn describe_slot(&mut self, slot: Slot, payload: Option<(u64, u32)>) {
        let stored = &self.store[slot];
        let record = if stored.form == Form::Chunk {
            Record::Chunk { id: stored.tag }
        } else if !stored.has_holders() {
            Record::Spill
        } else {
            let extras = stored.extras.as_ref().map(|extras| {
                Box::new(ExtrasRecord {
                    payload,
                    deliver_at_ms: extras.deliver_at_ms,
                    dead: stored.dead(),
                    last_values: extras.last_values.clone(),
                    chunks: extras.chunks.iter().map(|chunk| self.store[*chunk].tag).collect(),
                })
            });
            Record::Message(MessageRecord {
                tag: stored.tag,
                staged: stored.form == Form::Staged,
                expires_at_ms: stored.expires_at_ms,
                fingerprints: stored.fingerprints,
                holders: stored.holders().map(|h| (self.queues[h.queue].id, h.deliveries, h.suspect)).collect(),
                extras,
            })
        };
        self.log.add(&record);
    }

    /// Writes the chunks of a message that only memory has.
    pub(crate) fn write_chunks(&mut self, slot: Slot) {
        for index in 0..self.store[slot].chunks().len() {
            let chunk = self.store[slot].chunks()[index];
            if self.store[chunk].address == 0 {
                self.write_slot(chunk);
            }
        }
    }
}
