//! The TCP transport.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{Shutdown, TcpStream, ToSocketAddrs};
use std::time::Duration;

use parking_lot::Mutex;
use postern_protocol::frame::Inbox;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{Transport, Watch};

pub struct Socket {
    stream: TcpStream,
    /// A second handle, because registering needs one to itself.
    watched: Mutex<mio::net::TcpStream>,
}

impl Socket {
    pub fn connect(host: &str, timeout: Duration) -> io::Result<Self> {
        let mut outcome = Err(io::Error::new(ErrorKind::NotFound, "the name has no address"));
        for address in host.to_socket_addrs()? {
            outcome = TcpStream::connect_timeout(&address, timeout);
            if outcome.is_ok() {
                break;
            }
        }
        let stream = outcome?;
        // Retrying a dead local port for long enough can connect a socket to itself.
        if stream.local_addr()? == stream.peer_addr()? {
            return Err(ErrorKind::ConnectionRefused.into());
        }
        stream.set_nodelay(true)?;
        stream.set_nonblocking(true)?;
        Ok(Self { watched: Mutex::new(mio::net::TcpStream::from_std(stream.try_clone()?)), stream })
    }
}

fn is_not_now(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}

impl Transport for Socket {
    fn write(&self, bytes: &[u8]) -> io::Result<usize> {
        (&self.stream).write(bytes).or_else(|error| if is_not_now(&error) { Ok(0) } else { Err(error) })
    }

    fn read(&self, inbox: &mut Inbox) -> io::Result<bool> {
        match (&self.stream).read(inbox.room()) {
            Ok(0) => Err(io::Error::new(ErrorKind::UnexpectedEof, "the broker closed the connection")),
            Ok(bytes) => {
                inbox.filled(bytes);
                Ok(true)
            }
            Err(error) if is_not_now(&error) => Ok(false),
            Err(error) => Err(error),
        }
    }

    fn wait(&self, wants_to_write: bool, timeout: Duration) {
        let flags = if wants_to_write { PollFlags::IN | PollFlags::OUT } else { PollFlags::IN };
        // A failure only ends the wait early, and the read that follows reports anything real.
        poll(&mut [PollFd::new(&self.stream, flags)], Timespec::try_from(timeout).ok().as_ref()).ok();
    }

    fn watch(&self, watch: &Watch, on: bool) -> io::Result<()> {
        watch.register(&mut self.watched.lock(), on)
    }

    fn shut(&self) {
        self.stream.shutdown(Shutdown::Both).ok();
    }
}
