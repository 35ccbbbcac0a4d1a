//! Appending, reading, dropping and reopening.

use std::sync::Arc;

use postern_journal::faulty::Disk;
use postern_journal::{Error, Journal, Mark, Options, Storage, salvage};

use crate::fixture::{TINY, append, fill_until, flip, flush, load, open, records, share, write};

#[test]
fn one_batch_may_span_segments_and_hold_records_of_any_shape() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let shapes = [(0, 0), (1, 0), (0, 1), (50, 1000), (70_000, 0), (50, 9 << 20), (32, 4032), (50, 1000)];
    let stored = shapes.map(|(meta, payload)| append(&mut journal, &vec![7; meta], &vec![9; payload]));
    assert!(journal.appender.pending_bytes() > 9 << 20);
    flush(&mut journal).unwrap();

    assert!(journal.appender.is_empty() && journal.appender.take_batch().is_none());
    assert_eq!(journal.appender.pending_bytes(), 0);
    assert!(stored.is_sorted_by(|a, b| a.address < b.address));
    assert_eq!(stored.each_ref().map(|it| it.address.segment()), [1, 1, 1, 1, 2, 3, 4, 4]);
    assert_eq!(records(&disk), stored);
}

#[test]
fn payloads_come_back_in_the_order_asked_with_repeats() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let mut stored = fill_until(&mut journal, 12);
    stored.extend_from_within(..5);
    fastrand::Rng::with_seed(0).shuffle(&mut stored);
    let wanted: Vec<_> = stored.iter().map(|it| it.wanted()).collect();
    for (payload, expected) in journal.reader.read(&wanted).into_iter().zip(&stored) {
        assert_eq!(payload.unwrap(), expected.payload);
    }
}

#[test]
fn a_written_payload_is_released() {
    let mut journal = open(&Disk::new(0));
    let stored = write(&mut journal, b"meta", b"payload");
    assert_eq!(Arc::strong_count(&stored.payload), 1);
}

#[test]
fn the_newest_segment_is_never_dropped_and_a_dropped_payload_is_not_damage() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let mut stored = fill_until(&mut journal, 4);
    journal.janitor.drop_through(u32::MAX).unwrap();
    journal.janitor.drop_through(1).unwrap();

    assert_eq!(journal.janitor.oldest_segment(), 4);
    assert!(matches!(journal.reader.read(&[stored[0].wanted()])[0], Err(Error::Dropped(_))));
    stored.retain(|it| it.address.segment() == 4);
    assert_eq!(records(&disk), stored);
}

#[test]
fn a_full_disk_is_named_and_the_journal_still_opens_and_drops() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let stored = fill_until(&mut journal, 5);
    disk.limit_size(Some(disk.used_bytes() + 4096));
    append(&mut journal, b"torn", &[1; 10_000]);
    assert!(flush(&mut journal).unwrap_err().is_disk_full());

    let (mut journal, replayed) = load(share(&disk), TINY).unwrap();
    assert_eq!(replayed, stored);
    journal.janitor.drop_through(4).unwrap();
    write(&mut journal, b"fits now", &[1; 10_000]);
}

#[test]
fn after_a_failed_sync_every_write_fails_without_touching_the_disk() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    disk.fail_sync_after(0);
    append(&mut journal, b"first", b"");
    let failure = flush(&mut journal).unwrap_err().to_string();
    let counts = disk.counts();

    append(&mut journal, b"second", b"");
    assert_eq!(flush(&mut journal).unwrap_err().to_string(), failure);
    let mark = journal.writer.close();
    assert_eq!(disk.counts(), counts);
    assert!(reopen(&disk, &mark).is_none());
}

#[test]
fn a_skipped_batch_is_refused() {
    let mut journal = open(&Disk::new(0));
    append(&mut journal, b"first", b"");
    drop(journal.appender.take_batch());
    append(&mut journal, b"second", b"");
    assert!(matches!(flush(&mut journal), Err(Error::OutOfOrder { expected: 0, found: 1 })));
}

#[test]
fn a_record_that_replay_refuses_stops_the_start_and_is_named() {
    let disk = Disk::new(0);
    write(&mut open(&disk), b"meta", b"");
    let before = disk.contents();
    let error = Journal::open(share(&disk), TINY, |_| Err("unknown kind 9".into())).map(drop).unwrap_err();
    assert!(error.to_string().contains("faulty/1 at offset 8192 cannot be applied: unknown kind 9"), "{error}");
    assert!(disk.contents() == before);
}

#[test]
fn the_segment_size_may_change_between_starts() {
    let disk = Disk::new(0);
    let mut stored = Vec::new();
    for segment_bytes in [u64::MAX, 0, 40_000, 1 << 20, 1] {
        let (mut journal, replayed) = load(share(&disk), Options { segment_bytes }).unwrap();
        assert_eq!(replayed, stored);
        stored.extend((0..10).map(|_| write(&mut journal, b"meta", &[3; 5000])));
    }
}

fn reopen(disk: &Disk, mark: &Mark) -> Option<Journal> {
    Journal::reopen(share(disk), TINY, mark).unwrap()
}

#[test]
fn a_mark_carries_on_where_the_writer_stopped_even_after_a_visitor_who_only_read() {
    let disk = Disk::new(0);
    let mut journal = open(&disk);
    let mut stored = fill_until(&mut journal, 2);
    let (id, mark) = (journal.store_id(), journal.writer.close());
    open(&disk).writer.close();

    let mut journal = reopen(&disk, &mark).unwrap();
    assert_eq!(journal.store_id(), id);
    stored.extend(fill_until(&mut journal, 4));
    assert_eq!(records(&disk), stored);
}

#[test]
fn a_mark_is_void_once_the_store_has_changed() {
    let changes: [fn(&Disk); 6] = [
        |disk| drop(write(&mut open(disk), b"and is killed", b"")),
        |disk| drop(fill_until(&mut open(disk), 3)),
        |disk| {
            let mut journal = open(disk);
            write(&mut journal, b"and stops", b"");
            journal.writer.close();
        },
        |disk| {
            flip(disk, 1, 8300);
            assert_eq!(salvage(disk).damage.len(), 1);
        },
        |disk| disk.remove(1, 0).unwrap(),
        |disk| {
            disk.list().unwrap().into_iter().for_each(|segment| disk.remove(segment, 0).unwrap());
            let mut journal = open(disk);
            fill_until(&mut journal, 2);
            journal.writer.close();
        },
    ];
    for (number, change) in changes.into_iter().enumerate() {
        let disk = Disk::new(0);
        let mut journal = open(&disk);
        fill_until(&mut journal, 2);
        let mark = journal.writer.close();
        change(&disk);
        assert!(reopen(&disk, &mark).is_none(), "change {number}");
    }
}
