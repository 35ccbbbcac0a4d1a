//! One connection of an application: the real [`Machine`], its link, and its sessions.

use std::task::Poll;

use postern_client::{Machine, Reply, Ticket};
use postern_protocol::frame::{self, Inbox};
use postern_protocol::{Code, Error, Event, Kind, Result, limits};

use crate::application::{Context, Session, Stage};
use crate::checker::Promise;
use crate::letter::Line;
use crate::network::{Link, Wire};
use crate::plan::Sabotage;

enum Connection {
    Down { retry_at_ms: u64 },
    Greeting { link: Link, since_ms: u64 },
    Up(Link),
}

#[derive(PartialEq, Eq)]
enum Phase {
    Dialling,
    Naming(Ticket),
    MakingTemporary(Ticket),
    Working,
    /// Its sessions finish their calls, and then it closes.
    Leaving,
    Closing(Ticket),
    Ended,
}

pub struct Client {
    pub number: usize,
    pub in_process: bool,
    /// It has the client id, and its first session alone reads the lines that have one consumer.
    is_soloist: bool,
    machine: Machine,
    connection: Connection,
    inbox: Inbox,
    phase: Phase,
    sessions: Vec<Session>,
    temporary: String,
    is_stopped: bool,
    halted_at_ms: u64,
    closed_at_ms: u64,
}

fn broken(why: &str) -> Error {
    Code::Unreachable.because(why)
}

impl Client {
    pub fn new(stage: &mut Stage, is_soloist: bool) -> Self {
        let in_process = stage.plan.habits.in_process.hit(&mut stage.rng);
        Self {
            number: stage.checker.new_client(in_process),
            in_process,
            is_soloist,
            machine: Machine::new(stage.plan.options.clone(), !in_process, stage.rng.u128(..)),
            connection: Connection::Down { retry_at_ms: 0 },
            inbox: Inbox::default(),
            phase: Phase::Dialling,
            sessions: Vec::new(),
            temporary: String::new(),
            is_stopped: false,
            halted_at_ms: 0,
            closed_at_ms: 0,
        }
    }

    pub fn has_ended(&self) -> bool {
        self.phase == Phase::Ended
    }

    pub fn is_idle(&self) -> bool {
        self.phase == Phase::Working && !self.sessions.iter().any(Session::is_waiting)
    }

    pub fn leave(&mut self) {
        if self.phase == Phase::Working {
            self.phase = Phase::Leaving;
        }
    }

    pub fn link(&self) -> Option<&Link> {
        match &self.connection {
            Connection::Down { .. } => None,
            Connection::Greeting { link, .. } | Connection::Up(link) => Some(link),
        }
    }

    /// What it has written still goes to the broker.
    pub fn end(&mut self, stage: &mut Stage, has_died: bool) {
        if self.has_ended() {
            return;
        }
        if let Some(link) = self.link() {
            let mut wire = link.borrow_mut();
            wire.has_last_words = !std::mem::replace(&mut wire.to_broker.is_closed, true);
        }
        stage.checker.client_ended(self.number, self.is_soloist, has_died && !self.sessions.is_empty());
        (self.phase, self.connection) = (Phase::Ended, Connection::Down { retry_at_ms: u64::MAX });
    }

    /// Reads, works and writes. Returns a new link, if it has dialled.
    pub fn step(&mut self, stage: &mut Stage) -> Option<Link> {
        let now_ms = stage.checker.now_ms;
        self.machine.set_time(now_ms);
        if let Err(cause) = self.listen(stage) {
            self.lose_link(stage, cause);
        }
        if self.is_stopped || !matches!(self.connection, Connection::Up(_)) {
            self.halted_at_ms = now_ms;
        }
        if let Err(error) = self.work(stage) {
            trace!("client {} gives up: {error}", self.number);
            if matches!(error.code, Code::Protocol | Code::Internal | Code::InvalidDestination | Code::Security) {
                stage.checker.report(Promise::NoStrayError, format!("client {} failed: {error:?}", self.number));
            }
            self.end(stage, true);
        }
        self.machine.take_wakers();
        match &self.connection {
            Connection::Up(link) if self.machine.has_output() && (self.machine.is_urgent() || stage.rng.bool()) => {
                let mut bytes = Vec::new();
                self.machine.take_output(&mut bytes);
                link.borrow_mut().to_broker.write(&bytes);
                self.machine.wrote(bytes.len());
            }
            Connection::Down { retry_at_ms } if *retry_at_ms <= now_ms => {
                let link = Wire::link(self.number, self.in_process);
                link.borrow_mut().to_broker.write(&self.machine.hello());
                (self.connection, self.inbox) =
                    (Connection::Greeting { link: link.clone(), since_ms: now_ms }, Inbox::default());
                return Some(link);
            }
            _ => {}
        }
        None
    }

    /// An error means that the link is of no more use.
    fn listen(&mut self, stage: &mut Stage) -> Result<()> {
        let (Some(link), now_ms) = (self.link().cloned(), stage.checker.now_ms) else { return Ok(()) };
        let pipe = &mut link.borrow_mut().to_client;
        let has_news = pipe.read(pipe.arriving(&mut stage.rng, now_ms), &mut self.inbox);
        if let Connection::Greeting { since_ms, .. } = self.connection {
            let mut unread = self.inbox.unread();
            match frame::take(&mut unread, limits::FRAME_BYTES)? {
                Some((Event::Welcome(mut welcome), _)) => {
                    if stage.plan.sabotage == Some(Sabotage::DuplicateCheck) {
                        welcome.processed = 0;
                    }
                    stage.checker.tally.count("resumes", usize::from(self.phase != Phase::Dialling));
                    self.inbox.keep_last(unread.len());
                    self.machine.welcomed(welcome);
                    self.connection = Connection::Up(link.clone());
                }
                Some((Event::Farewell(error), _)) => return Err(error),
                Some((event, _)) => return Err(Code::Internal.because(format!("a link began with {event:?}"))),
                None if pipe.has_ended(now_ms) => return Err(broken("the link ended before the welcome")),
                None if now_ms - since_ms > stage.plan.options.connect_timeout_ms => return Err(broken("no welcome")),
                None => return Ok(()),
            }
        }
        if has_news {
            self.machine.read(&mut self.inbox)?;
        }
        if pipe.has_ended(now_ms) { Err(broken("the link ended")) } else { self.machine.tick() }
    }

    fn lose_link(&mut self, stage: &mut Stage, cause: Error) {
        trace!("client {} loses its link: {cause}", self.number);
        self.link().into_iter().for_each(|link| link.borrow_mut().to_broker.is_closed = true);
        let retry_at_ms = stage.checker.now_ms + stage.rng.u64(..60);
        match std::mem::replace(&mut self.connection, Connection::Down { retry_at_ms }) {
            _ if self.machine.has_failed() => return,
            Connection::Up(_) => self.machine.disconnected(cause),
            _ if self.phase == Phase::Dialling => return self.machine.fail(cause),
            _ => self.machine.reconnect_failed(cause),
        }
        stage.checker.link_broke();
    }

    fn work(&mut self, stage: &mut Stage) -> Result<()> {
        match self.phase {
            Phase::Dialling if !matches!(self.connection, Connection::Up(_)) => {}
            Phase::Dialling if self.is_soloist => self.phase = Phase::Naming(self.machine.set_client_id("soloist")?),
            Phase::Dialling => {
                self.phase = Phase::MakingTemporary(self.machine.create_temporary(Kind::TemporaryQueue)?)
            }
            Phase::Naming(ticket) => {
                if self.machine.outcome(ticket, None)?.is_ready() {
                    self.phase = Phase::MakingTemporary(self.machine.create_temporary(Kind::TemporaryQueue)?);
                }
            }
            Phase::MakingTemporary(ticket) => {
                if let Poll::Ready(Reply::Name(name)) = self.machine.outcome(ticket, None)? {
                    stage.temporaries.push(name.clone());
                    for _ in 0..stage.rng.usize(1..=3) {
                        self.sessions.push(Session::open(&mut self.machine, stage)?);
                    }
                    (self.temporary, self.phase) = (name, Phase::Working);
                    self.machine.start()?;
                }
            }
            Phase::Working | Phase::Leaving => self.run_sessions(stage)?,
            Phase::Closing(ticket) => {
                if let Poll::Ready(outcome) = self.machine.outcome(ticket, None) {
                    // Without a link, a close returns although the broker may not have heard of it.
                    let was_answered = outcome.is_ok() && self.halted_at_ms < self.closed_at_ms;
                    self.end(stage, !was_answered);
                }
                return Ok(());
            }
            Phase::Ended => return Ok(()),
        }
        if matches!(self.phase, Phase::Closing(_)) { Ok(()) } else { self.machine.check() }
    }

    fn run_sessions(&mut self, stage: &mut Stage) -> Result<()> {
        for (index, session) in self.sessions.iter_mut().enumerate() {
            let mut lines = vec![Line::Busy, Line::Bounded, Line::DeadLetters, Line::Temporary];
            match (self.is_soloist, index) {
                (true, 0) => lines.extend([Line::Solo, Line::Solo, Line::Solo, Line::Durable, Line::Durable]),
                (true, _) => lines.push(Line::Busy),
                (false, _) => lines.extend([Line::Busy, Line::Shared, Line::Shared]),
            }
            let (client, halted_at_ms, is_leaving) = (self.number, self.halted_at_ms, self.phase == Phase::Leaving);
            let (machine, temporary) = (&mut self.machine, &self.temporary);
            let mut context = Context { machine, stage, client, lines, temporary, halted_at_ms, is_leaving };
            for _ in 0..context.stage.rng.u8(..4) {
                if !session.is_closed {
                    session.step(&mut context);
                }
            }
            if session.is_closed {
                *session = Session::open(&mut self.machine, stage)?;
            }
        }
        let Stage { plan, rng, calm_since_ms, checker, .. } = stage;
        if self.phase == Phase::Leaving && !self.sessions.iter().any(Session::is_waiting) {
            self.sessions.iter_mut().for_each(|session| session.let_go(checker));
            (self.phase, self.closed_at_ms) = (Phase::Closing(self.machine.close()?), checker.now_ms);
            self.is_stopped = false;
        } else if self.is_stopped && rng.u8(..10) == 0 {
            self.is_stopped = false;
            self.machine.start()?;
        } else if calm_since_ms.is_none() && plan.habits.stop.hit(rng) {
            self.is_stopped = true;
            let ticket = self.machine.stop()?;
            self.machine.abandon(ticket);
        } else if calm_since_ms.is_none() && plan.habits.close_connection.hit(rng) {
            self.leave();
        }
        Ok(())
    }
}
