//! The real node on real folders.

mod broker;
mod client;
mod format_1;
#[cfg(target_os = "linux")]
mod full_disk;
#[cfg(target_os = "linux")]
mod small_disk;
