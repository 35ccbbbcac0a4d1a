//! Making batches durable, and moving from one segment to the next.

use std::sync::Arc;

use crate::appender::{Batch, Entry};
use crate::blocks::{BLOCK, BLOCK_BYTES, Blocks, block_ceiling};
use crate::error::Error;
use crate::format::control::{Control, Header, Manifest, Seal};
use crate::format::head::{HEAD, Head, Place};
use crate::format::{FIRST_BATCH_OFFSET, Identity, Record, SEAL_OFFSET, Salt, index};
use crate::journal::Shared;
use crate::storage::{Segment, Storage};

/// The most that goes into one write call, which bounds the writer's buffer.
const WRITE_BYTES: u64 = 4 << 20;

/// Prewriting saves a fixed cost per sync and doubles the bytes written, so it is a loss for batches above this size.
const PREWRITE_BELOW_BATCH_BYTES: u64 = 256 << 10;

/// The written end of the journal.
#[derive(Clone)]
pub(crate) struct Tip {
    pub segment: u32,
    pub salt: Salt,
    pub end: u64,
    /// The index that will seal the segment.
    pub index: Vec<u8>,
}

/// Where a writer stopped, for [`Journal::reopen`](crate::Journal::reopen).
pub struct Mark(pub(crate) Option<(Manifest, Tip)>);

/// Writes batches, one at a time.
pub struct Writer {
    shared: Arc<Shared>,
    file: Box<dyn Segment>,
    tip: Tip,
    /// How far `file` can be written without asking for space.
    held_bytes: u64,
    buffer: Blocks,
    next_sequence: u64,
    /// A moving average of the size of a batch.
    typical_batch_bytes: u64,
    failure: Option<Error>,
}

impl Writer {
    pub(crate) fn new(shared: Arc<Shared>, file: Box<dyn Segment>, tip: Tip) -> Writer {
        let buffer = Blocks::default();
        Writer { shared, file, tip, held_bytes: 0, buffer, next_sequence: 0, typical_batch_bytes: 0, failure: None }
    }

    /// Returns when the batch is durable. Batches must come in the order in which they were taken.
    ///
    /// A failure leaves it unknown what is on the disk, so every later call repeats the error and touches nothing.
    /// Opening the journal again finds out.
    pub fn write(&mut self, batch: Batch) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = self.write_batch(&batch).err();
        }
        let spent = batch.emptied();
        *self.shared.spent_batch.lock() = spent;
        self.failure.clone().map_or(Ok(()), Err)
    }

    /// Whether [`Janitor::prepare`](crate::Janitor::prepare) has work to do.
    pub fn wants_spare(&self) -> bool {
        self.shared.spare.outstanding().is_some()
    }

    /// Whether [`Janitor::reserve`](crate::Janitor::reserve) has work to do.
    pub fn wants_reserve(&self) -> bool {
        self.shared.reserve.is_outdated()
    }

    /// Notes a clean stop in the manifest, so that damage to the last batch cannot pass for a torn tail.
    /// The mark stands for the records that were written, and for none that were only appended.
    pub fn close(self) -> Mark {
        if self.failure.is_some() {
            return Mark(None);
        }
        let mut manifest = self.shared.manifest.lock();
        match manifest.vouch_for(&*self.shared.storage, self.tip.end) {
            Ok(()) => Mark(Some((manifest.get(), self.tip))),
            Err(error) => {
                tracing::warn!(%error, "the journal is complete, but its clean stop could not be recorded");
                Mark(None)
            }
        }
    }

    fn write_batch(&mut self, batch: &Batch) -> Result<(), Error> {
        if batch.sequence != self.next_sequence {
            return Err(Error::OutOfOrder { expected: self.next_sequence, found: batch.sequence });
        }
        self.next_sequence += 1;
        let mut metas = &batch.metas[..];
        for entries in batch.entries.chunk_by(|a, b| a.address.segment() == b.address.segment()) {
            if entries[0].address.segment() != self.tip.segment {
                self.roll()?;
            }
            self.write_entries(entries, &mut metas)?;
        }
        let half_full = self.tip.end > self.shared.capacity_bytes(self.tip.segment) / 2;
        self.shared.reserve.note(self.tip.segment, half_full);
        let worthwhile = half_full && self.typical_batch_bytes < PREWRITE_BELOW_BATCH_BYTES;
        self.shared.spare.order(worthwhile.then_some(self.tip.segment + 1));
        Ok(())
    }

    /// Writes and syncs the part of a batch that lies in the current segment. On disk it is a batch of its own.
    fn write_entries(&mut self, entries: &[Entry], metas: &mut &[u8]) -> Result<(), Error> {
        let (start, last) = (self.tip.end, &entries[entries.len() - 1]);
        let end = block_ceiling(last.end());
        self.make_room(end);
        let mut spool = Spool::new(&mut *self.file, &mut self.buffer, start, end - start);
        for entry in entries {
            let (address, payload) = (entry.address, entry.payload());
            let meta;
            (meta, *metas) = metas.split_at(entry.meta_len as usize);
            let place = Place { batch: start, last: address == last.address };
            spool.put(&Head::encode(self.shared.identity.key, self.tip.salt, address, place, meta, payload))?;
            spool.put(payload)?;
            spool.put(meta)?;
            spool.pad_to(HEAD);
            index::push(&mut self.tip.index, Record { address, meta, payload_len: payload.len() as u32 });
        }
        spool.finish()?;
        self.file.sync()?;
        self.tip.end = end;
        self.typical_batch_bytes = (7 * self.typical_batch_bytes + (end - start)) / 8;
        Ok(())
    }

    /// Space is asked for before a write, because that can be tried again in another way, and a write cannot.
    fn make_room(&mut self, end: u64) {
        if end > self.held_bytes {
            // The write may work all the same, and has the error to report if it does not.
            self.held_bytes = self.shared.storage.make_room(self.tip.segment, end).unwrap_or(0);
        }
    }

    /// Seals the segment and starts the next. None of it counts until the manifest names the next as the newest.
    fn roll(&mut self) -> Result<(), Error> {
        self.make_room(block_ceiling(self.tip.end + self.tip.index.len() as u64));
        let Tip { segment, salt, end, index } = &mut self.tip;
        let mut spool = Spool::new(&mut *self.file, &mut self.buffer, *end, index.len() as u64);
        spool.put(index)?;
        spool.finish()?;
        Seal::of(*salt, *end, index).encode(self.buffer.reset(BLOCK_BYTES));
        self.file.write(SEAL_OFFSET, &self.buffer)?;
        self.file.sync()?;

        let storage = &*self.shared.storage;
        *segment += 1;
        *salt = create_segment(storage, self.shared.identity, *segment)?;
        *end = FIRST_BATCH_OFFSET;
        index.clear();
        index.shrink_to(WRITE_BYTES as usize);
        (self.file, self.held_bytes) = (storage.open(*segment)?, 0);
        let mut manifest = self.shared.manifest.lock();
        let rolled = Manifest { newest: *segment, synced: FIRST_BATCH_OFFSET, ..manifest.get() };
        manifest.set(rolled)
    }
}

/// Makes an empty segment, and returns its salt.
pub(crate) fn create_segment(storage: &dyn Storage, identity: Identity, segment: u32) -> Result<Salt, Error> {
    let header = Header { identity, segment, salt: storage.random(segment)? };
    let mut contents = Blocks::zeroed(FIRST_BATCH_OFFSET as usize);
    header.encode(&mut contents);
    storage.create(segment, &contents)?;
    Ok(header.salt)
}

/// Copies bytes into an aligned buffer, and writes it out each time that more would not fit.
struct Spool<'a> {
    file: &'a mut dyn Segment,
    buffer: &'a mut [u8],
    filled: usize,
    offset: u64,
}

impl<'a> Spool<'a> {
    fn new(file: &'a mut dyn Segment, buffer: &'a mut Blocks, offset: u64, total_bytes: u64) -> Spool<'a> {
        let len = total_bytes.clamp(BLOCK, WRITE_BYTES).next_power_of_two();
        Spool { file, buffer: buffer.reset(len as usize), filled: 0, offset }
    }

    fn put(&mut self, mut bytes: &[u8]) -> Result<(), Error> {
        while !bytes.is_empty() {
            if self.filled == self.buffer.len() {
                self.flush()?;
            }
            let now;
            (now, bytes) = bytes.split_at(bytes.len().min(self.buffer.len() - self.filled));
            self.buffer[self.filled..][..now.len()].copy_from_slice(now);
            self.filled += now.len();
        }
        Ok(())
    }

    /// The buffer is whole blocks, so the padding always fits.
    fn pad_to(&mut self, alignment: u64) {
        let padded = self.filled.next_multiple_of(alignment as usize);
        self.buffer[self.filled..padded].fill(0);
        self.filled = padded;
    }

    fn flush(&mut self) -> Result<(), Error> {
        self.file.write(self.offset, &self.buffer[..self.filled])?;
        self.offset += self.filled as u64;
        self.filled = 0;
        Ok(())
    }

    fn finish(mut self) -> Result<(), Error> {
        self.pad_to(BLOCK);
        self.flush()
    }
}
