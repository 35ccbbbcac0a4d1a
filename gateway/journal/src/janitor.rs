//! The slow work on segments, away from the writer: dropping old ones, and reserving and prewriting new ones.

use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use crate::error::Error;
use crate::format::control::Manifest;
use crate::journal::Shared;
use crate::reserve::{Room, replenish};

/// The writer's request for prewritten space. It is only a hint: without the space, a file grows.
#[derive(Default)]
pub(crate) struct SpareOrder {
    /// The segment that the space is for, or 0.
    wanted: AtomicU32,
    /// The last segment for which the janitor has done what it can.
    served: AtomicU32,
}

impl SpareOrder {
    pub fn order(&self, segment: Option<u32>) {
        self.wanted.store(segment.unwrap_or(0), Ordering::Relaxed);
    }

    pub fn outstanding(&self) -> Option<u32> {
        Some(self.wanted.load(Ordering::Relaxed)).filter(|&wanted| wanted > self.served.load(Ordering::Relaxed))
    }
}

/// Frees and prepares space. Its calls wait for the disk, so give it a thread that nobody waits for.
pub struct Janitor {
    shared: Arc<Shared>,
    /// The oldest segment that is still in the storage. It trails the manifest's after a failed removal.
    next_to_remove: u32,
}

impl Janitor {
    pub(crate) fn new(shared: Arc<Shared>) -> Janitor {
        Janitor { next_to_remove: shared.oldest.load(Ordering::SeqCst), shared }
    }

    /// Drops every segment up to and including `segment`, atomically, but never the newest that has been written.
    /// Whatever replaces their records must be durable already. It needs no free space.
    pub fn drop_through(&mut self, segment: u32) -> Result<(), Error> {
        let shared = &*self.shared;
        let oldest = {
            let mut manifest = shared.manifest.lock();
            let before = manifest.get();
            let oldest = segment.saturating_add(1).clamp(before.oldest, before.newest);
            if oldest > before.oldest {
                manifest.set(Manifest { oldest, ..before })?;
            }
            oldest
        };
        shared.oldest.store(oldest, Ordering::SeqCst);
        shared.open_segments.close_before(oldest);
        while self.next_to_remove < oldest {
            // Stepping first leaves a segment that cannot be removed to the next start, and does not block the rest.
            self.next_to_remove += 1;
            shared.storage.remove(self.next_to_remove - 1, shared.options.largest_segment_bytes())?;
        }
        Ok(())
    }

    /// Takes one short step of prewriting the next segment, if that is wanted. True if there is more to do.
    ///
    /// A failure harms nothing and is not repeated for that segment.
    pub fn prepare(&mut self) -> Result<bool, Error> {
        let Some(segment) = self.shared.spare.outstanding() else { return Ok(false) };
        let more = self.shared.storage.prepare(self.shared.capacity_bytes(segment));
        if !matches!(more, Ok(true)) {
            self.shared.spare.served.store(segment, Ordering::Relaxed);
        }
        more
    }

    /// Brings the reserve to the size that the journal's use calls for, as far as there is space, and says how much
    /// room that leaves. A full disk is no error.
    pub fn reserve(&mut self) -> Result<Room, Error> {
        replenish(&self.shared)
    }

    pub fn oldest_segment(&self) -> u32 {
        self.shared.oldest.load(Ordering::SeqCst)
    }
}
