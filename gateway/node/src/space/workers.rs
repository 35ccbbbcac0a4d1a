//! A space's own threads, for the work that no caller is there to do.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::SeqCst};
use std::thread::JoinHandle;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use postern_core::Load;
use postern_journal::{Address, Error, Janitor, Reader};
use postern_protocol::{Code, Result};

use super::{Chores, Space};

const RETRY_PAUSE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct Workers {
    timer: Bell,
    pub committer: Bell,
    loader: Bell,
    pub janitor: Bell,
    /// When the timer will next take a turn.
    planned_ms: AtomicU64,
    loads: Mutex<Vec<Load>>,
    drop_through: AtomicU32,
    threads: Mutex<Vec<JoinHandle<()>>>,
}

/// Wakes one thread.
#[derive(Default)]
pub struct Bell {
    state: Mutex<BellState>,
    changed: Condvar,
}

#[derive(Default)]
struct BellState {
    has_rung: bool,
    is_dismissed: bool,
}

impl Bell {
    pub fn ring(&self) {
        self.state.lock().has_rung = true;
        self.changed.notify_one();
    }

    /// Says whether the thread is to go on.
    fn wait(&self, timeout: Duration) -> bool {
        let mut state = self.state.lock();
        self.changed.wait_while_for(&mut state, |state| !state.has_rung && !state.is_dismissed, timeout);
        state.has_rung = false;
        !state.is_dismissed
    }

    fn set_dismissed(&self, is_dismissed: bool) {
        *self.state.lock() = BellState { has_rung: true, is_dismissed };
        self.changed.notify_one();
    }
}

impl Workers {
    /// Called under the core's lock.
    pub fn plan_turn(&self, at_ms: Option<u64>) {
        if let Some(at_ms) = at_ms.filter(|at_ms| *at_ms < self.planned_ms.load(SeqCst)) {
            self.planned_ms.store(at_ms, SeqCst);
            self.timer.ring();
        }
    }

    /// Called under the core's lock.
    pub fn hand_over(&self, chores: &mut Chores) {
        if !chores.loads.is_empty() {
            self.loads.lock().append(&mut chores.loads);
            self.loader.ring();
        }
        if let Some(segment) = chores.drop_through.take() {
            self.drop_through.store(segment, SeqCst);
            self.janitor.ring();
        }
    }

    fn set_dismissed(&self, is_dismissed: bool) {
        [&self.timer, &self.committer, &self.loader, &self.janitor]
            .iter()
            .for_each(|bell| bell.set_dismissed(is_dismissed));
    }

    /// Work that is left stays noted for the next start.
    pub fn join(&self) {
        self.set_dismissed(true);
        // A worker that panicked has been reported by the panic hook.
        std::mem::take(&mut *self.threads.lock()).into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl Space {
    pub(super) fn start_workers(self: &Arc<Self>, disk: Option<(Reader, Janitor)>) -> Result<()> {
        self.workers.set_dismissed(false);
        self.spawn("timer", Self::keep_time)?;
        if let Some((reader, janitor)) = disk {
            self.spawn("commit", Self::commit)?;
            self.spawn("load", move |space| space.load(&reader))?;
            self.spawn("janitor", move |space| space.tidy(janitor))?;
        }
        Ok(())
    }

    fn spawn(self: &Arc<Self>, job: &str, work: impl FnOnce(&Self) + Send + 'static) -> Result<()> {
        let space = self.clone();
        let thread = std::thread::Builder::new().name(format!("postern-{job}")).spawn(move || work(&space));
        self.workers
            .threads
            .lock()
            .push(thread.map_err(|cause| Code::Limit.because(format!("cannot start a thread: {cause}")))?);
        Ok(())
    }

    fn keep_time(&self) {
        let planned_ms = &self.workers.planned_ms;
        while self.workers.timer.wait(self.clock.until(planned_ms.load(SeqCst))) {
            if planned_ms.load(SeqCst) <= self.clock.now_ms() {
                self.sync_soon(self.turn(|_| planned_ms.store(u64::MAX, SeqCst)));
            }
        }
    }

    fn commit(&self) {
        while self.workers.committer.wait(Duration::MAX) {
            let writer = self.writer.lock();
            let is_wanted = self.core.lock().wanted_sync().is_some();
            if is_wanted {
                self.lead(writer);
            }
        }
    }

    fn load(&self, reader: &Reader) {
        while self.workers.loader.wait(Duration::MAX) {
            let loads = std::mem::take(&mut *self.workers.loads.lock());
            let Some(last_address) = loads.iter().map(|load| load.address).max() else { continue };
            // A body can leave the cache before its batch is written.
            if last_address > self.written_address.load(SeqCst) {
                self.sync_all();
            }
            let bodies =
                reader.read(&loads.iter().map(|load| (Address(load.address), load.length)).collect::<Vec<_>>());
            if let Some(Err(error)) = bodies.iter().find(|body| body.as_ref().is_err_and(Error::is_passing)) {
                tracing::warn!("{error}; trying again");
                self.workers.loads.lock().extend(loads);
                std::thread::sleep(RETRY_PAUSE);
                self.workers.loader.ring();
                continue;
            }
            self.sync_soon(self.turn(|core| {
                loads
                    .into_iter()
                    .zip(bodies)
                    .for_each(|(load, body)| core.loaded(load, body.map_err(|error| error.to_string())));
            }));
        }
    }

    fn tidy(&self, mut janitor: Janitor) {
        loop {
            let goes_on = self.workers.janitor.wait(self.pressure.patience());
            let through = self.workers.drop_through.swap(0, SeqCst);
            if through > 0
                && let Err(error) = janitor.drop_through(through)
            {
                tracing::warn!("{error}");
            }
            if !goes_on {
                return;
            }
            self.replenish(&mut janitor, through > 0);
            match janitor.prepare() {
                Ok(true) => self.workers.janitor.ring(),
                Ok(false) => {}
                Err(error) if error.is_disk_full() => {}
                Err(error) => tracing::warn!("{error}"),
            }
        }
    }
}
