//! A disk that fills stops senders and nothing else.

use std::fs::{self, File};
use std::io::{ErrorKind, Write};
use std::ops::Range;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use postern_client::{Mode, Options};
use postern_core::Settings;
use postern_protocol::{Code, Destination, Draft, Source};

use crate::broker::Broker;
use crate::client::{Client, PATIENCE};
use crate::small_disk::Disk;

/// How long a sender waits before it is refused. It also bounds each confirmation, so it must suit a busy machine.
const BRIEF_WAIT_MS: u64 = 5000;
const MOST_MESSAGES: u32 = 100_000;

fn start(disk: &Path) -> Broker {
    Broker::start(&disk.join("data"), Settings { resume_grace_ms: 10, cache_bytes: 1 << 20, ..Settings::default() })
}

fn body(number: u32, bytes: usize) -> Vec<u8> {
    number.to_le_bytes().repeat(bytes / 4)
}

fn send(client: &Client, queue: &str, numbers: Range<u32>, bytes: usize) {
    let session = client.session(Mode::Transacted);
    for number in numbers {
        client.send(session, &Draft::new(Destination::queue(queue), &body(number, bytes))).unwrap();
    }
    client.call(|machine| machine.commit(session)).unwrap();
}

/// Sends until it is refused, and returns the number that was.
fn send_until_full(broker: &Broker, queue: &str, first: u32, bytes: usize) -> u32 {
    let client = broker.connect(Options { call_timeout_ms: BRIEF_WAIT_MS, ..Options::default() });
    let session = client.session(Mode::Auto);
    let refusal = (first..MOST_MESSAGES).find_map(|number| {
        Some((number, client.send(session, &Draft::new(Destination::queue(queue), &body(number, bytes))).err()?))
    });
    let (number, error) = refusal.expect("the disk never filled");
    assert_eq!(error.code, Code::Limit, "{error}");
    assert!(error.text.contains("the disk that holds /") && error.text.contains("data/default is full"), "{error}");
    number
}

/// With one sync for each message, which is the most that draining can cost.
fn drain(broker: &Broker, queue: &str, numbers: Range<u32>, bytes: usize) {
    let client = broker.connect(Options::default());
    let consumer = client.consumer(Source::new(Destination::queue(queue)));
    for number in numbers {
        assert!(client.take(consumer).unwrap() == body(number, bytes), "message {number} of {queue} is wrong");
    }
    client.call(|machine| machine.close()).unwrap();
    assert_eq!(broker.statistics().iter().find(|it| it.name == queue).map_or(0, |it| it.ready), 0);
}

/// Takes all the free space, as another program might.
fn hog(disk: &Path) -> PathBuf {
    let path = disk.join("hog");
    let mut file = File::options().create(true).append(true).open(&path).unwrap();
    for piece in [vec![1; 1 << 20], vec![1; 4096]] {
        let error = std::iter::repeat_with(|| file.write_all(&piece)).find_map(Result::err).unwrap();
        assert_eq!(error.kind(), ErrorKind::StorageFull);
    }
    path
}

/// Runs `work` while another program takes any space that becomes free.
fn beside_a_hog(disk: &Path, work: impl FnOnce()) {
    let (is_done, started) = (AtomicBool::new(false), Instant::now());
    hog(disk);
    std::thread::scope(|scope| {
        scope.spawn(|| {
            while !is_done.load(Relaxed) && started.elapsed() < 4 * PATIENCE {
                hog(disk);
                std::thread::sleep(Duration::from_millis(5));
            }
        });
        let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
        is_done.store(true, Relaxed);
        outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    });
}

fn fill_restart_drain_and_go_on(disk: &Path, bytes: usize, least_stored_bytes: usize) {
    let mut broker = start(disk);
    send(&broker.connect(Options::default()), "parked", 0..3, 100);
    for _ in 0..2 {
        let count = send_until_full(&broker, "q", 0, bytes);
        assert!(count as usize * bytes >= least_stored_bytes, "only {count} messages were stored");
        let hog = hog(disk);
        drop(broker);
        broker = start(disk);
        drain(&broker, "q", 0..count, bytes);
        send(&broker.connect(Options::default()), "after", 0..1, bytes);
        drain(&broker, "after", 0..1, bytes);
        fs::remove_file(hog).unwrap();
    }
    drain(&broker, "parked", 0..3, 100);
}

#[test]
fn a_full_tmpfs_refuses_senders_restarts_drains_and_takes_messages_again() {
    Disk::Tmpfs(32).run(|disk| fill_restart_drain_and_go_on(disk, 16 << 10, 12 << 20));
}

#[test]
fn a_full_ext4_refuses_senders_restarts_drains_and_takes_messages_again() {
    Disk::Ext4(64).run(|disk| fill_restart_drain_and_go_on(disk, 64 << 10, 20 << 20));
}

#[test]
fn chunked_messages_fill_a_disk_and_drain() {
    Disk::Tmpfs(64).run(|disk| fill_restart_drain_and_go_on(disk, 5 << 20, 25 << 20));
}

/// The acknowledgements take several times the size of the reserve, and the oldest segments stay live meanwhile.
fn drain_behind_parked_messages(disk: &Path) {
    let broker = start(disk);
    let client = broker.connect(Options::default());
    send(&client, "parked", 0..100, 64 << 10);
    send(&client, "small", 0..12_000, 40);
    let count = send_until_full(&broker, "parked", 100, 64 << 10);
    beside_a_hog(disk, || {
        drain(&broker, "small", 0..12_000, 40);
        drain(&broker, "parked", 0..count, 64 << 10);
    });
}

#[test]
fn compaction_makes_room_for_acknowledgements_on_a_full_tmpfs() {
    Disk::Tmpfs(48).run(drain_behind_parked_messages);
}

#[test]
fn compaction_makes_room_for_acknowledgements_on_a_full_ext4() {
    Disk::Ext4(64).run(drain_behind_parked_messages);
}

fn outlast_a_sudden_hog(disk: &Path, earlier: u32) {
    let broker = start(disk);
    send(&broker.connect(Options::default()), "q", 0..earlier, 1000);
    beside_a_hog(disk, || drain(&broker, "q", 0..send_until_full(&broker, "q", earlier, 1000), 1000));
}

#[test]
fn a_new_folder_outlasts_a_program_that_fills_the_disk() {
    Disk::Tmpfs(256).run(|disk| outlast_a_sudden_hog(disk, 10));
}

#[test]
fn a_growing_folder_outlasts_a_program_that_fills_the_disk() {
    Disk::Ext4(128).run(|disk| outlast_a_sudden_hog(disk, 2000));
}

#[test]
fn a_waiting_sender_goes_on_when_another_program_frees_space() {
    Disk::Tmpfs(32).run(|disk| {
        let broker = start(disk);
        let hog = hog(disk);
        let count = send_until_full(&broker, "q", 0, 8000);
        std::thread::scope(|scope| {
            let sender = scope.spawn(|| send(&broker.connect(Options::default()), "q", count..count + 500, 8000));
            std::thread::sleep(Duration::from_millis(500));
            assert!(!sender.is_finished());
            fs::remove_file(hog).unwrap();
        });
        drain(&broker, "q", 0..count + 500, 8000);
    });
}

#[test]
fn senders_whose_credit_exceeds_the_disk_cannot_take_the_reserve() {
    Disk::Tmpfs(32).run(|disk| {
        let (broker, bytes) = (&start(disk), 900 << 10);
        let counts: Vec<_> = std::thread::scope(|scope| {
            let sender = |number| scope.spawn(move || send_until_full(broker, &format!("q{number}"), 0, bytes));
            (0..40).map(sender).collect::<Vec<_>>().into_iter().map(|sender| sender.join().unwrap()).collect()
        });
        assert!(counts.iter().sum::<u32>() > 0);
        (0..).zip(counts).for_each(|(number, count)| drain(broker, &format!("q{number}"), 0..count, bytes));
    });
}

#[test]
fn a_quiet_folder_takes_little_space() {
    let disk = tempfile::tempdir().unwrap();
    send(&start(disk.path()).connect(Options::default()), "q", 0..10, 1000);
    let files = fs::read_dir(disk.path().join("data/default")).unwrap();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().blocks() * 512).sum();
    assert!(bytes < 4 << 20, "{bytes} bytes");
}

#[test]
fn senders_that_outrun_their_consumers_are_held_to_their_pace_and_never_refused() {
    Disk::Tmpfs(32).run(|disk| {
        let (broker, bytes) = (&start(disk), 32 << 10);
        let stored = send_until_full(broker, "q0", 0, bytes);
        std::thread::scope(|scope| {
            for (queue, first) in [("q0", stored), ("q1", 0)] {
                scope.spawn(move || drain(broker, queue, 0..first + 1000, bytes));
                scope.spawn(move || {
                    let client = broker.connect(Options::default());
                    let session = client.session(Mode::Auto);
                    for body in (first..first + 1000).map(|number| body(number, bytes)) {
                        client.send(session, &Draft::new(Destination::queue(queue), &body)).unwrap();
                    }
                });
            }
        });
    });
}

/// Sends until it is refused, on a connection that stays open.
fn flood(broker: &Broker, queue: &str, persistent: bool, bytes: usize) -> Client {
    let client = broker.connect(Options { call_timeout_ms: BRIEF_WAIT_MS, ..Options::default() });
    let (session, body) = (client.session(Mode::Auto), body(0, bytes));
    let draft = Draft { persistent, ..Draft::new(Destination::queue(queue), &body) };
    let error = (0..MOST_MESSAGES).find_map(|_| client.send(session, &draft).err()).expect("the disk never filled");
    assert_eq!(error.code, Code::Limit, "{error}");
    client
}

#[test]
fn bodies_that_leave_the_cache_cannot_take_the_reserve() {
    Disk::Tmpfs(32).run(|disk| {
        let (broker, bytes) = (&start(disk), 500 << 10);
        let _senders: Vec<_> = std::thread::scope(|scope| {
            let senders: Vec<_> = (0..30).map(|_| scope.spawn(|| flood(broker, "q", false, bytes))).collect();
            senders.into_iter().map(|sender| sender.join().unwrap()).collect()
        });
        let (client, count) = (broker.connect(Options::default()), broker.statistics().iter().map(|it| it.ready).sum());
        let consumer = client.consumer(Source::new(Destination::queue("q")));
        assert!((0..count).all(|_: u64| client.take(consumer).unwrap() == body(0, bytes)));
        send(&client, "after", 0..1, bytes);
    });
}

#[test]
fn a_message_larger_than_the_disk_is_refused_and_costs_no_room() {
    Disk::Tmpfs(32).run(|disk| {
        let broker = start(disk);
        let _sender = flood(&broker, "q", true, 40 << 20);
        send(&broker.connect(Options::default()), "q", 0..10, 1 << 20);
        drain(&broker, "q", 0..10, 1 << 20);
    });
}
