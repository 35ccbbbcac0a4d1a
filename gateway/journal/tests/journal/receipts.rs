//! The ring of receipts.

use std::fs;
use std::ops::Range;

use postern_journal::{Receipts, StoreId};

const STORE: StoreId = StoreId([1; 16]);

fn numbered(numbers: Range<usize>) -> Vec<[u8; 16]> {
    numbers.map(|number| (number as u128).to_le_bytes()).collect()
}

#[test]
fn the_latest_receipts_come_back_oldest_first_across_starts_and_wraps() {
    let folder = tempfile::tempdir().unwrap();
    let mut written: usize = 0;
    for count in [1, 0, 3000, 2000, Receipts::CAPACITY, 7, 0] {
        let (mut receipts, found) = Receipts::open(folder.path(), STORE).unwrap();
        assert_eq!(found, numbered(written.saturating_sub(Receipts::CAPACITY)..written));
        receipts.write(&numbered(written..written + count)).unwrap();
        written += count;
    }
}

#[test]
fn another_store_in_the_same_folder_sees_none() {
    let folder = tempfile::tempdir().unwrap();
    Receipts::open(folder.path(), STORE).unwrap().0.write(&numbered(0..10)).unwrap();
    assert!(Receipts::open(folder.path(), StoreId([2; 16])).unwrap().1.is_empty());
}

#[test]
fn damaged_and_cut_receipts_are_left_out() {
    let folder = tempfile::tempdir().unwrap();
    Receipts::open(folder.path(), STORE).unwrap().0.write(&numbered(0..4)).unwrap();
    let path = folder.path().join("receipts");
    let mut bytes = fs::read(&path).unwrap();
    bytes[3] ^= 1;
    fs::write(&path, &bytes[..100]).unwrap();
    assert_eq!(Receipts::open(folder.path(), STORE).unwrap().1, numbered(1..3));
}

#[test]
fn more_than_the_ring_holds_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (mut receipts, _) = Receipts::open(folder.path(), STORE).unwrap();
    let error = receipts.write(&numbered(0..Receipts::CAPACITY + 1)).unwrap_err();
    assert!(error.to_string().ends_with("4097 receipts at once, where the ring holds 4096"), "{error}");
}
