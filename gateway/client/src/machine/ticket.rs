//! Requests that wait for an answer.

use std::task::{Poll, Waker};

use postern_protocol::{Code, Command, ConsumerId, Cursor, Destination, Error, Kind, Result, ServedName, SessionId};

use super::consumer::OwnedSource;
use super::delivery::Delivery;
use super::outbound::Keep;
use super::session::Handed;
use super::{Machine, closed};

/// How long `close` waits for a broken link to come back, so that acknowledgements are not lost.
const CLOSE_PATIENCE_MS: u64 = 2000;
/// The broker ends a wait for credit itself, and names the limit. This leaves it time to.
const CREDIT_MARGIN_MS: u64 = 5000;

/// The number of its request.
pub type Ticket = u64;

#[derive(Debug, Default)]
pub enum Reply {
    #[default]
    Done,
    Consumer(ConsumerId),
    /// Of a temporary destination.
    Name(String),
    Page {
        messages: Vec<Delivery>,
        next: Option<Cursor>,
    },
    Directory(Vec<ServedName>),
}

pub struct Open {
    pub purpose: Purpose,
    pub outcome: Option<Result<Reply>>,
    deadline_ms: u64,
    waker: Option<Waker>,
    /// Nobody will ask for the outcome.
    is_abandoned: bool,
}

pub enum Purpose {
    Plain,
    /// It only waits for earlier commands, which are replayed anyway, so a broken link ends it.
    /// With a session, it is that one's close.
    Courtesy(Option<SessionId>),
    Close,
    /// The sync that follows acknowledgements for these consumers.
    Acknowledge(Vec<ConsumerId>),
    SetClientId(String),
    CreateTemporary(Kind, String),
    DeleteTemporary(String),
    OpenConsumer(SessionId, ConsumerId, Box<OwnedSource>),
    Probe(ConsumerId),
    /// `session` is the one whose send waits for it.
    Credit {
        kind: Kind,
        name: String,
        wait_ms: u64,
        session: Option<SessionId>,
    },
    Send,
    /// A send that is replayed on a new link.
    Resend,
    /// The send that ends the session's chunks.
    Upload(SessionId),
    Commit(Vec<Handed>),
    Browse(Box<Page>),
    Directory,
}

/// A browser's page, as it comes in.
pub struct Page {
    kind: Kind,
    queue: String,
    selector: String,
    start: Option<Cursor>,
    pub cursor: Option<Cursor>,
    pub messages: Vec<Delivery>,
    /// Of the last message's chunks.
    pub missing_bytes: usize,
}

impl Page {
    pub fn new(queue: Destination<'_>, selector: &str, cursor: Option<Cursor>) -> Self {
        let (kind, queue, selector) = (queue.kind, queue.name.to_owned(), selector.to_owned());
        Self { kind, queue, selector, start: cursor, cursor, messages: Vec::new(), missing_bytes: 0 }
    }

    pub fn restart(&mut self) {
        (self.cursor, self.messages, self.missing_bytes) = (self.start, Vec::new(), 0);
    }

    pub fn drop_incomplete(&mut self) {
        if std::mem::take(&mut self.missing_bytes) > 0 {
            self.messages.pop();
        }
    }
}

impl Purpose {
    /// The command, if it changes nothing, and so is simply asked again on a new link.
    pub fn question(&self) -> Option<Command<'_>> {
        Some(match self {
            Self::Credit { kind, name, wait_ms, .. } => {
                Command::Credit { destination: Destination { kind: *kind, name }, wait_ms: *wait_ms }
            }
            Self::Browse(page) => Command::Browse {
                queue: Destination { kind: page.kind, name: &page.queue },
                selector: &page.selector,
                cursor: page.cursor,
            },
            Self::Directory => Command::Directory,
            _ => return None,
        })
    }

    /// What the caller is told when the broker's answer will not come in time.
    pub fn outcome_without_answer(&self, cause: &Error) -> Result<Reply> {
        let unknown =
            |what: &str| Code::OutcomeUnknown.because(format!("the outcome of the {what} is unknown: {cause}"));
        match self {
            Self::Commit(..) => Err(unknown("commit")),
            Self::Send | Self::Resend | Self::Upload(_) => Err(unknown("send")),
            _ => Err(cause.clone()),
        }
    }
}

impl Machine {
    /// Queues a command whose answer somebody waits for.
    pub(super) fn request(&mut self, command: Command<'_>, purpose: Purpose) -> Ticket {
        self.pay_owing();
        let is_fleeting = purpose.question().is_some()
            || matches!(purpose, Purpose::Probe(_) | Purpose::Commit(..) | Purpose::Courtesy(_));
        let has_unsafe_work = self.outbound.has_kept();
        let ticket = self.outbound.tell(command, if is_fleeting { Keep::No } else { Keep::ForReplay }, &[]);
        self.outbound.is_urgent = true;
        self.open_ticket(ticket, purpose);
        if !self.outbound.is_up {
            self.do_without_link(ticket, has_unsafe_work);
        }
        ticket
    }

    pub(super) fn open_ticket(&mut self, ticket: Ticket, purpose: Purpose) {
        let margin_ms =
            if matches!(purpose, Purpose::Credit { .. }) && self.outbound.is_up { CREDIT_MARGIN_MS } else { 0 };
        let deadline_ms = self.now_ms.saturating_add(self.options.call_timeout_ms).saturating_add(margin_ms);
        self.open.insert(ticket, Open { purpose, outcome: None, deadline_ms, waker: None, is_abandoned: false });
    }

    /// A ticket for a call that needed no answer.
    pub(super) fn finished_ticket(&mut self) -> Ticket {
        self.ticket_with(Ok(Reply::Done))
    }

    pub(super) fn ticket_with(&mut self, outcome: Result<Reply>) -> Ticket {
        let ticket = self.outbound.next_number();
        self.open_ticket(ticket, Purpose::Plain);
        self.conclude(ticket, outcome);
        ticket
    }

    /// Ends or shortens the waits that are not worth an outage.
    pub(super) fn do_without_link(&mut self, ticket: Ticket, has_unsafe_work: bool) {
        let Some(open) = self.open.get_mut(&ticket) else { return };
        match open.purpose {
            Purpose::Close if has_unsafe_work => {
                open.deadline_ms = open.deadline_ms.min(self.now_ms + CLOSE_PATIENCE_MS)
            }
            Purpose::Close | Purpose::Courtesy(_) | Purpose::Probe(_) => self.answer(ticket, Ok(Reply::Done)),
            _ => {}
        }
    }

    /// Those with no outcome yet, in order.
    pub(super) fn pending_tickets(&self) -> Vec<Ticket> {
        let mut tickets: Vec<_> =
            self.open.iter().filter(|(_, open)| open.outcome.is_none()).map(|(ticket, _)| *ticket).collect();
        tickets.sort_unstable();
        tickets
    }

    /// A ticket's outcome, which is given once. Deadlines are noticed here, so ask again now and then.
    pub fn outcome(&mut self, ticket: Ticket, waker: Option<&Waker>) -> Poll<Result<Reply>> {
        let Some(open) = self.open.get_mut(&ticket).filter(|open| !open.is_abandoned) else {
            return Poll::Ready(Err(Code::IllegalState.because("the call has already ended")));
        };
        if open.outcome.is_none() && open.deadline_ms <= self.now_ms {
            if matches!(open.purpose, Purpose::Close) && !self.outbound.is_up {
                self.answer(ticket, Ok(Reply::Done));
                return self.outcome(ticket, None);
            }
            let down =
                self.lifeline.outage().map_or(String::new(), |cause| format!("; the connection is down: {cause}"));
            let late = Code::Timeout.because(format!(
                "the broker did not answer within the callTimeout of {} ms{down}",
                self.options.call_timeout_ms
            ));
            let outcome = open.purpose.outcome_without_answer(&late);
            self.abandon(ticket);
            return Poll::Ready(outcome);
        }
        match open.outcome.take() {
            Some(outcome) => {
                self.open.remove(&ticket);
                Poll::Ready(outcome)
            }
            None => {
                open.waker = waker.cloned();
                Poll::Pending
            }
        }
    }

    /// Gives up on a ticket. Its command still takes effect.
    pub fn abandon(&mut self, ticket: Ticket) {
        let Some(open) = self.open.get_mut(&ticket) else { return };
        (open.is_abandoned, open.waker) = (true, None);
        let outcome = open.outcome.take();
        if let Purpose::Credit { session: Some(session), .. } | Purpose::Upload(session) = open.purpose {
            self.cancel_upload(session);
        }
        if let Some(outcome) = outcome {
            self.conclude(ticket, outcome);
        }
    }

    /// Takes the broker's answer to a request, and carries out what follows from it.
    pub(super) fn answer(&mut self, ticket: Ticket, outcome: Result<Reply>) {
        let Some(open) = self.open.get_mut(&ticket).filter(|open| open.outcome.is_none()) else { return };
        let outcome = match (std::mem::replace(&mut open.purpose, Purpose::Plain), outcome) {
            (Purpose::Courtesy(Some(session)), outcome) => {
                self.sessions.remove(&session).and_then(|it| it.refusal).map_or(outcome, Err)
            }
            (Purpose::Close, outcome) => {
                let refusal = self.sessions.values_mut().find_map(|session| session.refusal.take());
                self.conclude(ticket, refusal.map_or(outcome, Err));
                return self.fail(closed("connection"));
            }
            (Purpose::SetClientId(id), Ok(reply)) => {
                self.client_id = Some(id);
                Ok(reply)
            }
            (Purpose::CreateTemporary(kind, name), Ok(_)) => {
                self.temporaries.insert(name.clone(), kind);
                Ok(Reply::Name(name))
            }
            (Purpose::DeleteTemporary(name), Ok(reply)) => {
                self.temporaries.remove(&name);
                Ok(reply)
            }
            (Purpose::OpenConsumer(session, id, source), Ok(_)) => self.add_consumer(session, id, *source),
            (Purpose::Probe(consumer), _) if self.waits_for_chunks(consumer, ticket) => return,
            (Purpose::Credit { kind, name, wait_ms, session }, Err(error)) => {
                self.credit_refused(Destination { kind, name: &name }, wait_ms, session, error)
            }
            // A restarted broker forgets what it put in a temporary destination, so the first try may have arrived.
            (purpose @ Purpose::Resend, Err(error)) if error.code == Code::InvalidDestination => {
                purpose.outcome_without_answer(&error)
            }
            (Purpose::Upload(session), outcome) => self.finish_upload(ticket, session, outcome),
            (Purpose::Commit(received), Err(error)) => {
                self.redeliver(&received);
                self.outbound.is_urgent = true;
                Err(error)
            }
            (_, outcome) => outcome,
        };
        self.conclude(ticket, outcome);
    }

    pub(super) fn conclude(&mut self, ticket: Ticket, outcome: Result<Reply>) {
        let Some(open) = self.open.get_mut(&ticket) else { return };
        if !open.is_abandoned {
            open.outcome = Some(outcome);
            return self.wakers.extend(open.waker.take());
        }
        self.open.remove(&ticket);
        if let Ok(Reply::Consumer(orphan)) = outcome {
            self.remove_consumer(orphan);
        }
    }
}
