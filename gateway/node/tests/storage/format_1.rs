//! `format-1.tar.gz` is the folder of a running broker, as a crash would leave it. Every build must open it, so it is
//! never made again. `make_the_stored_folder` shows what went into it.

use std::fs::File;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::time::Duration;

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use postern_client::{Mode, Options};
use postern_core::{QueueRule, Settings};
use postern_protocol::{
    Code, Command, Dead, Destination, Draft, Event, Hello, Message, PREAMBLE, Pattern, Request, Source, Value, Welcome,
    frame,
};

use crate::broker::Broker;
use crate::client::{Client, PATIENCE};

/// Every time in the folder is this far ahead, so that the date of a run does not matter.
const MILLENNIUM_MS: i64 = 1000 * 365 * 24 * 3600 * 1000;
const TOKEN: u128 = 0x5eed;
const LAST_VALUES: &str = "quotes?last-value-key=symbol";

fn settings() -> Settings {
    let rule = QueueRule { max_deliveries: Some(2), ..QueueRule::default() };
    Settings {
        rules: vec![(Pattern::parse("poison").unwrap(), rule)],
        cache_bytes: 64 << 10,
        resume_grace_ms: 10,
        dedup_window_ms: MILLENNIUM_MS as u64,
        ..Settings::default()
    }
}

fn connect(broker: &Broker) -> Client {
    let client = broker.connect(Options::default());
    client.call(|machine| machine.set_client_id("branch")).unwrap();
    client
}

fn to<'a>(queue: &'a str, body: &'a str) -> Draft<'a> {
    Draft::new(Destination::queue(queue), body.as_bytes())
}

fn with<'a>(name: &'a str, value: &'a str, draft: Draft<'a>) -> Draft<'a> {
    Draft { properties: vec![(name, Value::string(value))], ..draft }
}

fn price<'a>(region: &'a str, body: &'a str) -> Draft<'a> {
    with("region", region, Draft::new(Destination::topic("prices"), body.as_bytes()))
}

fn queue(name: &str) -> Source<'_> {
    Source::new(Destination::queue(name))
}

fn subscription<'a>(name: &'a str, selector: &'a str, shared: bool) -> Source<'a> {
    Source { subscription: Some(name), selector, durable: true, shared, ..Source::new(Destination::topic("prices")) }
}

fn subscriptions() -> [Source<'static>; 2] {
    [subscription("north", "region = 'north'", false), subscription("rest", "region LIKE '%th'", true)]
}

fn chunked_body() -> String {
    (b'a'..=b'e').map(|letter| char::from(letter).to_string().repeat(450_000)).collect()
}

/// Speaks as the connection with `TOKEN`, and returns its welcome once all of the requests are answered.
fn speak(broker: &Broker, attempt: u32, requests: &[(Command<'_>, &[u8])]) -> Welcome {
    let mut out = PREAMBLE.to_vec();
    let hello = Hello { space: "default", user: None, password: None, token: TOKEN, attempt, last_heard_ms: None };
    frame::put(&mut out, &hello, &[]);
    for (number, (command, payload)) in (1..).zip(requests) {
        frame::put(&mut out, &Request { number, command: command.clone() }, payload);
    }
    let mut socket = TcpStream::connect(broker.address()).unwrap();
    socket.set_read_timeout(Some(PATIENCE)).unwrap();
    socket.write_all(&out).unwrap();
    socket.read_exact(&mut vec![0; PREAMBLE.len()]).unwrap();
    let mut read_frame = || {
        let mut length = [0; 4];
        socket.read_exact(&mut length).unwrap();
        let mut bytes = length.to_vec();
        (&socket).take(u32::from_le_bytes(length).into()).read_to_end(&mut bytes).unwrap();
        bytes
    };
    let first = read_frame();
    requests.iter().for_each(|_| drop(read_frame()));
    match frame::take(&mut &first[..], first.len()).unwrap() {
        Some((Event::Welcome(welcome), _)) => welcome,
        other => panic!("{other:?} is no welcome"),
    }
}

#[test]
fn a_folder_of_format_1_opens_whole() {
    let data = tempfile::tempdir().unwrap();
    tar::Archive::new(GzDecoder::new(&include_bytes!("format-1.tar.gz")[..])).unpack(&data).unwrap();
    let broker = Broker::start(data.path(), settings());

    let welcome = speak(&broker, 2, &[]);
    assert_eq!(welcome.processed, 3);
    assert!(matches!(&welcome.refusals[..], [(2, error)] if error.code == Code::InvalidDestination), "{welcome:?}");

    let client = connect(&broker);
    let session = client.session(Mode::Auto);
    client.send(session, &with("JMS_Postern_DedupId", "payment-1", to("once", "a repeat"))).unwrap();
    client.send(session, &with("symbol", "B", to("quotes", "B 2"))).unwrap();
    client.send(session, &price("south", "south, today")).unwrap();

    let dead_letters = client.consumer(queue("DLQ"));
    let dead = client.receive(dead_letters).unwrap();
    assert_eq!(Message::parse(&dead.bytes).unwrap().body, b"always fails");
    assert_eq!(dead.dead(), Some(Dead { reason: "max-deliveries", queue: "poison" }));
    for (name, count) in [("counted", 3), ("in-hand", 2)] {
        assert_eq!(client.receive(client.consumer(queue(name))).unwrap().delivery_count, count, "in {name}");
    }

    let [north, rest] = subscriptions();
    let expected: [(Source<'_>, &[&str]); 11] = [
        (Source { selector: "JMSCorrelationID = 'order-3'", ..queue("orders") }, &["third"]),
        (queue("orders"), &["urgent", "second", "idle"]),
        (queue("timed"), &["lasting"]),
        (north, &["north"]),
        (rest, &["north", "south", "south, today"]),
        (queue("transacted"), &["committed 1", "committed 2"]),
        (queue("once"), &["paid"]),
        (queue("quotes"), &["A 2", "B 2"]),
        (queue("large"), &[&chunked_body()]),
        (queue("compressed"), &[&"squeezed ".repeat(100)]),
        (queue("resumed"), &["first", "second"]),
    ];
    for (source, bodies) in expected {
        let consumer = client.consumer(source);
        for body in bodies {
            let found = String::from_utf8(client.take(consumer).unwrap()).unwrap();
            assert!(found == *body, "{source:?} has '{found:.40}' in place of '{body:.40}'");
        }
    }

    let statistics = broker.statistics();
    assert_eq!(statistics.iter().filter(|it| it.is_subscription).count(), 2);
    let counts = statistics.iter().map(|it| (it.name.as_str(), [it.ready, it.scheduled, it.unacknowledged]));
    let mut left: Vec<_> = counts.filter(|(_, counts)| *counts != [0; 3]).collect();
    left.sort_unstable();
    assert_eq!(left, [("DLQ", [0, 0, 1]), ("counted", [0, 0, 1]), ("in-hand", [0, 0, 1]), ("timed", [0, 1, 0])]);
}

#[test]
#[ignore = "writes a stored folder in today's format to the temporary folder"]
fn make_the_stored_folder() {
    let data = tempfile::tempdir().unwrap();
    let broker = Broker::start(data.path(), settings());
    let client = connect(&broker);
    for source in subscriptions().into_iter().chain([subscription("dropped", "", false)]) {
        let consumer = client.consumer(source);
        client.call(|machine| machine.close_consumer(consumer.id)).unwrap();
    }
    let (session, chunked) = (client.session(Mode::Auto), chunked_body());
    for draft in [
        to("orders", "consumed"),
        to("orders", "second"),
        Draft { correlation_id: Value::string("order-3"), ..to("orders", "third") },
        Draft { time_to_live_ms: MILLENNIUM_MS, ..to("timed", "lasting") },
        Draft { delay_ms: MILLENNIUM_MS, ..to("timed", "scheduled") },
        price("north", "north"),
        price("south", "south"),
        price("east", "east"),
        to("poison", "always fails"),
        to("counted", "failed twice"),
        to("in-hand", "never acknowledged"),
        with("JMS_Postern_DedupId", "payment-1", to("once", "paid")),
        with("symbol", "A", to(LAST_VALUES, "A 1")),
        with("symbol", "B", to(LAST_VALUES, "B 1")),
        with("symbol", "A", to(LAST_VALUES, "A 2")),
        Draft { persistent: false, ..to("spilled", &chunked[..100_000]) },
        to("large", &chunked),
    ] {
        client.send(session, &draft).unwrap();
    }
    client.call(|machine| machine.unsubscribe("dropped")).unwrap();
    for (name, failures) in [("poison", 2), ("counted", 2), ("orders", 0)] {
        let consumer = client.consumer(queue(name));
        for _ in 0..failures {
            client.receive(consumer).unwrap();
            client.call(|machine| machine.rollback(consumer.session)).unwrap();
        }
        if failures == 0 {
            client.take(consumer).unwrap();
        }
        client.call(|machine| machine.close_session(consumer.session)).unwrap();
    }
    client.send(session, &Draft { priority: 0, ..to("orders", "idle") }).unwrap();
    client.send(session, &Draft { priority: 9, ..to("orders", "urgent") }).unwrap();
    client.receive(client.consumer(queue("in-hand"))).unwrap();

    let transaction = client.session(Mode::Transacted);
    client.send(transaction, &to("transacted", "committed 1")).unwrap();
    client.send(transaction, &to("transacted", "committed 2")).unwrap();
    client.call(|machine| machine.commit(transaction)).unwrap();
    client.send(transaction, &to("transacted", "never committed")).unwrap();

    let leaver = broker.connect(Options { compress: true, ..Options::default() });
    leaver.send(leaver.session(Mode::Auto), &to("compressed", &"squeezed ".repeat(100))).unwrap();
    leaver.call(|machine| machine.close()).unwrap();

    let send = Command::Send { session: 1, transacted: false, confirm: true, chunks: 0 };
    let [first, second] = ["first", "second"].map(|body| to("resumed", body).encode());
    speak(&broker, 1, &[(send.clone(), &first), (Command::Unsubscribe { name: "none" }, &[]), (send, &second)]);

    // Until the horizons of the queues that have no consumer are withdrawn.
    std::thread::sleep(Duration::from_secs(2));
    pack(data.path(), &std::env::temp_dir().join("stored-folder.tar.gz"));
}

fn pack(data: &Path, archive: &Path) {
    let mut builder = tar::Builder::new(GzEncoder::new(File::create(archive).unwrap(), Compression::best()));
    builder.mode(tar::HeaderMode::Deterministic);
    builder.sparse(false);
    builder.append_dir_all("default", data.join("default")).unwrap();
    builder.into_inner().unwrap().finish().unwrap();
}
