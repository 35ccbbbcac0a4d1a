//! Serving one socket.

use std::io::ErrorKind;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use postern_protocol::frame::Inbox;
use postern_protocol::{Code, Event, Result};
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;
use tokio::net::tcp::{OwnedReadHalf, OwnedWriteHalf};
use tokio::sync::Notify;
use tokio::time::{sleep, timeout};

use crate::Node;
use crate::lane::Lane;
use crate::outlet::{Outbox, Outlet, Sink};
use crate::port::{Port, take_hello, turn_away};

const GREETING_TIMEOUT: Duration = Duration::from_secs(30);
/// A client pings each second, so one that is silent for this long is gone.
const SILENCE_TIMEOUT: Duration = Duration::from_secs(60);
/// How long the last events of an ended link may take to leave.
const PARTING_TIMEOUT: Duration = Duration::from_secs(2);
const ALIVE_INTERVAL: Duration = Duration::from_secs(1);
/// A client that has left this much unread is not heard until it catches up.
const BACKLOG_BYTES: usize = 64 << 20;
/// A link that reads less than this in a second gives its buffers back.
const QUIET_BYTES: usize = 4096;

/// Any thread that has events for the socket writes them itself. Its task takes over if it is full.
struct SocketSink {
    socket: OwnedWriteHalf,
    unwritten: Mutex<Unwritten>,
    needs_task: Notify,
}

#[derive(Default)]
struct Unwritten {
    bytes: Vec<u8>,
    written: usize,
}

#[derive(PartialEq, Eq)]
enum Written {
    All,
    /// The socket is full.
    Part,
    /// The link has ended.
    Last,
}

impl SocketSink {
    fn write(&self, outbox: &Mutex<Outbox>) -> Written {
        let Unwritten { bytes, written } = &mut *self.unwritten.lock();
        loop {
            if *written == bytes.len() {
                bytes.clear();
                *written = 0;
                let mut outbox = outbox.lock();
                if outbox.bytes.is_empty() {
                    return if outbox.is_closed { Written::Last } else { Written::All };
                }
                std::mem::swap(bytes, &mut outbox.bytes);
            }
            match self.socket.try_write(&bytes[*written..]) {
                Ok(count) => *written += count,
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Written::Part,
                Err(_) => return Written::Last,
            }
        }
    }
}

impl Sink for SocketSink {
    fn flush(&self, outbox: &Mutex<Outbox>) {
        if self.write(outbox) != Written::All {
            self.needs_task.notify_one();
        }
    }
}

struct Client {
    node: Arc<Node>,
    lane: Arc<Lane>,
    outlet: Arc<Outlet<SocketSink>>,
    heard_at: Mutex<Instant>,
}

pub async fn serve(node: Arc<Node>, lane: Arc<Lane>, socket: TcpStream, address: SocketAddr) {
    let (reader, socket) = socket.into_split();
    let outlet = Arc::new(Outlet::new(SocketSink { socket, unwritten: Mutex::default(), needs_task: Notify::new() }));
    let client = Client { node, lane, outlet, heard_at: Mutex::new(Instant::now()) };
    tokio::select! {
        biased;
        outcome = client.read(reader) => if let Err(error) = outcome {
            tracing::warn!("a connection from {address} is refused: {error}");
            turn_away(&*client.outlet, error);
            timeout(PARTING_TIMEOUT, client.write()).await.ok();
        },
        () = client.write() => {}
        () = client.fall_silent() => tracing::warn!("the connection from {address} has been silent for {SILENCE_TIMEOUT:?}, and is dropped"),
    }
}

/// Says no at the end of the link, and otherwise whether there may be more to read at once.
async fn read_some(reader: &mut OwnedReadHalf, inbox: &mut Inbox) -> Option<(usize, bool)> {
    let room = inbox.room();
    let room_bytes = room.len();
    let count = reader.read(room).await.ok().filter(|count| *count > 0)?;
    inbox.filled(count);
    Some((count, count == room_bytes))
}

impl Client {
    async fn read(&self, mut reader: OwnedReadHalf) -> Result<()> {
        let mut inbox = Inbox::default();
        let late = |_| Code::Timeout.because(format!("it did not log in within {GREETING_TIMEOUT:?}"));
        let Some(port) = timeout(GREETING_TIMEOUT, self.log_in(&mut reader, &mut inbox)).await.map_err(late)?? else {
            return Ok(());
        };
        let (mut second_began, mut second_bytes) = (Instant::now(), 0);
        loop {
            let mut unread = inbox.unread();
            self.lane.served(&port.space, unread.len(), port.serve(&mut unread));
            inbox.keep_last(unread.len());

            let now = Instant::now();
            if now - second_began >= ALIVE_INTERVAL {
                *self.heard_at.lock() = now;
                if std::mem::take(&mut second_bytes) < QUIET_BYTES {
                    self.shrink(&mut inbox);
                } else {
                    self.outlet.put(&Event::Alive, &[]);
                    self.outlet.flush();
                }
                second_began = now;
            }
            while self.outlet.outbox.lock().bytes.len() > BACKLOG_BYTES {
                sleep(Duration::from_millis(10)).await;
            }
            let Some((count, may_be_more)) = read_some(&mut reader, &mut inbox).await else { return Ok(()) };
            second_bytes += count;
            if may_be_more {
                tokio::task::yield_now().await;
            }
        }
    }

    async fn log_in(&self, reader: &mut OwnedReadHalf, inbox: &mut Inbox) -> Result<Option<Port>> {
        while read_some(reader, inbox).await.is_some() {
            let mut unread = inbox.unread();
            let Some(hello) = take_hello(&mut unread)? else { continue };
            let identity = match self.node.users.recall(hello.user, hello.password) {
                Some(identity) => identity,
                None => {
                    // The preamble tells the client that it is worth waiting.
                    self.outlet.flush();
                    let (node, user, password) =
                        (self.node.clone(), hello.user.map(String::from), hello.password.map(String::from));
                    let verified =
                        tokio::task::spawn_blocking(move || node.users.verify(user.as_deref(), password.as_deref()));
                    verified
                        .await
                        .map_err(|cause| Code::Internal.because(format!("the password check failed: {cause}")))??
                }
            };
            let port = Port::open(&self.node, self.outlet.clone(), &hello, &identity, true)?;
            inbox.keep_last(unread.len());
            return Ok(Some(port));
        }
        Ok(None)
    }

    fn shrink(&self, inbox: &mut Inbox) {
        inbox.shrink();
        self.outlet.outbox.lock().bytes.shrink_to_fit();
        self.outlet.sink.unwritten.lock().bytes.shrink_to_fit();
    }

    /// Ends when the link has.
    async fn write(&self) {
        let Outlet { outbox, sink, .. } = &*self.outlet;
        loop {
            sink.needs_task.notified().await;
            loop {
                match sink.write(outbox) {
                    Written::All => break,
                    Written::Last => return,
                    Written::Part => {
                        // A link that has been superseded may never drain.
                        let is_late = timeout(PARTING_TIMEOUT, sink.socket.writable()).await.is_err();
                        if is_late && outbox.lock().is_closed {
                            return;
                        }
                    }
                }
            }
        }
    }

    async fn fall_silent(&self) {
        loop {
            let heard_at = *self.heard_at.lock();
            let Some(left) = SILENCE_TIMEOUT.checked_sub(heard_at.elapsed()) else { return };
            sleep(left).await;
        }
    }
}
