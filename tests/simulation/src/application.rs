//! An application's session, which makes one random call at a time and tells the checker what came of it.

mod receiving;
mod sending;

use std::task::Poll;

use fastrand::Rng;
use postern_client::{Machine, Mode, Reply, Ticket};
use postern_protocol::{Code, ConsumerId, Cursor, Destination, Error, Result, SessionId, Tag};

use crate::checker::{Checker, Promise, Verdict};
use crate::letter::Line;
use crate::plan::{Plan, pick};

/// What all applications share.
pub struct Stage {
    pub plan: Plan,
    pub rng: Rng,
    pub checker: Checker,
    /// Since when faults and new sends have stopped.
    pub calm_since_ms: Option<u64>,
    pub temporaries: Vec<String>,
    pub last_number: usize,
}

impl Stage {
    fn next_number(&mut self) -> usize {
        self.last_number += 1;
        self.last_number
    }
}

/// What a session knows of its connection.
pub struct Context<'a> {
    pub machine: &'a mut Machine,
    pub stage: &'a mut Stage,
    pub client: usize,
    /// Those that the session may read.
    pub lines: Vec<Line>,
    pub temporary: &'a str,
    /// The last time that the connection was stopped, or had no link.
    pub halted_at_ms: u64,
    pub is_leaving: bool,
}

impl Context<'_> {
    /// Reports an error unless the connection is finished, or it has one of the codes.
    fn tolerate(&mut self, error: &Error, codes: &[Code]) {
        trace!("client {} is told: {error}", self.client);
        let is_late = matches!(error.code, Code::Timeout | Code::OutcomeUnknown);
        let timeout_ms = self.stage.plan.options.call_timeout_ms + crate::world::AFTERMATH_MS;
        let may_be_late =
            self.stage.calm_since_ms.is_none_or(|since_ms| self.stage.checker.now_ms < since_ms + timeout_ms);
        if !(self.machine.has_failed() || codes.contains(&error.code) || (is_late && may_be_late)) {
            self.stage.checker.report(Promise::NoStrayError, format!("client {}: {error:?}", self.client));
        }
    }
}

#[derive(Clone, Copy)]
struct Consumer {
    id: ConsumerId,
    line: Line,
    colour: Option<u8>,
}

#[derive(Clone, Copy)]
struct Held {
    handover: usize,
    consumer: ConsumerId,
    tag: Tag,
    is_durable: bool,
}

/// What a session is blocked in.
enum Call {
    Plain,
    Close,
    Send(usize),
    Offer(usize),
    Open(Line, Option<u8>),
    Acknowledge(Vec<Held>),
    Commit(usize, Vec<Held>),
    Probe(Consumer, u64),
    Browse(Line),
}

pub struct Session {
    id: SessionId,
    number: usize,
    mode: Mode,
    listens: bool,
    pub is_closed: bool,
    call: Option<(Ticket, Call)>,
    pipelined: Vec<(Ticket, usize)>,
    consumers: Vec<Consumer>,
    held: Vec<Held>,
    /// An automatic acknowledgement that must leave the process before the next handover.
    unwritten: Option<usize>,
    transaction: Option<usize>,
}

impl Session {
    pub fn open(machine: &mut Machine, stage: &mut Stage) -> Result<Self> {
        let mode = pick(&mut stage.rng, &stage.plan.modes);
        Ok(Self {
            id: machine.open_session(mode)?,
            number: stage.next_number(),
            mode,
            listens: stage.plan.habits.listener.hit(&mut stage.rng),
            is_closed: false,
            call: None,
            pipelined: Vec::new(),
            consumers: Vec::new(),
            held: Vec::new(),
            unwritten: None,
            transaction: None,
        })
    }

    pub fn is_waiting(&self) -> bool {
        self.call.is_some() || !self.pipelined.is_empty()
    }

    /// Notes that what the session holds is going back as failed.
    pub fn let_go(&mut self, checker: &mut Checker) {
        checker.refused(self.held.drain(..).map(|held| held.handover));
        self.transaction = None;
    }

    pub fn step(&mut self, cx: &mut Context<'_>) {
        self.poll_pipelined(cx);
        let outcome = match self.call.take() {
            Some((ticket, call)) => match cx.machine.outcome(ticket, None) {
                Poll::Pending => return self.call = Some((ticket, call)),
                Poll::Ready(outcome) => self.returned(cx, call, outcome),
            },
            None if cx.is_leaving || cx.machine.has_failed() => return,
            None => self.act(cx),
        };
        if let Err(error) = outcome {
            // It may name an earlier send to a temporary queue, or one that met a size limit.
            cx.tolerate(&error, &[Code::InvalidDestination, Code::Limit]);
        }
    }

    fn wait(&mut self, ticket: Result<Ticket>, call: Call) -> Result<()> {
        self.call = Some((ticket?, call));
        Ok(())
    }

    fn act(&mut self, cx: &mut Context<'_>) -> Result<()> {
        let Stage { plan: Plan { habits, sends, .. }, rng, calm_since_ms, checker, .. } = &mut *cx.stage;
        let has_work = !self.held.is_empty() || self.transaction.is_some();
        let is_automatic = matches!(self.mode, Mode::Auto | Mode::DupsOk);
        if has_work && (is_automatic || calm_since_ms.is_some() || rng.u8(..5) == 0) {
            let fails = calm_since_ms.is_none() && habits.rollback.hit(rng);
            return if fails { self.roll_back(cx) } else { self.settle(cx) };
        }
        if calm_since_ms.is_some() {
            let reads = |line: &Line| self.consumers.iter().any(|it| it.line == *line && it.colour.is_none());
            // A selector could keep an exclusive consumer from ever draining its queue.
            let picky = self.consumers.iter().position(|it| it.line == Line::Bounded && it.colour.is_some());
            return match (picky, cx.lines.iter().find(|line| !reads(line))) {
                (Some(index), _) => self.close_consumer(cx, index),
                (None, Some(&line)) => self.open_consumer(cx, line),
                (None, None) => self.receive_any(cx),
            };
        }
        if habits.close_session.hit(rng) && self.pipelined.is_empty() {
            self.let_go(checker);
            self.wait(cx.machine.close_session(self.id), Call::Close)
        } else if habits.close_consumer.hit(rng) && !self.consumers.is_empty() {
            let index = rng.usize(..self.consumers.len());
            self.close_consumer(cx, index)
        } else if habits.browse.hit(rng) {
            let line = pick(rng, &Line::QUEUES);
            self.wait(
                cx.machine.browse(Destination::queue(line.name()), "", Some(Cursor::default())),
                Call::Browse(line),
            )
        } else if rng.u8(..10) < *sends {
            self.send(cx)
        } else if self.consumers.len() < 3 && rng.usize(..1 + 20 * self.consumers.len()) == 0 {
            let line = pick(rng, &cx.lines);
            let line = if habits.topic.hit(rng) && rng.bool() { Line::Fleeting(cx.stage.next_number()) } else { line };
            self.open_consumer(cx, line)
        } else {
            self.receive_any(cx)
        }
    }

    fn returned(&mut self, cx: &mut Context<'_>, call: Call, outcome: Result<Reply>) -> Result<()> {
        let checker = &mut cx.stage.checker;
        match (call, outcome) {
            (Call::Close, outcome) => {
                self.is_closed = true;
                outcome?;
            }
            (Call::Send(letter), outcome) => self.sent(cx, letter, outcome.map(drop))?,
            (Call::Offer(letter), Ok(_)) => self.offer(cx, letter)?,
            (Call::Offer(letter), Err(error)) => self.sent(cx, letter, Err(error))?,
            (Call::Open(line, colour), Ok(Reply::Consumer(id))) => {
                if matches!(line, Line::Durable | Line::Shared) {
                    checker.subscribed(line);
                }
                self.consumers.push(Consumer { id, line, colour });
                cx.machine.listen(id, self.listens)?;
            }
            (Call::Open(Line::Durable, _), Err(error)) => cx.tolerate(&error, &[Code::InUse]),
            (Call::Acknowledge(held), Ok(_)) => {
                held.iter().filter(|held| held.is_durable).for_each(|held| checker.confirmed(held.handover))
            }
            (Call::Acknowledge(_), Err(error)) if checker.has_lapsed(cx.client) => {
                cx.tolerate(&error, &[Code::IllegalState])
            }
            (Call::Commit(transaction, _), Ok(_)) => {
                checker.decided(transaction, Verdict::Done { at_ms: checker.now_ms })
            }
            (Call::Commit(transaction, held), Err(error)) => {
                checker.refused(held.iter().map(|held| held.handover));
                if error.code == Code::RolledBack {
                    checker.decided(transaction, Verdict::Void);
                }
                cx.tolerate(&error, &[Code::RolledBack]);
            }
            (Call::Probe(consumer, asked_at_ms), Ok(_)) => self.probed(cx, consumer, asked_at_ms)?,
            (Call::Browse(line), Ok(Reply::Page { messages, .. })) => checker.browsed(&messages, line),
            (_, outcome) => _ = outcome?,
        }
        Ok(())
    }
}
