//! A real core, fed arbitrary requests or started from arbitrary records.

use std::collections::BTreeMap;
use std::sync::Arc;

use arbitrary::Arbitrary;
use postern_core::{
    Arrival, Core, Effects, Handle, Input, Load, QueueRule, Receipt, Recovery, Right, Settings, StoreFacts,
};
use postern_protocol::{Command, Cursor, Destination, Event, Outcome, Pattern, Request, Result, Tag, frame, limits};

use crate::samples::{Letter, destination, framed, pick, selector, source};

/// Small, so that a few steps reach compaction.
const SEGMENT_BYTES: u64 = 512;

/// A journal in a map, and a note of what was delivered.
#[derive(Default)]
struct World {
    records: BTreeMap<u64, (Vec<u8>, Arc<[u8]>)>,
    end: u64,
    loads: Vec<Load>,
    delivered: Vec<Tag>,
}

impl Effects for World {
    type Link = ();

    fn emit(&mut self, (): &(), event: &Event<'_>, _: &[u8]) {
        if let Event::Deliver { envelope, .. } = event {
            self.delivered.push(envelope.tag);
        }
    }

    fn hang_up(&mut self, (): ()) {}

    fn authorize(&self, (): &(), _: Right, _: Destination<'_>) -> Result<()> {
        Ok(())
    }

    fn append(&mut self, meta: &[u8], payload: Option<Arc<[u8]>>) -> u64 {
        if self.end == 0 || u64::from(self.end as u32) > SEGMENT_BYTES {
            self.end = ((self.end >> 32) + 1) << 32;
        }
        let (address, payload) = (self.end, payload.unwrap_or_default());
        self.end += (meta.len() + payload.len() + 1) as u64;
        self.records.insert(address, (meta.to_vec(), payload));
        address
    }

    fn load(&mut self, load: Load) {
        self.loads.push(load);
    }

    fn drop_segments(&mut self, through: u32) {
        self.records.retain(|address, _| address >> 32 > u64::from(through));
    }

    fn receipt(&mut self, _: Receipt) {}

    fn warn(&mut self, _: String) {}
}

#[derive(Arbitrary, Debug)]
pub enum Step<'a> {
    Stream(&'a [u8]),
    Frame(&'a [u8]),
    Send(u8, Letter<'a>),
    Chunk(u8),
    Consume(u8, [u8; 2]),
    Flow(u8),
    Settle(u8, u8, u8),
    Browse(u8, u8),
    Plain(u8, u8),
    Switch { resumable: bool },
    Disconnect,
    Sync,
    Wait(u16),
    Restart,
}

struct Broker {
    core: Core<World>,
    /// The first is in use.
    links: [Option<Handle>; 2],
    tokens: [u128; 2],
    now_ms: u64,
    counter: u32,
}

/// Starts a core from these metas and payloads, unless it refuses one, and then takes the steps.
pub fn run(records: &[(&[u8], Option<Letter<'_>>)], steps: &[Step<'_>]) {
    let mut world = World::default();
    for (meta, letter) in records {
        world.append(meta, letter.as_ref().map(|letter| letter.encode().into()));
    }
    let Ok(core) = recover(world, 1000) else { return };
    let mut broker = Broker { core, links: [None; 2], tokens: [1, 2], now_ms: 1000, counter: 0 };
    broker.connect(true);
    for step in steps {
        broker.core.begin_turn(broker.now_ms);
        broker.take(step);
        broker.core.end_turn();
    }
}

fn recover(world: World, now_ms: u64) -> std::result::Result<Core<World>, String> {
    let mut recovery = Recovery::default();
    for (address, (meta, payload)) in &world.records {
        recovery.replay(*address, meta, payload.len() as u32)?;
    }
    let rule = QueueRule { max_deliveries: Some(2), last_value_key: Some("n".into()), ..QueueRule::default() };
    let rules = vec![(Pattern::parse("a.b").unwrap(), rule)];
    let settings = Settings { cache_bytes: 512, rules, ..Settings::default() };
    Ok(recovery.finish(world, settings, StoreFacts { id: 1, journaled: true, slack_bytes: SEGMENT_BYTES }, now_ms))
}

impl Broker {
    fn take(&mut self, step: &Step<'_>) {
        let id = |number: u8| u32::from(number % 4);
        match *step {
            Step::Stream(bytes) => self.read(bytes),
            Step::Frame(bytes) => self.read(&framed(bytes)),
            Step::Send(it, ref letter) => {
                let (transacted, confirm, chunks) = (it & 4 != 0, it & 8 != 0, u32::from(it >> 6));
                self.ask(Command::Send { session: id(it), transacted, confirm, chunks }, &letter.encode());
            }
            Step::Chunk(it) => self.ask(Command::Chunk { session: id(it), index: id(it >> 2) }, b"chunk"),
            Step::Consume(it, from) => self.ask(Command::OpenConsumer { consumer: id(it), source: source(from) }, &[]),
            Step::Flow(it) => {
                let limit_bytes = 1 << (it >> 3);
                self.ask(Command::Flow { consumer: id(it), taken_bytes: 0, limit_bytes, waiting: it & 4 != 0 }, &[]);
            }
            Step::Settle(it, outcome, which) => {
                use Outcome::*;
                let outcome = pick(
                    &[Acknowledge, AcknowledgeIn(id(it >> 2)), Return, Redeliver, Keep { durable: true }],
                    outcome,
                );
                let mut tags = Vec::new();
                let latest = self.core.effects.delivered.iter().rev().zip(0..8);
                latest.filter(|(_, bit)| which >> bit & 1 == 1).for_each(|(tag, _)| tag.put(&mut tags));
                self.ask(Command::Settle { consumer: id(it), outcome }, &tags);
            }
            Step::Browse(queue, it) => {
                let cursor = Some(Cursor::default());
                self.ask(Command::Browse { queue: destination(queue), selector: selector(it), cursor }, &[]);
            }
            Step::Plain(which, it) => {
                let commands = [
                    &Command::Commit { session: id(it) },
                    &Command::Rollback { session: id(it) },
                    &Command::Credit { destination: destination(it), wait_ms: 100 },
                    &Command::Probe { consumer: id(it) },
                    &Command::Suspend { consumer: id(it), received_bytes: u64::from(it >> 2) * 16 },
                    &Command::CloseConsumer { consumer: id(it), received_bytes: u64::from(it >> 2) * 16 },
                    &Command::Unsubscribe { name: "s" },
                    &Command::CreateTemporary(destination(it)),
                    &Command::DeleteTemporary(destination(it)),
                    &Command::SetClientId("c"),
                    &Command::Resumed,
                    &Command::Close,
                ];
                self.ask(pick(&commands, which).clone(), &[]);
            }
            Step::Switch { resumable } => {
                self.links.reverse();
                self.tokens.reverse();
                if self.links[0].is_none() {
                    self.connect(resumable);
                }
            }
            Step::Disconnect => self.links[0].take().into_iter().for_each(|link| self.core.disconnect(link)),
            Step::Sync => {
                for load in std::mem::take(&mut self.core.effects.loads) {
                    let body = self.core.effects.records.get(&load.address).map(|(_, payload)| payload.clone());
                    let body = body.filter(|body| body.len() == load.length as usize);
                    self.core.loaded(load, body.ok_or_else(|| "no such payload".to_owned()));
                }
                let position = self.core.begin_sync();
                self.core.synced(position);
            }
            Step::Wait(ms) => self.now_ms += u64::from(ms),
            Step::Restart => {
                let world = World { loads: Vec::new(), ..std::mem::take(&mut self.core.effects) };
                self.core = recover(world, self.now_ms).expect("a core replays what it wrote");
                self.links = [None; 2];
                self.connect(true);
            }
        }
    }

    fn connect(&mut self, resumable: bool) {
        self.counter += 1;
        let last_heard_ms = self.counter.is_multiple_of(2).then_some(self.now_ms);
        let arrival = Arrival { token: self.tokens[0], attempt: self.counter, last_heard_ms, user: None, resumable };
        self.links[0] = self.core.connect((), arrival).ok();
    }

    fn ask(&mut self, command: Command<'_>, payload: &[u8]) {
        self.counter += 1;
        let mut bytes = Vec::new();
        frame::put(&mut bytes, &Request { number: self.counter.into(), command }, payload);
        self.read(&bytes);
    }

    fn read(&mut self, mut bytes: &[u8]) {
        let Some(link) = self.links[0] else { return };
        loop {
            match frame::take(&mut bytes, limits::FRAME_BYTES) {
                Ok(Some((request, payload))) => self.core.apply(link, Input::new(request, payload)),
                Ok(None) => return,
                Err(fault) => return self.core.expel(link, fault),
            }
        }
    }
}
