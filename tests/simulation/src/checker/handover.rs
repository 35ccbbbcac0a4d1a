//! The checks on each message that an application is handed, and on each time that it is told of none.

use postern_client::Delivery;
use postern_protocol::Message;

use super::{Checker, Handover, Holding, LONGEST_BACK_OFF_MS, Promise, Settlement, Verdict};
use crate::letter::{Letter, Line};

/// Messages that must arrive in the order sent: by line, producer, priority, persistence and group.
pub type Stream = (Line, usize, u8, bool, Option<u8>);

fn stream(letter: &Letter, line: Line) -> Option<Stream> {
    let has_one_consumer = matches!(line, Line::Solo | Line::Durable | Line::Fleeting(_));
    // A group waits while a closed consumer still holds some of it, and other messages pass.
    let group = letter.is_grouped.then_some(letter.colour);
    // One with a dedup id may be sent again at any time.
    let is_grouped = letter.is_grouped && line != Line::Temporary;
    let is_ordered = (has_one_consumer || is_grouped) && letter.delay_ms == 0 && !letter.has_dedup_id;
    is_ordered.then_some((line, letter.producer, letter.priority, letter.persistent, group))
}

impl Checker {
    /// Checks a message that was browsed or received, and says which it is.
    fn identify(&mut self, delivery: &Delivery, line: Line, colour: Option<u8>) -> Option<usize> {
        let id = Message::parse(&delivery.bytes).ok().and_then(|message| message.id());
        let number = id.map_or(usize::MAX, |id| u128::from_be_bytes(id.0) as usize);
        let Some(sending) = self.sendings.get(number).filter(|sending| sending.letter.encode() == delivery.bytes)
        else {
            self.report(Promise::Intact, format!("{line:?} gave {} bytes that nobody sent", delivery.bytes.len()));
            return None;
        };
        let letter = &sending.letter;
        let is_early = self.now_ms < sending.offered_at_ms + letter.delay_ms;
        if self.verdict(sending) == Verdict::Void {
            self.report(Promise::AllOrNothing, format!("{letter:?} arrived, but was refused or not committed"));
        } else if line != Line::DeadLetters
            && (is_early || !letter.is_for(line) || colour.is_some_and(|colour| colour != letter.colour))
        {
            self.report(Promise::Intact, format!("{letter:?} came early or wrongly to {line:?}, colour {colour:?}"));
        }
        self.sendings[number].is_seen = true;
        Some(number)
    }

    pub fn browsed(&mut self, page: &[Delivery], line: Line) {
        let mut numbers: Vec<_> = page.iter().filter_map(|delivery| self.identify(delivery, line, None)).collect();
        self.tally.count("browsed", numbers.len());
        numbers.sort_unstable();
        if let Some(pair) = numbers.windows(2).find(|pair| pair[0] == pair[1]) {
            self.report(Promise::StoredOnce, format!("a browser of {line:?} saw letter {} twice", pair[0]));
        }
    }

    /// Returns the handover's number, and whether the journal should hold the message.
    pub fn handed(
        &mut self,
        client: usize,
        delivery: &Delivery,
        line: Line,
        colour: Option<u8>,
    ) -> Option<(usize, bool)> {
        let letter = self.identify(delivery, line, colour)?;
        let is_durable = line.is_durable() && self.letter(letter).persistent;
        let line = delivery.dead().map_or(line, |dead| {
            let lines = Line::QUEUES.into_iter().chain([Line::Durable, Line::Shared]);
            // Nothing tells which fleeting subscription it was in, so each counts as another.
            lines.into_iter().find(|line| line.name() == dead.queue).unwrap_or(Line::Fleeting(delivery.tag.0 as usize))
        });
        let holding = Holding { letter, line, is_dead: delivery.dead().is_some() };
        let is_stale = self.witnesses[client].lapsed_at_ms == self.now_ms;
        let (at_ms, tag, count) = (self.now_ms, delivery.tag, delivery.delivery_count);
        let handover = Handover { holding, client, at_ms, tag, is_stale, settlement: Settlement::Open };
        trace!("{handover:?}, count {count}");
        self.tally.count(if holding.is_dead { "dead letters" } else { "handovers" }, 1);
        if self.history(holding).next().is_none() && !holding.is_dead {
            self.check_order(holding);
        }
        if let Some((promise, earlier)) = self.fault_in_repeat(&handover, count) {
            let detail = format!("{handover:?} with count {count} came after {earlier:?}");
            self.report(promise, detail);
        }
        if line == Line::Solo && count > 1 {
            self.solo_repeated_at_ms = at_ms;
        }
        self.tally.count("repeats", self.history(holding).take(1).count());
        self.histories.entry(holding).or_default().push(self.handovers.len());
        self.handovers.push(handover);
        Some((self.handovers.len() - 1, is_durable))
    }

    pub(super) fn history(&self, holding: Holding) -> impl Iterator<Item = &Handover> {
        self.histories.get(&holding).into_iter().flatten().map(|index| &self.handovers[*index])
    }

    fn check_order(&mut self, Holding { letter, line, .. }: Holding) {
        let sending = &self.sendings[letter];
        let Some(stream) = stream(&sending.letter, line) else { return };
        let newest = self.streams.entry(stream).or_default();
        // Until the broker notices that a consumer has died, its successor competes with it.
        let had_rival = stream.4.is_none() && self.soloist_died_at_ms > 0;
        if letter < *newest && !had_rival {
            let detail = format!("{:?} came to {line:?} after letter {newest}", sending.letter);
            return self.report(Promise::InOrder, detail);
        }
        *newest = letter.max(*newest);
    }

    fn fault_in_repeat(&self, new: &Handover, count: u16) -> Option<(Promise, &Handover)> {
        // A queue that no journal holds starts afresh with the broker.
        let counts = |earlier: &&Handover| {
            new.holding.line.is_durable()
                || self.broker_down_at_ms < self.sendings[earlier.holding.letter].offered_at_ms
        };
        let same = || self.history(new.holding).filter(counts);
        if let Some(earlier) = same().find(|earlier| earlier.tag != new.tag) {
            return Some((Promise::StoredOnce, earlier));
        }
        if new.is_stale {
            return None;
        }
        let other = self.history(Holding { is_dead: !new.holding.is_dead, ..new.holding });
        let (living, buried) = if new.holding.is_dead { (Some(other), None) } else { (None, Some(other)) };
        let buried = buried.into_iter().flatten().next().map(|earlier| (Promise::StoredOnce, earlier));
        let unflagged = same().next().filter(|_| count < 2).map(|earlier| (Promise::RepeatsFlagged, earlier));
        let acknowledged = same().chain(living.into_iter().flatten()).find(|earlier| self.is_final(earlier));
        buried.or(unflagged).or(acknowledged.map(|earlier| (Promise::AcknowledgedForGood, earlier)))
    }

    /// Whether the message was acknowledged in a way that no fault so far can have undone.
    fn is_final(&self, handover: &Handover) -> bool {
        let witness = &self.witnesses[handover.client];
        let has_lapsed = witness.lapsed_at_ms >= handover.at_ms;
        let forgot_at_ms = if witness.in_process { self.power_cut_at_ms } else { self.broker_down_at_ms };
        match handover.settlement {
            Settlement::Open => false,
            Settlement::InTransaction(transaction) => matches!(self.transactions[transaction], Verdict::Done { .. }),
            Settlement::Confirmed => true,
            Settlement::Acknowledged => !has_lapsed && !witness.has_died,
            Settlement::Written => {
                !has_lapsed && (!witness.has_died || (witness.was_heard_out && forgot_at_ms < handover.at_ms))
            }
        }
    }

    /// Notes that the broker confirmed an acknowledgement. After a lapse, another consumer may have had the message.
    pub fn confirmed(&mut self, handover: usize) {
        let Handover { client, at_ms, .. } = self.handovers[handover];
        if self.witnesses[client].lapsed_at_ms < at_ms {
            self.settled(handover, Settlement::Confirmed);
        }
    }

    /// Judges a probe of [`Line::Solo`] that found nothing.
    pub fn found_nothing(&mut self, client: usize, asked_at_ms: u64) {
        // A message that failed may hold its consumer for a back-off, at least until it has come again.
        let may_be_held = self.histories.iter().any(|(holding, history)| {
            let last = &self.handovers[history[history.len() - 1]];
            holding.line == Line::Solo && self.refusals.get(holding).is_some_and(|at_ms| *at_ms >= last.at_ms)
        }) || self.solo_repeated_at_ms + LONGEST_BACK_OFF_MS >= asked_at_ms;
        if may_be_held || self.soloist_died_at_ms > 0 || self.witnesses[client].adrift_at_ms >= asked_at_ms {
            return;
        }
        self.tally.count("empty probes judged", 1);
        let waiting = self.sendings.iter().find(|sending| {
            let Letter { number, persistent, delay_ms, is_grouped, .. } = sending.letter;
            persistent
                && !is_grouped
                && delay_ms == 0
                && sending.letter.is_for(Line::Solo)
                && matches!(self.verdict(sending), Verdict::Done { at_ms } if at_ms < asked_at_ms)
                && self.history(Holding { letter: number, line: Line::Solo, is_dead: false }).next().is_none()
        });
        if let Some(sending) = waiting {
            self.report(Promise::NoFalseNull, format!("a probe at {asked_at_ms} missed {:?}", sending.letter));
        }
    }
}
