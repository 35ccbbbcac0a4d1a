//! Sending, and the credit for each destination that allows it.

use std::ops::Range;

use postern_protocol::{Code, Command, Destination, Directions, Error, Message, Result, SessionId, charge, limits};
use rustc_hash::FxHashMap;

use super::outbound::Keep;
use super::session::Mode;
use super::ticket::{Purpose, Reply};
use super::{Machine, Ticket, check_names};

/// A smaller grant means that the destination is nearly full, so no more is asked for ahead of need.
const AMPLE_GRANT_BYTES: i64 = 64 << 10;
/// Past this many, credit is forgotten and asked for again, so that replying to ever new temporary
/// queues does not leak.
const MOST_DESTINATIONS: usize = 50_000;

/// The body of a message, wherever it lives.
pub trait Body {
    fn length(&self) -> usize;
    fn append_to(&self, range: Range<usize>, out: &mut Vec<u8>);
}

impl Body for [u8] {
    fn length(&self) -> usize {
        self.len()
    }

    fn append_to(&self, range: Range<usize>, out: &mut Vec<u8>) {
        out.extend_from_slice(&self[range]);
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sent {
    Complete,
    /// Complete when the ticket is.
    Confirming(Ticket),
    /// Offer the same message again when the ticket is done.
    Retry(Ticket),
}

/// A chunked message under way. Its sender offers it until it is complete, so no copy is kept.
pub struct Upload {
    head: Vec<u8>,
    sent_chunks: u32,
    /// That of its last frame, while the answer is outstanding.
    pub ticket: Option<Ticket>,
    is_stored: bool,
}

#[derive(Default)]
struct Credit {
    bytes: i64,
    grant_bytes: i64,
    is_asked_for: bool,
}

/// By kind and name.
#[derive(Default)]
pub struct Credits([FxHashMap<String, Credit>; 4]);

impl Credits {
    fn of_kind(&mut self, destination: Destination<'_>) -> &mut FxHashMap<String, Credit> {
        &mut self.0[destination.kind as usize - 1]
    }

    pub fn grant(&mut self, destination: Destination<'_>, bytes: u32) {
        let credits = self.of_kind(destination);
        if credits.len() >= MOST_DESTINATIONS {
            credits.clear();
        }
        let (credit, grant_bytes) = (credits.entry(destination.name.to_owned()).or_default(), i64::from(bytes));
        *credit = Credit { bytes: credit.bytes.clamp(0, grant_bytes) + grant_bytes, grant_bytes, is_asked_for: false };
    }

    pub fn revoke(&mut self, destination: Destination<'_>) {
        self.of_kind(destination).remove(destination.name);
    }
}

impl Machine {
    /// Asks whether the connection may send to a destination, and gets credit for it.
    pub fn open_producer(&mut self, destination: Destination<'_>) -> Result<Ticket> {
        self.check_open()?;
        check_names(destination, "")?;
        if self.credits.of_kind(destination).contains_key(destination.name) {
            return Ok(self.finished_ticket());
        }
        Ok(self.ask_for_credit(destination, 0, None))
    }

    fn ask_for_credit(&mut self, destination: Destination<'_>, wait_ms: u64, session: Option<SessionId>) -> Ticket {
        let purpose = Purpose::Credit { kind: destination.kind, name: destination.name.to_owned(), wait_ms, session };
        self.request(Command::Credit { destination, wait_ms }, purpose)
    }

    pub(super) fn credit_refused(
        &mut self,
        destination: Destination<'_>,
        wait_ms: u64,
        session: Option<SessionId>,
        error: Error,
    ) -> Result<Reply> {
        if error.code != Code::Limit {
            self.credits.revoke(destination);
        }
        session.into_iter().for_each(|session| self.cancel_upload(session));
        // Being full is no reason to refuse a producer that has not sent yet.
        if error.code == Code::Limit && wait_ms == 0 { Ok(Reply::Done) } else { Err(error) }
    }

    /// Spends credit, or returns the ticket to wait for if there is none.
    fn spend(&mut self, session: SessionId, destination: Destination<'_>, bytes: usize) -> Option<Ticket> {
        let Some(credit) =
            self.credits.of_kind(destination).get_mut(destination.name).filter(|credit| credit.bytes > 0)
        else {
            return Some(self.ask_for_credit(destination, self.options.call_timeout_ms, Some(session)));
        };
        credit.bytes -= charge(bytes) as i64;
        if credit.bytes < credit.grant_bytes
            && credit.grant_bytes >= AMPLE_GRANT_BYTES
            && !std::mem::replace(&mut credit.is_asked_for, true)
        {
            // It leaves with the next write, and needs no write of its own.
            let was_urgent = self.outbound.is_urgent;
            let ticket = self.ask_for_credit(destination, 0, None);
            self.outbound.is_urgent = was_urgent;
            self.abandon(ticket);
        }
        None
    }

    /// Queues an encoded head and its body. A persistent message outside a transaction is confirmed.
    pub fn send(&mut self, id: SessionId, head: &[u8], body: &(impl Body + ?Sized)) -> Result<Sent> {
        Message::check_size(head.len(), body.length())?;
        let message = Message::parse(head)?;
        Directions::of(&message)?;
        check_names(message.destination, "")?;
        let session = self.session(id)?;
        if let Some(refusal) = session.refusal.take() {
            return Err(refusal);
        }
        let transacted = session.mode == Mode::Transacted;
        if session.is_doomed {
            session.upload = None;
            return Ok(Sent::Complete);
        }
        let confirm = message.is_persistent() && !transacted;
        if body.length() > limits::INLINE_BODY_BYTES {
            return self.upload(id, head, body, message.destination, (transacted, confirm));
        }
        if let Some(ticket) = self.spend(id, message.destination, head.len() + body.length()) {
            return Ok(Sent::Retry(ticket));
        }
        let (number, keep) = (self.outbound.next_number(), if confirm { Keep::ForReplay } else { Keep::No });
        self.outbound.put(number, Command::Send { session: id, transacted, confirm, chunks: 0 }, keep, |out| {
            out.extend_from_slice(head);
            body.append_to(0..body.length(), out);
        });
        if transacted {
            self.session(id)?.has_sent = true;
        }
        if !confirm {
            return Ok(Sent::Complete);
        }
        self.open_ticket(number, Purpose::Send);
        Ok(Sent::Confirming(number))
    }

    /// Sends as many chunks as there is credit for, and after the last of them the head.
    fn upload(
        &mut self,
        id: SessionId,
        head: &[u8],
        body: &(impl Body + ?Sized),
        destination: Destination<'_>,
        (transacted, confirm): (bool, bool),
    ) -> Result<Sent> {
        let fresh = || Upload { head: head.to_vec(), sent_chunks: 0, ticket: None, is_stored: false };
        let mut upload = self.session(id)?.upload.take().filter(|upload| upload.head == head).unwrap_or_else(fresh);
        if upload.is_stored {
            return Ok(Sent::Complete);
        }
        let chunks = body.length().div_ceil(limits::CHUNK_BYTES) as u32;
        while upload.sent_chunks < chunks {
            let start = upload.sent_chunks as usize * limits::CHUNK_BYTES;
            let range = start..body.length().min(start + limits::CHUNK_BYTES);
            if let Some(ticket) = self.spend(id, destination, range.len()) {
                self.session(id)?.upload = Some(upload);
                return Ok(Sent::Retry(ticket));
            }
            let (number, command) =
                (self.outbound.next_number(), Command::Chunk { session: id, index: upload.sent_chunks });
            self.outbound.put(number, command, Keep::No, |out| body.append_to(range, out));
            upload.sent_chunks += 1;
            self.session(id)?.has_sent = true;
        }
        let ticket = self.outbound.tell(Command::Send { session: id, transacted, confirm, chunks }, Keep::No, head);

        if !confirm {
            return Ok(Sent::Complete);
        }
        self.session(id)?.upload = Some(Upload { ticket: Some(ticket), ..upload });
        self.open_ticket(ticket, Purpose::Upload(id));
        Ok(Sent::Retry(ticket))
    }

    /// The chunks of an unfinished upload may be what fills the disk. Starting another makes the broker drop them.
    pub(super) fn cancel_upload(&mut self, id: SessionId) {
        let upload = self.sessions.get_mut(&id).and_then(|session| session.upload.take());
        if upload.is_some_and(|upload| upload.sent_chunks > 0 && upload.ticket.is_none() && !upload.is_stored) {
            self.outbound.tell(Command::Chunk { session: id, index: 0 }, Keep::No, &[]);
        }
    }

    pub(super) fn finish_upload(&mut self, ticket: Ticket, id: SessionId, outcome: Result<Reply>) -> Result<Reply> {
        if let Some(session) = self.sessions.get_mut(&id)
            && let Some(upload) = session.upload.take_if(|upload| upload.ticket == Some(ticket))
            && outcome.is_ok()
        {
            session.upload = Some(Upload { ticket: None, is_stored: true, ..upload });
        }
        outcome
    }

    /// The chunks that were sent on a broken link are lost, so an unfinished upload starts again.
    pub(super) fn restart_uploads(&mut self) {
        for session in self.sessions.values_mut() {
            session.upload.take_if(|upload| upload.ticket.is_none() && !upload.is_stored);
        }
    }

    /// The compressed body that was kept for this head.
    pub(crate) fn take_packed(&mut self, id: SessionId, head: &[u8]) -> Option<Vec<u8>> {
        let (kept_head, body) = self.sessions.get_mut(&id)?.packed.take()?;
        (kept_head == head && self.sessions.get(&id)?.upload.is_some()).then_some(body)
    }

    pub(crate) fn keep_packed(&mut self, id: SessionId, head: Vec<u8>, body: Vec<u8>) {
        self.sessions.entry(id).and_modify(|session| session.packed = Some((head, body)));
    }
}
