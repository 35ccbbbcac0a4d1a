//! The brokers that run inside this process, one for each folder or name.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant, SystemTime};

use parking_lot::{Mutex, MutexGuard};
use postern_client::{Options, Route, Target};
use postern_protocol::{Code, Result};

use crate::pipe::Pipe;
use crate::{Config, Node, Server};

/// How long a broker keeps its threads and folder after its last connection, so that a program that
/// connects for each message does not pay for them each time.
const LINGER: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Eq, Hash)]
enum Place {
    Folder(PathBuf),
    Memory(String),
}

static HOMES: LazyLock<Mutex<HashMap<Place, Arc<Home>>>> = LazyLock::new(Mutex::default);

type Home = Mutex<State>;

#[derive(Default)]
struct State {
    broker: Option<Broker>,
    connections: usize,
    /// When the broker will go to rest. While this is set, a thread waits for it.
    rests_at: Option<Instant>,
}

struct Broker {
    node: Arc<Node>,
    config_file: Option<PathBuf>,
    /// Tells the folders that it opened from any that have since been put in their place.
    folder_births: Vec<Option<SystemTime>>,
    /// A broker with listeners has clients that this process does not see, and so never rests.
    server: Option<Server>,
}

/// One connection's hold on a broker.
pub struct Tenancy {
    pub node: Arc<Node>,
    home: Arc<Home>,
}

/// The way to the broker that a URL names, which is started if it is one of this process.
pub fn route_to(target: Target, options: &Options) -> Result<Route> {
    let place = match target {
        Target::Tcp { hosts } => return Ok(Route::Tcp(hosts)),
        Target::Memory { name } => Place::Memory(name),
        Target::Embedded { dir } => Place::Folder(real_folder(&dir)?),
    };
    let home = HOMES.lock().entry(place.clone()).or_default().clone();
    let node = {
        let mut state = home.lock();
        let node = state.node(&place, options)?;
        state.connections += 1;
        node
    };
    Ok(Route::InProcess(Box::new(Pipe::new(Tenancy { node, home }))))
}

/// The one name of a folder, however it is spelt.
fn real_folder(dir: &Path) -> Result<PathBuf> {
    let made = dir.canonicalize().or_else(|_| std::fs::create_dir_all(dir).and_then(|()| dir.canonicalize()));
    made.map_err(|cause| Code::Storage.because(format!("cannot make the folder {}: {cause}", dir.display())))
}

fn folder_births(config: &Config) -> Vec<Option<SystemTime>> {
    let birth = |folder: PathBuf| folder.metadata().ok().map(|it| it.created().unwrap_or(SystemTime::UNIX_EPOCH));
    config.spaces.iter().map(|space| birth(config.data.join(&space.name))).collect()
}

impl State {
    fn node(&mut self, place: &Place, options: &Options) -> Result<Arc<Node>> {
        let config_file = options.config.as_ref().map(|file| file.canonicalize().unwrap_or_else(|_| file.clone()));
        if let Some(broker) = self.broker.as_ref().filter(|broker| self.connections > 0 || broker.server.is_some()) {
            if config_file.is_some() && config_file != broker.config_file {
                let running = broker
                    .config_file
                    .as_ref()
                    .map_or("no configuration".to_owned(), |file| file.display().to_string());
                return Err(
                    Code::Configuration.because(format!("the embedded broker is already running, with {running}"))
                );
            }
            if self.connections > 0 || !broker.node.has_failed() {
                return Ok(broker.node.clone());
            }
        }
        // A URL that names no configuration shares the broker that another has set up.
        let config_file =
            config_file.or_else(|| self.broker.as_ref()?.config_file.clone().filter(|file| file.exists()));
        let mut config = config_file.as_deref().map_or_else(|| Ok(Config::default()), Config::load)?;
        if let Place::Folder(folder) = place {
            config.data.clone_from(folder);
        }
        let lock_patience = Duration::from_millis(options.connect_timeout_ms);
        if let Some(broker) = &mut self.broker
            && broker.wake(&config, lock_patience)?
        {
            broker.config_file = config_file;
            return Ok(broker.node.clone());
        }
        if let Some(stale) = self.broker.take() {
            drop(stale.server);
            stale.node.stop();
        }
        let node = Node::open(config, matches!(place, Place::Folder(_)), lock_patience)?;
        let listens = !node.config.listen.is_empty();
        let server =
            listens.then(|| Server::start(&node, &node.config.listen)).transpose().inspect_err(|_| node.stop())?;
        self.broker =
            Some(Broker { folder_births: folder_births(&node.config), node: node.clone(), config_file, server });
        Ok(node)
    }
}

impl Broker {
    /// Says whether its memory is still good for this configuration and what is on the disk.
    fn wake(&self, config: &Config, lock_patience: Duration) -> Result<bool> {
        if self.node.config != *config
            || !self.node.failures().is_empty()
            || self.folder_births != folder_births(config)
        {
            return Ok(false);
        }
        let woken = self.node.spaces.iter().try_fold(true, |all, space| Ok(all && space.wake(lock_patience)?));
        woken.inspect_err(|_| self.rest())
    }

    fn rest(&self) {
        self.node.spaces.iter().for_each(|space| space.rest());
    }
}

impl Drop for Tenancy {
    fn drop(&mut self) {
        let mut state = self.home.lock();
        state.connections -= 1;
        let may_rest = state.connections == 0 && state.broker.as_ref().is_some_and(|broker| broker.server.is_none());
        if may_rest && state.rests_at.replace(Instant::now() + LINGER).is_none() {
            let home = self.home.clone();
            if std::thread::Builder::new().name("postern-linger".to_owned()).spawn(move || linger(&home)).is_err() {
                state.rests_at = None;
                state.broker.iter().for_each(Broker::rest);
            }
        }
    }
}

fn linger(home: &Home) {
    let mut state = home.lock();
    while let Some(left) = state.rests_at.and_then(|at| at.checked_duration_since(Instant::now())) {
        MutexGuard::unlocked(&mut state, || std::thread::sleep(left));
    }
    state.rests_at = None;
    if state.connections == 0 {
        state.broker.iter().filter(|broker| broker.server.is_none()).for_each(Broker::rest);
    }
}
