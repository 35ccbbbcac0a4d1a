//! Consumers, and the ways to settle what they hand over.

use std::task::Poll;

use postern_client::{LISTENERS, Mode, Received};
use postern_protocol::{ConsumerId, Result};

use super::{Call, Consumer, Context, Held, Session, Stage};
use crate::checker::{Settlement, Verdict};
use crate::letter::{COLOURS, Line, SHARED_COLOUR};
use crate::plan::pick;

impl Session {
    pub(super) fn open_consumer(&mut self, cx: &mut Context<'_>, line: Line) -> Result<()> {
        let Stage { plan, rng, calm_since_ms, .. } = &mut *cx.stage;
        let is_single = matches!(line, Line::Solo | Line::Durable);
        if is_single && self.consumers.iter().any(|consumer| consumer.line == line) {
            return Ok(());
        }
        let may_select = !is_single && line != Line::Shared && line != Line::DeadLetters && calm_since_ms.is_none();
        let colour = (may_select && plan.habits.selector.hit(rng)).then(|| rng.u8(..COLOURS));
        let selector = match colour {
            _ if line == Line::Shared => format!("colour = {SHARED_COLOUR}"),
            Some(colour) if rng.bool() => format!("JMSCorrelationID = '{colour}'"),
            Some(colour) => format!("colour = {colour}"),
            None => String::new(),
        };
        self.wait(cx.machine.open_consumer(self.id, line.source(&selector, cx.temporary)), Call::Open(line, colour))
    }

    pub(super) fn close_consumer(&mut self, cx: &mut Context<'_>, index: usize) -> Result<()> {
        let consumer = self.consumers.remove(index);
        self.wait(cx.machine.close_consumer(consumer.id), Call::Plain)
    }

    pub(super) fn receive_any(&mut self, cx: &mut Context<'_>) -> Result<()> {
        if self.listens || self.consumers.is_empty() {
            return self.receive(cx, LISTENERS).map(drop);
        }
        let consumer = pick(&mut cx.stage.rng, &self.consumers);
        let is_stormy = cx.stage.calm_since_ms.is_none();
        if !self.receive(cx, consumer.id)? && is_stormy && cx.stage.plan.habits.probe.hit(&mut cx.stage.rng) {
            return self.wait(cx.machine.probe(consumer.id), Call::Probe(consumer, cx.stage.checker.now_ms));
        }
        Ok(())
    }

    pub(super) fn probed(&mut self, cx: &mut Context<'_>, consumer: Consumer, asked_at_ms: u64) -> Result<()> {
        // A message may be there, and wait only for an acknowledgement to be written.
        let may_be_gated = cx.machine.has_output();
        if !self.receive(cx, consumer.id)?
            && consumer.line == Line::Solo
            && !may_be_gated
            && cx.halted_at_ms < asked_at_ms
        {
            cx.stage.checker.found_nothing(cx.client, asked_at_ms);
        }
        Ok(())
    }

    /// Says whether there was a message.
    fn receive(&mut self, cx: &mut Context<'_>, from: ConsumerId) -> Result<bool> {
        let Poll::Ready(received) = cx.machine.receive(self.id, from, false, None) else { return Ok(false) };
        let Received::Message(delivery) = received? else { return Ok(false) };
        let Stage { plan, rng, checker, calm_since_ms, .. } = &mut *cx.stage;
        if let Some(handover) = self.unwritten.take() {
            checker.settled(handover, Settlement::Written);
        }
        // As when a receive is interrupted: the application never sees the message.
        if calm_since_ms.is_none() && plan.habits.stop.hit(rng) {
            return cx.machine.put_back(self.id).map(|()| true);
        }
        let consumer = self.consumers.iter().find(|consumer| consumer.id == delivery.consumer);
        let Consumer { id, line, colour } = *consumer.expect("only an open consumer hands over");
        if let Some((handover, is_durable)) = checker.handed(cx.client, &delivery, line, colour) {
            self.held.push(Held { handover, consumer: id, tag: delivery.tag, is_durable });
        }
        Ok(true)
    }

    pub(super) fn settle(&mut self, cx: &mut Context<'_>) -> Result<()> {
        let Stage { rng, checker, .. } = &mut *cx.stage;
        let held = match self.mode {
            Mode::Individual => vec![self.held.remove(rng.usize(..self.held.len()))],
            _ => std::mem::take(&mut self.held),
        };
        if self.mode == Mode::Transacted {
            let transaction = self.transaction.take().unwrap_or_else(|| checker.new_transaction());
            held.iter().for_each(|held| checker.settled(held.handover, Settlement::InTransaction(transaction)));
            checker.decided(transaction, Verdict::Unknown);
            return self.wait(cx.machine.commit(self.id), Call::Commit(transaction, held));
        }
        held.iter().for_each(|held| checker.settled(held.handover, Settlement::Acknowledged));
        let Held { handover, consumer, tag, is_durable } = held[0];
        match self.mode {
            Mode::Client => self.wait(cx.machine.acknowledge(self.id), Call::Acknowledge(held)),
            Mode::Individual => self.wait(cx.machine.acknowledge_one(self.id, consumer, tag), Call::Acknowledge(held)),
            _ => {
                self.unwritten = (self.mode == Mode::Auto && is_durable).then_some(handover);
                cx.machine.consumed(self.id)
            }
        }
    }

    pub(super) fn roll_back(&mut self, cx: &mut Context<'_>) -> Result<()> {
        self.let_go(&mut cx.stage.checker);
        if matches!(self.mode, Mode::Auto | Mode::DupsOk) && self.listens {
            cx.machine.refuse_last(self.id);
            return Ok(());
        }
        self.wait(cx.machine.rollback(self.id), Call::Plain)
    }
}
