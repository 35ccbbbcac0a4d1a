//! A core and its journal, driven as `postern-node` drives them, but with each thread's work as a separate call.

use std::sync::Arc;

use postern_core::{Arrival, Core, Effects, Handle, Input, Load, Receipt, Recovery, Right, Settings, StoreFacts};
use postern_journal::faulty::Disk;
use postern_journal::{Address, Appender, Batch, Error, Janitor, Journal, Options, Reader, Writer};
use postern_protocol::frame::{self, Inbox};
use postern_protocol::{Code, Command, Destination, Event, Hello, Request, Result, limits, take_preamble};

use crate::network::Link;

#[derive(Clone, Debug)]
pub struct Setup {
    pub settings: Settings,
    pub segment_bytes: u64,
    pub slack_bytes: u64,
}

pub struct Chores {
    appender: Appender,
    last_address: u64,
    loads: Vec<Load>,
    drop_through: Option<u32>,
    pub receipts: Vec<Receipt>,
    pub warnings: Vec<String>,
}

impl Effects for Chores {
    type Link = Link;

    fn emit(&mut self, link: &Link, event: &Event<'_>, payload: &[u8]) {
        trace!("    to client {}: {event:?}", link.borrow().client);
        let mut bytes = Vec::new();
        frame::put(&mut bytes, event, payload);
        link.borrow_mut().to_client.write(&bytes);
    }

    fn hang_up(&mut self, link: Link) {
        let mut wire = link.borrow_mut();
        trace!("    hang up on client {}", wire.client);
        (wire.is_hung_up, wire.to_client.is_closed) = (true, true);
    }

    fn authorize(&self, _: &Link, _: Right, _: Destination<'_>) -> Result<()> {
        Ok(())
    }

    fn append(&mut self, meta: &[u8], payload: Option<Arc<[u8]>>) -> u64 {
        self.last_address = self.appender.append(meta, payload).0;
        self.last_address
    }

    fn load(&mut self, load: Load) {
        self.loads.push(load);
    }

    fn drop_segments(&mut self, through: u32) {
        self.drop_through = Some(through);
    }

    fn receipt(&mut self, receipt: Receipt) {
        self.receipts.push(receipt);
    }

    fn warn(&mut self, text: String) {
        trace!("    warning: {text}");
        self.warnings.push(text);
    }
}

/// The broker's end of a link.
pub struct Port {
    pub link: Link,
    pub inbox: Inbox,
    pub handle: Option<Handle>,
    has_resumed: bool,
}

impl Port {
    pub fn new(link: Link) -> Self {
        Self { link, inbox: Inbox::default(), handle: None, has_resumed: false }
    }

    /// Whether the core has the client's whole state on this link.
    pub fn is_attached(&self) -> bool {
        self.has_resumed && !self.link.borrow().is_hung_up
    }
}

/// A group commit that has begun. Its batch is gone once it is written.
struct Commit {
    position: u64,
    last_address: u64,
    batch: Option<Batch>,
}

type Loaded = (Load, std::result::Result<Arc<[u8]>, String>);

pub struct Broker {
    pub core: Core<Chores>,
    pub now_ms: u64,
    writer: Writer,
    reader: Reader,
    janitor: Janitor,
    commit: Option<Commit>,
    written_address: u64,
    loaded: Vec<Loaded>,
}

/// An error means that the journal has failed, and the broker must be dropped.
pub type Stored<T = ()> = std::result::Result<T, Error>;

impl Broker {
    pub fn open(disk: &Disk, setup: &Setup, receipts: &[Receipt], now_ms: u64) -> Stored<Self> {
        let mut recovery = Recovery::default();
        let options = Options { segment_bytes: setup.segment_bytes };
        let journal = Journal::open(Arc::new(disk.clone()), options, |record| {
            recovery.replay(record.address.0, record.meta, record.payload_len)
        })?;
        receipts.iter().for_each(|receipt| recovery.receipt(*receipt));
        let id = u128::from_le_bytes(journal.store_id().0);
        let Journal { appender, writer, reader, janitor } = journal;
        let (loads, receipts, warnings) = Default::default();
        let chores = Chores { appender, last_address: 0, loads, drop_through: None, receipts, warnings };
        let facts = StoreFacts { id, journaled: true, slack_bytes: setup.slack_bytes };
        let core = recovery.finish(chores, setup.settings.clone(), facts, now_ms);
        let mut broker =
            Self { core, now_ms, writer, reader, janitor, commit: None, written_address: 0, loaded: Vec::new() };
        broker.sync_all()?;
        Ok(broker)
    }

    pub fn turn<T>(&mut self, work: impl FnOnce(&mut Core<Chores>) -> T) -> T {
        self.core.begin_turn(self.now_ms);
        let result = work(&mut self.core);
        self.core.end_turn();
        result
    }

    pub fn keep_time(&mut self) {
        if self.core.next_deadline_ms().is_some_and(|at_ms| at_ms <= self.now_ms) {
            self.turn(|_| {});
        }
    }

    /// Takes the greeting and every whole request that the port has read.
    pub fn serve(&mut self, port: &mut Port) {
        let mut unread = port.inbox.unread();
        let (client, resumable) = (port.link.borrow().client, !port.link.borrow().in_process);
        if port.handle.is_none() && !port.link.borrow().is_hung_up {
            let Some(Hello { token, attempt, last_heard_ms, .. }) = take_hello(&mut unread) else { return };
            trace!("    client {client} greets, attempt {attempt}");
            let arrival = Arrival { token, attempt, last_heard_ms, user: None, resumable };
            match self.turn(|core| core.connect(port.link.clone(), arrival)) {
                Ok(handle) => (port.handle, port.has_resumed) = (Some(handle), last_heard_ms.is_none()),
                Err(error) => {
                    self.core.effects.emit(&port.link, &Event::Farewell(error), &[]);
                    self.core.effects.hang_up(port.link.clone());
                }
            }
        }
        let Some(handle) = port.handle else { return };
        self.turn(|core| {
            while let Some((request, payload)) =
                frame::take::<Request>(&mut unread, limits::FRAME_BYTES).expect("a client's frames are well formed")
            {
                let tags = matches!(request.command, Command::Settle { .. }).then_some(payload).unwrap_or_default();
                trace!("    from client {client}: {request:?} {:?}", Vec::from_iter(postern_protocol::Tag::list(tags)));
                port.has_resumed |= matches!(request.command, Command::Resumed);
                core.apply(handle, Input::new(request, payload));
            }
        });
        port.inbox.keep_last(unread.len());
    }

    /// Takes the next of a group commit's three steps: taking the batch, writing it, and telling the core.
    pub fn advance_commit(&mut self) -> Stored {
        match self.commit.take() {
            None if self.core.wanted_sync().is_some() || self.loads_need_write() => self.begin_commit(),
            None => {}
            Some(Commit { batch: Some(batch), position, last_address }) => {
                self.writer.write(batch)?;
                trace!("    written through {position}");
                self.written_address = last_address;
                self.commit = Some(Commit { batch: None, position, last_address });
            }
            Some(Commit { position, .. }) => self.turn(|core| core.synced(position)),
        }
        Ok(())
    }

    fn begin_commit(&mut self) {
        let position = self.core.begin_sync();
        let Chores { appender, last_address, .. } = &mut self.core.effects;
        let last_address = *last_address;
        self.commit = appender.take_batch().map(|batch| Commit { position, last_address, batch: Some(batch) });
    }

    fn finish_commit(&mut self) -> Stored {
        while self.commit.is_some() {
            self.advance_commit()?;
        }
        Ok(())
    }

    pub fn sync_all(&mut self) -> Stored {
        self.finish_commit()?;
        self.begin_commit();
        self.finish_commit()
    }

    fn loads_need_write(&self) -> bool {
        self.core.effects.loads.iter().any(|load| load.address > self.written_address)
    }

    /// Reads what the core has asked for, or else gives it what was read. Says how many bodies it read.
    pub fn advance_loads(&mut self) -> usize {
        if !self.loaded.is_empty() {
            let loaded = std::mem::take(&mut self.loaded);
            self.turn(|core| loaded.into_iter().for_each(|(load, body)| core.loaded(load, body)));
        } else if !self.loads_need_write() {
            let loads = std::mem::take(&mut self.core.effects.loads);
            let bodies =
                self.reader.read(&Vec::from_iter(loads.iter().map(|load| (Address(load.address), load.length))));
            let bodies = bodies.into_iter().map(|body| body.map_err(|error| error.to_string()));
            self.loaded = loads.into_iter().zip(bodies).collect();
        }
        self.loaded.len()
    }

    /// Does the janitor's work, and says whether that dropped a segment.
    pub fn tidy(&mut self) -> Stored<bool> {
        let through = self.core.effects.drop_through.take();
        through.map(|through| self.janitor.drop_through(through)).transpose()?;
        match self.janitor.prepare() {
            Err(error) if !error.is_disk_full() => Err(error),
            _ => Ok(through.is_some()),
        }
    }

    pub fn stop(mut self) -> Stored {
        self.turn(|core| core.stop(Code::Unreachable.because("the broker is shutting down")));
        self.sync_all()?;
        self.tidy()?;
        self.writer.close();
        Ok(())
    }
}

fn take_hello<'a>(bytes: &mut &'a [u8]) -> Option<Hello<'a>> {
    take_preamble(bytes).expect("a client's preamble is right").then_some(())?;
    frame::take(bytes, limits::GREETING_BYTES).expect("a client's greeting is well formed").map(|(hello, _)| hello)
}
