//! Frames on their way to the broker, and those kept in case a link breaks.

use std::collections::VecDeque;
use std::task::Waker;

use postern_protocol::{Command, Request, frame};

use super::Machine;

/// Once this much is kept, the broker is asked how much of it is safe.
const KEPT_BYTES: usize = 256 << 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Keep {
    /// Until it is safe, to be sent again if a link breaks first.
    ForReplay,
    /// It belongs to this link alone.
    No,
}

#[derive(Default)]
pub struct Outbound {
    pub frames: Vec<u8>,
    last_number: u64,
    /// Bytes given to the link, and bytes that have left the process.
    taken_bytes: u64,
    written_bytes: u64,
    pub is_urgent: bool,
    pub is_up: bool,
    /// Those that wait for `written_bytes` to grow.
    pub write_waiters: Vec<Waker>,
    pub resumable: bool,
    kept: Vec<u8>,
    /// Older kept frames, each lot with the number of the `Ping` that followed it.
    kept_lots: VecDeque<(u64, Vec<u8>)>,
    spare_lot: Vec<u8>,
}

impl Outbound {
    pub fn new(resumable: bool) -> Self {
        Self { resumable, ..Self::default() }
    }

    pub fn next_number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    /// Queues a frame whose payload `fill` appends.
    #[inline]
    pub fn put(&mut self, number: u64, command: Command<'_>, keep: Keep, fill: impl FnOnce(&mut Vec<u8>)) {
        let start = frame::begin(&mut self.frames, &Request { number, command });
        fill(&mut self.frames);
        frame::end(&mut self.frames, start);
        if keep == Keep::ForReplay && self.resumable {
            self.kept.extend_from_slice(&self.frames[start..]);
        }
        if !self.is_up {
            self.frames.truncate(start);
        }
    }

    /// Queues a command that has no answer, and returns its number.
    pub fn tell(&mut self, command: Command<'_>, keep: Keep, payload: &[u8]) -> u64 {
        let number = self.next_number();
        self.put(number, command, keep, |out| out.extend_from_slice(payload));
        number
    }

    /// Where the last queued frame ends, in the terms of [`Self::has_written`].
    pub fn end_bytes(&self) -> u64 {
        self.taken_bytes + self.frames.len() as u64
    }

    pub fn has_written(&self, bytes: u64) -> bool {
        self.written_bytes >= bytes
    }

    pub fn has_kept(&self) -> bool {
        !self.kept.is_empty() || !self.kept_lots.is_empty()
    }

    pub fn seal_lot(&mut self, ping: u64) {
        if !self.kept.is_empty() {
            self.kept_lots.push_back((ping, std::mem::replace(&mut self.kept, std::mem::take(&mut self.spare_lot))));
        }
    }

    pub fn forget_through(&mut self, safe_through: u64) {
        while self.kept_lots.front().is_some_and(|(ping, _)| *ping <= safe_through) {
            self.spare_lot = self.kept_lots.pop_front().map(|(_, lot)| lot).unwrap_or_default();
            self.spare_lot.clear();
        }
    }

    /// Takes all kept frames, in order.
    pub fn take_kept(&mut self) -> Vec<u8> {
        let mut all: Vec<u8> = self.kept_lots.drain(..).flat_map(|(_, lot)| lot).collect();
        all.append(&mut self.kept);
        all
    }

    /// Drops what was meant for a link that is gone.
    pub fn cut(&mut self) {
        self.taken_bytes = self.end_bytes();
        (self.written_bytes, self.frames, self.is_up, self.is_urgent) = (self.taken_bytes, Vec::new(), false, false);
    }

    pub fn abandon(&mut self) {
        self.cut();
        self.take_kept();
        self.resumable = false;
    }

    pub fn shrink(&mut self) {
        self.spare_lot = Vec::new();
        self.frames.shrink_to_fit();
        self.kept.shrink_to_fit();
    }
}

impl Machine {
    /// Whether there is something to write that somebody waits for.
    pub fn is_urgent(&self) -> bool {
        self.outbound.is_urgent
    }

    /// The frames that are queued. Acknowledgements and credit that can wait are not among them yet.
    pub fn queued_bytes(&self) -> usize {
        self.outbound.frames.len()
    }

    pub fn has_output(&self) -> bool {
        !self.outbound.frames.is_empty() || !self.owing.is_empty()
    }

    /// Moves all that there is to write into `empty`.
    pub fn take_output(&mut self, empty: &mut Vec<u8>) {
        self.pay_owing();
        if self.outbound.kept.len() > KEPT_BYTES {
            self.ping();
        }
        self.outbound.taken_bytes = self.outbound.end_bytes();
        self.outbound.is_urgent = false;
        std::mem::swap(&mut self.outbound.frames, empty);
    }

    /// Notes that this much more of the output has left the process.
    pub fn wrote(&mut self, bytes: usize) {
        self.outbound.written_bytes += bytes as u64;
        self.wakers.append(&mut self.outbound.write_waiters);
    }
}
