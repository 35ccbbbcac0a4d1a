//! The time that a core is given.

use std::time::{Duration, Instant, SystemTime};

/// Epoch milliseconds, which mean something after a restart, but counted on from the start, so that
/// setting the system's clock fires no timer.
pub struct Clock {
    started: Instant,
    epoch_at_start: Duration,
}

impl Clock {
    pub fn start() -> Self {
        Self { started: Instant::now(), epoch_at_start: SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default() }
    }

    pub fn now_ms(&self) -> u64 {
        (self.epoch_at_start + self.started.elapsed()).as_millis() as u64
    }

    pub fn until(&self, at_ms: u64) -> Duration {
        Duration::from_millis(at_ms).saturating_sub(self.epoch_at_start + self.started.elapsed())
    }
}
