//! What random runs do not pin down, with requests made by hand against a core and its journal.

use fastrand::Rng;
use postern_core::{Arrival, Handle, Input, QueueRule, Settings, WhenFull};
use postern_journal::faulty::Disk;
use postern_protocol::frame::{self, Inbox};
use postern_protocol::{
    Code, Command, Destination, Draft, Event, Message, Outcome, Pattern, Request, Result, Source, Tag, Value, limits,
};
use postern_simulation::broker::{Broker, Setup};
use postern_simulation::network::{Link, Wire};

struct Bench {
    disk: Disk,
    setup: Setup,
    broker: Broker,
    link: Link,
    handle: Option<Handle>,
    last_number: u64,
}

/// What a consumer was told.
#[derive(Debug, Default)]
struct News {
    bodies: Vec<Vec<u8>>,
    counts: Vec<u16>,
    tags: Vec<Tag>,
    stopped: Option<Code>,
}

impl Bench {
    fn new(settings: Settings) -> Self {
        let (disk, setup) = (Disk::new(1), Setup { settings, segment_bytes: 1 << 20, slack_bytes: 1 << 20 });
        let broker = Broker::open(&disk, &setup, &[], 1000).unwrap();
        let mut bench = Self { disk, setup, broker, link: Link::default(), handle: None, last_number: 0 };
        bench.connect(1, 1, None).unwrap();
        bench
    }

    fn connect(&mut self, token: u128, attempt: u32, last_heard_ms: Option<u64>) -> Result<()> {
        self.link = Wire::link(0, false);
        let arrival = Arrival { token, attempt, last_heard_ms, user: None, resumable: true };
        self.handle = Some(self.broker.turn(|core| core.connect(self.link.clone(), arrival))?);
        Ok(())
    }

    /// Waits out the grace of earlier connections, and makes a new one.
    fn cut_power(&mut self) {
        self.disk.power_cut();
        self.broker = Broker::open(&self.disk, &self.setup, &[], self.broker.now_ms).unwrap();
        self.wait(self.setup.settings.resume_grace_ms);
        self.connect(self.broker.now_ms.into(), 1, None).unwrap();
    }

    fn wait(&mut self, time_ms: u64) {
        self.broker.now_ms += time_ms;
        for _ in 0..20 {
            self.broker.keep_time();
            self.broker.sync_all().unwrap();
            self.broker.advance_loads();
        }
    }

    fn ask(&mut self, command: Command<'_>, payload: &[u8]) {
        self.last_number += 1;
        let input = Input::new(Request { number: self.last_number, command }, payload);
        self.broker.turn(|core| core.apply(self.handle.unwrap(), input));
        self.wait(0);
    }

    fn send(&mut self, queue: &str, body: &[u8], properties: Vec<(&str, Value<'_>)>) {
        let message = Draft { properties, ..Draft::new(Destination::queue(queue), body) }.encode();
        self.ask(Command::Send { session: 1, transacted: false, confirm: true, chunks: 0 }, &message);
    }

    /// Opens a consumer that has room for everything, and is asking.
    fn consume(&mut self, consumer: u32, queue: &str) -> News {
        self.ask(Command::OpenConsumer { consumer, source: Source::new(Destination::queue(queue)) }, &[]);
        self.ask(Command::Flow { consumer, taken_bytes: 0, limit_bytes: 1 << 20, waiting: true }, &[]);
        let (mut inbox, mut news) = (Inbox::default(), News::default());
        self.link.borrow_mut().to_client.read(usize::MAX, &mut inbox);
        let mut unread = inbox.unread();
        while let Some((event, payload)) = frame::take(&mut unread, limits::FRAME_BYTES).unwrap() {
            match event {
                Event::Deliver { envelope, .. } => {
                    news.bodies.push(Message::parse(payload).unwrap().body.to_vec());
                    news.counts.push(envelope.delivery_count);
                    news.tags.push(envelope.tag);
                }
                Event::Stopped { error, .. } => news.stopped = Some(error.code),
                _ => {}
            }
        }
        news
    }
}

#[test]
fn a_connection_resumes_within_its_window_and_is_refused_after_it() {
    let mut bench = Bench::new(Settings::default());
    let window_ms = bench.setup.settings.resume_window_ms;
    for (attempt, absence_ms, refusal) in [(2, window_ms - 1, None), (3, window_ms, Some(Code::ConnectionLost))] {
        let last_heard_ms = bench.broker.now_ms;
        bench.broker.turn(|core| core.disconnect(bench.handle.unwrap()));
        bench.wait(absence_ms);
        assert_eq!(bench.connect(1, attempt, Some(last_heard_ms)).err().map(|error| error.code), refusal);
    }
}

#[test]
fn a_dedup_id_drops_repeats_through_a_power_cut_until_its_window_ends() {
    let mut bench = Bench::new(Settings::default());
    let id = || vec![("JMS_Postern_DedupId", Value::string("payment 7"))];
    let ends_at_ms = bench.broker.now_ms + bench.setup.settings.dedup_window_ms;
    bench.send("q", b"first", id());
    bench.cut_power();
    bench.wait(ends_at_ms - 1 - bench.broker.now_ms);
    bench.send("q", b"again", id());
    bench.wait(1);
    bench.send("q", b"later", id());
    assert_eq!(bench.consume(1, "q").bodies, [b"first", b"later"]);
}

#[test]
fn drop_oldest_keeps_the_newest_that_fit_and_the_dropped_stay_gone() {
    let rule = QueueRule { max_size_bytes: Some(3500), when_full: Some(WhenFull::DropOldest), ..QueueRule::default() };
    let mut bench = Bench::new(Settings { rules: vec![(Pattern::parse("q").unwrap(), rule)], ..Settings::default() });
    (0..10).for_each(|number| bench.send("q", &[number; 1000], Vec::new()));
    let queue = bench.broker.core.statistics().into_iter().find(|queue| queue.name == "q").unwrap();
    assert_eq!((queue.ready, queue.dropped), (3, 7));
    bench.cut_power();
    assert_eq!(bench.consume(1, "q").bodies, [[7; 1000], [8; 1000], [9; 1000]]);
}

#[test]
fn a_damaged_body_stops_its_queue_at_that_message_and_no_other_queue() {
    let mut bench = Bench::new(Settings { cache_bytes: 0, ..Settings::default() });
    let mut doomed = [0; 64];
    Rng::with_seed(1).fill(&mut doomed);
    for (queue, body) in [("hurt", &b"before"[..]), ("hurt", &doomed), ("hurt", b"after"), ("well", b"fine")] {
        bench.send(queue, body, Vec::new());
    }
    bench.disk.tamper(1, |bytes| {
        let at = bytes.windows(doomed.len()).position(|window| window == doomed).unwrap();
        bytes[at] ^= 1;
    });
    let (hurt, well) = (bench.consume(1, "hurt"), bench.consume(2, "well"));
    assert_eq!((hurt.bodies, hurt.stopped), (vec![b"before".to_vec()], Some(Code::Storage)));
    assert_eq!((well.bodies, well.stopped), (vec![b"fine".to_vec()], None));
}

#[test]
fn a_power_cut_flags_a_message_that_was_out_but_not_one_on_a_queue_that_nobody_read() {
    let mut bench = Bench::new(Settings::default());
    ["read", "unread"].into_iter().for_each(|queue| bench.send(queue, b"m", Vec::new()));
    assert_eq!(bench.consume(1, "read").counts, [1]);
    bench.cut_power();
    assert_eq!((bench.consume(1, "read").counts, bench.consume(2, "unread").counts), (vec![2], vec![1]));
}

#[test]
fn a_power_cut_after_an_orderly_close_flags_nothing() {
    let mut bench = Bench::new(Settings::default());
    bench.send("q", b"m", Vec::new());
    let mut prefetched = Vec::new();
    bench.consume(1, "q").tags[0].put(&mut prefetched);
    bench.ask(Command::Suspend { consumer: 1, received_bytes: 1 << 10 }, &[]);
    bench.ask(Command::Settle { consumer: 1, outcome: Outcome::Return }, &prefetched);
    bench.ask(Command::CloseConsumer { consumer: 1, received_bytes: 1 << 10 }, &[]);
    bench.ask(Command::Close, &[]);
    bench.cut_power();
    assert_eq!(bench.consume(1, "q").counts, [1]);
}
