//! An append-only journal of opaque records. This is its interface only; the bodies follow.
#![allow(unused_variables)]
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub struct Options {
    pub segment_bytes: u64,
}
impl Default for Options {
    fn default() -> Self {
        Self { segment_bytes: 64 << 20 }
    }
}
pub trait Storage: Send + Sync {}
pub struct Files;
impl Storage for Files {}
impl Files {
    pub fn open(dir: &Path) -> Result<Files, Error> {
        todo!()
    }
}
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);
impl Address {
    pub fn segment(self) -> u32 {
        (self.0 >> 32) as u32
    }
}
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StoreId(pub [u8; 16]);
pub struct Record<'a> {
    pub address: Address,
    pub meta: &'a [u8],
    pub payload_len: u32,
}
pub struct Journal {
    pub appender: Appender,
    pub writer: Writer,
    pub reader: Reader,
    pub janitor: Janitor,
}
pub struct Appender;
pub struct Writer;
#[derive(Clone)]
pub struct Reader;
pub struct Janitor;
pub struct Batch;
pub struct Mark;
impl Journal {
    pub fn open(
        storage: Arc<dyn Storage>,
        options: Options,
        replay: impl FnMut(Record<'_>) -> Result<(), String>,
    ) -> Result<Journal, Error> {
        todo!()
    }
    pub fn reopen(storage: Arc<dyn Storage>, options: Options, mark: &Mark) -> Result<Option<Journal>, Error> {
        todo!()
    }
    pub fn store_id(&self) -> StoreId {
        todo!()
    }
}
impl Appender {
    pub fn append(&mut self, meta: &[u8], payload: Option<Arc<[u8]>>) -> Address {
        todo!()
    }
    pub fn pending_bytes(&self) -> usize {
        todo!()
    }
    pub fn is_empty(&self) -> bool {
        todo!()
    }
    pub fn take_batch(&mut self) -> Option<Batch> {
        todo!()
    }
    /// The segment that is being filled.
    pub fn segment(&self) -> u32 {
        todo!()
    }
}
impl Writer {
    pub fn write(&mut self, batch: Batch) -> Result<(), Error> {
        todo!()
    }
    pub fn close(self) -> Mark {
        todo!()
    }
    pub fn wants_spare(&self) -> bool {
        todo!()
    }
}
impl Reader {
    pub fn read(&self, wanted: &[(Address, u32)]) -> Vec<Result<Arc<[u8]>, Error>> {
        todo!()
    }
}
impl Janitor {
    pub fn drop_through(&mut self, segment: u32) -> Result<(), Error> {
        todo!()
    }
    pub fn prepare(&mut self) -> Result<bool, Error> {
        todo!()
    }
    pub fn oldest_segment(&self) -> u32 {
        todo!()
    }
}
pub struct Receipts;
impl Receipts {
    pub const CAPACITY: usize = 4096;
    pub fn open(dir: &Path, store: StoreId) -> Result<(Receipts, Vec<[u8; 16]>), Error> {
        todo!()
    }
    pub fn write(&mut self, receipts: &[[u8; 16]]) -> Result<(), Error> {
        todo!()
    }
}
#[derive(Clone, Debug)]
pub enum Error {
    Locked { folder: PathBuf },
    Damaged { file: PathBuf, offset: u64, what: String },
    NewerFormat { file: PathBuf, found: u32 },
    Io { what: &'static str, path: PathBuf, source: Arc<std::io::Error> },
}
impl std::fmt::Display for Error {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        todo!()
    }
}
impl std::error::Error for Error {}
impl Error {
    pub fn is_disk_full(&self) -> bool {
        todo!()
    }
}
