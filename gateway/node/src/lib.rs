//! Runs spaces: configuration, access control, listeners and the in-process transport.

mod access;
mod config;

pub use access::{Allow, Identity, Right, Rights, User, Users, hash_password};
pub use config::{Binding, Config, JndiEntry, Listen, SpaceConfig};
