//! Judges what applications saw. It knows when faults struck, and nothing of the broker's or a client's state.

mod ending;
mod handover;

use std::collections::BTreeMap;

use postern_protocol::Tag;

use crate::letter::{Letter, Line};

pub const LONGEST_BACK_OFF_MS: u64 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Promise {
    NothingLost,
    StoredOnce,
    /// A message arrives as it was sent, where it was sent, and not before its time.
    Intact,
    InOrder,
    AllOrNothing,
    RepeatsFlagged,
    AcknowledgedForGood,
    NoFalseNull,
    /// A call fails only for a reason that the run gave it.
    NoStrayError,
    Recovers,
    Drains,
    NoPanic,
}

pub type Violation = (Promise, String);

/// How often each thing happened, which shows that a run was not idle.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tally(pub BTreeMap<&'static str, usize>);

impl Tally {
    pub fn count(&mut self, what: &'static str, times: usize) {
        *self.0.entry(what).or_default() += times;
    }

    pub fn add(&mut self, other: &Self) {
        other.0.iter().for_each(|(what, times)| self.count(what, *times));
    }
}

/// What an application was told of a send or a transaction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Unknown,
    Done {
        at_ms: u64,
    },
    /// Refused, rolled back, or not yet asked to commit.
    Void,
}

struct Sending {
    letter: Letter,
    offered_at_ms: u64,
    /// Unless it has a transaction, whose verdict counts instead.
    verdict: Verdict,
    transaction: Option<usize>,
    is_seen: bool,
}

/// One queue's copy of a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Holding {
    letter: usize,
    line: Line,
    /// It has moved from that line to the dead letters.
    is_dead: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Settlement {
    Open,
    /// Acknowledged, with no word from the broker.
    Acknowledged,
    /// Acknowledged automatically, and the session has been handed another message since.
    Written,
    Confirmed,
    InTransaction(usize),
}

#[derive(Debug)]
struct Handover {
    holding: Holding,
    client: usize,
    at_ms: u64,
    tag: Tag,
    /// From the prefetch of a client that had been away for longer than the grace, and had not noticed.
    is_stale: bool,
    settlement: Settlement,
}

#[derive(Debug, Default)]
struct Witness {
    in_process: bool,
    attached_at_ms: u64,
    /// The last time that it had no resumed link, and that it had had none for longer than the grace.
    adrift_at_ms: u64,
    lapsed_at_ms: u64,
    /// It crashed, failed, or closed without a link.
    has_died: bool,
    /// The broker read all that it wrote.
    was_heard_out: bool,
}

/// Times start above 0, which stands for never.
#[derive(Default)]
pub struct Checker {
    pub now_ms: u64,
    pub tally: Tally,
    pub violation: Option<Violation>,
    grace_ms: u64,
    keeps_expired: bool,
    sendings: Vec<Sending>,
    transactions: Vec<Verdict>,
    handovers: Vec<Handover>,
    histories: BTreeMap<Holding, Vec<usize>>,
    /// The newest message that each ordered stream has handed over.
    streams: BTreeMap<handover::Stream, usize>,
    witnesses: Vec<Witness>,
    subscribed_at_ms: BTreeMap<Line, u64>,
    disturbed_at_ms: u64,
    broker_down_at_ms: u64,
    power_cut_at_ms: u64,
    /// Of the client that reads [`Line::Solo`].
    soloist_died_at_ms: u64,
    solo_repeated_at_ms: u64,
    /// When each message was last sent back as failed.
    refusals: BTreeMap<Holding, u64>,
}

impl Checker {
    pub fn new(grace_ms: u64, keeps_expired: bool) -> Self {
        Self { grace_ms, keeps_expired, ..Self::default() }
    }

    pub fn report(&mut self, promise: Promise, detail: String) {
        trace!("VIOLATION of {promise:?}: {detail}");
        self.violation.get_or_insert((promise, detail));
    }

    pub fn new_client(&mut self, in_process: bool) -> usize {
        self.witnesses.push(Witness { in_process, attached_at_ms: self.now_ms, ..Witness::default() });
        self.witnesses.len() - 1
    }

    /// Notes, at each step, whether the broker has a resumed link to a client.
    pub fn presence(&mut self, client: usize, is_attached: bool) {
        let witness = &mut self.witnesses[client];
        if self.now_ms - witness.attached_at_ms >= self.grace_ms {
            witness.lapsed_at_ms = self.now_ms;
        }
        *(if is_attached { &mut witness.attached_at_ms } else { &mut witness.adrift_at_ms }) = self.now_ms;
    }

    pub fn client_ended(&mut self, client: usize, is_soloist: bool, has_died: bool) {
        trace!("client {client} ends; died: {has_died}");
        self.witnesses[client].has_died = has_died;
        if has_died {
            self.disturbed_at_ms = self.now_ms;
            self.soloist_died_at_ms = if is_soloist { self.now_ms } else { self.soloist_died_at_ms };
        }
    }

    /// Whether the client has ever been away for longer than the grace.
    pub fn has_lapsed(&self, client: usize) -> bool {
        self.witnesses[client].lapsed_at_ms > 0
    }

    pub fn heard_out(&mut self, client: usize) {
        self.witnesses[client].was_heard_out = true;
    }

    pub fn link_broke(&mut self) {
        self.disturbed_at_ms = self.now_ms;
    }

    pub fn broker_went_down(&mut self, lost_power: bool) {
        (self.broker_down_at_ms, self.disturbed_at_ms) = (self.now_ms, self.now_ms);
        self.power_cut_at_ms = if lost_power { self.now_ms } else { self.power_cut_at_ms };
    }

    pub fn subscribed(&mut self, line: Line) {
        self.subscribed_at_ms.entry(line).or_insert(self.now_ms);
    }

    pub fn next_letter(&self) -> usize {
        self.sendings.len()
    }

    pub fn letter(&self, number: usize) -> &Letter {
        &self.sendings[number].letter
    }

    pub fn offered(&mut self, letter: Letter, transaction: Option<usize>) {
        trace!("offered {letter:?} in {transaction:?}");
        self.tally.count(if letter.body_bytes > 1 << 20 { "chunked sends" } else { "sends" }, 1);
        let offered_at_ms = self.now_ms;
        self.sendings.push(Sending { letter, offered_at_ms, verdict: Verdict::Unknown, transaction, is_seen: false });
    }

    pub fn sent(&mut self, number: usize, verdict: Verdict) {
        trace!("letter {number}: {verdict:?}");
        let sending = &mut self.sendings[number];
        if sending.verdict == Verdict::Unknown {
            sending.verdict = verdict;
        }
        if verdict == Verdict::Void && sending.is_seen {
            self.report(Promise::AllOrNothing, format!("letter {number} was delivered, and then refused"));
        }
    }

    fn verdict(&self, sending: &Sending) -> Verdict {
        sending.transaction.map_or(sending.verdict, |transaction| self.transactions[transaction])
    }

    pub fn new_transaction(&mut self) -> usize {
        self.transactions.push(Verdict::Void);
        self.transactions.len() - 1
    }

    pub fn decided(&mut self, transaction: usize, verdict: Verdict) {
        trace!("transaction {transaction}: {verdict:?}");
        self.transactions[transaction] = verdict;
    }

    pub fn settled(&mut self, handover: usize, settlement: Settlement) {
        trace!("{:?} is {settlement:?}", self.handovers[handover].holding);
        self.handovers[handover].settlement = settlement;
    }

    /// Notes that messages went back as failed, which may hold a consumer for a back-off.
    pub fn refused(&mut self, handovers: impl IntoIterator<Item = usize>) {
        self.refusals.extend(handovers.into_iter().map(|handover| (self.handovers[handover].holding, self.now_ms)));
    }
}
