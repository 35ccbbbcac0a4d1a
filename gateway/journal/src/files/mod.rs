//! Storage in a folder.
//!
//! A segment's file is born as a spare, takes its name by a rename, and may become a spare again when it is dropped.
//! Overwriting a file changes no metadata, so its sync is about twice as fast as that of a file that grows.

pub(crate) mod platform;
mod segment;
mod spares;

use std::fs::{self, File, TryLockError};
use std::io::Write;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;

use crate::error::{Doing, Error};
use crate::manifest::MANIFEST;
use crate::storage::{Segment, Stock, Storage};
use segment::SegmentFile;
use spares::{Spare, Spares, allocate, held_bytes};

const MANIFEST_NAME: &str = "manifest";
const SEGMENT: &str = "segment";
const SPARE: &str = "spare";

/// A segment that outgrows its space takes this much at a time.
const GROWTH_STEP_BYTES: u64 = 1 << 20;

/// A data folder, held against every other owner, in this process or another, until this value is dropped.
pub struct Files {
    folder: PathBuf,
    lock: File,
    spares: Mutex<Spares>,
    try_direct: bool,
}

impl Files {
    /// Makes the folder if it is missing, for its owner alone, and locks it.
    pub fn open(dir: &Path) -> Result<Files, Error> {
        let folder = std::path::absolute(dir).doing("find the folder", dir)?;
        platform::create_private_folder(&folder).doing("make the folder", &folder)?;
        let lock_path = folder.join("lock");
        let lock = platform::private_file().create(true).open(&lock_path).doing("open", &lock_path)?;
        match lock.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => return Err(Error::Locked { folder }),
            Err(TryLockError::Error(error)) => return Err(Error::io("lock", &lock_path, error)),
        }
        let mut files = Files { folder, lock, spares: Mutex::default(), try_direct: true };
        // The last owner may have been killed between a rename and its sync.
        files.sync_folder()?;
        for number in files.numbers(SPARE)? {
            let path = numbered(&files.folder, number, SPARE);
            let spares = files.spares.get_mut();
            spares.last_number = spares.last_number.max(number);
            spares.files.push(Spare::measure(path)?);
        }
        Ok(files)
    }

    /// As [`Files::open`], for tools: it makes nothing in a folder that is missing or holds no journal.
    pub fn open_existing(dir: &Path) -> Result<Files, Error> {
        let file = dir.join(MANIFEST_NAME);
        let exists = |path: &Path| path.try_exists().doing("look for", path);
        if exists(&file)? || exists(dir)? && !numbers_in(dir, SEGMENT)?.is_empty() {
            Files::open(dir)
        } else {
            Err(Error::NoJournal { file })
        }
    }

    /// The size of the file system that holds the folder, where the operating system tells.
    pub fn disk_bytes(&self) -> Result<Option<u64>, Error> {
        Ok(self.disk()?.map(|disk| disk.total_bytes))
    }

    fn disk(&self) -> Result<Option<platform::Disk>, Error> {
        platform::disk(&self.lock).doing("measure the disk of", &self.folder)
    }

    fn numbers(&self, extension: &str) -> Result<Vec<u32>, Error> {
        numbers_in(&self.folder, extension)
    }

    fn sync_folder(&self) -> Result<(), Error> {
        platform::sync_folder(&self.folder).doing("sync the folder", &self.folder)
    }

    fn rename(&self, from: &Path, to: &Path) -> Result<(), Error> {
        // The new name may need a new block in the folder.
        self.at_the_cost_of_spares(|| fs::rename(from, to).doing("rename", from))?;
        self.sync_folder()
    }
}

impl Drop for Files {
    fn drop(&mut self) {
        // Closing is not enough while a child process, between fork and exec, shares the descriptor.
        if let Err(error) = self.lock.unlock() {
            tracing::debug!(folder = %self.folder.display(), %error, "left the unlocking to the file's close");
        }
    }
}

impl Storage for Files {
    fn list(&self) -> Result<Vec<u32>, Error> {
        let mut segments = self.numbers(SEGMENT)?;
        let manifest = self.path(MANIFEST);
        if manifest.try_exists().doing("look for", &manifest)? {
            segments.push(MANIFEST);
        }
        Ok(segments)
    }

    fn create(&self, segment: u32, contents: &[u8]) -> Result<(), Error> {
        let choose = if segment == MANIFEST { Spares::fresh } else { Spares::take };
        let spare = choose(&mut self.spares.lock(), &self.folder);
        self.write_spare(&spare, 0, contents)?;
        self.rename(&spare.path, &self.path(segment))
    }

    fn open(&self, segment: u32) -> Result<Box<dyn Segment>, Error> {
        Ok(Box::new(SegmentFile::open(&platform::private_file(), self.path(segment), self.try_direct)?))
    }

    fn remove(&self, segment: u32, reusable_bytes: u64) -> Result<(), Error> {
        let path = self.path(segment);
        let retired = Spare::measure(path.clone())?;
        if retired.prewritten_bytes > reusable_bytes {
            fs::remove_file(&path).doing("remove", &path)?;
            return self.sync_folder();
        }
        let spare = Spare { path: self.spares.lock().fresh(&self.folder).path, ..retired };
        self.rename(&path, &spare.path)?;
        // It is written already, so it is worth more than one that only holds space.
        let surplus = self.spares.lock().add(spare);
        surplus.map_or(Ok(()), |worst| worst.delete().and_then(|()| self.sync_folder()))
    }

    fn prepare(&self, bytes: u64) -> Result<bool, Error> {
        self.prewrite_step(bytes)
    }

    fn make_room(&self, segment: u32, bytes: u64) -> Result<u64, Error> {
        let path = self.path(segment);
        let wanted = bytes.next_multiple_of(GROWTH_STEP_BYTES);
        let is_held = self.at_the_cost_of_spares(|| allocate(&platform::private_file(), &path, wanted))?;
        Ok(if is_held { held_bytes(&path)?.max(wanted) } else { u64::MAX })
    }

    fn reserve(&self, newest: u32, newest_bytes: u64, spares: usize, spare_bytes: u64) -> Result<(), Error> {
        self.spares.lock().wanted = spares;
        self.allocate_if_free(&platform::private_file(), &self.path(newest), newest_bytes)?;
        while self.reserve_step(spare_bytes)? {}
        Ok(())
    }

    fn stock(&self, newest: u32) -> Result<Stock, Error> {
        Ok(Stock {
            newest_bytes: held_bytes(&self.path(newest))?,
            spare_bytes: self.spares.lock().files.iter().map(|spare| spare.held_bytes).collect(),
            free_bytes: self.disk()?.map(|disk| disk.free_bytes),
        })
    }

    fn set_aside(&self, name: &str, contents: &[u8]) -> Result<PathBuf, Error> {
        let folder = self.folder.join("aside");
        platform::create_private_folder(&folder).doing("make the folder", &folder)?;
        let (partial, path) = (folder.join("partial"), folder.join(name));
        let saved = platform::private_file().create(true).truncate(true).open(&partial).and_then(|mut file| {
            file.write_all(contents)?;
            file.sync_all()?;
            fs::rename(&partial, &path)?;
            platform::sync_folder(&folder)
        });
        if saved.is_err() {
            // Half a copy must not take the last of a full disk. The first error is the one to report.
            let _ = fs::remove_file(&partial);
        }
        saved.doing("write", &path).map(|()| path)
    }

    fn path(&self, segment: u32) -> PathBuf {
        if segment == MANIFEST { self.folder.join(MANIFEST_NAME) } else { numbered(&self.folder, segment, SEGMENT) }
    }
}

fn numbered(folder: &Path, number: u32, extension: &str) -> PathBuf {
    folder.join(format!("{number:010}.{extension}"))
}

/// The numbers of the files that `numbered` could have named. Any other file is somebody else's.
fn numbers_in(folder: &Path, extension: &str) -> Result<Vec<u32>, Error> {
    let mut numbers = Vec::new();
    for entry in fs::read_dir(folder).doing("list", folder)? {
        let path = entry.doing("list", folder)?.path();
        let number = path.file_stem().and_then(|stem| stem.to_str()?.parse().ok());
        numbers.extend(number.filter(|&number| number > 0 && path == numbered(folder, number, extension)));
    }
    Ok(numbers)
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use super::*;
    use crate::{Journal, Options};

    #[test]
    fn buffered_and_direct_files_read_each_others_records() {
        let folder = tempfile::tempdir().unwrap();
        let mut written = Vec::new();
        for round in 0..6u8 {
            let mut files = Files::open(folder.path()).unwrap();
            files.try_direct = round % 2 == 0;
            let mut replayed = Vec::new();
            let mut journal = Journal::open(Arc::new(files), Options { segment_bytes: 32 << 10 }, |record| {
                replayed.push((record.address, record.payload_len));
                Ok(())
            })
            .unwrap();
            let payloads: Vec<_> = journal.reader.read(&replayed).into_iter().map(Result::unwrap).collect();
            assert_eq!(payloads, written);

            written.push(Arc::from(vec![round; 7000]));
            journal.appender.append(b"meta", written.last().cloned());
            journal.writer.write(journal.appender.take_batch().unwrap()).unwrap();
        }
    }
}
