//! Rebuilding a damaged store from what can still be read.

use crate::blocks::{Blocks, block_ceiling};
use crate::error::Error;
use crate::format::control::{Control, Header, Manifest, Seal};
use crate::format::head::{HEAD, Head, Place, record_bytes};
use crate::format::{FIRST_BATCH_OFFSET, Identity, SEAL_OFFSET, index};
use crate::manifest::{MANIFEST, ManifestFile};
use crate::storage::Storage;
use crate::verify::{Report, Survey, survey};
use crate::view::View;
use crate::writer::create_segment;

/// Copies each damaged file aside, and replaces it with one that has every readable record at its old address.
/// The report lists the damage that was found. A sound store is left as it is, and a salvage that was cut short can
/// be run again.
///
/// The result need not be a prefix of what was appended: a record may outlive one that cancelled it.
pub fn salvage(storage: &dyn Storage) -> Report {
    let mut report = Report::default();
    report.failure = repair(storage, &mut report).err();
    report
}

fn repair(storage: &dyn Storage, report: &mut Report) -> Result<(), Error> {
    let Survey { listed, mut manifest, manifest_is_damaged, damaged } = survey(storage, report)?;
    if report.damage.is_empty() {
        return Ok(());
    }

    // All the copies come first, so that running out of space for them changes nothing.
    let replaced =
        manifest_is_damaged.then_some(MANIFEST).into_iter().chain(damaged.iter().map(|(segment, _)| *segment));
    for segment in replaced.filter(|segment| listed.contains(segment)) {
        let mut view = View::open(storage, segment)?;
        report.set_aside.push(storage.keep("damaged", segment, 0, view.exactly(0, view.size as usize)?)?);
    }

    // A rebuilt segment has gaps, which only an index can bridge. So it must stop being the newest first.
    if damaged.last().is_some_and(|(segment, _)| *segment == manifest.newest) {
        manifest = Manifest { newest: manifest.newest + 1, synced: FIRST_BATCH_OFFSET, ..manifest };
        create_segment(storage, manifest.identity, manifest.newest)?;
        report.torn_tail = None;
    }
    ManifestFile::create(storage, Manifest { stamp: storage.random(MANIFEST)?, ..manifest })?;
    damaged.iter().try_for_each(|(segment, index)| rebuild(storage, manifest.identity, *segment, index))
}

/// Replaces a segment with a sealed one that holds the records of `index` and nothing else.
fn rebuild(storage: &dyn Storage, identity: Identity, segment: u32, index: &[u8]) -> Result<(), Error> {
    let last = index::records(segment, index).last();
    let index_offset = last.map_or(FIRST_BATCH_OFFSET, |record| {
        block_ceiling(record.address.offset() + record_bytes(record.meta.len() as u32, record.payload_len))
    });
    let salt = storage.random(segment)?;
    let mut contents = Blocks::zeroed(block_ceiling(index_offset + index.len() as u64) as usize);
    Header { identity, segment, salt }.encode(&mut contents);
    Seal::of(salt, index_offset, index).encode(&mut contents[SEAL_OFFSET as usize..]);
    contents[index_offset as usize..][..index.len()].copy_from_slice(index);

    if let Some(last) = last {
        let mut view = View::open(storage, segment)?;
        for record in index::records(segment, index) {
            let mut offset = record.address.offset() as usize;
            let payload = view.onwards(offset as u64 + HEAD, record.payload_len as usize)?;
            let place = Place { batch: FIRST_BATCH_OFFSET, last: record.address == last.address };
            let head = Head::encode(identity.key, salt, record.address, place, record.meta, payload);
            for part in [&head, payload, record.meta] {
                contents[offset..][..part.len()].copy_from_slice(part);
                offset += part.len();
            }
        }
    }
    storage.create(segment, &contents)
}
