//! One run: a storm of work and faults, then calm in which everything must drain, and a last power cut.

use postern_core::Receipt;
use postern_journal::Error;
use postern_journal::faulty::Disk;
use postern_protocol::limits;

use crate::application::Stage;
use crate::broker::{Broker, Port, Stored};
use crate::checker::{Checker, Promise, Tally, Violation};
use crate::client::Client;
use crate::network::Link;
use crate::plan::{Plan, Sabotage, pick};

const LONGEST_STALL_MS: u64 = 4000;
/// How long after the last fault a link can still be stalled, and then be replaced.
pub const AFTERMATH_MS: u64 = LONGEST_STALL_MS + 4000;
const PATIENCE_MS: u64 = 300_000;

pub struct World {
    stage: Stage,
    disk: Disk,
    broker: Option<Broker>,
    start_at_ms: u64,
    /// They outlive the process, but not the power.
    receipts: Vec<Receipt>,
    ports: Vec<Port>,
    clients: Vec<Client>,
    is_closing: bool,
    /// Out of 8 steps, in how many the disk gets on with its work.
    disk_pace: u8,
}

impl World {
    pub fn new(mut plan: Plan) -> Self {
        trace!("{plan:?}");
        let mut rng = plan.rng.fork();
        let disk = Disk::new(rng.u64(..));
        if plan.sabotage == Some(Sabotage::Sync) {
            disk.ignore_syncs();
        }
        let settings = &plan.setup.settings;
        let mut checker = Checker::new(settings.resume_grace_ms, settings.policy("any", false).expiry_queue.is_some());
        checker.now_ms = 1_000_000;
        let disk_pace = pick(&mut rng, &[2, 5, 8]);
        let mut stage = Stage { plan, rng, checker, calm_since_ms: None, temporaries: Vec::new(), last_number: 0 };
        let clients = (0..stage.plan.clients).map(|seat| Client::new(&mut stage, seat == 0)).collect();
        let (receipts, ports) = Default::default();
        Self { stage, disk, broker: None, start_at_ms: 0, receipts, ports, clients, is_closing: false, disk_pace }
    }

    pub fn run(mut self) -> Result<Tally, Violation> {
        for _ in 0..self.stage.plan.stormy_steps {
            self.step()?;
            self.strike();
        }
        self.calm_down();
        self.step_until("the queues empty and every call returns", |world| {
            world.clients.iter().all(Client::is_idle) && world.is_empty()
        })?;
        self.is_closing = true;
        self.step_until("every connection closes", |world| {
            world.clients.iter().all(Client::has_ended) && world.ports.is_empty() && world.is_empty()
        })?;
        self.stage.checker.finish();
        self.step_until("the journal shrinks", Self::is_compact)?;
        let synced = self.broker.as_mut().map(Broker::sync_all);
        self.go_down(true);
        self.start();
        if !self.is_empty() {
            let detail = format!("a last sync ({synced:?}) and power cut left {}", self.backlog());
            self.stage.checker.report(Promise::AcknowledgedForGood, detail);
        }
        self.stage.checker.violation.map_or(Ok(self.stage.checker.tally), Err)
    }

    fn calm_down(&mut self) {
        trace!("calm");
        self.stage.calm_since_ms = Some(self.stage.checker.now_ms);
        self.stage.plan.longest_step_ms = 30;
        self.disk_pace = 8;
        self.disk.limit_size(None);
        self.disk.crash_after(u64::MAX);
        self.disk.fail_sync_after(u64::MAX);
        self.broker.iter_mut().for_each(|broker| broker.turn(|core| core.set_disk_full(None)));
    }

    fn step_until(&mut self, goal: &str, is_reached: impl Fn(&Self) -> bool) -> Result<(), Violation> {
        let deadline_ms = self.stage.checker.now_ms + PATIENCE_MS;
        while self.stage.checker.now_ms < deadline_ms {
            (0..4).try_for_each(|_| self.step())?;
            if is_reached(self) {
                return Ok(());
            }
        }
        Err((Promise::Drains, format!("waited in vain until {goal}: {}", self.backlog())))
    }

    fn is_empty(&self) -> bool {
        let is_empty = |queue: &postern_core::Statistics| queue.ready + queue.scheduled + queue.unacknowledged == 0;
        self.broker.as_ref().is_some_and(|broker| broker.core.statistics().iter().all(is_empty))
    }

    fn backlog(&self) -> String {
        let mut queues = self.broker.as_ref().map(|broker| broker.core.statistics()).unwrap_or_default();
        queues.retain(|queue| queue.ready + queue.scheduled + queue.unacknowledged > 0);
        format!("{queues:?}, {} bytes on disk", self.disk.used_bytes())
    }

    /// The newest segment and two spares remain, and dedup ids may keep the slack in use.
    fn is_compact(&self) -> bool {
        let setup = &self.stage.plan.setup;
        let has_chunks = self.stage.checker.tally.0.contains_key("chunked sends");
        let chunk_bytes = if has_chunks { 2 * limits::CHUNK_BYTES as u64 } else { 0 };
        let aside_bytes: usize = self.disk.aside().values().map(Vec::len).sum();
        self.disk.used_bytes() - aside_bytes as u64 <= 6 * setup.segment_bytes + 3 * setup.slack_bytes + chunk_bytes
    }

    fn step(&mut self) -> Result<(), Violation> {
        self.stage.checker.now_ms += self.stage.rng.u64(1..=self.stage.plan.longest_step_ms);
        let now_ms = self.stage.checker.now_ms;
        trace!("-- {now_ms}");
        if self.broker.is_none() && self.start_at_ms <= now_ms {
            self.start();
        }
        if let Err(error) = self.run_broker() {
            self.journal_failed(&error);
        }
        for seat in 0..self.clients.len() {
            self.run_client(seat);
        }
        self.stage.checker.violation.take().map_or(Ok(()), Err)
    }

    fn run_client(&mut self, seat: usize) {
        let (client, stage) = (&mut self.clients[seat], &mut self.stage);
        if client.has_ended() {
            if !self.is_closing && stage.rng.u8(..8) == 0 {
                *client = Client::new(stage, seat == 0);
            }
            return;
        }
        if self.is_closing {
            client.leave();
        }
        let number = client.number;
        let is_its_own = |port: &Port| port.link.borrow().client == number;
        stage.checker.presence(number, self.ports.iter().any(|port| is_its_own(port) && port.is_attached()));
        let dialled = client.step(stage);
        let Some(broker) = &mut self.broker else {
            return dialled.into_iter().for_each(|link| link.borrow_mut().cut(&mut stage.rng));
        };
        self.ports.extend(dialled.map(Port::new));
        // In process, a write runs the broker on the writer's own thread.
        for port in self.ports.iter_mut().filter(|port| client.in_process && is_its_own(port)) {
            if port.link.borrow_mut().to_broker.read(usize::MAX, &mut port.inbox) {
                broker.serve(port);
            }
        }
    }

    fn run_broker(&mut self) -> Stored {
        let (Some(broker), Stage { plan, rng, checker, .. }) = (&mut self.broker, &mut self.stage) else {
            return Ok(());
        };
        broker.now_ms = checker.now_ms;
        rng.shuffle(&mut self.ports);
        for index in 0..self.ports.len() {
            let port = &mut self.ports[index];
            let count = port.link.borrow().to_broker.arriving(rng, broker.now_ms);
            let was_greeted = port.handle.is_some();
            if port.link.borrow_mut().to_broker.read(count, &mut port.inbox) {
                broker.serve(port);
            }
            if plan.sabotage == Some(Sabotage::Fencing) && !was_greeted && port.handle.is_some() {
                let (client, handle) = (port.link.borrow().client, port.handle);
                let superseded = |port: &&mut Port| port.link.borrow().client == client && port.handle.is_some();
                self.ports.iter_mut().filter(superseded).for_each(|port| port.handle = handle);
            }
        }
        for port in
            self.ports.extract_if(.., |port| port.link.borrow().to_broker.has_ended(checker.now_ms)).collect::<Vec<_>>()
        {
            if port.is_attached() && port.link.borrow().has_last_words {
                checker.heard_out(port.link.borrow().client);
            }
            if let Some(handle) = port.handle.filter(|_| !port.link.borrow().is_hung_up) {
                broker.turn(|core| core.disconnect(handle));
            }
            port.link.borrow_mut().to_client.is_closed = true;
        }
        broker.keep_time();
        for _ in 0..2 {
            if rng.u8(..8) < self.disk_pace {
                broker.advance_commit()?;
            }
            if rng.u8(..8) < self.disk_pace {
                checker.tally.count("bodies loaded", broker.advance_loads());
            }
        }
        if rng.u8(..16) < self.disk_pace && broker.tidy()? {
            checker.tally.count("segments dropped", 1);
        }
        if let Some(warning) = broker.core.effects.warnings.drain(..).find(|text| !text.starts_with("expired")) {
            checker.report(Promise::NoStrayError, format!("the broker warned: {warning}"));
        }
        Ok(())
    }

    fn start(&mut self) {
        trace!("the broker starts");
        let Stage { plan, rng, checker, calm_since_ms, .. } = &mut self.stage;
        if calm_since_ms.is_none() && plan.faults.crash_in_recovery.hit(rng) {
            self.disk.crash_after(rng.u64(..10));
        }
        match Broker::open(&self.disk, &plan.setup, &self.receipts, checker.now_ms) {
            Ok(broker) => self.broker = Some(broker),
            Err(error) => {
                checker.tally.count("failed starts", 1);
                self.journal_failed(&error);
            }
        }
    }

    fn journal_failed(&mut self, error: &Error) {
        trace!("the journal fails: {error}");
        if !matches!(error, Error::Io { .. }) || self.stage.calm_since_ms.is_some() {
            self.stage.checker.report(Promise::Recovers, error.to_string());
        }
        self.stage.checker.tally.count(if error.is_disk_full() { "full disks" } else { "failed writes" }, 1);
        if self.stage.rng.bool() {
            self.disk.limit_size(None);
        }
        let loses_power = self.stage.rng.bool();
        self.go_down(loses_power);
    }

    fn go_down(&mut self, loses_power: bool) {
        trace!("the broker is down; power lost: {loses_power}");
        let stage = &mut self.stage;
        self.receipts.extend(self.broker.take().into_iter().flat_map(|broker| broker.core.effects.receipts));
        if loses_power {
            self.disk.power_cut();
            self.receipts.retain(|_| stage.rng.bool());
        } else {
            self.disk.restart();
        }
        stage.checker.broker_went_down(loses_power);
        stage.checker.tally.count(if loses_power { "power cuts" } else { "restarts" }, 1);
        for port in self.ports.drain(..) {
            let mut wire = port.link.borrow_mut();
            wire.cut(&mut stage.rng);
            if loses_power && stage.rng.u8(..4) == 0 {
                wire.to_client.stalled_until_ms = stage.checker.now_ms + stage.rng.u64(..LONGEST_STALL_MS);
            }
        }
        for client in self.clients.iter_mut().filter(|client| client.in_process && !client.has_ended()) {
            client.end(stage, true);
            stage.checker.heard_out(client.number);
        }
        let longest_ms = pick(&mut stage.rng, &[10, 10, 100, 100, 100, 1000]);
        self.start_at_ms = stage.checker.now_ms + stage.rng.u64(..longest_ms);
    }

    fn strike(&mut self) {
        self.strike_client();
        let Stage { plan: Plan { faults, .. }, rng, .. } = &mut self.stage;
        let Some(broker) = &mut self.broker else { return };
        if faults.crash_in_write.hit(rng) {
            self.disk.crash_after(rng.u64(..12));
        } else if faults.failed_sync.hit(rng) {
            self.disk.fail_sync_after(rng.u64(..4));
        } else if faults.full_disk.hit(rng) {
            self.disk.limit_size(Some(self.disk.used_bytes() + rng.u64(..20_000)));
        } else if faults.low_disk.hit(rng) {
            broker.turn(|core| core.set_disk_full(rng.bool().then(|| "the disk is nearly full".to_owned())));
        } else if faults.process_crash.hit(rng) {
            self.go_down(false);
        } else if faults.power_cut.hit(rng) {
            self.go_down(true);
        } else if faults.stop.hit(rng) {
            trace!("the broker stops");
            self.receipts.append(&mut broker.core.effects.receipts);
            match self.broker.take().map(Broker::stop) {
                Some(Err(error)) => self.journal_failed(&error),
                _ => self.go_down(false),
            }
        }
    }

    fn strike_client(&mut self) {
        let stage = &mut self.stage;
        let seat = stage.rng.usize(..self.clients.len());
        let client = &mut self.clients[seat];
        let Some(link): Option<Link> = client.link().filter(|_| !client.in_process).cloned() else { return };
        let Stage { plan: Plan { faults, .. }, rng, checker, .. } = stage;
        let longest_ms = pick(rng, &[50, 300, LONGEST_STALL_MS]);
        let until_ms = checker.now_ms + rng.u64(..longest_ms);
        if faults.cut.hit(rng) {
            link.borrow_mut().cut(rng);
        } else if faults.stall.hit(rng) {
            link.borrow_mut().either(rng).stalled_until_ms = until_ms;
        } else if faults.half_death.hit(rng) {
            // One end hears of it at once. The other gets what was on its way, and the news, much later.
            let mut wire = link.borrow_mut();
            wire.either(rng).stalled_until_ms = until_ms;
            (wire.to_broker.is_closed, wire.to_client.is_closed) = (true, true);
        } else if faults.client_crash.hit(rng) {
            checker.tally.count("client crashes", 1);
            client.end(stage, true);
        }
    }
}
