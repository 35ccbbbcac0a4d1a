//! `postern serve`.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use postern_node::{Config, Listen, Node, Server};
use postern_protocol::{Code, Result};

/// Long enough for a broker that is on its way out to release the folder.
const LOCK_PATIENCE: Duration = Duration::from_secs(2);
const HEALTH_INTERVAL: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
pub struct Arguments {
    /// The configuration file. Flags win over it
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Where messages are stored [default: ./data]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The address for clients; port 0 picks a free one [default: 127.0.0.1:7670]
    #[arg(long, value_name = "ADDR")]
    listen: Option<String>,
}

pub fn run(arguments: Arguments) -> Result<()> {
    let mut config = arguments.config.as_deref().map_or_else(|| Ok(Config::default()), Config::load)?;
    config.data = arguments.data.unwrap_or(config.data);
    if let Some(address) = arguments.listen {
        config.listen = vec![Listen { address, insecure: config.listen.iter().any(|listen| listen.insecure) }];
    } else if config.listen.is_empty() {
        config.listen.push(Listen::default());
    }
    let listens = config.listen.clone();
    listens.iter().try_for_each(|listen| listen.resolve().map(drop))?;
    // Each connection takes a descriptor, and the usual soft limit is 1,024.
    rlimit::increase_nofile_limit(u64::MAX).ok();

    let unable = |cause: io::Error| Code::Internal.because(format!("cannot wait for signals: {cause}"));
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(unable)?;
    let told_to_stop = runtime.block_on(async { stop_signal() }).map_err(unable)?;
    let node = Node::open(config, true, LOCK_PATIENCE)?;
    let server = Server::start(&node, &listens).inspect_err(|_| node.stop())?;
    for address in server.addresses() {
        // Nobody reading is no reason to stop.
        writeln!(io::stdout(), "listening on {address}").ok();
    }
    runtime.block_on(async {
        tokio::select! {
            () = told_to_stop => {}
            () = total_failure(&node) => {}
        }
    });
    node.stop();
    drop(server);
    node.failures().pop().map_or(Ok(()), Err)
}

/// With no space left, exiting lets a supervisor start the broker again, which recovers them.
async fn total_failure(node: &Node) {
    while !node.has_failed() {
        tokio::time::sleep(HEALTH_INTERVAL).await;
    }
}

#[cfg(unix)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(windows)]
fn stop_signal() -> io::Result<impl Future<Output = ()>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move { interrupt.recv().await.unwrap_or_default() })
}
