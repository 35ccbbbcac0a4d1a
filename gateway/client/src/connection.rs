//! A machine, its link, and the rules for who writes when.

use std::sync::{Arc, Weak};
use std::task::Waker;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use postern_protocol::{Code, Error, Message, Patience, Result, SessionId, Welcome};

use crate::dial::{dial, redial};
use crate::link::Link;
use crate::machine::Machine;
use crate::waiting::Role;
use crate::{Body, Options, Reactor, Route, Sent, Watch, compression};

/// A send that follows the last within this time is part of a burst, and shares a later write.
const BURST_GAP: Duration = Duration::from_micros(20);
/// A sender in a burst writes by itself once this much is queued, or this long after the last write.
const BATCH_BYTES: usize = 128 << 10;
const BATCH_AGE: Duration = Duration::from_micros(200);
/// Less, so that the broker works on the start of a transaction while its sender makes the rest.
const TRANSACTED_BATCH_BYTES: usize = 32 << 10;
/// Up to this many sends into a burst, each has the reactor write at once. After that the sender is
/// taken to go on, and the end of its burst waits for the reactor's next tick.
const SHORT_BURST: u32 = 32;

/// A connection to a broker. Any thread may use it.
pub struct Connection {
    pub(crate) options: Options,
    pub(crate) hosts: Vec<String>,
    pub(crate) watch: Watch,
    pub(crate) patience: Patience,
    started: Instant,
    this: Weak<Self>,
    state: Mutex<State>,
}

pub(crate) struct State {
    pub machine: Machine,
    pub link: Option<Arc<Link>>,
    host: usize,
    pub role: Role,
    /// The link has not taken all that it was given.
    pub is_backed_up: bool,
    /// The reactor looks at it each tick.
    pub is_hot: bool,
    pub burst: Burst,
    on_failure: Option<Waker>,
}

pub(crate) struct Burst {
    /// None once the sender has waited for something.
    pub last_send: Option<Instant>,
    last_write: Instant,
    sends: u32,
    is_hurried: bool,
}

pub(crate) type Locked<'a> = MutexGuard<'a, State>;

/// 128 secret random bits.
pub fn random() -> Result<u128> {
    let mut bytes = [0; 16];
    getrandom::fill(&mut bytes)
        .map_err(|cause| Code::Internal.because(format!("there are no random bytes to be had: {cause}")))?;
    Ok(u128::from_le_bytes(bytes))
}

impl Connection {
    /// Connects and logs in. `on_failure` is woken once if the connection is ever finished.
    pub fn open(route: Route, options: Options, reactor: &Arc<Reactor>, on_failure: Waker) -> Result<Arc<Self>> {
        let started = Instant::now();
        let mut machine = Machine::new(options.clone(), matches!(route, Route::Tcp(_)), random()?);
        let (timeout, patience) = (Duration::from_millis(options.connect_timeout_ms), Patience::new(options.busy_poll));
        let (hosts, (host, link, welcome)) = match route {
            Route::Tcp(hosts) => {
                let dialled = dial(&hosts, 0, timeout, &patience, || machine.hello())?;
                (hosts, dialled)
            }
            Route::InProcess(transport) => {
                let (link, welcome) =
                    Link::greet("the embedded broker", transport, &machine.hello(), timeout, &patience)?;
                (Vec::new(), (0, link, welcome))
            }
        };
        let burst = Burst { last_send: None, last_write: started, sends: 0, is_hurried: false };
        let state = State {
            machine,
            link: None,
            host,
            role: Role::default(),
            is_backed_up: false,
            is_hot: false,
            burst,
            on_failure: Some(on_failure),
        };
        let connection = Arc::new_cyclic(|this| {
            let watch = reactor.enrol(this.clone());
            Self { options, hosts, watch, patience, started, this: this.clone(), state: Mutex::new(state) }
        });
        connection.install(host, Arc::new(link), welcome);
        Ok(connection)
    }

    pub(crate) fn install(&self, host: usize, link: Arc<Link>, welcome: Welcome) {
        let mut state = self.lock_at(Instant::now());
        if state.machine.check().is_ok() {
            (state.host, state.link) = (host, Some(link));
            state.machine.welcomed(welcome);
            state.role.pass_on();
        }
        self.release(state, false);
    }

    /// Makes a call on the machine, and sends what it queues.
    pub fn with<T>(&self, call: impl FnOnce(&mut Machine) -> T) -> T {
        let mut state = self.lock_at(Instant::now());
        let result = call(&mut state.machine);
        self.release(state, false);
        result
    }

    /// Makes a call whose ticket the caller will wait for at once. It is sent when that wait begins.
    pub fn ask<T>(&self, call: impl FnOnce(&mut Machine) -> T) -> T {
        let mut state = self.lock_at(Instant::now());
        let result = call(&mut state.machine);
        self.unlock(state);
        result
    }

    /// [`Machine::consumed`], which is called for every message and needs no clock.
    pub fn consumed(&self, session: SessionId) -> Result<()> {
        let mut state = self.state.lock();
        let result = state.machine.consumed(session);
        self.unlock(state);
        result
    }

    /// What finished the connection, if anything has.
    pub fn check(&self) -> Result<()> {
        self.state.lock().machine.check()
    }

    /// Finishes the connection without a word to the broker, and without `on_failure`.
    pub fn abort(&self) {
        let mut state = self.state.lock();
        state.on_failure = None;
        state.machine.fail(Code::IllegalState.because("the connection is closed"));
        self.unlock(state);
    }

    /// [`Machine::send`], with compression if that is asked for. `will_wait` says that the caller
    /// waits for a ticket at once, and not later or on another thread.
    pub fn send(&self, session: SessionId, head: &[u8], body: &(impl Body + ?Sized), will_wait: bool) -> Result<Sent> {
        if !self.options.compress {
            return self.send_as_it_is(session, head, body, will_wait);
        }
        let Some(packed) = self.ask(|machine| machine.take_packed(session, head)).or_else(|| compression::pack(body))
        else {
            return self.send_as_it_is(session, head, body, will_wait);
        };
        Message::parse(head)?;
        let mut marked = head.to_vec();
        Message::mark_compressed(&mut marked, true);
        let sent = self.send_as_it_is(session, &marked, &packed[..], will_wait)?;
        if matches!(sent, Sent::Retry(_)) {
            self.ask(|machine| machine.keep_packed(session, head.to_vec(), packed));
        }
        Ok(sent)
    }

    fn send_as_it_is(
        &self,
        session: SessionId,
        head: &[u8],
        body: &(impl Body + ?Sized),
        will_wait: bool,
    ) -> Result<Sent> {
        let now = Instant::now();
        let mut state = self.lock_at(now);
        let sent = state.machine.send(session, head, body);
        let is_transacted = state.machine.is_transacted(session);
        let is_full = state.machine.queued_bytes() >= if is_transacted { TRANSACTED_BATCH_BYTES } else { BATCH_BYTES };
        let has_write_coming = match sent {
            Ok(Sent::Complete) => is_transacted && !is_full,
            Ok(Sent::Confirming(_)) => will_wait,
            Ok(Sent::Retry(_)) | Err(_) => true,
        };
        if has_write_coming {
            self.unlock(state);
            return sent;
        }
        let burst = &mut state.burst;
        let is_in_burst =
            burst.last_send.replace(now).is_some_and(|last| now.saturating_duration_since(last) < BURST_GAP);
        burst.sends = if is_in_burst { burst.sends.saturating_add(1) } else { 0 };
        if !is_in_burst || is_full || now.saturating_duration_since(burst.last_write) > BATCH_AGE {
            self.unlock_and_write(state, false);
            // The time that the write took is no gap in the burst.
            let now = Instant::now();
            let burst = &mut self.state.lock().burst;
            (burst.last_send, burst.last_write) = (Some(now), now);
        } else {
            let hurries = burst.sends < SHORT_BURST && !std::mem::replace(&mut burst.is_hurried, true);
            self.unlock(state);
            if hurries {
                self.watch.hurry();
            }
        }
        sent
    }

    pub(crate) fn lock_at(&self, now: Instant) -> Locked<'_> {
        let mut state = self.state.lock();
        state.machine.set_time(now.saturating_duration_since(self.started).as_millis() as u64);
        state
    }

    /// Unlocks, and writes if somebody waits for that.
    pub(crate) fn release(&self, mut state: Locked<'_>, will_wait: bool) {
        self.rouse_reader(&mut state);
        if state.machine.is_urgent() { self.unlock_and_write(state, will_wait) } else { self.unlock(state) }
    }

    /// Unlocks, having arranged for all that the caller leaves undone.
    pub(crate) fn unlock(&self, mut state: Locked<'_>) {
        let is_unattended =
            state.link.is_some() && (state.machine.has_output() || state.is_backed_up || state.role.is_neglected());
        let warms = is_unattended && !std::mem::replace(&mut state.is_hot, true);
        if !warms && !state.machine.has_wakers() && !state.role.has_heir() && !state.machine.has_failed() {
            return;
        }
        let mut wakers = state.machine.take_wakers();
        wakers.extend(state.role.take_heir());
        let dead_link = if state.machine.has_failed() {
            wakers.extend(state.on_failure.take());
            state.link.take()
        } else {
            None
        };
        drop(state);
        dead_link.into_iter().for_each(|link| link.transport.shut());
        if warms {
            self.watch.warm(self.this.clone());
        }
        wakers.into_iter().for_each(Waker::wake);
    }

    /// Writes all that is queued, as far as the link takes it.
    pub(crate) fn unlock_and_write(&self, mut state: Locked<'_>, will_wait: bool) {
        let Some(link) = state.link.clone() else { return self.unlock(state) };
        // The writing lock comes first in the order of locks.
        let mut unwritten =
            link.writing.try_lock().unwrap_or_else(|| MutexGuard::unlocked(&mut state, || link.writing.lock()));
        let mut outcome = Ok(0);
        while is_current(&state, &link) {
            let is_fresh = unwritten.written == unwritten.bytes.len();
            if is_fresh {
                unwritten.bytes.clear();
                unwritten.written = 0;
                state.machine.take_output(&mut unwritten.bytes);
                state.burst.is_hurried = false;
            }
            if unwritten.bytes.is_empty() {
                break;
            }
            outcome = MutexGuard::unlocked(&mut state, || link.transport.write(&unwritten.bytes[unwritten.written..]));
            let (Ok(written), true) = (&outcome, is_current(&state, &link)) else { break };
            unwritten.written += written;
            state.machine.wrote(*written);
            state.is_backed_up = unwritten.written < unwritten.bytes.len();
            if is_fresh || state.is_backed_up {
                break;
            }
        }
        drop(unwritten);
        if let Err(cause) = outcome {
            self.lose_link(&mut state, &link, link.broken(cause));
        }
        self.unlock(state);
        link.transport.assist(will_wait);
    }

    pub(crate) fn lose_link(&self, state: &mut State, link: &Arc<Link>, cause: Error) {
        if !is_current(state, link) {
            return;
        }
        link.transport.shut();
        (state.link, state.is_backed_up, state.role.is_watched) = (None, false, false);
        // A host that hangs would only hang again.
        let first = state.host + usize::from(state.machine.is_silent());
        state.machine.disconnected(cause.clone());
        if !state.machine.has_failed() {
            tracing::warn!("{cause}; reconnecting");
            let this = self.this.clone();
            let thread = std::thread::Builder::new().name("postern-reconnect".to_owned());
            if let Err(error) = thread.spawn(move || redial(this, first)) {
                state
                    .machine
                    .fail(cause.code.because(format!("{cause}, and no thread could be started to reconnect: {error}")));
            }
        }
    }
}

pub(crate) fn is_current(state: &State, link: &Arc<Link>) -> bool {
    state.link.as_ref().is_some_and(|current| Arc::ptr_eq(current, link))
}
