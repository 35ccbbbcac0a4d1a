//! Runs spaces: configuration, access control, listeners and the in-process transport.

mod access;
mod config;
mod embedded;
mod lane;
mod listener;
mod node;
mod outlet;
mod pipe;
mod port;
mod server;
mod space;

pub use access::{Allow, Identity, Rights, User, Users, hash_password};
pub use config::{Config, Listen, SpaceConfig};
pub use embedded::route_to;
pub use node::Node;
pub use server::Server;
