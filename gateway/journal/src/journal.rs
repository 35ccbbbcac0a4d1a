//! Opening a journal, and the state that its four parts share.

use std::sync::Arc;
use std::sync::atomic::AtomicU32;

use parking_lot::Mutex;

use crate::appender::{Appender, Batch};
use crate::blocks::block_floor;
use crate::error::Error;
use crate::format::head::HEAD_BYTES;
use crate::format::{FIRST_BATCH_OFFSET, Identity, Record, StoreId};
use crate::janitor::{Janitor, SpareOrder};
use crate::manifest::{MANIFEST, ManifestFile};
use crate::reader::{OpenSegments, Reader};
use crate::recovery::{Recovered, recover};
use crate::reserve::Reserve;
use crate::storage::Storage;
use crate::view::View;
use crate::writer::{Mark, Writer};

#[derive(Clone, Debug)]
pub struct Options {
    /// The size that segments grow to, up to 1 GiB. A record that is larger gets a segment to itself.
    pub segment_bytes: u64,
}

impl Default for Options {
    fn default() -> Options {
        Options { segment_bytes: 64 << 20 }
    }
}

impl Options {
    /// Segments small enough that a reserve of a few leaves most of a file system of this size for records.
    pub fn for_disk(total_bytes: u64) -> Options {
        Options { segment_bytes: 1 << (total_bytes / 32).clamp(4 << 20, Options::default().segment_bytes).ilog2() }
    }

    pub(crate) fn largest_segment_bytes(&self) -> u64 {
        block_floor(self.segment_bytes.clamp(2 * FIRST_BATCH_OFFSET, 1 << 30))
    }

    /// 1 MiB for the first segment and four times as much for each next, so that a quiet store stays small.
    pub(crate) fn capacity_bytes(&self, segment: u32) -> u64 {
        self.largest_segment_bytes().min(1 << (18 + 2 * segment.min(6)))
    }
}

/// An open journal, in four parts that are used from different threads.
///
/// [`Appender::append`] gives a record its address at once. Whenever the [`Writer`] is free, pass it
/// [`Appender::take_batch`]; when [`Writer::write`] returns, those records are durable and the [`Reader`] can fetch
/// their payloads. If [`Writer::wants_spare`], have the [`Janitor`] `prepare`. To free space, append what is still
/// wanted from the oldest segments again, wait until that is written, and call [`Janitor::drop_through`].
///
/// To outlast a full disk, call [`Janitor::reserve`] at the start, after a drop and if [`Writer::wants_reserve`], and
/// append only what frees space once [`Appender::room_bytes`] is used up.
///
/// To stop, write the last batch, call [`Writer::close`] and drop the other parts, which hold the storage and its lock.
pub struct Journal {
    pub appender: Appender,
    pub writer: Writer,
    pub reader: Reader,
    pub janitor: Janitor,
}

pub(crate) struct Shared {
    pub storage: Arc<dyn Storage>,
    pub options: Options,
    pub identity: Identity,
    pub manifest: Mutex<ManifestFile>,
    /// The manifest's oldest segment, for those who must not wait while the manifest is written.
    pub oldest: AtomicU32,
    pub spare: SpareOrder,
    pub reserve: Reserve,
    pub open_segments: OpenSegments,
    /// A written batch on its way back to the appender, which reuses its memory.
    pub spent_batch: Mutex<Option<Batch>>,
}

impl Shared {
    /// The size at which a segment is full.
    pub fn capacity_bytes(&self, segment: u32) -> u64 {
        self.reserve.limit(self.options.capacity_bytes(segment))
    }
}

impl Journal {
    /// Recovers the store, or makes one if there is none, and passes every surviving record to `replay`, in order.
    ///
    /// After an error, discard whatever `replay` has built.
    pub fn open(
        storage: Arc<dyn Storage>,
        options: Options,
        replay: impl FnMut(Record<'_>) -> Result<(), String>,
    ) -> Result<Journal, Error> {
        let recovered = recover(&*storage, &options, replay)?;
        Ok(Journal::assemble(storage, options, recovered))
    }

    /// Carries on from `mark` without a replay. None if this is another store or anyone has written to it since, or if
    /// the writer that gave the mark had failed; then use [`Journal::open`].
    pub fn reopen(storage: Arc<dyn Storage>, options: Options, mark: &Mark) -> Result<Option<Journal>, Error> {
        let Some((left, tip)) = &mark.0 else { return Ok(None) };
        let listed = storage.list()?;
        if !listed.contains(&MANIFEST) {
            return Ok(None);
        }
        let mut manifest = ManifestFile::open(&*storage)?;
        let now = manifest.get();
        let same_history =
            (now.identity, now.newest, now.synced, now.stamp) == (left.identity, left.newest, left.synced, left.stamp);
        let same_segments = listed.len() == (now.oldest..=now.newest).count() + 1
            && listed.iter().all(|segment| *segment == MANIFEST || (now.oldest..=now.newest).contains(segment));
        if !same_history || !same_segments {
            return Ok(None);
        }
        // An owner that was killed has not told the manifest what it wrote.
        if View::open(&*storage, tip.segment)?.exactly(tip.end, HEAD_BYTES)?.starts_with(&tip.salt) {
            return Ok(None);
        }
        manifest.settle()?;
        // It may also have erased a torn tail, and not synced that.
        let mut newest = storage.open(tip.segment)?;
        newest.sync()?;
        Ok(Some(Journal::assemble(storage, options, Recovered { manifest, newest, tip: tip.clone() })))
    }

    pub fn store_id(&self) -> StoreId {
        self.reader.shared.identity.id
    }

    fn assemble(storage: Arc<dyn Storage>, options: Options, recovered: Recovered) -> Journal {
        let Recovered { manifest, newest, tip } = recovered;
        let shared = Arc::new(Shared {
            storage,
            options,
            identity: manifest.get().identity,
            oldest: AtomicU32::new(manifest.get().oldest),
            manifest: Mutex::new(manifest),
            spare: SpareOrder::default(),
            reserve: Reserve::default(),
            open_segments: OpenSegments::default(),
            spent_batch: Mutex::new(None),
        });
        Journal {
            appender: Appender::new(Arc::clone(&shared), &tip),
            writer: Writer::new(Arc::clone(&shared), newest, tip),
            reader: Reader::new(Arc::clone(&shared)),
            janitor: Janitor::new(shared),
        }
    }
}
