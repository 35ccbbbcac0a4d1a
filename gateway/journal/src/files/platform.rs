//! The file operations that differ between operating systems.

use std::fs::{DirBuilder, File, Metadata, OpenOptions};
use std::io;
use std::path::Path;

/// Options to read and write a file that, if they create it, only its owner can read.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options
}

/// Makes a folder and any missing parents, durably and for their owner alone.
pub(super) fn create_private_folder(path: &Path) -> io::Result<()> {
    if path.is_dir() {
        return Ok(());
    }
    let parent = path.parent().ok_or(io::ErrorKind::NotFound)?;
    create_private_folder(parent)?;
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    // Recursive, so that losing a race to make the same folder is no error.
    builder.recursive(true).create(path)?;
    sync_folder(parent)
}

/// Makes the names in a folder durable. Windows has no such call: NTFS logs names in order, and a file's flush
/// flushes that log.
pub(super) fn sync_folder(path: &Path) -> io::Result<()> {
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

/// Opens a file so that it bypasses the page cache and each write is durable on return. None where that is refused.
#[cfg(target_os = "linux")]
pub(super) fn open_direct(options: &OpenOptions, path: &Path) -> io::Result<Option<File>> {
    use std::os::unix::fs::OpenOptionsExt;
    // The flags come from libc because rustix 1.1 gives `DSYNC` the value of the costlier O_SYNC.
    match options.clone().custom_flags(libc::O_DIRECT | libc::O_DSYNC).open(path) {
        Err(error) if error.kind() == io::ErrorKind::InvalidInput => Ok(None),
        opened => opened.map(Some),
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn open_direct(_options: &OpenOptions, _path: &Path) -> io::Result<Option<File>> {
    Ok(None)
}

/// After a failed sync Linux calls the unwritten pages clean, and a later start would take them for the disk's.
#[cfg(target_os = "linux")]
pub(super) fn forget_cached_pages(file: &File) {
    // The failed sync is the error to report, whether or not this works.
    let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
}

#[cfg(not(target_os = "linux"))]
pub(super) fn forget_cached_pages(_file: &File) {}

pub(super) struct Disk {
    pub total_bytes: u64,
    pub free_bytes: u64,
}

/// The file system that holds a file. None if it states no size, as a tmpfs with no limit does not.
#[cfg(unix)]
pub(super) fn disk(file: &File) -> io::Result<Option<Disk>> {
    let stated = rustix::fs::fstatvfs(file)?;
    let [total_bytes, free_bytes] = [stated.f_blocks, stated.f_bavail].map(|it| it.saturating_mul(stated.f_frsize));
    Ok((total_bytes > 0).then_some(Disk { total_bytes, free_bytes }))
}

#[cfg(not(unix))]
pub(super) fn disk(_file: &File) -> io::Result<Option<Disk>> {
    Ok(None)
}

/// Takes space for the start of a file without writing it or changing its length. False where that cannot be done.
#[cfg(target_os = "linux")]
pub(super) fn allocate(file: &File, bytes: u64) -> io::Result<bool> {
    match rustix::io::retry_on_intr(|| rustix::fs::fallocate(file, rustix::fs::FallocateFlags::KEEP_SIZE, 0, bytes)) {
        Err(rustix::io::Errno::OPNOTSUPP | rustix::io::Errno::NOSYS) => Ok(false),
        outcome => Ok(outcome.map(|()| true)?),
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn allocate(_file: &File, _bytes: u64) -> io::Result<bool> {
    Ok(false)
}

/// The space that a file has taken, within its length or beyond.
pub(super) fn allocated_bytes(file: &Metadata) -> u64 {
    #[cfg(unix)]
    return std::os::unix::fs::MetadataExt::blocks(file) * 512;
    #[cfg(windows)]
    return file.len();
}

pub(super) fn read_at(file: &File, offset: u64, buffer: &mut [u8]) -> io::Result<usize> {
    #[cfg(unix)]
    return std::os::unix::fs::FileExt::read_at(file, buffer, offset);
    #[cfg(windows)]
    return std::os::windows::fs::FileExt::seek_read(file, buffer, offset);
}

#[cfg(unix)]
pub(crate) fn write_all_at(file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    std::os::unix::fs::FileExt::write_all_at(file, bytes, offset)
}

/// A handle that is written to has one user, so its cursor is safe to move.
#[cfg(windows)]
pub(crate) fn write_all_at(mut file: &File, offset: u64, bytes: &[u8]) -> io::Result<()> {
    use std::io::{Seek, Write};
    file.seek(io::SeekFrom::Start(offset))?;
    file.write_all(bytes)
}
