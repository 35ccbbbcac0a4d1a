//! Taking in what the broker says.

use postern_protocol::frame::{self, Inbox};
use postern_protocol::{Code, Cursor, Destination, Envelope, Event, Result, limits};

use super::delivery::Delivery;
use super::outbound::Keep;
use super::ticket::{Page, Purpose, Reply};
use super::{Machine, Ticket};

impl Machine {
    /// Takes every whole frame out of the inbox. An error means that the link is of no more use.
    pub fn read(&mut self, inbox: &mut Inbox) -> Result<()> {
        self.lifeline.heard();
        let mut unread = inbox.unread();
        while let Some((event, payload)) = frame::take(&mut unread, limits::FRAME_BYTES)? {
            self.take_event(event, payload)?;
        }
        inbox.keep_last(unread.len());
        Ok(())
    }

    fn take_event(&mut self, event: Event<'_>, payload: &[u8]) -> Result<()> {
        match event {
            Event::Deliver { consumer, envelope } => self.delivered(consumer, &envelope, payload),
            Event::Chunk { consumer } => self.chunk_delivered(consumer, payload),
            Event::Done { request } => self.answer(request, Ok(Reply::Done)),
            Event::Refused { request: 0, error } => {
                self.fail(error.code.because(format!("the connection could not be resumed: {error}")))
            }
            Event::Refused { request, error } => self.answer(request, Err(error)),
            Event::SendRefused { session, error } => {
                if let Some(session) = self.sessions.get_mut(&session) {
                    session.refusal.get_or_insert(error.code.because(format!("an earlier send was refused: {error}")));
                }
            }
            Event::Credit { request, bytes } => {
                if let Some(Purpose::Credit { kind, name, .. }) = self.open.get(&request).map(|open| &open.purpose) {
                    self.credits.grant(Destination { kind: *kind, name }, bytes);
                }
                self.answer(request, Ok(Reply::Done));
            }
            Event::Recall { consumer } => self.recalled(consumer),
            Event::Suspended { consumer } => {
                self.consumers.entry(consumer).and_modify(|it| it.suspensions = it.suspensions.saturating_sub(1));
            }
            Event::Stopped { consumer, error } => self.stopped(consumer, error),
            Event::Forfeited { consumer } => self.forfeited(consumer),
            Event::Gone(destination) => self.credits.revoke(destination),
            Event::Browsed { request, envelope } => self.browsed(request, envelope, payload),
            Event::Page { request, next } => self.end_page(request, next),
            Event::Directory { request, names } => self.answer(request, Ok(Reply::Directory(names))),
            Event::Pong { safe_through, now_ms } => {
                self.outbound.forget_through(safe_through);
                self.lifeline.broker_time_ms = Some(now_ms);
            }
            Event::Revoke => self.credits = Default::default(),
            Event::Alive => {}
            Event::Welcome(_) => return Err(Code::Protocol.because("the broker sent a second welcome")),
            Event::Farewell(error) => self.fail(error),
        }
        Ok(())
    }

    fn page(&mut self, ticket: Ticket) -> Option<&mut Page> {
        match &mut self.open.get_mut(&ticket)?.purpose {
            Purpose::Browse(page) => Some(page),
            _ => None,
        }
    }

    fn browsed(&mut self, ticket: Ticket, envelope: Option<Envelope<'_>>, payload: &[u8]) {
        let Some(page) = self.page(ticket) else { return };
        if let Some(envelope) = envelope {
            page.messages.push(Delivery::new(0, &envelope, payload, 0));
            page.missing_bytes = envelope.chunked_bytes as usize;
        } else if let Some(last) = page.messages.last_mut() {
            last.bytes.extend_from_slice(payload);
            page.missing_bytes = page.missing_bytes.saturating_sub(payload.len());
        }
    }

    /// A page that ends inside a chunked message goes on under the same ticket.
    fn end_page(&mut self, ticket: Ticket, next: Option<Cursor>) {
        let Some(page) = self.page(ticket) else { return };
        if next.is_none_or(|cursor| cursor.chunk.is_none()) {
            page.drop_incomplete();
            let messages = std::mem::take(&mut page.messages);
            return self.answer(ticket, Ok(Reply::Page { messages, next }));
        }
        page.cursor = next;
        self.ask_again(ticket);
    }

    /// Repeats a request that changes nothing, under its old number.
    pub(super) fn ask_again(&mut self, ticket: Ticket) {
        if let Some(command) = self.open.get(&ticket).and_then(|open| open.purpose.question()) {
            self.outbound.put(ticket, command, Keep::No, |_| {});
            self.outbound.is_urgent = true;
        }
    }
}
