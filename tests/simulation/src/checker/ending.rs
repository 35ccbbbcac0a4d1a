//! The checks that need the whole history, once every queue is empty.

use super::{Checker, Handover, Holding, Promise, Sending, Settlement, Verdict};
use crate::letter::Line;

impl Checker {
    pub fn finish(&mut self) {
        let lost =
            self.sendings.iter().filter(|sending| matches!(self.verdict(sending), Verdict::Done { .. })).find_map(
                |sending| {
                    self.owed(sending).find(|holding| !self.may_be_consumed(*holding)).map(|it| (it, &sending.letter))
                },
            );
        if let Some((holding, letter)) = lost {
            self.report(Promise::NothingLost, format!("{letter:?} was never consumed from {:?}", holding.line));
        }
        for transaction in 0..self.transactions.len() {
            let verdict = self.transactions[transaction];
            let (took_effect, did_not) = self.evidence(transaction);
            let detail = match (verdict, took_effect, did_not) {
                (Verdict::Done { .. }, _, Some(sign)) | (Verdict::Void, Some(sign), _) => sign,
                (_, Some(one), Some(other)) => format!("{one}, and {other}"),
                _ => {
                    let what = match verdict {
                        Verdict::Done { .. } => "commits",
                        Verdict::Void => "rollbacks",
                        Verdict::Unknown => "commits of unknown outcome",
                    };
                    self.tally.count(what, 1);
                    continue;
                }
            };
            self.report(Promise::AllOrNothing, format!("transaction {transaction} is {verdict:?}, but {detail}"));
        }
    }

    /// Whether the broker had to keep the message, once it had it, until it was consumed.
    fn must_last(&self, sending: &Sending) -> bool {
        (sending.letter.persistent || self.disturbed_at_ms < sending.offered_at_ms)
            && (sending.letter.time_to_live_ms == 0 || self.keeps_expired)
    }

    /// The copies that must be consumed if the send took effect.
    fn owed(&self, sending: &Sending) -> impl Iterator<Item = Holding> {
        let subscribed = self.subscribed_at_ms.iter().filter(|(_, at_ms)| **at_ms < sending.offered_at_ms);
        let lines = Line::QUEUES.into_iter().chain(subscribed.map(|(line, _)| *line));
        let lines = lines.filter(|line| sending.letter.is_for(*line) && self.must_last(sending));
        lines.map(|line| Holding { letter: sending.letter.number, line, is_dead: false })
    }

    /// Both before and after it became a dead letter.
    fn whole_history(&self, holding: Holding) -> impl Iterator<Item = &Handover> {
        [false, true].into_iter().flat_map(move |is_dead| self.history(Holding { is_dead, ..holding }))
    }

    fn may_have_consumed(&self, handover: &Handover) -> bool {
        match handover.settlement {
            Settlement::Open => false,
            Settlement::InTransaction(transaction) => self.transactions[transaction] != Verdict::Void,
            _ => true,
        }
    }

    fn may_be_consumed(&self, holding: Holding) -> bool {
        self.whole_history(holding).any(|handover| self.may_have_consumed(handover))
    }

    /// A sign that the transaction took effect, and one that it did not.
    fn evidence(&self, transaction: usize) -> (Option<String>, Option<String>) {
        let (mut took_effect, mut did_not) = (None, None);
        for sending in self.sendings.iter().filter(|sending| sending.transaction == Some(transaction)) {
            if sending.is_seen {
                took_effect = Some(format!("letter {} arrived", sending.letter.number));
            }
            if let Some(holding) = self.owed(sending).find(|holding| self.whole_history(*holding).next().is_none()) {
                did_not = Some(format!("{holding:?} never arrived"));
            }
        }
        let is_received = |handover: &&Handover| {
            handover.settlement == Settlement::InTransaction(transaction) && handover.holding.line.is_durable()
        };
        for received in self.handovers.iter().filter(is_received) {
            let others = || self.whole_history(received.holding).filter(|other| !std::ptr::eq(*other, received));
            if !received.is_stale && others().any(|other| other.at_ms > received.at_ms && !other.is_stale) {
                did_not = Some(format!("{:?} came again", received.holding));
            }
            if self.must_last(&self.sendings[received.holding.letter]) && !others().any(|it| self.may_have_consumed(it))
            {
                took_effect = Some(format!("{:?} is gone", received.holding));
            }
        }
        (took_effect, did_not)
    }
}
