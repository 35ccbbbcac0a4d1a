//! Data folders that are damaged, taken or too new.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use postern_client::{Mode, Options};
use postern_journal::BLOCK_BYTES;
use postern_protocol::{Code, Destination, Draft, Source};
use tempfile::TempDir;

use crate::client::{Client, Consumer};
use crate::process::{SERVE, Serving, run};

const FIRST_SEGMENT: &str = "0000000001.segment";
const ORDERS: [&[u8]; 3] = [b"first order", b"second order", b"third order"];

fn connect(broker: &Serving) -> Client {
    Client::connect(broker.address, Options::default()).unwrap()
}

fn consumer(client: &Client, queue: &str) -> Consumer {
    client.consumer(Source::new(Destination::queue(queue)))
}

/// A folder whose broker was killed after it had stored `ORDERS`, and then `other` in another queue.
fn stored(other: &[u8]) -> TempDir {
    let dir = tempfile::tempdir().unwrap();
    let broker = Serving::start(dir.path(), SERVE);
    let client = connect(&broker);
    let session = client.session(Mode::Auto);
    for (queue, body) in ORDERS.map(|body| ("orders", body)).into_iter().chain([("other", other)]) {
        client.send(session, &Draft::new(Destination::queue(queue), body)).unwrap();
    }
    dir
}

fn space(dir: &TempDir) -> PathBuf {
    dir.path().join("data").join("default")
}

fn change(file: &Path, change: impl FnOnce(&mut [u8])) {
    let mut bytes = fs::read(file).unwrap();
    change(&mut bytes);
    fs::write(file, bytes).unwrap();
}

/// Flips a bit of the second order, and returns the words that should report it.
fn damage(dir: &TempDir) -> String {
    let mut at = 0;
    change(&space(dir).join(FIRST_SEGMENT), |bytes| {
        at = bytes.windows(ORDERS[1].len()).position(|window| window == ORDERS[1]).unwrap();
        bytes[at] ^= 1;
    });
    // It had a sync to itself, so its record starts a block.
    format!("{FIRST_SEGMENT} is damaged at offset {}", at - at % BLOCK_BYTES)
}

fn contents(dir: &TempDir) -> BTreeMap<PathBuf, Vec<u8>> {
    let files = space(dir).read_dir().unwrap().map(|entry| entry.unwrap().path());
    files.map(|file| (file.clone(), fs::read(file).unwrap())).collect()
}

#[test]
fn damage_stops_the_start_until_salvage_has_kept_the_other_messages() {
    let dir = stored(b"another");
    assert!(run(dir.path(), "journal verify data", "").unwrap().contains("damaged places: 0"));
    let (place, before) = (damage(&dir), contents(&dir));
    for command in [SERVE, "journal verify data", "journal verify data/default"] {
        let said = run(dir.path(), command, "").unwrap_err();
        assert!(said.contains(&place), "{said}");
        assert!(contents(&dir) == before, "`{command}` changed the folder");
    }

    let said = run(dir.path(), "journal salvage data", "").unwrap();
    assert!(said.contains(&place) && said.contains("kept a copy in"), "{said}");
    let copy = space(&dir).join("aside").read_dir().unwrap().next().unwrap().unwrap().path();
    assert!(fs::read(copy).unwrap() == before[&space(&dir).join(FIRST_SEGMENT)]);
    run(dir.path(), "journal verify data", "").unwrap();

    let broker = Serving::start(dir.path(), SERVE);
    let client = connect(&broker);
    let orders = consumer(&client, "orders");
    assert_eq!([client.take(orders).unwrap(), client.take(orders).unwrap()], [ORDERS[0], ORDERS[2]]);
    assert_eq!(client.take(consumer(&client, "other")).unwrap(), b"another");
}

#[test]
fn a_damaged_body_in_an_older_segment_stops_its_queue_alone() {
    // Too large for the first segment, which is therefore sealed.
    let large = vec![7; 1 << 20];
    let dir = stored(&large);
    let place = damage(&dir);
    let broker = Serving::start(dir.path(), SERVE);
    let client = connect(&broker);
    let orders = consumer(&client, "orders");
    assert_eq!(client.take(orders).unwrap(), ORDERS[0]);
    let error = client.take(orders).unwrap_err();
    assert!(error.code == Code::Storage && error.text.contains(&place), "{error}");
    assert!(client.take(consumer(&client, "other")).unwrap() == large);
}

#[test]
fn a_folder_in_use_is_refused_to_a_second_broker_and_to_the_tools() {
    let dir = stored(b"another");
    let broker = Serving::start(dir.path(), SERVE);
    for command in [SERVE, "journal verify data", "journal salvage data"] {
        let said = run(dir.path(), command, "").unwrap_err();
        assert!(said.contains("default is in use by another broker"), "{said}");
    }
    let client = connect(&broker);
    assert_eq!(client.take(consumer(&client, "orders")).unwrap(), ORDERS[0]);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let dir = stored(b"another");
    change(&space(&dir).join("manifest"), |bytes| {
        for copy in bytes.chunks_exact_mut(BLOCK_BYTES) {
            let (body, crc) = copy.split_at_mut(BLOCK_BYTES - 4);
            body[8..12].copy_from_slice(&999u32.to_le_bytes());
            crc.copy_from_slice(&crc32fast::hash(body).to_le_bytes());
        }
    });
    let before = contents(&dir);
    for command in [SERVE, "journal verify data", "journal salvage data"] {
        let said = run(dir.path(), command, "").unwrap_err();
        assert!(said.contains("manifest has format 999"), "{said}");
        assert!(contents(&dir) == before, "`{command}` changed the folder");
    }
}

#[test]
fn the_tools_make_nothing_in_a_folder_with_no_journal() {
    let dir = tempfile::tempdir().unwrap();
    for command in ["journal verify .", "journal salvage ."] {
        assert!(run(dir.path(), command, "").unwrap_err().contains("there is no journal in"));
    }
    assert_eq!(dir.path().read_dir().unwrap().count(), 0);
}
