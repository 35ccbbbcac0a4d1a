//! The manifest's file: two copies, overwritten one after the other, so that it changes atomically on a full disk too.

use crate::blocks::{BLOCK, BLOCK_BYTES, Blocks};
use crate::error::{Damage, Error};
use crate::format::control::{Control, Manifest};
use crate::storage::{Segment, Storage};

/// The manifest's number in a [`Storage`].
pub(crate) const MANIFEST: u32 = 0;

pub(crate) struct ManifestFile {
    file: Box<dyn Segment>,
    current: Manifest,
    /// The offset of a copy that differs from `current`.
    stale_copy: Option<u64>,
    /// After a failure one copy may be garbage, so writing the other could leave none.
    failure: Option<Error>,
}

impl ManifestFile {
    pub fn create(storage: &dyn Storage, manifest: Manifest) -> Result<(), Error> {
        let mut copies = Blocks::zeroed(2 * BLOCK_BYTES);
        copies.chunks_mut(BLOCK_BYTES).for_each(|copy| manifest.encode(copy));
        storage.create(MANIFEST, &copies)
    }

    /// Reads it, and changes nothing.
    pub fn open(storage: &dyn Storage) -> Result<ManifestFile, Error> {
        let file = storage.open(MANIFEST)?;
        let mut copies = Blocks::zeroed(2 * BLOCK_BYTES);
        file.read(0, &mut copies)?;
        let decode = |copy| {
            let manifest = Manifest::decode(copy, storage, MANIFEST)?;
            Ok::<_, Error>(manifest.filter(|it| 0 < it.oldest && it.oldest <= it.newest && it.newest < u32::MAX))
        };
        // The first copy is written first, so it is never the older.
        let (current, stale_copy) = match (decode(&copies)?, decode(&copies[BLOCK_BYTES..])?) {
            (Some(first), second) => (first, (second != Some(first)).then_some(BLOCK)),
            (None, Some(second)) => (second, Some(0)),
            (None, None) => return Err(storage.damaged(MANIFEST, 0, Damage::Manifest)),
        };
        Ok(ManifestFile { file, current, stale_copy, failure: None })
    }

    pub fn get(&self) -> Manifest {
        self.current
    }

    /// Finishes a change that a crash cut short. It must precede `set`, and anything that relies on what was read.
    pub fn settle(&mut self) -> Result<(), Error> {
        self.file.sync()?;
        self.stale_copy.take().map_or(Ok(()), |offset| self.write_copy(offset, self.current))
    }

    pub fn set(&mut self, manifest: Manifest) -> Result<(), Error> {
        if let Some(failure) = &self.failure {
            return Err(failure.clone());
        }
        let written = self.write_copy(0, manifest).and_then(|()| self.write_copy(BLOCK, manifest));
        match &written {
            Ok(()) => self.current = manifest,
            Err(failure) => self.failure = Some(failure.clone()),
        }
        written
    }

    /// Records that the newest segment is synced up to `end`, after which its last batch cannot pass for a torn one.
    pub fn vouch_for(&mut self, storage: &dyn Storage, end: u64) -> Result<(), Error> {
        if self.current.synced == end {
            return Ok(());
        }
        self.set(Manifest { synced: end, stamp: storage.random(MANIFEST)?, ..self.current })
    }

    fn write_copy(&mut self, offset: u64, manifest: Manifest) -> Result<(), Error> {
        let mut copy = Blocks::zeroed(BLOCK_BYTES);
        manifest.encode(&mut copy);
        self.file.write(offset, &copy)?;
        self.file.sync()
    }
}
