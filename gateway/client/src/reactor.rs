//! The I/O of connections that no thread is waiting on.

use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use mio::{Events, Interest, Poll, Registry, Token};
use parking_lot::Mutex;
use postern_protocol::{Code, Result};
use slab::Slab;

use crate::Connection;

/// The longest that output or a link is left alone while a connection is in use.
const TICK: Duration = Duration::from_millis(1);
const HEARTBEAT: Duration = Duration::from_millis(500);
const WAKER: Token = Token(usize::MAX);

/// It has no thread. Its owner calls [`Self::turn`] in a loop, for as long as it has connections.
pub struct Reactor {
    registry: Registry,
    waker: mio::Waker,
    lists: Mutex<Lists>,
    is_hurried: AtomicBool,
    turning: Mutex<Turning>,
}

#[derive(Default)]
struct Lists {
    connections: Slab<Weak<Connection>>,
    newly_hot: Vec<Weak<Connection>>,
    readable: Vec<usize>,
    is_ticking: bool,
}

struct Turning {
    poll: Poll,
    events: Events,
    hot: Vec<Weak<Connection>>,
    next_tick: Instant,
    next_heartbeat: Instant,
}

/// One connection's place in a reactor.
pub struct Watch {
    reactor: Arc<Reactor>,
    key: usize,
}

impl Reactor {
    pub fn new() -> Result<Arc<Self>> {
        let open = || -> io::Result<Self> {
            let (poll, now) = (Poll::new()?, Instant::now());
            Ok(Self {
                registry: poll.registry().try_clone()?,
                waker: mio::Waker::new(poll.registry(), WAKER)?,
                lists: Mutex::default(),
                is_hurried: AtomicBool::new(false),
                turning: Mutex::new(Turning {
                    poll,
                    events: Events::with_capacity(256),
                    hot: Vec::new(),
                    next_tick: now,
                    next_heartbeat: now + HEARTBEAT,
                }),
            })
        };
        open().map(Arc::new).map_err(|cause| Code::Limit.because(format!("cannot start polling: {cause}")))
    }

    pub(crate) fn enrol(self: &Arc<Self>, connection: Weak<Connection>) -> Watch {
        Watch { reactor: self.clone(), key: self.lists.lock().connections.insert(connection) }
    }

    /// Makes the current or next turn return.
    pub fn interrupt(&self) {
        // If this fails, the next heartbeat does the same.
        self.waker.wake().ok();
    }

    /// Waits for something to do, for half a second at most, and does it.
    pub fn turn(&self) {
        let Turning { poll, events, hot, next_tick, next_heartbeat } = &mut *self.turning.lock();
        let timeout = {
            let mut lists = self.lists.lock();
            lists.is_ticking = !hot.is_empty() || !lists.newly_hot.is_empty();
            match (lists.readable.is_empty(), lists.is_ticking) {
                (false, _) => Duration::ZERO,
                (true, true) => TICK,
                (true, false) => next_heartbeat.saturating_duration_since(Instant::now()),
            }
        };
        // It fails only when a signal interrupts it.
        poll.poll(events, Some(timeout)).ok();

        let readable: Vec<_> = {
            let mut lists = self.lists.lock();
            hot.append(&mut lists.newly_hot);
            let keys =
                std::mem::take(&mut lists.readable).into_iter().chain(events.iter().map(|event| event.token().0));
            keys.filter_map(|key| Some((key, lists.connections.get(key)?.clone()))).collect()
        };
        for (key, connection) in readable {
            if connection.upgrade().is_some_and(|connection| connection.attend()) {
                self.lists.lock().readable.push(key);
            }
        }
        let now = Instant::now();
        let is_tick = now >= *next_tick;
        if self.is_hurried.swap(false, Ordering::AcqRel) || is_tick {
            hot.append(&mut self.lists.lock().newly_hot);
            hot.retain(|connection| connection.upgrade().is_some_and(|connection| connection.look_after(is_tick)));
        }
        if is_tick {
            *next_tick = now + TICK;
        }
        if now >= *next_heartbeat {
            *next_heartbeat = now + HEARTBEAT;
            let all: Vec<_> = self.lists.lock().connections.iter().map(|(_, connection)| connection.clone()).collect();
            all.iter().filter_map(Weak::upgrade).for_each(|connection| connection.keep_alive());
        }
    }
}

impl Watch {
    /// For a transport that has no socket: a function to call when there is something to read.
    pub fn signal(&self) -> impl Fn() + Send + Sync + 'static {
        let (reactor, key) = (self.reactor.clone(), self.key);
        move || {
            reactor.lists.lock().readable.push(key);
            reactor.interrupt();
        }
    }

    pub(crate) fn register(&self, socket: &mut mio::net::TcpStream, on: bool) -> io::Result<()> {
        let registry = &self.reactor.registry;
        if on { registry.register(socket, Token(self.key), Interest::READABLE) } else { registry.deregister(socket) }
    }

    /// Puts a connection on the tick.
    pub(crate) fn warm(&self, connection: Weak<Connection>) {
        let mut lists = self.reactor.lists.lock();
        lists.newly_hot.push(connection);
        if !std::mem::replace(&mut lists.is_ticking, true) {
            drop(lists);
            self.reactor.interrupt();
        }
    }

    /// Has the output of hot connections written now, and not at the next tick.
    pub(crate) fn hurry(&self) {
        if !self.reactor.is_hurried.swap(true, Ordering::AcqRel) {
            self.reactor.interrupt();
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.reactor.lists.lock().connections.remove(self.key);
    }
}
