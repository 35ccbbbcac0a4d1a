//! What the journal needs from the place where it is kept.

use std::io;
use std::path::PathBuf;

use crate::error::{Damage, Doing, Error};

/// Numbered byte arrays that one owner has to itself. Number 0 holds the manifest; the rest hold records.
///
/// Every offset, length and memory address that the journal passes for a segment's contents is a multiple of
/// [`BLOCK_BYTES`](crate::BLOCK_BYTES).
pub trait Storage: Send + Sync {
    /// The segments that exist, in any order.
    fn list(&self) -> Result<Vec<u32>, Error>;

    /// Makes or replaces a segment, atomically and durably. Anything may follow `contents`, such as an earlier life.
    fn create(&self, segment: u32, contents: &[u8]) -> Result<(), Error>;

    fn open(&self, segment: u32) -> Result<Box<dyn Segment>, Error>;

    /// Removes a segment durably. If it is no longer than `reusable_bytes`, its space may be kept for a later `create`.
    fn remove(&self, segment: u32, reusable_bytes: u64) -> Result<(), Error>;

    /// Takes one short step towards having `bytes` of space ready for the next `create`. True if more steps remain.
    fn prepare(&self, _bytes: u64) -> Result<bool, Error> {
        Ok(false)
    }

    /// Sees to it that a segment can be written up to `bytes`, at the cost of spares if there is no other space.
    /// Returns how far it can be written now.
    fn make_room(&self, _segment: u32, _bytes: u64) -> Result<u64, Error> {
        Ok(u64::MAX)
    }

    /// Holds `newest_bytes` for the newest segment, and `spares` times `spare_bytes` for those to come, where nobody
    /// else can take them. It keeps what it got if the rest is not to be had.
    fn reserve(&self, _newest: u32, _newest_bytes: u64, _spares: usize, _spare_bytes: u64) -> Result<(), Error> {
        Ok(())
    }

    fn stock(&self, _newest: u32) -> Result<Stock, Error> {
        Ok(Stock { newest_bytes: 0, spare_bytes: Vec::new(), free_bytes: None })
    }

    /// Durably keeps bytes for an operator to look at, and says where. The journal never reads them.
    fn set_aside(&self, name: &str, contents: &[u8]) -> Result<PathBuf, Error>;

    /// What errors and logs call a segment.
    fn path(&self, segment: u32) -> PathBuf;
}

/// The space that a storage holds for records to come, and what more it could take.
pub struct Stock {
    /// All that the newest segment holds, written or not.
    pub newest_bytes: u64,
    pub spare_bytes: Vec<u64>,
    /// None if that is not known.
    pub free_bytes: Option<u64>,
}

/// An open segment. The journal writes through one handle at a time, and reads through others meanwhile.
pub trait Segment: Send + Sync {
    fn size_bytes(&self) -> Result<u64, Error>;

    /// Fills `buffer`, with zeros where it reaches past the end.
    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error>;

    /// Until `sync` returns, a power cut may leave any mixture of old, new and garbled sectors in the written range.
    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error>;

    /// Makes durable what this handle wrote, and whatever the segment held when the handle was opened.
    fn sync(&mut self) -> Result<(), Error>;
}

impl dyn Storage + '_ {
    pub(crate) fn damaged(&self, segment: u32, offset: u64, what: Damage) -> Error {
        Error::Damaged { file: self.path(segment), offset, what }
    }

    /// Secret random bytes to write in `segment`.
    pub(crate) fn random<const N: usize>(&self, segment: u32) -> Result<[u8; N], Error> {
        let mut bytes = [0; N];
        getrandom::fill(&mut bytes)
            .map_err(|error| io::Error::other(error.to_string()))
            .doing("get random bytes for", &self.path(segment))?;
        Ok(bytes)
    }

    /// Sets a copy aside under a name that only the same bytes would get, so that a repeat adds and replaces nothing.
    pub(crate) fn keep(&self, kind: &str, segment: u32, offset: u64, contents: &[u8]) -> Result<PathBuf, Error> {
        self.set_aside(&format!("{segment:010}-{offset}-{:08x}.{kind}", crc32fast::hash(contents)), contents)
    }
}
