//! Getting a link: the first, and each one after a break.

use std::sync::{Arc, Weak};
use std::time::Duration;

use postern_protocol::{Code, Patience, Result, Welcome};

use crate::link::Link;
use crate::socket::Socket;
use crate::{Connection, Transport};

const FIRST_PAUSE: Duration = Duration::from_millis(5);
/// Well inside the time that a restarted broker waits for its consumers.
const LONGEST_PAUSE: Duration = Duration::from_millis(250);

/// The way to a broker.
pub enum Route {
    /// Each `host:port` is tried in turn, at first and after a break.
    Tcp(Vec<String>),
    /// A link to a broker in this process, which is never replaced.
    InProcess(Box<dyn Transport>),
}

/// Tries each host once, from `first` on. Returns the index of the one that answered.
pub fn dial(
    hosts: &[String],
    first: usize,
    timeout: Duration,
    patience: &Patience,
    mut hello: impl FnMut() -> Vec<u8>,
) -> Result<(usize, Link, Welcome)> {
    let mut failures = Vec::new();
    for index in (first..first + hosts.len()).map(|index| index % hosts.len()) {
        let host = &hosts[index];
        let greeted = Socket::connect(host, timeout)
            .map_err(|cause| Code::Unreachable.because(format!("cannot connect to {host}: {cause}")))
            .and_then(|socket| Link::greet(host, Box::new(socket), &hello(), timeout, patience));
        match greeted {
            Ok((link, welcome)) => return Ok((index, link, welcome)),
            Err(error) if error.code.may_pass() => failures.push(error),
            Err(error) => return Err(error),
        }
    }
    let code = failures.last().map_or(Code::Unreachable, |error| error.code);
    Err(code.because(failures.iter().map(|error| error.text.as_str()).collect::<Vec<_>>().join("; ")))
}

/// Looks for a new link until the connection has one, is finished or is dropped. Connecting blocks,
/// so this has a thread of its own, which ends with the outage.
pub fn redial(connection: Weak<Connection>, first: usize) {
    let mut pause = FIRST_PAUSE;
    while let Some(connection) = connection.upgrade().filter(|connection| connection.check().is_ok()) {
        let timeout = Duration::from_millis(connection.options.connect_timeout_ms);
        let hello = || connection.with(|machine| machine.hello());
        match dial(&connection.hosts, first, timeout, &Patience::new(false), hello) {
            Ok((host, link, welcome)) => {
                tracing::info!("reconnected to {}", link.name);
                return connection.install(host, Arc::new(link), welcome);
            }
            Err(cause) => connection.with(|machine| machine.reconnect_failed(cause)),
        }
        drop(connection);
        std::thread::sleep(pause);
        pause = LONGEST_PAUSE.min(pause * 2);
    }
}
