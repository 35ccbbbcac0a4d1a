//! Bringing a store from whatever a crash left to where writing can go on.
//!
//! Everything is checked before anything is changed, and each change may itself be cut short and repeated.

use std::ops::Range;

use crate::blocks::Blocks;
use crate::error::{Damage, Error};
use crate::format::control::Manifest;
use crate::format::{FIRST_BATCH_OFFSET, Identity, Key, Record, StoreId, index};
use crate::journal::Options;
use crate::manifest::{MANIFEST, ManifestFile};
use crate::scan::scan;
use crate::storage::{Segment, Storage};
use crate::view::View;
use crate::writer::{Tip, create_segment};

/// What a journal starts from.
pub(crate) struct Recovered {
    pub manifest: ManifestFile,
    pub newest: Box<dyn Segment>,
    pub tip: Tip,
}

pub(crate) fn recover(
    storage: &dyn Storage,
    options: &Options,
    mut replay: impl FnMut(Record<'_>) -> Result<(), String>,
) -> Result<Recovered, Error> {
    let mut listed = sorted_list(storage)?;
    if is_unborn(storage, &listed)? {
        create_store(storage, options)?;
        listed = vec![MANIFEST, 1];
    }
    require(storage, &listed, MANIFEST)?;
    let mut manifest = ManifestFile::open(storage)?;
    let Manifest { identity, oldest, newest, synced, .. } = manifest.get();
    (oldest..=newest).try_for_each(|segment| require(storage, &listed, segment))?;
    check_unlisted(storage, &listed, newest)?;

    let mut replay_index = |segment, index: &[u8]| {
        index::records(segment, index).try_for_each(|record| {
            replay(record).map_err(|reason| Error::Refused {
                file: storage.path(segment),
                offset: record.address.offset(),
                reason,
            })
        })
    };
    for segment in oldest..newest {
        let mut view = View::open(storage, segment)?;
        let salt = view.salt(identity)?;
        replay_index(segment, view.index(salt)?)?;
    }

    // A killed process may have left a batch written but not synced. What is replayed must not be lost afterwards.
    let mut file = storage.open(newest)?;
    file.sync()?;
    let mut view = View::open(storage, newest)?;
    let salt = view.salt(identity)?;
    let found = scan(&mut view, identity.key, salt, synced)?;
    if let Some(&(offset, what)) = found.damage.first() {
        return Err(view.damaged(offset, what));
    }
    replay_index(newest, &found.index)?;

    let end = found.tail.start;
    manifest.settle()?;
    for &leftover in listed.iter().filter(|&&segment| segment != MANIFEST && !(oldest..=newest).contains(&segment)) {
        storage.remove(leftover, options.largest_segment_bytes())?;
    }
    if !found.tail.is_empty() {
        cut(storage, &mut view, &mut *file, found.tail)?;
    }
    manifest.vouch_for(storage, end)?;
    Ok(Recovered { manifest, newest: file, tip: Tip { segment: newest, salt, end, index: found.index } })
}

pub(crate) fn sorted_list(storage: &dyn Storage) -> Result<Vec<u32>, Error> {
    let mut listed = storage.list()?;
    listed.sort_unstable();
    Ok(listed)
}

pub(crate) fn require(storage: &dyn Storage, listed: &[u32], segment: u32) -> Result<(), Error> {
    listed.binary_search(&segment).map(drop).map_err(|_| storage.damaged(segment, 0, Damage::Missing))
}

/// Whether there is no store yet, or only what `create_store` makes before the manifest.
pub(crate) fn is_unborn(storage: &dyn Storage, listed: &[u32]) -> Result<bool, Error> {
    Ok(listed.is_empty() || listed == [1] && !View::open(storage, 1)?.holds_records()?)
}

/// A segment enters the manifest before it gets a record, so a crash leaves at most an empty one beyond the newest.
pub(crate) fn check_unlisted(storage: &dyn Storage, listed: &[u32], newest: u32) -> Result<(), Error> {
    for &segment in listed.iter().filter(|&&segment| segment > newest) {
        if segment > newest + 1 || View::open(storage, segment)?.holds_records()? {
            return Err(storage.damaged(segment, 0, Damage::Unlisted));
        }
    }
    Ok(())
}

fn create_store(storage: &dyn Storage, options: &Options) -> Result<(), Error> {
    let key = Key(u32::from_le_bytes(storage.random(MANIFEST)?));
    let identity = Identity { id: StoreId(storage.random(MANIFEST)?), key };
    while storage.prepare(options.capacity_bytes(1))? {}
    create_segment(storage, identity, 1)?;
    ManifestFile::create(
        storage,
        Manifest { identity, oldest: 1, newest: 1, synced: FIRST_BATCH_OFFSET, stamp: [0; 8] },
    )
}

/// Saves a torn tail and erases it, so that no part of it can combine with a later torn batch into a valid one.
fn cut(storage: &dyn Storage, view: &mut View<'_>, file: &mut dyn Segment, tail: Range<u64>) -> Result<(), Error> {
    let (segment, offset, bytes) = (view.segment, tail.start, (tail.end - tail.start) as usize);
    let path = storage.path(segment);
    match storage.keep("torn", segment, offset, view.exactly(offset, bytes)?) {
        Ok(copy) => {
            tracing::warn!(file = %path.display(), offset, bytes, copy = %copy.display(), "cut a torn tail from the journal");
        }
        // A full disk is a common cause of a torn tail, and only a running broker can be drained.
        Err(error) if error.is_disk_full() => {
            tracing::warn!(file = %path.display(), offset, bytes, %error, "cut a torn tail from the journal, with no room for a copy");
        }
        Err(error) => return Err(error),
    }
    file.write(offset, &Blocks::zeroed(bytes))?;
    file.sync()
}
