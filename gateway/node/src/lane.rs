//! One thread's share of the sockets.
//!
//! A lane first serves every socket that is ready, and then syncs once for them all. That is the
//! group commit: it takes whatever is waiting, and never waits for more.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering::Relaxed};
use std::time::Instant;

use parking_lot::Mutex;
use postern_protocol::{Patience, STREAMING_BYTES};
use tokio::sync::Notify;

use crate::space::{Debt, Space};

/// A stream's acknowledgements and credit come between its long reads.
const STREAMING_ROUNDS: u8 = 4;

pub struct Lane {
    debts: Mutex<Vec<(Arc<Space>, Debt)>>,
    has_worked: AtomicBool,
    is_asleep: AtomicBool,
    /// For how many more rounds it does not poll.
    streaming_rounds: AtomicU8,
    worked: Notify,
    patience: Patience,
}

impl Lane {
    pub fn new(busy_poll: bool) -> Self {
        let (has_worked, is_asleep, streaming_rounds) = Default::default();
        Self {
            debts: Mutex::default(),
            has_worked,
            is_asleep,
            streaming_rounds,
            worked: Notify::new(),
            patience: Patience::new(busy_poll),
        }
    }

    /// Notes that one of the lane's sockets was served.
    pub fn served(&self, space: &Arc<Space>, bytes: usize, debt: Debt) {
        if bytes >= STREAMING_BYTES && !debt.is_owed() {
            self.streaming_rounds.store(STREAMING_ROUNDS, Relaxed);
        }
        if debt.is_owed() {
            let mut debts = self.debts.lock();
            match debts.iter_mut().find(|(other, _)| Arc::ptr_eq(other, space)) {
                Some((_, earlier)) => *earlier = debt,
                None => debts.push((space.clone(), debt)),
            }
        }
        self.has_worked.store(true, Relaxed);
        if self.is_asleep.swap(false, Relaxed) {
            self.worked.notify_one();
        }
    }

    /// Runs as a task beside the lane's connections. Each yield has the runtime poll the sockets
    /// without sleeping, and run the tasks of those that are ready.
    pub async fn run(self: Arc<Self>) {
        let mut debts = Vec::new();
        loop {
            std::mem::swap(&mut debts, &mut *self.debts.lock());
            debts.drain(..).for_each(|(space, debt)| space.sync_if_quick(debt));
            let since = Instant::now();
            let is_streaming =
                self.streaming_rounds.fetch_update(Relaxed, Relaxed, |rounds| rounds.checked_sub(1)).is_ok();
            if !is_streaming && let Some(polling) = self.patience.poll(since) {
                tokio::task::yield_now().await;
                while !self.has_worked.load(Relaxed) && polling.again() {
                    tokio::task::yield_now().await;
                }
            }
            while !self.has_worked.swap(false, Relaxed) {
                self.is_asleep.store(true, Relaxed);
                self.worked.notified().await;
            }
            self.patience.learn(since.elapsed());
        }
    }
}
