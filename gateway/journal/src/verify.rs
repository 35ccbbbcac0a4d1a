//! Reading a whole store, payloads too, and listing what is wrong with it.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;

use crate::error::{Damage, Error};
use crate::format::control::Manifest;
use crate::format::head::{HEAD, HEAD_BYTES, Head};
use crate::format::{Address, FIRST_BATCH_OFFSET, Identity, Key, Record, Salt, index};
use crate::manifest::{MANIFEST, ManifestFile};
use crate::recovery::{check_unlisted, is_unborn, require, sorted_list};
use crate::scan::scan;
use crate::storage::Storage;
use crate::view::View;

/// A wider gap in the numbers is taken for a stray file, which salvage must not bridge with empty segments.
const WIDEST_GAP_SEGMENTS: u32 = 1 << 16;

/// What [`verify`] or [`salvage`](crate::salvage) found. Its `Display` is for operators.
#[derive(Debug, Default)]
#[must_use]
pub struct Report {
    pub segments: u32,
    /// The records that can be read, payload and all.
    pub records: u64,
    pub damage: Vec<Finding>,
    /// The file and offset of a last batch that a crash cut short. It is not damage: the next start cuts it.
    pub torn_tail: Option<(PathBuf, u64)>,
    /// The copies that salvage made of the damaged files.
    pub set_aside: Vec<PathBuf>,
    /// Why the work stopped early, if it did.
    pub failure: Option<Error>,
}

/// One damaged place.
#[derive(Debug, PartialEq, Eq)]
pub struct Finding {
    pub file: PathBuf,
    pub offset: u64,
    pub what: Damage,
    /// Whether records may be lost with it. An index, say, can be rebuilt from its records.
    pub loses_records: bool,
}

impl Report {
    /// Whether everything was read and nothing is damaged.
    pub fn is_sound(&self) -> bool {
        self.damage.is_empty() && self.failure.is_none()
    }

    /// Turns damage into a finding, so that the work goes on.
    fn tolerate<T>(&mut self, result: Result<T, Error>) -> Result<Option<T>, Error> {
        match result {
            Err(Error::Damaged { file, offset, what }) => {
                let rebuilt = matches!(what, Damage::Manifest | Damage::Unlisted | Damage::Header | Damage::Index);
                self.damage.push(Finding { file, offset, what, loses_records: !rebuilt });
                Ok(None)
            }
            other => other.map(Some),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for Finding { file, offset, what, loses_records } in &self.damage {
            let loss = if *loses_records { "; what was there cannot be salvaged" } else { "" };
            writeln!(f, "{} is damaged at offset {offset}: {what}{loss}", file.display())?;
        }
        if let Some((file, offset)) = &self.torn_tail {
            writeln!(f, "{} has a torn tail at offset {offset}, which the next start will cut", file.display())?;
        }
        for copy in &self.set_aside {
            writeln!(f, "kept a copy in {}", copy.display())?;
        }
        match &self.failure {
            Some(error) => write!(f, "stopped early: {error}"),
            None => {
                let (segments, records, places) = (self.segments, self.records, self.damage.len());
                write!(f, "segments: {segments}, readable records: {records}, damaged places: {places}")
            }
        }
    }
}

/// Reads everything and changes nothing.
pub fn verify(storage: &dyn Storage) -> Report {
    let mut report = Report::default();
    report.failure = survey(storage, &mut report).err();
    report
}

/// What salvage needs to know.
pub(crate) struct Survey {
    pub listed: Vec<u32>,
    /// As it was read, or as it should be.
    pub manifest: Manifest,
    pub manifest_is_damaged: bool,
    /// The damaged segments in order, each with the index of the records that can be read.
    pub damaged: Vec<(u32, Vec<u8>)>,
}

pub(crate) fn survey(storage: &dyn Storage, report: &mut Report) -> Result<Survey, Error> {
    let listed = sorted_list(storage)?;
    if listed.is_empty() || matches!(is_unborn(storage, &listed), Ok(true)) {
        return Err(Error::NoJournal { file: storage.path(MANIFEST) });
    }
    let manifest = survey_manifest(storage, &listed, report)?;
    if (manifest.newest - manifest.oldest) as usize > listed.len() + WIDEST_GAP_SEGMENTS as usize {
        let reason =
            "it lists far more segments than there are; move it out of the folder, and salvage makes a new one";
        return Err(beyond_repair(storage, MANIFEST, reason));
    }
    let manifest_is_damaged = !report.damage.is_empty();
    let mut damaged = Vec::new();
    for segment in manifest.oldest..=manifest.newest {
        let known_damage = report.damage.len();
        let index = match report.tolerate(require(storage, &listed, segment))? {
            Some(()) => survey_segment(&mut View::open(storage, segment)?, storage, &manifest, report)?,
            None => Vec::new(),
        };
        report.segments += 1;
        report.records += index::records(segment, &index).count() as u64;
        if report.damage.len() > known_damage {
            damaged.push((segment, index));
        }
    }
    Ok(Survey { listed, manifest, manifest_is_damaged, damaged })
}

fn survey_manifest(storage: &dyn Storage, listed: &[u32], report: &mut Report) -> Result<Manifest, Error> {
    let read = require(storage, listed, MANIFEST).map_err(|_| storage.damaged(MANIFEST, 0, Damage::Manifest));
    let read = report.tolerate(read.and_then(|()| ManifestFile::open(storage)))?.map(|file| file.get());
    if let Some(manifest) = read
        && report.tolerate(check_unlisted(storage, listed, manifest.newest))?.is_some()
    {
        return Ok(manifest);
    }

    let segments = listed.strip_prefix(&[MANIFEST]).unwrap_or(listed);
    if let Some(pair) = listed.windows(2).find(|pair| pair[0] != MANIFEST && pair[1] - pair[0] > WIDEST_GAP_SEGMENTS) {
        return Err(beyond_repair(storage, pair[1], "its number is far beyond the others; move it out of the folder"));
    }
    let (identity, oldest) = match read {
        Some(manifest) => (manifest.identity, manifest.oldest),
        None => match identity_from_headers(storage, segments)? {
            Some(identity) => (identity, segments[0]),
            None => {
                return Err(beyond_repair(
                    storage,
                    MANIFEST,
                    "no segment's header can be read either; restore a backup",
                ));
            }
        },
    };
    Ok(Manifest { identity, oldest, newest: listed[listed.len() - 1], synced: FIRST_BATCH_OFFSET, stamp: [0; 8] })
}

fn beyond_repair(storage: &dyn Storage, segment: u32, reason: &'static str) -> Error {
    Error::io("make sense of", &storage.path(segment), std::io::Error::other(reason))
}

fn identity_from_headers(storage: &dyn Storage, segments: &[u32]) -> Result<Option<Identity>, Error> {
    for &segment in segments.iter().rev() {
        match View::open(storage, segment)?.any_header() {
            Ok(header) => return Ok(Some(header.identity)),
            Err(Error::Damaged { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

/// Returns the index of the records that can be read.
fn survey_segment(
    view: &mut View<'_>,
    storage: &dyn Storage,
    manifest: &Manifest,
    report: &mut Report,
) -> Result<Vec<u8>, Error> {
    let (key, file) = (manifest.identity.key, storage.path(view.segment));
    let header_salt = report.tolerate(view.salt(manifest.identity))?;
    let Some(salt) = header_salt.map_or_else(|| salt_from_records(view, key), |salt| Ok(Some(salt)))? else {
        report.damage.push(Finding { file, offset: FIRST_BATCH_OFFSET, what: Damage::Head, loses_records: true });
        return Ok(Vec::new());
    };

    let sealed = view.segment < manifest.newest;
    if sealed && let Some(index) = report.tolerate(view.index(salt).map(<[u8]>::to_vec))? {
        let mut readable = Vec::with_capacity(index.len());
        for record in index::records(view.segment, &index) {
            let what = check_record(view, key, salt, record)?;
            let loses_records = what == Some(Damage::Payload);
            let offset = record.address.offset();
            report.damage.extend(what.map(|what| Finding { file: file.clone(), offset, what, loses_records }));
            if !loses_records {
                index::push(&mut readable, record);
            }
        }
        return Ok(readable);
    }

    let synced = if sealed { view.seal(salt)?.map(|seal| seal.index_offset) } else { Some(manifest.synced) };
    let mut found = scan(view, key, salt, synced.unwrap_or(0))?;
    // With the seal gone, only the index itself, lying after the last batch found, shows that no batch followed.
    if synced.is_none()
        && found.damage.is_empty()
        && (found.index.is_empty() || view.exactly(found.tail.start, found.index.len())? != found.index)
    {
        found = scan(view, key, salt, found.tail.start + 1)?;
    }
    if found.damage.is_empty() && !found.tail.is_empty() {
        report.torn_tail = Some((file.clone(), found.tail.start));
    }
    let findings = found.damage.into_iter();
    report.damage.extend(findings.map(|(offset, what)| Finding {
        file: file.clone(),
        offset,
        what,
        loses_records: true,
    }));
    Ok(found.index)
}

/// Without a header, the store's key still tells a real head from an imitation. The heads vote, because their
/// checksums do not cover the salt.
fn salt_from_records(view: &mut View<'_>, key: Key) -> Result<Option<Salt>, Error> {
    let mut votes = BTreeMap::<Salt, (u32, Address)>::new();
    let mut searched = FIRST_BATCH_OFFSET;
    while let Some(address) = view.find(searched, |address, bytes| Head::matches_crc(key, address, bytes))? {
        let salt = Head::parse(view.onwards(address.offset(), HEAD_BYTES)?).salt;
        votes.entry(salt).or_insert((0, address)).0 += 1;
        searched = address.offset() + HEAD;
    }
    Ok(votes.into_iter().max_by_key(|(_, votes)| *votes).map(|(salt, _)| salt))
}

/// Checks a record against its entry in the index, which has a copy of all but the payload.
fn check_record(view: &mut View<'_>, key: Key, salt: Salt, record: Record<'_>) -> Result<Option<Damage>, Error> {
    let address = record.address;
    let intact_head = view.head(key, salt, address)?;
    let head = Head { payload_len: record.payload_len, ..Head::parse(view.onwards(address.offset(), HEAD_BYTES)?) };
    Ok(if record.payload_len > 0 && !view.payload_is_intact(key, address, &head)? {
        Some(Damage::Payload)
    } else if intact_head.is_none_or(|head| head.payload_len != record.payload_len) {
        Some(Damage::Head)
    } else if view.meta(key, address, &head)? != Some(record.meta) {
        Some(Damage::Meta)
    } else {
        None
    })
}
