//! A real journal whose files are changed behind its back. Checksums can be mended afterwards, by the
//! rules of `docs/storage.md`, so that the code behind them is reached too.

use std::sync::Arc;

use arbitrary::Arbitrary;
use postern_journal::faulty::Disk;
use postern_journal::{Address, BLOCK_BYTES, Error, Journal, Options, Storage, salvage, verify};

const SEGMENT_BYTES: u64 = 24 << 10;
const HEAD_BYTES: usize = 32;
const MANIFEST_KEY_AT: usize = 28;

#[derive(Arbitrary, Debug)]
pub struct Case<'a> {
    stops_cleanly: bool,
    changes: Vec<(u8, Change<'a>)>,
}

#[derive(Arbitrary, Debug)]
enum Change<'a> {
    Write { block: u8, offset: u8, bytes: &'a [u8], mends: bool },
    CopyBlock { from: u8, to: u8 },
    Truncate(u16),
    Remove,
}

pub fn run(case: &Case<'_>) {
    let disk = Disk::new(0);
    let (mut journal, _) = open(&disk).unwrap();
    for batch in 1..=7 {
        for record in 0..batch % 3 + 1 {
            journal.appender.append(&[batch; 9], Some(vec![record; usize::from(record) * 20].into()));
        }
        journal.writer.write(journal.appender.take_batch().unwrap()).unwrap();
    }
    if case.stops_cleanly {
        journal.writer.close();
    }
    let key = word(&disk.contents()[&0], MANIFEST_KEY_AT).unwrap() as u32;
    for (file, change) in &case.changes {
        let listed = disk.list().unwrap();
        let Some(&segment) = listed.get(usize::from(*file) % listed.len().max(1)) else { break };
        apply(&disk, key, segment, change);
    }

    let before = disk.contents();
    let report = verify(&disk);
    assert!(disk.contents() == before, "verify changed the store");
    match open(&disk) {
        Ok((journal, payloads)) => drop(journal.reader.read(&payloads)),
        Err(error) => {
            assert!(!report.is_sound(), "verify passed a store that does not open: {error}");
            assert!(disk.contents() == before, "a refused start changed the store: {error}");
        }
    }
    // Salvage makes a file for each missing segment, and thousands would only use up the fuzzer's memory.
    if report.segments < 100 && salvage(&disk).failure.is_none() {
        let report = verify(&disk);
        assert!(report.is_sound(), "damage after salvage: {report}");
        let (journal, payloads) = open(&disk).unwrap();
        journal.reader.read(&payloads).into_iter().for_each(|payload| drop(payload.unwrap()));
    }
}

fn open(disk: &Disk) -> Result<(Journal, Vec<(Address, u32)>), Error> {
    let mut payloads = Vec::new();
    let journal = Journal::open(Arc::new(disk.clone()), Options { segment_bytes: SEGMENT_BYTES }, |record| {
        payloads.push((record.address, record.payload_len));
        Ok(())
    })?;
    Ok((journal, payloads))
}

fn apply(disk: &Disk, key: u32, segment: u32, change: &Change<'_>) {
    let start = |block: u8| usize::from(block % 8) * BLOCK_BYTES;
    match *change {
        Change::Write { block, offset, bytes, mends } => disk.tamper(segment, |file| {
            let at = start(block) + usize::from(offset);
            file.resize(file.len().max((at + bytes.len() + 1).next_multiple_of(BLOCK_BYTES)), 0);
            file[at..][..bytes.len()].copy_from_slice(bytes);
            if mends {
                mend_record(file, key, segment, at - at % HEAD_BYTES);
                mend_index(file);
                for control in file.chunks_exact_mut(BLOCK_BYTES).take(2) {
                    put(control, BLOCK_BYTES - 4, crc32fast::hash(&control[..BLOCK_BYTES - 4]));
                }
            }
        }),
        Change::CopyBlock { from, to } => disk.tamper(segment, |file| {
            if start(from).max(start(to)) + BLOCK_BYTES <= file.len() {
                file.copy_within(start(from)..start(from) + BLOCK_BYTES, start(to));
            }
        }),
        Change::Truncate(len) => disk.tamper(segment, |file| file.truncate(len.into())),
        Change::Remove => disk.remove(segment, 0).unwrap(),
    }
}

fn mend_record(file: &mut [u8], key: u32, segment: u32, at: usize) -> Option<()> {
    // The salt is in the header, and only a head starts with it.
    if at < 2 * BLOCK_BYTES || file[at..][..8] != file[36..44] {
        return None;
    }
    let crc = |bytes: &[u8]| {
        let mut hasher = crc32fast::Hasher::new_with_initial(key ^ at as u32 ^ segment.wrapping_mul(0x9E37_79B1));
        hasher.update(bytes);
        hasher.finalize()
    };
    let (meta_len, payload_len, payload_at) = (word(file, at + 12)?, word(file, at + 16)?, at + HEAD_BYTES);
    for (field, start, len) in
        [(20, payload_at + payload_len, meta_len), (24, payload_at, payload_len), (28, at + 8, 20)]
    {
        if let Some(sum) = file.get(start..start + len).map(crc) {
            put(file, at + field, sum);
        }
    }
    Some(())
}

fn mend_index(file: &mut [u8]) -> Option<()> {
    file.get(BLOCK_BYTES..)?.strip_prefix(b"POSTERNS")?;
    let (offset, len) = (word(file, BLOCK_BYTES + 20)?, word(file, BLOCK_BYTES + 24)?);
    word(file, BLOCK_BYTES + 28)?;
    put(file, BLOCK_BYTES + 28, crc32fast::hash(file.get(offset..offset + len)?));
    Some(())
}

fn word(bytes: &[u8], at: usize) -> Option<usize> {
    Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?) as usize)
}

fn put(bytes: &mut [u8], at: usize, word: u32) {
    bytes[at..][..4].copy_from_slice(&word.to_le_bytes());
}
