//! A real client machine, fed arbitrary events between its application's calls.

use arbitrary::Arbitrary;
use postern_client::{LISTENERS, Machine, Mode, Options};
use postern_protocol::frame::{self, Inbox};
use postern_protocol::{Code, Cursor, Envelope, Event, Kind, Tag, Welcome};

use crate::samples::{Letter, destination, framed, pick, source};

#[derive(Arbitrary, Debug)]
pub enum Step<'a> {
    Stream(&'a [u8]),
    Frame(&'a [u8]),
    Deliver(u8, u8, Letter<'a>),
    Done(u8),
    Send(u8, Letter<'a>),
    Consume(u8, [u8; 2]),
    Call(u8, u8),
    Reconnect { processed: u8 },
    Wait(u16),
}

pub fn run(steps: &[Step<'_>]) {
    let (mut machine, mut now_ms) = (Machine::new(Options::default(), true, 1), 0);
    connect(&mut machine, 0);
    for mode in [Mode::Auto, Mode::Client, Mode::Transacted] {
        machine.open_session(mode).unwrap();
    }
    machine.start().unwrap();
    for step in steps {
        let mut bytes = Vec::new();
        match *step {
            Step::Stream(it) => bytes = it.to_vec(),
            Step::Frame(it) => bytes = framed(it),
            Step::Deliver(consumer, it, ref letter) => {
                let envelope = Envelope {
                    tag: Tag((it >> 2).into()),
                    delivery_count: 1,
                    durable: it & 1 != 0,
                    time_to_live_ms: 0,
                    chunked_bytes: (it & 2).into(),
                    dead: None,
                };
                frame::put(&mut bytes, &Event::Deliver { consumer: id(consumer), envelope }, &letter.encode());
            }
            Step::Done(request) => frame::put(&mut bytes, &Event::Done { request: request.into() }, &[]),
            Step::Send(session, ref letter) => _ = machine.send(id(session), &letter.encode(), &b""[..]),
            Step::Consume(session, from) => _ = machine.open_consumer(id(session), source(from)),
            Step::Call(which, it) => call(&mut machine, which, it),
            Step::Reconnect { processed } => reconnect(&mut machine, processed),
            Step::Wait(ms) => now_ms += u64::from(ms),
        }
        machine.set_time(now_ms);
        let mut inbox = Inbox::default();
        inbox.absorb(&mut bytes);
        if machine.read(&mut inbox).and_then(|()| machine.tick()).is_err() {
            reconnect(&mut machine, 0);
        }
        let mut output = Vec::new();
        machine.take_output(&mut output);
        machine.wrote(output.len());
    }
}

fn id(number: u8) -> u32 {
    u32::from(number % 8)
}

fn call(machine: &mut Machine, which: u8, it: u8) {
    let calls: [fn(&mut Machine, u8); 18] = [
        |machine, it| _ = machine.receive(id(it), id(it >> 3), it > 127, None),
        |machine, it| _ = machine.receive(id(it), LISTENERS, it > 127, None),
        |machine, it| _ = machine.outcome(it.into(), None),
        |machine, it| machine.abandon(it.into()),
        |machine, it| _ = machine.listen(id(it), it < 128),
        |machine, it| _ = machine.consumed(id(it)),
        |machine, it| _ = machine.put_back(id(it)),
        |machine, it| _ = machine.acknowledge(id(it)),
        |machine, it| _ = machine.commit(id(it)),
        |machine, it| _ = machine.rollback(id(it)),
        |machine, it| _ = machine.probe(id(it)),
        |machine, it| _ = machine.close_consumer(id(it)),
        |machine, it| _ = machine.close_session(id(it)),
        |machine, it| _ = machine.browse(destination(it), "", Some(Cursor::default())),
        |machine, _| _ = machine.create_temporary(Kind::TemporaryQueue),
        |machine, _| _ = machine.stop(),
        |machine, _| _ = machine.start(),
        |machine, _| _ = machine.close(),
    ];
    pick(&calls, which)(machine, it);
}

fn reconnect(machine: &mut Machine, processed: u8) {
    machine.disconnected(Code::ConnectionLost.because("the link broke"));
    if !machine.has_failed() {
        connect(machine, processed);
    }
}

fn connect(machine: &mut Machine, processed: u8) {
    machine.hello();
    let processed = processed.into();
    machine.welcomed(Welcome { store: 1, now_ms: 0, resume_window_ms: 60_000, processed, refusals: Vec::new() });
}
