//! Stopping senders before the disk is full, and letting them go on when it has room again.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use postern_journal::Janitor;

use super::{Core, Space};

/// Nothing says when another program frees space, so a space that is full looks this often.
const LOOK_INTERVAL: Duration = Duration::from_millis(250);
/// Each sync takes a block, so with little of the reserve left they are spaced out until compaction has caught up.
const TIGHT_SYNC_GAP: Duration = Duration::from_millis(5);

#[derive(Default)]
pub struct Pressure {
    /// Both change only under the core's lock.
    is_full: AtomicBool,
    is_tight: AtomicBool,
    wants_reserve: AtomicBool,
}

impl Pressure {
    pub fn is_tight(&self) -> bool {
        self.is_tight.load(Relaxed)
    }

    pub fn pace_sync(&self) {
        if self.is_tight() {
            std::thread::sleep(TIGHT_SYNC_GAP);
        }
    }

    /// How long the janitor may sleep.
    pub fn patience(&self) -> Duration {
        if self.is_full.load(Relaxed) { LOOK_INTERVAL } else { Duration::MAX }
    }
}

impl Space {
    /// Part of every turn, so that no sender can outrun it.
    #[inline]
    pub(super) fn watch_room(&self, core: &mut Core) {
        let Some((&room, left_bytes)) = core.effects.room_left() else { return };
        let was_full = self.pressure.is_full.load(Relaxed);
        if left_bytes > 0 && !was_full {
            return;
        }
        let segment_bytes = room.segment_bytes as i64;
        self.pressure.is_tight.store(left_bytes + (room.reserve_bytes as i64) < segment_bytes * 3 / 2, Relaxed);
        // Going on for less than this would only fill the log with stops and starts.
        let is_full = left_bytes < segment_bytes / 4;
        if is_full == was_full {
            return;
        }
        self.pressure.is_full.store(is_full, Relaxed);
        if is_full {
            tracing::warn!("{}; senders wait until consumers or another program free space", core.effects.disk_full);
            self.ask_for_reserve();
        } else {
            core.effects.overdraft_bytes.set(0);
            tracing::info!("the space '{}' has room on its disk again", self.config.name);
        }
        core.set_disk_full(is_full.then(|| core.effects.disk_full.clone()));
    }

    pub(super) fn ask_for_reserve(&self) {
        self.pressure.wants_reserve.store(true, Relaxed);
        self.workers.janitor.ring();
    }

    /// The janitor's part.
    pub(super) fn replenish(&self, janitor: &mut Janitor, has_dropped: bool) {
        let is_wanted = self.pressure.wants_reserve.swap(false, Relaxed);
        if is_wanted || has_dropped || self.pressure.is_full.load(Relaxed) {
            match janitor.reserve() {
                Ok(room) => self.sync_soon(self.turn(|core| core.effects.room = Some(room))),
                Err(error) => tracing::warn!("{error}"),
            }
        }
    }
}
