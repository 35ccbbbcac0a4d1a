//! An append-only journal of opaque records, with group commit and checked recovery.
//!
//! A record is a small `meta`, which every start replays, and an optional large payload, which is read on demand.
//! Start at [`Journal`]. `docs/storage.md` gives the disk format and the rules of recovery.

mod appender;
mod blocks;
mod error;
#[cfg(feature = "faulty")]
pub mod faulty;
mod files;
mod format;
mod janitor;
mod journal;
mod manifest;
mod reader;
mod receipts;
mod recovery;
mod reserve;
mod salvage;
mod scan;
mod storage;
mod verify;
mod view;
mod writer;

pub use appender::{Appender, Batch};
pub use blocks::BLOCK_BYTES;
pub use error::{Damage, Error};
pub use files::Files;
pub use format::{Address, MAX_RECORD_BYTES, Record, StoreId};
pub use janitor::Janitor;
pub use journal::{Journal, Options};
pub use reader::Reader;
pub use receipts::Receipts;
pub use reserve::Room;
pub use salvage::salvage;
pub use storage::{Segment, Stock, Storage};
pub use verify::{Finding, Report, verify};
pub use writer::{Mark, Writer};
