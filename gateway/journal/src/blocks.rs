//! Memory that direct I/O accepts.

/// The unit of every read and write. No block that holds a confirmed record is ever written again.
pub const BLOCK_BYTES: usize = 4096;
pub(crate) const BLOCK: u64 = BLOCK_BYTES as u64;

pub(crate) fn block_floor(offset: u64) -> u64 {
    offset - offset % BLOCK
}

pub(crate) fn block_ceiling(offset: u64) -> u64 {
    offset.next_multiple_of(BLOCK)
}

/// A reusable buffer that starts on a block boundary: it takes one block too many, and skips to the boundary.
#[derive(Default)]
pub(crate) struct Blocks {
    memory: Vec<u8>,
    start: usize,
    len: usize,
}

impl Blocks {
    pub fn zeroed(len: usize) -> Blocks {
        let memory = vec![0; len + BLOCK_BYTES];
        let start = memory.as_ptr().addr().wrapping_neg() % BLOCK_BYTES;
        Blocks { memory, start, len }
    }

    /// Changes the length, leaving the contents unspecified. It allocates only to pass its greatest length so far.
    pub fn reset(&mut self, len: usize) -> &mut [u8] {
        if self.start + len > self.memory.len() {
            *self = Blocks::zeroed(len);
        }
        self.len = len;
        self
    }
}

impl std::ops::Deref for Blocks {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.memory[self.start..][..self.len]
    }
}

impl std::ops::DerefMut for Blocks {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.memory[self.start..][..self.len]
    }
}
