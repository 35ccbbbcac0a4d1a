//! Taking a space's folder, and giving it up.

use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use postern_core::{Receipt, Recovery, StoreFacts};
use postern_journal::{Files, Journal, Mark, Options, Receipts};
use postern_protocol::{Code, Error, Result};

use super::{Chores, Clock, Pressure, Space, Workers};
use crate::SpaceConfig;

/// The garbage that a journal may hold on top of as much as is live.
const SLACK_SEGMENTS: u64 = 2;

/// A space with no threads and no hold on its folder, which still has its memory.
pub struct Rest(Option<Mark>);

fn storage(error: postern_journal::Error) -> Error {
    Code::Storage.because(error.to_string())
}

fn lock(folder: &Path, patience: Duration) -> Result<(Arc<Files>, Options)> {
    let started = Instant::now();
    loop {
        match Files::open(folder) {
            Err(postern_journal::Error::Locked { .. }) if started.elapsed() < patience => {
                std::thread::sleep(Duration::from_millis(10))
            }
            opened => {
                let files = opened.map_err(storage)?;
                let options = files.disk_bytes().map_err(storage)?.map(Options::for_disk).unwrap_or_default();
                return Ok((Arc::new(files), options));
            }
        }
    }
}

impl Space {
    pub fn open(config: SpaceConfig, folder: Option<PathBuf>, lock_patience: Duration) -> Result<Arc<Self>> {
        let (mut recovery, mut chores) = (Recovery::default(), Chores::default());
        let mut facts = StoreFacts { id: 0, journaled: folder.is_some(), slack_bytes: 0 };
        let (mut writer, mut receipts, mut disk) = (None, None, None);
        if let Some(folder) = &folder {
            let replay = |record: postern_journal::Record<'_>| {
                recovery.replay(record.address.0, record.meta, record.payload_len)
            };
            let (files, options) = lock(folder, lock_patience)?;
            facts.slack_bytes = SLACK_SEGMENTS * options.segment_bytes;
            let mut journal = Journal::open(files, options, replay).map_err(storage)?;
            let (ring, found) = Receipts::open(folder, journal.store_id()).map_err(storage)?;
            found.into_iter().for_each(|receipt| recovery.receipt(Receipt(receipt)));
            facts.id = u128::from_le_bytes(journal.store_id().0);
            chores.room = Some(journal.janitor.reserve().map_err(storage)?);
            chores.disk_full = format!("the disk that holds {} is full", folder.display());
            (chores.appender, writer) = (Some(journal.appender), Some(journal.writer));
            (receipts, disk) = (Some((ring, 0)), Some((journal.reader, journal.janitor)));
        } else {
            facts.id = postern_client::random()?;
        }
        let clock = Clock::start();
        let core = recovery.finish(chores, config.settings.clone(), facts, clock.now_ms());
        let space = Arc::new(Self {
            config,
            folder,
            clock,
            core: Mutex::new(core),
            writer: Mutex::new(writer),
            receipts: Mutex::new(receipts),
            begun: AtomicU64::new(0),
            written_address: AtomicU64::new(0),
            sync_micros: AtomicU64::new(0),
            pressure: Pressure::default(),
            workers: Workers::default(),
            rest: Mutex::new(None),
            failure: OnceLock::new(),
        });
        space.sync_all();
        let started = space.failure().cloned().map_or_else(|| space.start_workers(disk), Err);
        started.inspect_err(|_| space.stop()).map(|()| space)
    }

    /// Syncs, joins the threads and releases the folder. It must have no connections.
    pub fn rest(&self) {
        self.workers.join();
        while self.sync_all() {}
        let mark = self.writer.lock().take().map(|writer| writer.close());
        (self.core.lock().effects.appender, *self.receipts.lock()) = (None, None);
        self.rest.lock().get_or_insert(Rest(mark));
    }

    /// Goes on after [`Self::rest`]. Says no if someone has written to the folder since.
    pub fn wake(self: &Arc<Self>, lock_patience: Duration) -> Result<bool> {
        let mut rest = self.rest.lock();
        let Some(Rest(mark)) = &*rest else { return Ok(true) };
        let mut disk = None;
        if let (Some(folder), Some(mark)) = (&self.folder, mark) {
            let (files, options) = lock(folder, lock_patience)?;
            let Some(mut journal) = Journal::reopen(files, options, mark).map_err(storage)? else { return Ok(false) };
            self.core.lock().effects.room = Some(journal.janitor.reserve().map_err(storage)?);
            *self.receipts.lock() = Some((Receipts::open(folder, journal.store_id()).map_err(storage)?.0, 0));
            *self.writer.lock() = Some(journal.writer);
            self.core.lock().effects.appender = Some(journal.appender);
            disk = Some((journal.reader, journal.janitor));
        }
        *rest = None;
        self.start_workers(disk).map(|()| true)
    }

    /// Ends every link, and then rests for good.
    pub fn stop(&self) {
        if self.rest.lock().is_none() {
            self.sync(self.turn(|core| core.stop(Code::Unreachable.because("the broker is shutting down"))));
            self.rest();
        }
    }
}
