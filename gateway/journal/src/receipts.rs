//! Small notes that outlive the process, though not a power cut, at the cost of one unsynced write.
//!
//! ```text
//! slot:  | receipt 16 | sequence 8 | zeros 4 | CRC of the store id and all before it 4 |
//! ```

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use bytes::{Buf, BufMut};

use crate::error::{Doing, Error};
use crate::files::platform;
use crate::format::StoreId;

const SLOT_BYTES: usize = 32;
const CHECKED_BYTES: usize = SLOT_BYTES - 4;
const RING_BYTES: usize = Receipts::CAPACITY * SLOT_BYTES;

/// A ring of the latest [`Receipts::CAPACITY`] receipts.
///
/// A receipt is returned by every start until it is overwritten, so applying it again must be harmless. Its meaning
/// must be in the journal before `CAPACITY` more are written.
pub struct Receipts {
    file: File,
    path: PathBuf,
    /// Seeds each checksum, so that another store's receipts fail theirs.
    seed: u32,
    next_sequence: u64,
    slots: Vec<u8>,
}

impl Receipts {
    pub const CAPACITY: usize = 4096;

    /// Opens the ring in a folder that the caller holds through [`Files`](crate::Files), and returns the intact
    /// receipts of `store`, oldest first.
    pub fn open(dir: &Path, store: StoreId) -> Result<(Receipts, Vec<[u8; 16]>), Error> {
        let path = dir.join("receipts");
        let file = platform::private_file().create(true).open(&path).doing("open", &path)?;
        let mut ring = Vec::with_capacity(RING_BYTES);
        (&file).take(RING_BYTES as u64).read_to_end(&mut ring).doing("read", &path)?;
        // Taking all its space now keeps it working when the disk is full.
        platform::write_all_at(&file, ring.len() as u64, &vec![0; RING_BYTES - ring.len()]).doing("write", &path)?;

        let seed = crc32fast::hash(&store.0);
        let mut found: Vec<_> = ring.chunks_exact(SLOT_BYTES).filter_map(|slot| decode(seed, slot)).collect();
        found.sort_unstable();
        let next_sequence = found.last().map_or(0, |(sequence, _)| sequence.wrapping_add(1));
        let receipts = found.into_iter().map(|(_, receipt)| receipt).collect();
        Ok((Receipts { file, path, seed, next_sequence, slots: Vec::new() }, receipts))
    }

    /// Hands at most [`Receipts::CAPACITY`] receipts to the operating system: one write, or two where the ring wraps.
    pub fn write(&mut self, receipts: &[[u8; 16]]) -> Result<(), Error> {
        if receipts.len() > Receipts::CAPACITY {
            let reason = format!("{} receipts at once, where the ring holds {}", receipts.len(), Receipts::CAPACITY);
            return Err(Error::io("write", &self.path, io::Error::new(io::ErrorKind::InvalidInput, reason)));
        }
        let offset = (self.next_sequence % Receipts::CAPACITY as u64) as usize * SLOT_BYTES;
        self.slots.clear();
        for receipt in receipts {
            let start = self.slots.len();
            self.slots.put_slice(receipt);
            self.slots.put_u64_le(self.next_sequence);
            self.slots.put_u32_le(0);
            self.slots.put_u32_le(crc(self.seed, &self.slots[start..]));
            self.next_sequence = self.next_sequence.wrapping_add(1);
        }
        let (before_wrap, after_wrap) = self.slots.split_at(self.slots.len().min(RING_BYTES - offset));
        platform::write_all_at(&self.file, offset as u64, before_wrap)
            .and_then(|()| platform::write_all_at(&self.file, 0, after_wrap))
            .doing("write", &self.path)
    }
}

fn decode(seed: u32, slot: &[u8]) -> Option<(u64, [u8; 16])> {
    let (checked, mut stored_crc) = slot.split_at(CHECKED_BYTES);
    let (receipt, mut rest) = checked.split_first_chunk()?;
    (crc(seed, checked) == stored_crc.get_u32_le()).then(|| (rest.get_u64_le(), *receipt))
}

fn crc(seed: u32, bytes: &[u8]) -> u32 {
    let mut checksum = crc32fast::Hasher::new_with_initial(seed);
    checksum.update(bytes);
    checksum.finalize()
}
