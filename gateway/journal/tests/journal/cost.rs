//! What the journal asks of the disk and the allocator, counted.

use std::sync::Arc;

use postern_journal::faulty::Disk;
use postern_journal::{Files, Journal, Options};

use crate::fixture::{append, flush, load, share, write};

fn open_default(disk: &Disk) -> Journal {
    load(share(disk), Options::default()).unwrap().0
}

#[test]
fn a_small_record_is_one_write_of_one_block_to_prewritten_space() {
    let disk = Disk::new(0);
    let mut journal = open_default(&disk);
    let (before, used_bytes) = (disk.counts(), disk.used_bytes());
    write(&mut journal, &[1; 50], &[2; 1024]);
    let after = disk.counts();
    assert_eq!((after.writes - before.writes, after.written_bytes - before.written_bytes), (1, 4096));
    assert_eq!((after.reads, after.syncs, disk.used_bytes()), (before.reads, before.syncs + 1, used_bytes));
}

#[test]
fn writing_in_a_steady_state_allocates_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let storage = Arc::new(Files::open(folder.path()).unwrap());
    let (mut journal, _) = load(storage, Options { segment_bytes: 256 << 10 }).unwrap();
    let payload: Arc<[u8]> = Arc::from([2; 1024]);
    let write_one = |journal: &mut Journal| {
        journal.appender.append(&[1; 50], Some(Arc::clone(&payload)));
        flush(journal).unwrap();
    };
    while journal.appender.segment() == 1 {
        write_one(&mut journal);
    }
    assert_eq!(allocation_counter::measure(|| (0..50).for_each(|_| write_one(&mut journal))).count_total, 0);
}

#[test]
fn a_start_reads_no_payload_of_a_sealed_segment() {
    let disk = Disk::new(0);
    let options = Options { segment_bytes: 256 << 10 };
    let (mut journal, _) = load(share(&disk), options.clone()).unwrap();
    while journal.appender.segment() <= 20 {
        write(&mut journal, &[1; 50], &[2; 60_000]);
    }
    let before = disk.counts().read_bytes;
    Journal::open(share(&disk), options.clone(), |_| Ok(())).unwrap();
    assert!(disk.counts().read_bytes - before <= options.segment_bytes + 20 * (16 << 10));
}

#[test]
fn neighbouring_payloads_are_fetched_in_one_read() {
    let disk = Disk::new(0);
    let mut journal = open_default(&disk);
    let wanted: Vec<_> = (0..500).map(|_| append(&mut journal, &[1; 50], &[2; 1024]).wanted()).collect();
    flush(&mut journal).unwrap();
    let before = disk.counts().reads;
    assert!(journal.reader.read(&wanted).iter().all(Result::is_ok));
    assert_eq!(disk.counts().reads, before + 1);
}

#[test]
fn a_spare_is_wanted_from_half_way_and_then_takes_the_next_segment_without_growth() {
    let disk = Disk::new(0);
    let mut journal = open_default(&disk);
    assert!(!journal.janitor.prepare().unwrap());
    while !journal.writer.wants_spare() {
        assert!(write(&mut journal, b"meta", b"").address.offset() <= 512 << 10);
    }
    assert_eq!(disk.used_bytes(), (1 << 20) + 8192);
    while journal.janitor.prepare().unwrap() {}
    assert!(!journal.writer.wants_spare());

    while write(&mut journal, b"meta", &[1; 20_000]).address < postern_journal::Address(2 << 32 | 3 << 20) {}
    assert_eq!(disk.used_bytes(), (5 << 20) + 8192);
}

#[test]
fn large_batches_want_no_spare() {
    let mut journal = open_default(&Disk::new(0));
    let payload = vec![1; 1 << 20];
    while journal.appender.segment() < 4 {
        let stored = write(&mut journal, b"meta", &payload);
        assert!(stored.address.segment() < 2 || stored.address.offset() < 2 << 20 || !journal.writer.wants_spare());
    }
}

#[test]
fn starting_again_and_again_writes_nothing() {
    let disk = Disk::new(0);
    write(&mut open_default(&disk), b"meta", b"payload");
    open_default(&disk);
    let (writes, used_bytes) = (disk.counts().writes, disk.used_bytes());
    for _ in 0..3 {
        open_default(&disk).writer.close();
    }
    assert_eq!((disk.counts().writes, disk.used_bytes()), (writes, used_bytes));
}
