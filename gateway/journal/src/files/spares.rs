//! The files that hold space for segments to come.

use std::cmp::Reverse;
use std::fs::{self, OpenOptions};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use parking_lot::MutexGuard;

use super::segment::SegmentFile;
use super::{Files, SPARE, numbered, platform};
use crate::blocks::{Blocks, block_floor};
use crate::error::{Doing, Error};
use crate::storage::Segment;

/// This many dropped files are kept even if the reserve needs fewer, because they are written already.
const RECYCLED_SPARES: usize = 3;

/// A step of prewriting can hold up a batch behind it in the device, so it is small.
const STEP_BYTES: u64 = 1 << 20;

#[derive(Default)]
pub(super) struct Spares {
    pub files: Vec<Spare>,
    pub last_number: u32,
    /// How many make up the reserve.
    pub wanted: usize,
}

pub(super) struct Spare {
    pub path: PathBuf,
    pub prewritten_bytes: u64,
    /// The space that it has taken, written or not.
    pub held_bytes: u64,
}

impl Spare {
    pub fn measure(path: PathBuf) -> Result<Spare, Error> {
        let prewritten_bytes = block_floor(fs::metadata(&path).doing("measure", &path)?.len());
        Ok(Spare { prewritten_bytes, held_bytes: held_bytes(&path)?.max(prewritten_bytes), path })
    }

    pub fn delete(self) -> Result<(), Error> {
        match fs::remove_file(&self.path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.doing("remove", &self.path),
        }
    }
}

impl Spares {
    /// A name whose file does not exist yet.
    pub fn fresh(&mut self, folder: &Path) -> Spare {
        self.last_number = self.last_number.wrapping_add(1);
        Spare { path: numbered(folder, self.last_number, SPARE), prewritten_bytes: 0, held_bytes: 0 }
    }

    /// The best spare, or else a fresh name.
    pub fn take(&mut self, folder: &Path) -> Spare {
        self.sort();
        if self.files.is_empty() { self.fresh(folder) } else { self.files.remove(0) }
    }

    /// Gives back the worst, if there is now one too many.
    pub fn add(&mut self, spare: Spare) -> Option<Spare> {
        self.files.push(spare);
        self.sort();
        (self.files.len() > self.most()).then(|| self.files.pop()).flatten()
    }

    fn most(&self) -> usize {
        self.wanted.max(RECYCLED_SPARES)
    }

    /// Puts the best first.
    fn sort(&mut self) {
        self.files.sort_by_key(|spare| Reverse((spare.held_bytes, spare.prewritten_bytes)));
    }
}

impl Files {
    pub(super) fn write_spare(&self, spare: &Spare, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        let mut file = SegmentFile::open(platform::private_file().create(true), spare.path.clone(), self.try_direct)?;
        file.write(offset, bytes)?;
        file.sync()
    }

    /// Writes a little more of the best spare. True if it is still short of `bytes`.
    pub(super) fn prewrite_step(&self, bytes: u64) -> Result<bool, Error> {
        // The lock is held through the step, so that `create` waits for a half-made spare and does not start another.
        let mut spares = self.spares.lock();
        let mut spare = spares.take(&self.folder);
        let written = self.prewrite(&mut spare, bytes);
        let more = spare.prewritten_bytes < bytes;
        spares.files.push(spare);
        MutexGuard::unlock_fair(spares);
        written.map(|()| more)
    }

    fn prewrite(&self, spare: &mut Spare, bytes: u64) -> Result<(), Error> {
        let step = bytes.saturating_sub(spare.prewritten_bytes).min(STEP_BYTES);
        if step > 0 {
            self.write_spare(spare, spare.prewritten_bytes, &Blocks::zeroed(step as usize))?;
            spare.prewritten_bytes += step;
            spare.held_bytes = spare.held_bytes.max(spare.prewritten_bytes);
        }
        Ok(())
    }

    /// Takes one step towards having the wanted number of spares, each of `bytes`. False if there was none to take.
    pub(super) fn reserve_step(&self, bytes: u64) -> Result<bool, Error> {
        let mut spares = self.spares.lock();
        spares.sort();
        if spares.files.len() > spares.most() {
            let surplus = spares.files.pop();
            drop(spares);
            return surplus.map_or(Ok(()), Spare::delete).map(|()| true);
        }
        let whole = spares.files.iter().take_while(|spare| spare.held_bytes >= bytes).count();
        if whole >= spares.wanted {
            return Ok(false);
        }
        let mut spare =
            if whole < spares.files.len() { spares.files.remove(whole) } else { spares.fresh(&self.folder) };
        let grown = match self.allocate_if_free(platform::private_file().create(true), &spare.path, bytes) {
            Ok(false) => self.prewrite(&mut spare, bytes),
            allocated => allocated.map(|_| spare.held_bytes = bytes),
        };
        // A part of a new one would only pass for a segment's worth.
        if spare.held_bytes == 0 {
            spare.delete()?;
        } else {
            spares.files.push(spare);
        }
        MutexGuard::unlock_fair(spares);
        grown.map(|()| true)
    }

    /// An attempt that is bound to fail would still take the last free block from other programs while it lasted.
    pub(super) fn allocate_if_free(&self, options: &OpenOptions, path: &Path, bytes: u64) -> Result<bool, Error> {
        let lacking = bytes.saturating_sub(fs::metadata(path).as_ref().map_or(0, platform::allocated_bytes));
        if self.disk()?.is_some_and(|disk| disk.free_bytes < lacking) {
            return Err(Error::io("reserve space for", path, ErrorKind::StorageFull.into()));
        }
        allocate(options, path, bytes)
    }

    /// Repeats a step that is safe to repeat, and gives up the worst spare each time that it finds the disk full.
    pub(super) fn at_the_cost_of_spares<T>(&self, step: impl Fn() -> Result<T, Error>) -> Result<T, Error> {
        loop {
            let outcome = step();
            if !outcome.as_ref().is_err_and(Error::is_disk_full) {
                return outcome;
            }
            let mut spares = self.spares.lock();
            spares.sort();
            let Some(spare) = spares.files.pop() else { return outcome };
            spare.delete()?;
            // Some file systems hand freed space out again only once that is durable.
            self.sync_folder()?;
        }
    }
}

/// Takes space for the first `bytes` of a file. False where only writing can do that.
pub(super) fn allocate(options: &OpenOptions, path: &Path, bytes: u64) -> Result<bool, Error> {
    let file = options.open(path).doing("open", path)?;
    let before = platform::allocated_bytes(&file.metadata().doing("measure", path)?);
    Ok(before >= bytes || platform::allocate(&file, bytes).doing("reserve space for", path)?)
}

/// In whole steps, which leaves out the blocks that a file system adds for its own bookkeeping.
pub(super) fn held_bytes(path: &Path) -> Result<u64, Error> {
    let allocated = platform::allocated_bytes(&fs::metadata(path).doing("measure", path)?);
    Ok(allocated - allocated % STEP_BYTES)
}
