//! The space that is kept so that a journal on a full disk can still be drained.
//!
//! It is kept as spare files, each the size of a segment. A spare becomes a segment by a rename, and a dropped segment
//! becomes a spare again, so no other program gets a chance at the space in between.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::Error;
use crate::journal::Shared;
use crate::storage::Stock;

/// One to copy the oldest segment's survivors into, and one for all that is appended meanwhile.
const LEAST_SPARES: u64 = 2;
/// Compaction lets garbage grow by a quarter before it starts, even on a full disk.
const SEGMENTS_PER_SPARE: u64 = 4;
/// Stands for free space that is not known, until a reservation fails.
const PLENTY_BYTES: u64 = 1 << 60;

/// How much can be appended without taking from the reserve, for [`Appender::room_bytes`](crate::Appender::room_bytes).
#[derive(Clone, Copy, Debug)]
pub struct Room {
    /// `bytes` counts from the start of this segment.
    pub(crate) segment: u32,
    pub(crate) bytes: i64,
    /// The size of the reserve when it is whole. The room can fall this far below zero before a write fails.
    pub reserve_bytes: u64,
    /// The size of the spares that make it up.
    pub segment_bytes: u64,
}

/// What the writer, the appender and the janitor tell each other about the reserve.
#[derive(Default)]
pub(crate) struct Reserve {
    /// Where the writer is, in halves of a segment.
    half: AtomicU64,
    /// Where it was when the reserve was last looked at.
    served_half: AtomicU64,
    /// The size past which segments must not grow, because a reserve of larger ones cannot be had. 0 if there is none.
    limit_bytes: AtomicU64,
}

impl Reserve {
    pub fn note(&self, segment: u32, half_full: bool) {
        self.half.store(2 * u64::from(segment) + u64::from(half_full), Relaxed);
    }

    pub fn is_outdated(&self) -> bool {
        self.half.load(Relaxed) != self.served_half.load(Relaxed)
    }

    pub fn limit(&self, capacity_bytes: u64) -> u64 {
        match self.limit_bytes.load(Relaxed) {
            0 => capacity_bytes,
            limit_bytes => limit_bytes.min(capacity_bytes),
        }
    }
}

pub(crate) fn replenish(shared: &Shared) -> Result<Room, Error> {
    let Shared { storage, options, reserve, .. } = shared;
    let half = reserve.half.load(Relaxed);
    reserve.served_half.store(half, Relaxed);
    let manifest = shared.manifest.lock().get();
    let newest = manifest.newest;
    let spares = LEAST_SPARES + u64::from(newest - manifest.oldest).div_ceil(SEGMENTS_PER_SPARE);

    // Segments grow only if the reserve can grow with them.
    let stock = storage.stock(newest)?;
    let planned_bytes = options.capacity_bytes(newest.max(half.div_ceil(2) as u32));
    let largest_held = stock.spare_bytes.iter().copied().max().unwrap_or(stock.newest_bytes);
    let held_size = (1 << largest_held.max(1).ilog2()).clamp(options.capacity_bytes(1), planned_bytes);
    let can_grow = available_bytes(&stock) >= (spares + 1) * planned_bytes;
    let segment_bytes = if can_grow { planned_bytes } else { held_size };
    reserve.limit_bytes.store(if can_grow { 0 } else { held_size }, Relaxed);

    let reserved = storage.reserve(newest, shared.capacity_bytes(newest), spares as usize, segment_bytes);
    // Another segment may have taken a spare by now. Counting from the earlier one then errs on the safe side.
    let mut stock = storage.stock(newest)?;
    match reserved {
        // The free space that a file system states takes no account of a quota.
        Err(error) if error.is_disk_full() => {
            stock.free_bytes = Some(0);
            reserve.limit_bytes.store(held_size, Relaxed);
        }
        other => other?,
    }
    let reserve_bytes = spares * segment_bytes;
    let surplus = available_bytes(&stock) as i64 - reserve_bytes as i64;
    // The reserve will take its share of any surplus.
    let surplus = surplus - surplus.max(0) / (SEGMENTS_PER_SPARE as i64 + 1);
    let bytes = surplus + stock.newest_bytes.min(shared.capacity_bytes(newest)) as i64;
    Ok(Room { segment: newest, bytes, reserve_bytes, segment_bytes })
}

/// What segments after the newest could take.
fn available_bytes(stock: &Stock) -> u64 {
    stock.spare_bytes.iter().sum::<u64>() + stock.free_bytes.unwrap_or(PLENTY_BYTES).min(PLENTY_BYTES)
}
