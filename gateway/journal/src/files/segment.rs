//! One open file.

use std::fs::{File, OpenOptions};
use std::io;
use std::path::PathBuf;

use super::platform;
use crate::blocks::BLOCK_BYTES;
use crate::error::{Doing, Error};
use crate::storage::Segment;

/// Reads are direct whenever writes are: cached pages would have to be thrown out again by each write.
pub(super) struct SegmentFile {
    file: File,
    path: PathBuf,
    direct: bool,
    unsynced: bool,
}

impl SegmentFile {
    pub fn open(options: &OpenOptions, path: PathBuf, try_direct: bool) -> Result<SegmentFile, Error> {
        let direct_file = if try_direct { platform::open_direct(options, &path).doing("open", &path)? } else { None };
        let direct = direct_file.is_some();
        let file = direct_file.map_or_else(|| options.open(&path), Ok).doing("open", &path)?;
        Ok(SegmentFile { file, path, direct, unsynced: true })
    }
}

impl Segment for SegmentFile {
    fn size_bytes(&self) -> Result<u64, Error> {
        Ok(self.file.metadata().doing("measure", &self.path)?.len())
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        let mut filled = 0;
        // A direct read that stops inside a block has met the end, and could not go on from there anyway.
        while filled < buffer.len() && (!self.direct || filled.is_multiple_of(BLOCK_BYTES)) {
            match platform::read_at(&self.file, offset + filled as u64, &mut buffer[filled..]) {
                Ok(0) => break,
                Ok(count) => filled += count,
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(Error::io("read", &self.path, error)),
            }
        }
        buffer[filled..].fill(0);
        Ok(())
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.unsynced |= !self.direct;
        platform::write_all_at(&self.file, offset, bytes).doing("write", &self.path)
    }

    fn sync(&mut self) -> Result<(), Error> {
        if self.unsynced {
            self.file
                .sync_data()
                .inspect_err(|_| platform::forget_cached_pages(&self.file))
                .doing("sync", &self.path)?;
            self.unsynced = false;
        }
        Ok(())
    }
}
