//! The in-process transport. A write runs the broker on the writer's own thread.

use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};
use postern_client::{Transport, Watch};
use postern_protocol::frame::Inbox;
use postern_protocol::{Code, Result};

use crate::embedded::Tenancy;
use crate::outlet::{Outbox, Outlet, Sink};
use crate::port::{Port, take_hello, turn_away};
use crate::space::{Debt, Space};

pub struct Pipe {
    outlet: Arc<Outlet<Doorbell>>,
    /// Both go when the pipe is shut, the port first.
    open: Mutex<Option<(Option<Port>, Tenancy)>>,
    debt: Mutex<Option<(Arc<Space>, Debt)>>,
}

#[derive(Default)]
struct Doorbell {
    arrived: Condvar,
    watch: Mutex<Option<Box<dyn Fn() + Send + Sync>>>,
}

impl Sink for Doorbell {
    fn flush(&self, _: &Mutex<Outbox>) {
        self.arrived.notify_all();
        self.watch.lock().iter().for_each(|signal| signal());
    }
}

fn has_news(outbox: &Outbox) -> bool {
    !outbox.bytes.is_empty() || outbox.is_closed
}

impl Pipe {
    pub fn new(tenancy: Tenancy) -> Self {
        Self {
            outlet: Arc::new(Outlet::new(Doorbell::default())),
            open: Mutex::new(Some((None, tenancy))),
            debt: Mutex::default(),
        }
    }

    fn log_in(&self, tenancy: &Tenancy, mut bytes: &[u8]) -> Result<Port> {
        let hello = take_hello(&mut bytes)?.ok_or_else(|| Code::Protocol.because("the greeting is incomplete"))?;
        let users = &tenancy.node.users;
        let identity =
            users.recall(hello.user, hello.password).map_or_else(|| users.verify(hello.user, hello.password), Ok)?;
        Port::open(&tenancy.node, self.outlet.clone(), &hello, &identity, false)
    }
}

impl Transport for Pipe {
    /// The client writes whole frames, and this takes them all.
    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        match self.open.lock().as_mut().ok_or(ErrorKind::BrokenPipe)? {
            (Some(port), _) => {
                let debt = port.serve(&mut &*bytes);
                if debt.is_owed() {
                    *self.debt.lock() = Some((port.space.clone(), debt));
                }
            }
            (port, tenancy) => {
                *port = self.log_in(tenancy, bytes).map_err(|error| turn_away(&*self.outlet, error)).ok()
            }
        }
        Ok(bytes.len())
    }

    fn assist(&self, will_wait: bool) {
        let Some((space, debt)) = self.debt.lock().take() else { return };
        if will_wait { space.sync(debt) } else { space.sync_soon(debt) }
    }

    fn read(&self, inbox: &mut Inbox) -> io::Result<bool> {
        let mut outbox = self.outlet.outbox.lock();
        if !outbox.bytes.is_empty() {
            inbox.absorb(&mut outbox.bytes);
            return Ok(true);
        }
        if outbox.is_closed { Err(io::Error::new(ErrorKind::UnexpectedEof, "it has stopped")) } else { Ok(false) }
    }

    fn wait(&self, _: bool, timeout: Duration) {
        self.outlet.sink.arrived.wait_while_for(&mut self.outlet.outbox.lock(), |outbox| !has_news(outbox), timeout);
    }

    fn watch(&self, watch: &Watch, on: bool) -> io::Result<()> {
        *self.outlet.sink.watch.lock() = on.then(|| Box::new(watch.signal()) as _);
        if on && has_news(&self.outlet.outbox.lock()) {
            self.outlet.flush();
        }
        Ok(())
    }

    fn shut(&self) {
        *self.outlet.sink.watch.lock() = None;
        drop(self.open.lock().take());
        self.outlet.close();
        self.outlet.flush();
    }
}
