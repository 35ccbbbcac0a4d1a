//! The adaptive wait of client and node.
//!
//! Most of a round trip is an idle core waking up. So a thread whose recent waits were short polls
//! for a moment, yielding its core, before it sleeps. One whose waits are long does not poll at all.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicU8, AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

const WINDOW: Duration = Duration::from_micros(200);
/// A short wait earns one point and a long one loses two, so polling needs most waits to be short.
/// Sparse traffic has short ones too, between a message and its acknowledgement.
const MOST_TRUST: u8 = 12;
const ENOUGH_TRUST: u8 = 4;
/// A read this long is part of a stream. Its writer needs the core more than a quick answer.
pub const STREAMING_BYTES: usize = 32 << 10;

/// How many more threads of this process may poll. With one core, polling only delays the answer.
static SEATS: LazyLock<AtomicUsize> = LazyLock::new(|| {
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    AtomicUsize::new(if cores < 2 { 0 } else { (cores / 2).clamp(2, 4) })
});

/// The recent history of one kind of wait.
#[derive(Debug)]
pub struct Patience {
    enabled: bool,
    trust: AtomicU8,
}

impl Patience {
    pub fn new(enabled: bool) -> Self {
        Self { enabled, trust: AtomicU8::new(ENOUGH_TRUST) }
    }

    /// Leave to poll during a wait that began at `since`, if that is likely to pay.
    pub fn poll(&self, since: Instant) -> Option<Polling> {
        let wanted = self.enabled && self.trust.load(Relaxed) >= ENOUGH_TRUST;
        let seated = wanted && SEATS.fetch_update(Relaxed, Relaxed, |seats| seats.checked_sub(1)).is_ok();
        seated.then(|| Polling { until: since + WINDOW })
    }

    /// Records how long a wait took, whether it polled or slept.
    pub fn learn(&self, waited: Duration) {
        let trust = self.trust.load(Relaxed);
        let trust = if waited < WINDOW { MOST_TRUST.min(trust + 1) } else { trust.saturating_sub(2) };
        self.trust.store(trust, Relaxed);
    }
}

/// One of the few seats for polling threads.
pub struct Polling {
    until: Instant,
}

impl Polling {
    /// Lets other threads run, and says whether to look again rather than sleep.
    pub fn again(&self) -> bool {
        std::thread::yield_now();
        Instant::now() < self.until
    }
}

impl Drop for Polling {
    fn drop(&mut self) {
        SEATS.fetch_add(1, Relaxed);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn polling_follows_short_waits_and_stops_when_half_are_long() {
        let (patience, off) = (Patience::new(true), Patience::new(false));
        [&patience, &off].iter().for_each(|each| each.learn(WINDOW / 2));
        let has_cores = std::thread::available_parallelism().unwrap().get() > 1;
        assert_eq!(patience.poll(Instant::now()).is_some(), has_cores);
        assert!(off.poll(Instant::now()).is_none());
        [WINDOW * 2, WINDOW / 2].repeat(5).into_iter().for_each(|waited| patience.learn(waited));
        assert!(patience.poll(Instant::now()).is_none());
    }
}
