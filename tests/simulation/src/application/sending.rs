//! Making up messages, and sending them.

use std::task::Poll;

use postern_client::{Mode, Sent};
use postern_protocol::{Code, Result, limits};

use super::{Call, Context, Session, Stage};
use crate::checker::Verdict;
use crate::letter::{Address, COLOURS, Letter, Line};
use crate::plan::pick;

impl Session {
    pub(super) fn send(&mut self, cx: &mut Context<'_>) -> Result<()> {
        let Stage { plan, rng, checker, temporaries, .. } = &mut *cx.stage;
        let (habits, number, is_transacted) = (&plan.habits, checker.next_letter(), self.mode == Mode::Transacted);
        let earlier = rng.usize(number.saturating_sub(30)..=number);
        if !is_transacted && earlier < number && checker.letter(earlier).has_dedup_id {
            checker.tally.count("sends repeated under a dedup id", 1);
            return self.offer(cx, earlier);
        }
        let address = if habits.topic.hit(rng) {
            Address::Topic
        } else if habits.temporary.hit(rng) && !temporaries.is_empty() {
            Address::Temporary(temporaries[rng.usize(temporaries.len().saturating_sub(4)..temporaries.len())].clone())
        } else {
            Address::Queue(pick(rng, &Line::QUEUES))
        };
        let persistent = !habits.non_persistent.hit(rng);
        // A message that expires between a probe and the receive would look like a false null.
        let expires = habits.expiry.hit(rng) && address != Address::Queue(Line::Solo);
        let letter = Letter {
            number,
            producer: self.number,
            persistent,
            priority: if habits.priority.hit(rng) { pick(rng, &[0, 9]) } else { 4 },
            colour: rng.u8(..COLOURS),
            is_grouped: habits.group.hit(rng),
            has_dedup_id: persistent && !is_transacted && habits.dedup.hit(rng),
            delay_ms: if habits.delay.hit(rng) { rng.u64(1..800) } else { 0 },
            time_to_live_ms: if expires { rng.u64(1..800) } else { 0 },
            body_bytes: match habits.chunked.hit(rng) {
                true => limits::INLINE_BODY_BYTES + rng.usize(1..limits::CHUNK_BYTES * 2),
                false => rng.usize(..plan.longest_body_bytes),
            },
            address,
        };
        let transaction = is_transacted.then(|| *self.transaction.get_or_insert_with(|| checker.new_transaction()));
        checker.offered(letter, transaction);
        self.offer(cx, number)
    }

    pub(super) fn offer(&mut self, cx: &mut Context<'_>, number: usize) -> Result<()> {
        let letter = cx.stage.checker.letter(number);
        let bytes = letter.encode();
        let (head, body) = bytes.split_at(bytes.len() - letter.body_bytes);
        match cx.machine.send(self.id, head, body) {
            Ok(Sent::Retry(ticket)) => self.call = Some((ticket, Call::Offer(number))),
            Ok(Sent::Confirming(ticket)) if cx.stage.plan.habits.pipeline.hit(&mut cx.stage.rng) => {
                self.pipelined.push((ticket, number))
            }
            Ok(Sent::Confirming(ticket)) => self.call = Some((ticket, Call::Send(number))),
            outcome => return self.sent(cx, number, outcome.map(drop)),
        }
        Ok(())
    }

    pub(super) fn sent(&mut self, cx: &mut Context<'_>, number: usize, outcome: Result<()>) -> Result<()> {
        let checker = &mut cx.stage.checker;
        // One with a dedup id may have been stored by another attempt.
        let is_only_attempt = !checker.letter(number).has_dedup_id;
        match &outcome {
            Ok(()) => checker.sent(number, Verdict::Done { at_ms: checker.now_ms }),
            Err(_) if self.mode == Mode::Transacted => self.roll_back(cx)?,
            Err(error) if is_only_attempt && matches!(error.code, Code::Limit | Code::InvalidDestination) => {
                checker.sent(number, Verdict::Void)
            }
            Err(_) => {}
        }
        outcome
    }

    pub(super) fn poll_pipelined(&mut self, cx: &mut Context<'_>) {
        while let Some(&(ticket, number)) = self.pipelined.first()
            && let Poll::Ready(outcome) = cx.machine.outcome(ticket, None)
        {
            self.pipelined.remove(0);
            if let Err(error) = self.sent(cx, number, outcome.map(drop)) {
                cx.tolerate(&error, &[Code::InvalidDestination]);
            }
        }
    }
}
