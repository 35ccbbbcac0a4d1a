//! The delivery horizon: how far a queue's deliveries may have gone when the broker crashed.
//!
//! It is journaled ahead of dispatch, in blocks, so that no delivery costs a write.

use postern_protocol::Tag;
use smallvec::SmallVec;

use crate::queue::QueueKey;
use crate::record::Record;
use crate::{Core, Effects};

const BLOCK_MESSAGES: usize = 1024;
/// A queue keeps its horizons this long after its last consumer, in case another comes.
pub const LINGER_MS: u64 = 1000;

#[derive(Default)]
pub struct Horizons {
    lanes: SmallVec<[Horizon; 1]>,
    pub clear_at_ms: Option<u64>,
}

/// For one rank.
struct Horizon {
    /// Tags below this may go out.
    synced: Tag,
    written: Tag,
    /// The log position of `written`.
    position: u64,
    /// Reaching this starts the next block.
    renew_at: Tag,
}

impl Horizons {
    pub fn written(&self) -> impl Iterator<Item = Tag> {
        self.lanes.iter().map(|horizon| horizon.written)
    }
}

impl<E: Effects> Core<E> {
    /// Says whether a journaled message may go out now. If not, it may after the next sync.
    pub(crate) fn pass_horizon(&mut self, key: QueueKey, tag: Tag) -> bool {
        let queue = &mut self.queues[key];
        let lanes = &mut queue.horizons.lanes;
        let index = lanes.iter().position(|horizon| horizon.written.lane() == tag.lane()).unwrap_or_else(|| {
            let start = tag.with_sequence(0);
            lanes.push(Horizon { synced: start, written: start, position: 0, renew_at: start });
            lanes.len() - 1
        });
        let horizon = &mut lanes[index];
        if self.log.is_synced(horizon.position) {
            horizon.synced = horizon.written;
        }
        if tag >= horizon.renew_at {
            let mut ahead = queue.backlog.between(tag, tag.lane_end(), None).map(|(tag, _)| tag);
            let unsent = |count: usize| tag.with_sequence(self.log.next_sequence + count as u64);
            horizon.renew_at = ahead.nth(BLOCK_MESSAGES / 2).unwrap_or(unsent(BLOCK_MESSAGES / 2));
            horizon.written = horizon.written.max(ahead.nth(BLOCK_MESSAGES / 2).unwrap_or(unsent(BLOCK_MESSAGES)));
            self.log.add(&Record::Horizon { queue: queue.id, tag: horizon.written });
            horizon.position = self.log.hurry();
        }
        tag < horizon.synced
    }

    /// Lets the horizon share the sync of a message that will probably go straight out.
    pub(crate) fn prepare_horizon(&mut self, key: QueueKey, tag: Tag) {
        let queue = &self.queues[key];
        if !queue.rotation.is_empty() && queue.backlog.ready_count() < BLOCK_MESSAGES / 2 {
            self.pass_horizon(key, tag);
        }
    }

    /// Withdraws the horizons of a queue that has nothing out, so that a crash flags nothing.
    pub(crate) fn clear_horizons(&mut self, key: QueueKey) {
        let queue = &mut self.queues[key];
        queue.horizons.clear_at_ms = None;
        if queue.consumers.is_empty() && queue.unacknowledged == 0 && !queue.horizons.lanes.is_empty() {
            queue.horizons.lanes.clear();
            self.log.add(&Record::ClearHorizons { queue: queue.id });
        }
    }
}
