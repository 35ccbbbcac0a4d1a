//! One space at work: its core behind one lock, which any thread enters for a turn.

mod chores;
mod clock;
mod fullness;
mod opening;
mod workers;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use postern_core::Statistics;
use postern_journal::{Receipts, Writer};
use postern_protocol::{Code, Error};

use crate::SpaceConfig;
use chores::Chores;
use clock::Clock;
use fullness::Pressure;
use opening::Rest;
use workers::Workers;

pub type Core = postern_core::Core<Chores>;

/// A disk that syncs within this is quicker to wait for than to hand to another thread.
const QUICK_SYNC: Duration = Duration::from_micros(500);

/// Locks are taken in the order `writer`, `core`, and then any other.
pub struct Space {
    pub config: SpaceConfig,
    /// None if it stores nothing.
    folder: Option<PathBuf>,
    clock: Clock,
    core: Mutex<Core>,
    /// Whoever holds this leads the group commit.
    writer: Mutex<Option<Writer>>,
    /// The ring, and how many have been written since a sync began.
    receipts: Mutex<Option<(Receipts, usize)>>,
    /// The log position of the last sync that began.
    begun: AtomicU64,
    /// Records up to this address can be read.
    written_address: AtomicU64,
    /// A moving average.
    sync_micros: AtomicU64,
    pressure: Pressure,
    workers: Workers,
    rest: Mutex<Option<Rest>>,
    failure: OnceLock<Error>,
}

/// A sync that a turn made necessary. Whoever took the turn passes it to [`Space::sync`] or
/// [`Space::sync_soon`].
#[must_use]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Debt(u64);

impl Debt {
    pub fn is_owed(self) -> bool {
        self.0 > 0
    }
}

impl Space {
    /// Does one turn of work on the core, and then, outside its lock, what that gave rise to.
    pub fn turn(&self, work: impl FnOnce(&mut Core)) -> Debt {
        self.enter(|core| {
            core.begin_turn(self.clock.now_ms());
            work(core);
            self.watch_room(core);
            core.end_turn();
            self.workers.plan_turn(core.next_deadline_ms());
        })
    }

    fn enter(&self, work: impl FnOnce(&mut Core)) -> Debt {
        let mut core = self.core.lock();
        let wanted_before = core.wanted_sync();
        if catch_unwind(AssertUnwindSafe(|| work(&mut core))).is_err() {
            // The state may be half changed, so none of it may reach the disk.
            core.effects.appender = None;
            drop(core);
            self.fail(Code::Storage.because("a fault in Postern; the journal is intact"));
            return Debt::default();
        }
        let mut debt = Debt(core.wanted_sync().filter(|wanted| Some(*wanted) != wanted_before).unwrap_or(0));

        self.workers.hand_over(&mut core.effects);
        let (touched, receipts) =
            (std::mem::take(&mut core.effects.touched), std::mem::take(&mut core.effects.receipts));
        drop(core);
        if !receipts.is_empty() && !self.write_receipts(&receipts) {
            self.sync_all();
            debt = Debt::default();
        }
        touched.iter().for_each(|outlet| outlet.flush());
        debt
    }

    /// Says no if the acknowledgements need a sync after all, because the ring is full or broken.
    fn write_receipts(&self, receipts: &[[u8; 16]]) -> bool {
        let Some((ring, unsynced)) = &mut *self.receipts.lock() else { return true };
        *unsynced += receipts.len();
        // Half, because those before the last sync began may not be safe yet either.
        *unsynced <= Receipts::CAPACITY / 2 && ring.write(receipts).is_ok()
    }

    /// Leads a group commit if none is under way. Queueing for the lead would keep a thread waiting
    /// through syncs that come after its own.
    pub fn sync(&self, debt: Debt) {
        if debt.0 > self.begun.load(Relaxed) {
            match self.writer.try_lock() {
                Some(writer) => _ = self.lead(writer),
                None => self.sync_soon(debt),
            }
        }
    }

    /// Has the space's own thread lead the group commit.
    pub fn sync_soon(&self, debt: Debt) {
        if debt.is_owed() {
            self.workers.committer.ring();
        }
    }

    /// For a thread that has other links to serve: it leads only if that will not hold them up.
    pub fn sync_if_quick(&self, debt: Debt) {
        let is_quick = self.sync_micros.load(Relaxed) < QUICK_SYNC.as_micros() as u64 && !self.pressure.is_tight();
        if is_quick { self.sync(debt) } else { self.sync_soon(debt) }
    }

    /// Syncs all that has been appended, wanted or not. Says whether there was anything.
    fn sync_all(&self) -> bool {
        self.lead(self.writer.lock())
    }

    fn lead(&self, mut writer: MutexGuard<'_, Option<Writer>>) -> bool {
        self.pressure.pace_sync();
        let (position, batch, last_address) = {
            let mut core = self.core.lock();
            let position = core.begin_sync();
            let Some(appender) = &mut core.effects.appender else { return false };
            self.receipts.lock().iter_mut().for_each(|(_, unsynced)| *unsynced = 0);
            (position, appender.take_batch(), core.effects.last_address)
        };
        self.begun.store(position, Relaxed);
        let (Some(batch), Some(journal)) = (batch, &mut *writer) else { return false };
        let started = Instant::now();
        if let Err(error) = journal.write(batch) {
            self.core.lock().effects.appender = None;
            drop(writer);
            self.fail(Code::Storage.because(error.to_string()));
            return false;
        }
        self.written_address.store(last_address, Relaxed);
        let micros = started.elapsed().as_micros() as u64;
        self.sync_micros.store((self.sync_micros.load(Relaxed) * 7 + micros) / 8, Relaxed);
        if journal.wants_reserve() {
            self.ask_for_reserve();
        } else if journal.wants_spare() {
            self.workers.janitor.ring();
        }
        drop(writer);
        // Confirmations leave before the deliveries are made, so that senders go on meanwhile.
        let debt = self.enter(|core| {
            core.begin_turn(self.clock.now_ms());
            core.synced(position);
        });
        self.sync_soon(debt.max(self.turn(|_| {})));
        true
    }

    /// Stops for good. What is on the disk after a failed write is unknown, so it is never retried.
    fn fail(&self, cause: Error) {
        let failure = cause.code.because(format!("the space '{}' has stopped: {cause}", self.config.name));
        if self.failure.set(failure.clone()).is_ok() {
            tracing::error!("{failure}");
            self.sync_soon(self.turn(|core| core.fail(&failure)));
        }
    }

    pub fn failure(&self) -> Option<&Error> {
        self.failure.get()
    }

    pub fn statistics(&self) -> Vec<Statistics> {
        self.core.lock().statistics()
    }
}
