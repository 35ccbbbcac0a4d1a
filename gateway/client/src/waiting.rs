//! Who reads a link.
//!
//! A thread that waits does the reading itself, for all, so an answer wakes one thread and not two.
//! Others that wait stand by, and one of them takes over when it leaves. When nobody has wanted the
//! role for a tick, the reactor takes it.

use std::sync::Arc;
use std::task::{Poll, Wake, Waker};
use std::thread::Thread;
use std::time::{Duration, Instant};

use postern_protocol::{ConsumerId, Result, SessionId};

use crate::connection::{Connection, Locked, State, is_current};
use crate::link::Link;
use crate::machine::Machine;
use crate::{Received, Reply, Ticket, compression};

/// How many reads the reactor gives one link before it turns to the others.
const READS_PER_TURN: usize = 8;
/// A connection stays on the reactor's tick for this many quiet ones, as getting back costs a wake-up.
const COOLING_TICKS: u32 = 8;

/// What a call does if it cannot finish at once.
#[derive(Clone, Copy)]
pub enum Wait<'a> {
    /// Block the thread for at most this long.
    Block(Duration),
    /// Return, and have this woken when it is worth calling again.
    Register(&'a Waker),
}

impl Wait<'_> {
    fn blocks(self) -> bool {
        matches!(self, Self::Block(timeout) if !timeout.is_zero())
    }
}

#[derive(Default)]
pub(crate) struct Role {
    holder: Option<Waker>,
    standby: Vec<Waker>,
    heir: Option<Waker>,
    /// The reactor hears when there is something to read.
    pub is_watched: bool,
    /// Whether a thread has taken the role since the reactor's last tick.
    was_wanted: bool,
    quiet_ticks: u32,
}

impl Role {
    pub fn is_neglected(&self) -> bool {
        self.holder.is_none() && !self.is_watched
    }

    /// Has a thread that stands by look at the role again.
    pub fn pass_on(&mut self) {
        if self.heir.is_none() {
            self.heir = self.standby.pop();
        }
    }

    pub fn has_heir(&self) -> bool {
        self.heir.is_some()
    }

    pub fn take_heir(&mut self) -> Option<Waker> {
        self.heir.take()
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

thread_local! {
    static UNPARK: Waker = Arc::new(Unpark(std::thread::current())).into();
}

impl Connection {
    /// [`Machine::outcome`].
    pub fn outcome(&self, ticket: Ticket, wait: Wait<'_>) -> Poll<Result<Reply>> {
        let mut reply = std::task::ready!(self.wait(wait, |machine, waker| machine.outcome(ticket, waker)))?;
        if let Reply::Page { messages, .. } = &mut reply {
            messages.iter_mut().try_for_each(|delivery| compression::unpack(&mut delivery.bytes))?;
        }
        Poll::Ready(Ok(reply))
    }

    /// [`Machine::receive`].
    pub fn receive(&self, session: SessionId, consumer: ConsumerId, wait: Wait<'_>) -> Poll<Result<Received>> {
        let may_wait = wait.blocks();
        let mut received =
            std::task::ready!(self.wait(wait, |machine, waker| machine.receive(session, consumer, may_wait, waker)))?;
        if let Received::Message(delivery) = &mut received {
            // A body that cannot be unpacked is not acknowledged, and ends as a dead letter.
            compression::unpack(&mut delivery.bytes)
                .inspect_err(|_| self.with(|machine| machine.refuse_last(session)))?;
        }
        Poll::Ready(Ok(received))
    }

    fn wait<T>(&self, wait: Wait<'_>, mut step: impl FnMut(&mut Machine, Option<&Waker>) -> Poll<T>) -> Poll<T> {
        let since = Instant::now();
        let will_block = wait.blocks();
        let mut state = self.lock_at(since);
        let mut result = step(&mut state.machine, None);
        if result.is_pending() {
            // A thread that waits is not about to send more, so what it has queued must go now.
            state.burst.last_send = None;
            if state.machine.is_urgent() || state.machine.queued_bytes() > 0 {
                self.unlock_and_write(state, will_block);
                state = self.lock_at(since);
                result = step(&mut state.machine, None);
            }
        }
        match wait {
            Wait::Block(timeout) if result.is_pending() && will_block => {
                return UNPARK.with(|waker| self.block(state, since, since + timeout, waker, step));
            }
            Wait::Register(waker) if result.is_pending() => result = step(&mut state.machine, Some(waker)),
            _ => {}
        }
        self.release(state, false);
        result
    }

    fn block<'a, T>(
        &'a self,
        mut state: Locked<'a>,
        since: Instant,
        until: Instant,
        waker: &Waker,
        mut step: impl FnMut(&mut Machine, Option<&Waker>) -> Poll<T>,
    ) -> Poll<T> {
        let (mut now, mut has_role) = (since, false);
        let result = loop {
            let result = step(&mut state.machine, Some(waker).filter(|_| now < until));
            if result.is_ready() || now >= until {
                break result;
            }
            let link = state.link.clone().filter(|_| has_role || state.role.holder.is_none());
            has_role = self.change_role(&mut state, has_role, link.is_some(), waker);
            if !has_role {
                state.role.standby.push(waker.clone());
            }
            let wants_to_write = state.is_backed_up;
            if wants_to_write && has_role {
                self.unlock_and_write(state, true)
            } else {
                self.release(state, true)
            }
            match link {
                Some(link) => (state, now) = self.read_for_all(&link, wants_to_write, until - now, since),
                None => {
                    std::thread::park_timeout(until - now);
                    now = Instant::now();
                    state = self.lock_at(now);
                    state.role.standby.retain(|other| !other.will_wake(waker));
                }
            }
        };
        self.change_role(&mut state, has_role, false, waker);
        if state.role.holder.is_none() {
            state.role.pass_on();
        }
        self.release(state, false);
        self.patience.learn(now - since);
        result
    }

    fn change_role(&self, state: &mut State, had_role: bool, has_role: bool, waker: &Waker) -> bool {
        if had_role != has_role {
            state.role.holder = has_role.then(|| waker.clone());
            state.role.was_wanted = true;
        }
        has_role
    }

    /// One read by the role's holder, taken into the machine.
    fn read_for_all(
        &self,
        link: &Arc<Link>,
        wants_to_write: bool,
        timeout: Duration,
        since: Instant,
    ) -> (Locked<'_>, Instant) {
        let mut inbox = link.inbox.lock();
        let read = link.read_within(&mut inbox, wants_to_write, timeout, &self.patience, since);
        let now = Instant::now();
        let mut state = self.lock_at(now);
        self.take_in(&mut state, link, &mut inbox, read);
        (state, now)
    }

    /// Says whether there was anything.
    fn take_in(
        &self,
        state: &mut State,
        link: &Arc<Link>,
        inbox: &mut postern_protocol::frame::Inbox,
        read: std::io::Result<bool>,
    ) -> bool {
        let outcome = match read {
            Ok(true) if is_current(state, link) => state.machine.read(inbox).map_err(|cause| link.broken(cause)),
            Ok(_) => return false,
            Err(cause) => Err(link.broken(cause)),
        };
        outcome.map_err(|cause| self.lose_link(state, link, cause)).is_ok()
    }

    /// A holder that is blocked on the link does not hear its waker, so the broker is made to answer.
    pub(crate) fn rouse_reader(&self, state: &mut State) {
        if let Some(holder) = &state.role.holder
            && state.machine.will_wake(holder)
            && !UNPARK.with(|own| own.will_wake(holder))
        {
            state.machine.ping();
        }
    }

    /// The reactor's part when a watched link has something. Says whether there may be more.
    pub(crate) fn attend(&self) -> bool {
        let mut state = self.lock_at(Instant::now());
        let Some(link) = state.link.clone().filter(|_| state.role.is_watched) else { return false };
        if state.role.holder.is_some() {
            // While a thread reads for itself, each arrival would only wake the reactor for nothing.
            state.role.is_watched = link.transport.watch(&self.watch, false).is_err();
            return false;
        }
        UNPARK.with(|waker| state.role.holder = Some(waker.clone()));
        let mut has_more = true;
        for _ in 0..READS_PER_TURN {
            self.release(state, false);
            let mut inbox = link.inbox.lock();
            let read = link.transport.read(&mut inbox);
            state = self.lock_at(Instant::now());
            has_more = self.take_in(&mut state, &link, &mut inbox, read);
            if !has_more {
                break;
            }
        }
        state.role.holder = None;
        state.role.pass_on();
        self.release(state, false);
        has_more
    }

    /// The reactor's part for a hot connection: writes what was left, and takes over a neglected
    /// link. Says whether the connection is still hot.
    pub(crate) fn look_after(&self, is_tick: bool) -> bool {
        let mut state = self.lock_at(Instant::now());
        let has_output = state.link.is_some() && (state.machine.has_output() || state.is_backed_up);
        if is_tick {
            let was_wanted = std::mem::take(&mut state.role.was_wanted);
            state.role.quiet_ticks = if was_wanted || has_output { 0 } else { state.role.quiet_ticks + 1 };
            if let Some(link) = state.link.clone().filter(|_| state.role.is_neglected() && !was_wanted) {
                match link.transport.watch(&self.watch, true) {
                    Ok(()) => state.role.is_watched = true,
                    Err(cause) => self.lose_link(&mut state, &link, link.broken(cause)),
                }
            }
            if state.role.quiet_ticks > COOLING_TICKS {
                (state.is_hot, state.role.quiet_ticks) = (false, 0);
            }
        }
        let is_hot = state.is_hot;
        if has_output {
            self.unlock_and_write(state, false)
        } else {
            self.unlock(state)
        }
        is_hot
    }

    /// The reactor's part twice a second.
    pub(crate) fn keep_alive(&self) {
        let mut state = self.lock_at(Instant::now());
        let Some(link) = state.link.clone() else { return };
        if state.role.is_watched && !state.is_hot {
            link.shrink();
        }
        if let Err(cause) = state.machine.tick() {
            self.lose_link(&mut state, &link, link.broken(cause));
        }
        self.release(state, false);
    }
}
