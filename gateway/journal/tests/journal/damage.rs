//! Torn tails, damage, and what `verify` and `salvage` make of them.

use fastrand::Rng;
use postern_journal::faulty::Disk;
use postern_journal::{BLOCK_BYTES, Damage, Error, Journal, Storage, salvage, verify};

use crate::fixture::{
    HEAD_BYTES, Stored, TINY, append, fill_until, flip, flush, load, open, records, refusal, share, write,
};

/// Three segments, left as by a killed process.
fn killed() -> (Disk, Vec<Stored>) {
    let disk = Disk::new(0);
    let stored = fill_until(&mut open(&disk), 3);
    (disk, stored)
}

/// The same, stopped cleanly.
fn stopped() -> (Disk, Vec<Stored>) {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let stored = fill_until(&mut journal, 3);
    journal.writer.close();
    (disk, stored)
}

fn first_in(stored: &[Stored], segment: u32) -> &Stored {
    stored.iter().find(|it| it.address.segment() == segment).unwrap()
}

#[test]
fn a_torn_tail_is_cut_whole_and_saved_aside_once() {
    let (disk, mut stored) = killed();
    let torn = stored.split_off(stored.len() - 2);
    flip(&disk, 3, torn[1].address.offset() + 100);
    let start = torn[0].address.offset();
    let tail = disk.contents()[&3][start as usize..][..BLOCK_BYTES].to_vec();
    let report = verify(&disk);
    assert!(report.is_sound());
    assert_eq!(report.torn_tail, Some((disk.path(3), start)));

    assert_eq!(records(&disk), stored);
    stored.push(write(&mut open(&disk), b"after", b"the cut"));
    assert_eq!(stored.last().unwrap().address, torn[0].address);
    assert_eq!(records(&disk), stored);
    assert_eq!(disk.aside().into_values().collect::<Vec<_>>(), [tail]);
}

#[test]
fn a_last_record_with_any_byte_of_its_head_damaged_is_not_cut_in_silence() {
    for byte in 0..HEAD_BYTES {
        let disk = Disk::new(0);
        let only = write(&mut open(&disk), b"meta", b"payload");
        flip(&disk, 1, only.address.offset() + byte);
        assert_eq!(records(&disk), []);
        assert_eq!(disk.aside().len(), 1, "byte {byte}");
    }
}

#[test]
fn halves_of_two_torn_batches_do_not_make_a_whole_one() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    // Each attempt is two records of a block each, and loses a different block.
    for (attempt, lost_block) in [(1, 2), (2, 3)] {
        let before = disk.contents()[&1].clone();
        append(&mut journal, &[attempt; 32], &[attempt; 4032]);
        append(&mut journal, &[attempt; 32], &[attempt; 4032]);
        flush(&mut journal).unwrap();
        let lost = lost_block * BLOCK_BYTES..(lost_block + 1) * BLOCK_BYTES;
        disk.tamper(1, |bytes| bytes[lost.clone()].copy_from_slice(&before[lost]));
        let replayed;
        (journal, replayed) = load(share(&disk), TINY).unwrap();
        assert_eq!(replayed, []);
    }
}

#[test]
fn a_copy_of_the_journal_inside_a_torn_payload_is_not_taken_for_records() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let stored = [write(&mut journal, b"one", b""), write(&mut journal, b"two", b"")];
    // Padded so that the copied batches lie on block boundaries, as real ones would.
    let copy =
        [&[0; BLOCK_BYTES - HEAD_BYTES as usize], &disk.contents()[&1][2 * BLOCK_BYTES..4 * BLOCK_BYTES]].concat();
    let torn = write(&mut journal, b"", &copy);
    assert_eq!(torn.address.segment(), 1);
    disk.tamper(1, |bytes| bytes[torn.address.offset() as usize..][..512].fill(0));
    assert_eq!(records(&disk), stored);
}

#[test]
fn the_earlier_life_of_a_recycled_segment_is_neither_replayed_nor_a_torn_tail() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    fill_until(&mut journal, 3);
    journal.janitor.drop_through(2).unwrap();
    let used_bytes = disk.used_bytes();
    let mut stored = fill_until(&mut journal, 4);
    assert!(disk.used_bytes() <= used_bytes + TINY.segment_bytes / 2, "segment 4 is not a recycled one");
    journal.janitor.drop_through(3).unwrap();

    stored.retain(|it| it.address.segment() == 4);
    assert_eq!(records(&disk), stored);
    assert!(disk.aside().is_empty());
}

#[test]
fn damage_that_a_later_batch_proves_synced_stops_the_start() {
    for (within, what) in [(0, Damage::Head), (14, Damage::Head), (40, Damage::Payload), (1035, Damage::Meta)] {
        let (disk, stored) = killed();
        let offset = first_in(&stored, 3).address.offset();
        flip(&disk, 3, offset + within);
        assert_eq!(refusal(&disk), (3, offset, what));
    }
}

#[test]
fn a_zeroed_end_of_a_batch_is_not_taken_for_padding() {
    let (disk, stored) = killed();
    let offset = stored[stored.len() - 3].address.offset();
    disk.tamper(3, |bytes| bytes[offset as usize..(offset as usize).next_multiple_of(BLOCK_BYTES)].fill(0));
    assert_eq!(refusal(&disk), (3, offset, Damage::Head));
}

#[test]
fn after_a_clean_stop_or_another_start_even_the_last_batch_is_known_to_be_synced() {
    let restarted = killed();
    open(&restarted.0);
    for (disk, stored) in [stopped(), restarted] {
        let offset = stored[stored.len() - 2].address.offset();
        disk.tamper(3, |bytes| bytes.truncate(offset as usize));
        assert_eq!(refusal(&disk), (3, offset, Damage::Head));
    }
}

#[test]
fn any_missing_file_stops_the_start_and_salvage_keeps_the_rest() {
    for missing in 0..=3 {
        let (disk, mut stored) = killed();
        disk.remove(missing, 0).unwrap();
        assert_eq!(refusal(&disk), (missing, 0, Damage::Missing));
        assert_eq!(salvage(&disk).damage.len(), 1);
        stored.retain(|it| it.address.segment() != missing);
        assert_eq!(records(&disk), stored);
    }
}

#[test]
fn a_damaged_header_seal_or_index_stops_the_start_and_salvage_loses_nothing() {
    let index_offset = {
        let (_, stored) = killed();
        let last = stored.iter().rfind(|it| it.address.segment() == 1).unwrap();
        (last.address.offset() + 1000).next_multiple_of(BLOCK_BYTES as u64)
    };
    let places =
        [(1, 0, Damage::Header), (3, 0, Damage::Header), (1, 4096, Damage::Index), (1, index_offset, Damage::Index)];
    for (segment, offset, what) in places {
        let (disk, stored) = killed();
        flip(&disk, segment, offset + 20);
        assert_eq!(refusal(&disk), (segment, offset, what));
        let report = salvage(&disk);
        assert!(report.damage.len() == 1 && !report.damage[0].loses_records, "{report}");
        assert_eq!(records(&disk), stored);
    }
}

#[test]
fn one_damaged_copy_of_the_manifest_is_mended_and_two_stop_the_start() {
    let (disk, stored) = stopped();
    for copy in [0, 4096, 0] {
        flip(&disk, 0, copy + 30);
        assert_eq!(records(&disk), stored);
    }
    flip(&disk, 0, 30);
    flip(&disk, 0, 4096 + 30);
    assert_eq!(refusal(&disk), (0, 0, Damage::Manifest));
    assert_eq!(salvage(&disk).set_aside.len(), 1);
    assert_eq!(records(&disk), stored);
}

#[test]
fn an_outdated_manifest_does_not_discard_newer_segments() {
    let (disk, mut stored) = killed();
    let outdated = disk.contents()[&0].clone();
    stored.extend(fill_until(&mut open(&disk), 4));
    disk.tamper(0, |bytes| *bytes = outdated);
    assert_eq!(refusal(&disk), (4, 0, Damage::Unlisted));
    assert_eq!(salvage(&disk).damage.len(), 1);
    assert_eq!(records(&disk), stored);
}

#[test]
fn a_segment_of_another_store_or_number_stops_the_start() {
    let (disk, _) = killed();
    for stranger in [disk.contents()[&1].clone(), killed().0.contents()[&2].clone()] {
        disk.tamper(2, |bytes| *bytes = stranger);
        assert_eq!(refusal(&disk), (2, 0, Damage::Foreign));
    }
}

/// Sets a byte of a file's first block, and mends that block's checksum.
fn forge(disk: &Disk, segment: u32, offset: usize, byte: u8) {
    disk.tamper(segment, |bytes| {
        bytes[offset] = byte;
        let crc = crc32fast::hash(&bytes[..BLOCK_BYTES - 4]);
        bytes[BLOCK_BYTES - 4..BLOCK_BYTES].copy_from_slice(&crc.to_le_bytes());
    });
}

#[test]
fn a_manifest_that_lists_billions_of_segments_stops_the_tools_until_it_is_moved_away() {
    let (disk, stored) = stopped();
    let top_of_newest = 39;
    forge(&disk, 0, top_of_newest, 0x7f);
    for report in [verify(&disk), salvage(&disk)] {
        assert!(report.to_string().contains("faulty/0: it lists far more segments than there are"), "{report}");
    }
    disk.remove(0, 0).unwrap();
    assert!(salvage(&disk).failure.is_none());
    assert_eq!(records(&disk), stored);
}

#[test]
fn a_newer_format_is_refused_untouched_by_start_and_salvage() {
    for segment in [0, 1, 3] {
        let (disk, _) = killed();
        forge(&disk, segment, 8, 2);
        let before = disk.contents();
        assert!(matches!(load(share(&disk), TINY), Err(Error::NewerFormat { found: 2, .. })));
        assert!(matches!(salvage(&disk).failure, Some(Error::NewerFormat { found: 2, .. })));
        assert!(disk.contents() == before);
    }
}

#[test]
fn an_older_damaged_payload_fails_alone_when_read_and_salvage_leaves_it_out() {
    let (disk, mut stored) = killed();
    let offset = stored[1].address.offset();
    flip(&disk, 1, offset + 500);
    let damaged_file = disk.contents()[&1].clone();
    let journal = Journal::open(share(&disk), TINY, |_| Ok(())).unwrap();
    let read = journal.reader.read(&[stored[0].wanted(), stored[1].wanted(), stored[2].wanted()]);
    assert!(read[0].is_ok() && read[2].is_ok());
    let error = read[1].as_ref().unwrap_err().to_string();
    assert!(
        error.starts_with(&format!("faulty/1 is damaged at offset {offset}")) && error.contains("salvage"),
        "{error}"
    );

    let report = salvage(&disk);
    assert_eq!(report.damage.iter().map(|it| (it.offset, it.what)).collect::<Vec<_>>(), [(offset, Damage::Payload)]);
    stored.remove(1);
    assert_eq!(report.records, stored.len() as u64);
    assert_eq!(records(&disk), stored);
    assert_eq!(disk.aside().into_values().collect::<Vec<_>>(), [damaged_file]);
}

#[test]
fn salvage_leaves_a_sound_or_empty_store_alone() {
    let (disk, stored) = killed();
    let before = disk.contents();
    let report = salvage(&disk);
    assert!(report.is_sound());
    assert_eq!((report.segments, report.records), (3, stored.len() as u64));
    assert!(disk.contents() == before && disk.aside().is_empty());

    let empty = Disk::new(0);
    assert!(matches!(salvage(&empty).failure, Some(Error::NoJournal { .. })));
    assert!(empty.contents().is_empty());
}

/// Flips a bit, wipes or garbles a stretch, or truncates. Returns the segment and the range that it changed.
fn spoil(disk: &Disk, rng: &mut Rng) -> (u32, std::ops::Range<u64>) {
    let segment = rng.u32(1..=3);
    let mut spoilt = 0..0;
    disk.tamper(segment, |bytes| {
        let start = rng.usize(..=bytes.len());
        let end = bytes.len().min(start + [1, 512, 9000][rng.usize(..3)]);
        spoilt = start as u64..end as u64;
        match rng.u8(..7) {
            0 | 1 => bytes[start..end].iter_mut().for_each(|byte| *byte ^= 1),
            2 | 3 => bytes[start..end].fill(0),
            4 | 5 => rng.fill(&mut bytes[start..end]),
            _ => {
                bytes.truncate(start);
                spoilt.end = u64::MAX;
            }
        }
    });
    (segment, spoilt)
}

#[test]
fn random_damage_never_gives_a_wrong_record_and_an_interrupted_salvage_keeps_every_untouched_one() {
    for seed in 0..400 {
        let mut rng = Rng::with_seed(seed);
        let (disk, stored) = stopped();
        let spoilt: Vec<_> = (0..rng.usize(1..4)).map(|_| spoil(&disk, &mut rng)).collect();
        let before = disk.contents();
        let report = verify(&disk);
        assert!(disk.contents() == before && report.failure.is_none(), "seed {seed}: {report}");
        match load(share(&disk), TINY) {
            Ok((_, replayed)) => assert_eq!(replayed, stored, "seed {seed}"),
            Err(error) => assert!(matches!(error, Error::Damaged { .. }) && !report.is_sound(), "seed {seed}: {error}"),
        }

        disk.crash_after(rng.u64(..8));
        let _cut_short = salvage(&disk);
        disk.power_cut();
        assert!(salvage(&disk).failure.is_none(), "seed {seed}");
        assert!(verify(&disk).is_sound(), "seed {seed}");

        let (mut journal, mut saved) = load(share(&disk), TINY).unwrap();
        assert!(saved.iter().all(|it| stored.contains(it)) && saved.is_sorted_by(|a, b| a.address < b.address));
        assert_eq!(saved.len() as u64, report.records, "seed {seed}");
        for lost in stored.iter().filter(|it| !saved.contains(it)) {
            let start = lost.address.offset();
            let end = start + HEAD_BYTES + (lost.meta.len() + lost.payload.len()) as u64;
            let hit = spoilt
                .iter()
                .any(|(segment, range)| *segment == lost.address.segment() && range.start < end && start < range.end);
            let file = disk.path(lost.address.segment());
            let told = report.damage.iter().any(|it| it.file == file && it.loses_records);
            assert!(hit && told, "seed {seed}: lost {lost:?} to {spoilt:?}\n{report}");
        }
        saved.push(write(&mut journal, b"life", b"goes on"));
        assert_eq!(records(&disk), saved, "seed {seed}");
    }
}
