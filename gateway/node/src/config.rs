//! `postern.xml`. `docs/configuration.md` describes it.
//!
//! Each element has one function, which opens it with the names that it allows and reads their values.

mod queue;
mod space;
mod values;
mod xml;

use std::fs;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::{self, Path, PathBuf};

use postern_protocol::{Code, Result};

use crate::access::{User, check_hash};
pub use space::SpaceConfig;
use xml::{Element, Source, distinct};

const DEFAULT_DATA: &str = "./data";

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub data: PathBuf,
    /// Empty if the file names no address.
    pub listen: Vec<Listen>,
    pub busy_poll: bool,
    pub users: Vec<User>,
    /// Never empty.
    pub spaces: Vec<SpaceConfig>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listen {
    pub address: String,
    /// Whether other machines may connect, although nothing is encrypted.
    pub insecure: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            data: DEFAULT_DATA.into(),
            listen: Vec::new(),
            busy_poll: true,
            users: Vec::new(),
            spaces: vec![SpaceConfig::default()],
        }
    }
}

impl Config {
    /// Reads and checks a file. Paths in the result are absolute.
    pub fn load(file: &Path) -> Result<Self> {
        let unreadable = |error| Code::Configuration.because(format!("cannot read {}: {error}", file.display()));
        let text = fs::read_to_string(file).map_err(unreadable)?;
        let absolute = path::absolute(file).map_err(unreadable)?;
        let source = Source::new(file, &text);
        let config = Self::read(&source.root("postern")?, absolute.parent().unwrap_or(&absolute))?;
        if config.users.is_empty() && config.spaces.iter().any(|space| !space.allow.is_empty()) {
            tracing::warn!("{} has no <user>, so its <allow> rules do nothing: anyone has every right", file.display());
        }
        Ok(config)
    }

    fn read(element: &Element<'_>, folder: &Path) -> Result<Self> {
        let ([data, busy_poll], [listen, users, spaces]) =
            element.open(["data", "busy-poll"], ["listen", "user", "space"])?;
        let defaults = Self::default();
        // Some file systems ignore case, and two spaces must not share a folder.
        let spaces =
            distinct(&spaces, SpaceConfig::read, |space| format!("the space '{}'", space.name.to_lowercase()))?;
        Ok(Self {
            data: folder.join(data.read(values::text)?.map_or(defaults.data, PathBuf::from)).components().collect(),
            listen: distinct(&listen, Listen::read, |listen| format!("the address '{}'", listen.address))?,
            busy_poll: busy_poll.read(values::flag)?.unwrap_or(defaults.busy_poll),
            users: distinct(&users, read_user, |user| format!("the user '{}'", user.name))?,
            spaces: if spaces.is_empty() { defaults.spaces } else { spaces },
        })
    }
}

impl Default for Listen {
    fn default() -> Self {
        Self { address: "127.0.0.1:7670".to_owned(), insecure: false }
    }
}

impl Listen {
    fn read(element: &Element<'_>) -> Result<Self> {
        let ([address, insecure], []) = element.open(["address", "insecure"], [])?;
        let defaults = Self::default();
        let listen = Self {
            address: address.read(values::text)?.unwrap_or(defaults.address),
            insecure: insecure.read(values::flag)?.unwrap_or(defaults.insecure),
        };
        listen.resolve().map_err(|error| address.error(error))?;
        Ok(listen)
    }

    /// The address to bind. One that other machines can reach is refused unless `insecure` is set.
    pub fn resolve(&self) -> Result<SocketAddr> {
        let refusal =
            |cause: &str| Code::Configuration.because(format!("cannot listen on '{}': {cause}", self.address));
        let found = (self.address.to_socket_addrs())
            .map_err(|error| refusal(&format!("{error}; write HOST:PORT, such as 127.0.0.1:7670")))?;
        // For a name with both kinds, such as localhost, IPv4 is the one that every client can reach.
        let address = found.min_by_key(SocketAddr::is_ipv6).ok_or_else(|| refusal("the name has no address"))?;
        if !self.insecure && !address.ip().to_canonical().is_loopback() {
            return Err(refusal(
                "other machines can reach it, and passwords and messages would travel unencrypted; \
                 to accept that, set insecure=\"true\" on its <listen> element",
            ));
        }
        Ok(address)
    }
}

fn read_user(element: &Element<'_>) -> Result<User> {
    let ([name, password_hash, roles], []) = element.open(["name", "password-hash", "roles"], [])?;
    Ok(User {
        name: name.require(values::name)?,
        password_hash: password_hash.require(|hash| check_hash(hash).map(|()| hash.to_owned()))?,
        roles: roles.read(|roles| Ok(values::words(roles).map(String::from).collect()))?.unwrap_or_default(),
    })
}
