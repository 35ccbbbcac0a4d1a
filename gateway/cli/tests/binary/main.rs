//! The `postern` binary, as an operator runs it.

#[path = "../../../node/tests/storage/client.rs"]
mod client;
mod configuration;
mod folder;
mod process;
