//! What can go wrong, in words that name the file and the remedy.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::format::{Address, VERSION};

/// A failure of the journal. It can be cloned, because one failed write or read fails many callers.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Error {
    #[error("{folder} is in use by another broker; stop that one, or choose another folder")]
    Locked { folder: PathBuf },

    #[error(
        "{file} is damaged at offset {offset}: {what}. Nothing was changed. Restore the folder from a backup, or run \
         `postern journal salvage` to keep every record that can still be read"
    )]
    Damaged { file: PathBuf, offset: u64, what: Damage },

    #[error(
        "{file} has format {found}, and this version of Postern reads up to format {VERSION}. Nothing was changed. \
         Use the version that wrote it, or a later one"
    )]
    NewerFormat { file: PathBuf, found: u32 },

    #[error("cannot {what} {path}: {source}")]
    Io { what: &'static str, path: PathBuf, source: Arc<io::Error> },

    /// The caller's `replay` refused an intact record.
    #[error("the record in {file} at offset {offset} cannot be applied: {reason}. Nothing was changed")]
    Refused { file: PathBuf, offset: u64, reason: String },

    /// The payload's segment was dropped before or during the read. This is not damage.
    #[error("the record at {0} was dropped with its segment")]
    Dropped(Address),

    #[error("batch {found} reached the journal's writer where batch {expected} was due")]
    OutOfOrder { expected: u64, found: u64 },

    #[error("there is no journal here: {file} does not exist; check the folder's name")]
    NoJournal { file: PathBuf },
}

impl Error {
    /// For implementations of [`Storage`](crate::Storage). `what` completes "cannot …".
    pub fn io(what: &'static str, path: &Path, source: io::Error) -> Error {
        Error::Io { what, path: path.to_owned(), source: Arc::new(source) }
    }

    /// Whether the process only ran short of descriptors or memory, which says nothing of the data.
    pub fn is_passing(&self) -> bool {
        let Error::Io { source, .. } = self else { return false };
        source.kind() == io::ErrorKind::OutOfMemory
            || (cfg!(unix) && matches!(source.raw_os_error(), Some(libc::EMFILE | libc::ENFILE)))
    }

    pub fn is_disk_full(&self) -> bool {
        use io::ErrorKind::{QuotaExceeded, StorageFull};
        matches!(self, Error::Io { source, .. } if matches!(source.kind(), StorageFull | QuotaExceeded))
    }
}

/// The part of a file that is damaged.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Damage {
    #[error("the file is missing")]
    Missing,
    #[error("neither copy of the manifest can be read")]
    Manifest,
    #[error("the manifest does not list this segment")]
    Unlisted,
    #[error("the segment's header cannot be read")]
    Header,
    #[error("the file belongs to another store, or has another segment's name")]
    Foreign,
    #[error("the segment's index cannot be read")]
    Index,
    #[error("a record that was synced is missing, or its head cannot be read")]
    Head,
    #[error("a record's meta does not match its checksum")]
    Meta,
    #[error("a record's payload does not match its checksum")]
    Payload,
}

/// Says what was being done to which file when an operating system call failed.
pub(crate) trait Doing<T> {
    fn doing(self, what: &'static str, path: &Path) -> Result<T, Error>;
}

impl<T> Doing<T> for io::Result<T> {
    fn doing(self, what: &'static str, path: &Path) -> Result<T, Error> {
        self.map_err(|source| Error::io(what, path, source))
    }
}
