//! A node's listeners, and the threads that serve their sockets.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use postern_protocol::{Code, Result};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use crate::lane::Lane;
use crate::{Listen, Node, listener};

/// Past this many, more wait in the kernel's queue until one ends.
const MOST_CONNECTIONS: usize = 50_000;
const MOST_LANES: usize = 8;

/// It stops listening, and drops its sockets, when it is dropped.
pub struct Server {
    addresses: Vec<SocketAddr>,
    threads: Vec<(oneshot::Sender<()>, JoinHandle<()>)>,
}

impl Server {
    pub fn start(node: &Arc<Node>, listens: &[Listen]) -> Result<Self> {
        let mut server = Self { addresses: Vec::new(), threads: Vec::new() };
        // Half of the cores, because a lane may poll, and the kernel's share of the work is as large.
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let lanes = (0..(cores / 2).clamp(1, MOST_LANES)).map(|_| server.start_lane(node.config.busy_poll));
        let lanes: Arc<[_]> = lanes
            .collect::<io::Result<_>>()
            .map_err(|cause| Code::Limit.because(format!("cannot start a thread: {cause}")))?;
        let seats = Arc::new(Semaphore::new(MOST_CONNECTIONS));
        let _in_runtime = lanes[0].0.enter();
        for listen in listens {
            let address = listen.resolve()?;
            let (socket, bound) = bind(address)
                .map_err(|cause| Code::Configuration.because(format!("cannot listen on {address}: {cause}")))?;
            server.addresses.push(bound);
            tokio::spawn(accept(socket, node.clone(), lanes.clone(), seats.clone()));
        }
        Ok(server)
    }

    /// As they are bound, with any port 0 filled in.
    pub fn addresses(&self) -> &[SocketAddr] {
        &self.addresses
    }

    fn start_lane(&mut self, busy_poll: bool) -> io::Result<(Handle, Arc<Lane>)> {
        let runtime = tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .max_blocking_threads(4)
            .thread_name("postern-login")
            .build()?;
        let (handle, lane) = (runtime.handle().clone(), Arc::new(Lane::new(busy_poll)));
        let (stop, stopped) = oneshot::channel();
        runtime.spawn(lane.clone().run());
        let thread = std::thread::Builder::new()
            .name("postern-lane".to_owned())
            .spawn(move || drop(runtime.block_on(stopped)))?;
        self.threads.push((stop, thread));
        Ok((handle, lane))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        for (stop, thread) in self.threads.drain(..) {
            drop(stop);
            // A lane that panicked has been reported by the panic hook.
            drop(thread.join());
        }
    }
}

fn bind(address: SocketAddr) -> io::Result<(TcpListener, SocketAddr)> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows the option would let two brokers share a port.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    let bound = socket.local_addr()?;
    Ok((socket.listen(4096)?, bound))
}

async fn accept(socket: TcpListener, node: Arc<Node>, lanes: Arc<[(Handle, Arc<Lane>)]>, seats: Arc<Semaphore>) {
    for (runtime, lane) in lanes.iter().cycle() {
        let Ok(seat) = seats.clone().acquire_owned().await else { return };
        match socket.accept().await.and_then(|(stream, address)| Ok((stream.into_std()?, address))) {
            Ok((stream, address)) => {
                let (node, lane) = (node.clone(), lane.clone());
                runtime.spawn(async move {
                    if let Ok(stream) = stream.set_nodelay(true).and_then(|()| TcpStream::from_std(stream)) {
                        listener::serve(node, lane, stream, address).await;
                    }
                    drop(seat);
                });
            }
            Err(cause) => {
                // Mostly a lack of descriptors, which trying again at once would not mend.
                tracing::warn!("cannot accept a connection: {cause}");
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
    }
}
