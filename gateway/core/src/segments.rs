//! How much of each journal segment is still needed.

use std::collections::VecDeque;

use crate::store::Slot;

pub fn segment_of(address: u64) -> u32 {
    (address >> 32) as u32
}

#[derive(Default)]
pub struct Segment {
    bytes: u64,
    pub live_bytes: u64,
    /// Every slot that was ever placed here. One is still here only if its address says so.
    pub slots: Vec<Slot>,
}

/// The segments that have not been retired, oldest first.
#[derive(Default)]
pub struct Segments {
    oldest: u32,
    all: VecDeque<Segment>,
    pub bytes: u64,
    pub live_bytes: u64,
}

impl Segments {
    /// The segment of the last record. The next one goes there or later.
    pub fn newest(&self) -> u32 {
        (self.oldest + self.all.len() as u32).max(2) - 1
    }

    /// The oldest segment, unless it is still being written.
    pub fn oldest_sealed(&self) -> Option<(u32, &Segment)> {
        self.all.front().filter(|_| self.all.len() > 1).map(|segment| (self.oldest, segment))
    }

    pub fn retire_oldest(&mut self) {
        if let Some(segment) = self.all.pop_front() {
            self.oldest += 1;
            self.bytes -= segment.bytes;
            self.live_bytes -= segment.live_bytes;
        }
    }

    /// Notes a record of this length, live or not.
    pub fn extend(&mut self, address: u64, length: usize) {
        if self.all.is_empty() {
            self.oldest = segment_of(address);
        }
        let index = (segment_of(address) - self.oldest) as usize;
        if self.all.len() <= index {
            self.all.resize_with(index + 1, Segment::default);
        }
        let growth = (u64::from(address as u32) + length as u64).saturating_sub(self.all[index].bytes);
        self.all[index].bytes += growth;
        self.bytes += growth;
    }

    fn get_mut(&mut self, segment: u32) -> Option<&mut Segment> {
        self.all.get_mut(segment.checked_sub(self.oldest)? as usize)
    }

    pub fn occupy(&mut self, address: u64, bytes: u64, slot: Slot) {
        self.add_live(segment_of(address), bytes as i64);
        if let Some(segment) = self.get_mut(segment_of(address)) {
            segment.slots.push(slot);
        }
    }

    pub fn vacate(&mut self, address: u64, bytes: u64) {
        self.add_live(segment_of(address), -(bytes as i64));
    }

    /// Does nothing for a segment that is retired, or for segment 0, which stands for none.
    pub fn add_live(&mut self, segment: u32, bytes: i64) {
        if let Some(segment) = self.get_mut(segment) {
            segment.live_bytes = segment.live_bytes.saturating_add_signed(bytes);
            self.live_bytes = self.live_bytes.saturating_add_signed(bytes);
        }
    }
}
