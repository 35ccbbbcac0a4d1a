//! Giving records their addresses, in memory alone.

use std::sync::Arc;

use crate::blocks::block_ceiling;
use crate::format::head::record_bytes;
use crate::format::index::ENTRY_BYTES;
use crate::format::{Address, FIRST_BATCH_OFFSET, MAX_RECORD_BYTES};
use crate::journal::Shared;
use crate::reserve::Room;
use crate::writer::Tip;

/// A batch whose own memory has grown beyond this is freed instead of reused.
const REUSED_BATCH_BYTES: usize = 1 << 20;

/// Records on their way from the [`Appender`] to the [`Writer`](crate::Writer).
#[derive(Default)]
#[must_use = "every batch must be written, in order"]
pub struct Batch {
    pub(crate) sequence: u64,
    pub(crate) entries: Vec<Entry>,
    /// The metas of the entries, end to end.
    pub(crate) metas: Vec<u8>,
    bytes: usize,
}

pub(crate) struct Entry {
    pub address: Address,
    pub meta_len: u32,
    payload: Option<Arc<[u8]>>,
}

impl Entry {
    pub fn payload(&self) -> &[u8] {
        self.payload.as_deref().unwrap_or_default()
    }

    pub fn end(&self) -> u64 {
        self.address.offset() + record_bytes(self.meta_len, self.payload().len() as u32)
    }
}

impl Batch {
    /// Lets go of the payloads, and keeps the rest of the memory if it is worth keeping.
    pub(crate) fn emptied(mut self) -> Option<Batch> {
        self.entries.clear();
        self.metas.clear();
        self.bytes = 0;
        (self.entries.capacity() * size_of::<Entry>() + self.metas.capacity() <= REUSED_BATCH_BYTES).then_some(self)
    }
}

/// Lays records out. It does no I/O, computes no checksum and copies no payload, so it can be used under a busy lock.
pub struct Appender {
    shared: Arc<Shared>,
    pending: Batch,
    segment: u32,
    /// Where the next record goes, if it fits.
    offset: u64,
    /// The size that the segment's index has reached. It has to fit too.
    index_bytes: u64,
}

impl Appender {
    pub(crate) fn new(shared: Arc<Shared>, tip: &Tip) -> Appender {
        Appender {
            shared,
            pending: Batch::default(),
            segment: tip.segment,
            offset: tip.end,
            index_bytes: tip.index.len() as u64,
        }
    }

    /// Adds a record to the next batch, and returns its final address. An empty payload is the same as none.
    ///
    /// # Panics
    /// If meta and payload together exceed [`MAX_RECORD_BYTES`].
    pub fn append(&mut self, meta: &[u8], payload: Option<Arc<[u8]>>) -> Address {
        let payload_len = payload.as_ref().map_or(0, |payload| payload.len());
        assert!(meta.len() + payload_len <= MAX_RECORD_BYTES, "a record may hold at most {MAX_RECORD_BYTES} bytes");
        let meta_len = meta.len() as u32;
        let bytes = record_bytes(meta_len, payload_len as u32);
        let entry_bytes = (ENTRY_BYTES + meta.len()) as u64;

        let end = block_ceiling(self.offset + bytes) + self.index_bytes + entry_bytes;
        let fits = end <= self.shared.capacity_bytes(self.segment);
        if !fits && self.offset > FIRST_BATCH_OFFSET {
            self.segment += 1;
            self.offset = FIRST_BATCH_OFFSET;
            self.index_bytes = 0;
        }
        let address = Address::new(self.segment, self.offset);
        self.offset += bytes;
        self.index_bytes += entry_bytes;
        self.pending.entries.push(Entry { address, meta_len, payload });
        self.pending.metas.extend_from_slice(meta);
        self.pending.bytes += bytes as usize;
        address
    }

    /// How much more can be appended before that takes from the reserve. It is negative once it has.
    pub fn room_bytes(&self, room: &Room) -> i64 {
        let passed: u64 = (room.segment..self.segment).map(|segment| self.shared.capacity_bytes(segment)).sum();
        room.bytes - (passed + self.offset + self.index_bytes) as i64
    }

    /// The space that the records appended since the last batch will take.
    pub fn pending_bytes(&self) -> usize {
        self.pending.bytes
    }

    pub fn is_empty(&self) -> bool {
        self.pending.entries.is_empty()
    }

    /// The segment that is being filled.
    pub fn segment(&self) -> u32 {
        self.segment
    }

    /// All that was appended since the last batch. It may span segments.
    pub fn take_batch(&mut self) -> Option<Batch> {
        if self.is_empty() {
            return None;
        }
        self.offset = block_ceiling(self.offset);
        let mut next = self.shared.spent_batch.lock().take().unwrap_or_default();
        next.sequence = self.pending.sequence + 1;
        Some(std::mem::replace(&mut self.pending, next))
    }
}
