//! An application: blocking calls on a real connection.

use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Poll, Waker};
use std::time::Duration;

use postern_client::{
    Connection, Delivery, Machine, Mode, Options, Reactor, Received, Reply, Route, Sent, Ticket, Wait,
};
use postern_protocol::{ConsumerId, Draft, Message, Result, SessionId, Source};

/// Only a test that fails waits this long.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub struct Client(Arc<Connection>);

#[derive(Clone, Copy)]
pub struct Consumer {
    pub session: SessionId,
    pub id: ConsumerId,
}

impl Client {
    pub fn connect(address: SocketAddr, options: Options) -> Result<Self> {
        let (route, reactor) = (Route::Tcp(vec![address.to_string()]), Reactor::new()?);
        let connection = Connection::open(route, options, &reactor, Waker::noop().clone())?;
        connection.with(Machine::start)?;
        let alive = Arc::downgrade(&connection);
        std::thread::spawn(move || {
            while alive.strong_count() > 0 {
                reactor.turn();
            }
        });
        Ok(Self(connection))
    }

    pub fn session(&self, mode: Mode) -> SessionId {
        self.0.with(|machine| machine.open_session(mode)).unwrap()
    }

    pub fn call(&self, call: impl FnOnce(&mut Machine) -> Result<Ticket>) -> Result<Reply> {
        self.outcome(self.0.ask(call)?)
    }

    fn outcome(&self, ticket: Ticket) -> Result<Reply> {
        loop {
            if let Poll::Ready(outcome) = self.0.outcome(ticket, Wait::Block(Duration::from_millis(100))) {
                return outcome;
            }
        }
    }

    pub fn send(&self, session: SessionId, draft: &Draft<'_>) -> Result<()> {
        let head = Draft { body: &[], ..draft.clone() }.encode();
        loop {
            match self.0.send(session, &head, draft.body, true)? {
                Sent::Complete => return Ok(()),
                Sent::Confirming(ticket) => return self.outcome(ticket).map(drop),
                Sent::Retry(ticket) => drop(self.outcome(ticket)?),
            }
        }
    }

    /// In a session of its own, which acknowledges when it is told to.
    pub fn consumer(&self, source: Source<'_>) -> Consumer {
        let session = self.session(Mode::Client);
        let Reply::Consumer(id) = self.call(|machine| machine.open_consumer(session, source)).unwrap() else {
            panic!("the answer names no consumer")
        };
        Consumer { session, id }
    }

    pub fn receive(&self, consumer: Consumer) -> Result<Delivery> {
        match self.0.receive(consumer.session, consumer.id, Wait::Block(PATIENCE)) {
            Poll::Ready(Ok(Received::Message(delivery))) => Ok(delivery),
            Poll::Ready(Err(error)) => Err(error),
            _ => panic!("no message came"),
        }
    }

    /// The next body, once its acknowledgement is synced.
    pub fn take(&self, consumer: Consumer) -> Result<Vec<u8>> {
        let delivery = self.receive(consumer)?;
        self.call(|machine| machine.acknowledge(consumer.session))?;
        Ok(Message::parse(&delivery.bytes)?.body.to_vec())
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.0.abort();
    }
}
