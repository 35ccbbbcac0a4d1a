//! A disk in memory that fails in the ways that real ones do, decided by a seed.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::sync::Arc;

use fastrand::Rng;
use parking_lot::Mutex;

use crate::blocks::{BLOCK_BYTES, Blocks};
use crate::error::Error;
use crate::manifest::MANIFEST;
use crate::storage::{Segment, Storage};

const SECTOR_BYTES: usize = 512;
const MOST_SPARES: usize = 2;

/// The disk. Its clones are the same disk: give one to the journal, and keep one to cause faults with.
///
/// Segments are recycled with their old contents, as files are.
#[derive(Clone)]
pub struct Disk(Arc<Mutex<State>>);

struct State {
    rng: Rng,
    /// Indexed by inode, so that a handle follows its file into the next life.
    files: Vec<File>,
    segments: BTreeMap<u32, usize>,
    spares: Vec<usize>,
    aside: BTreeMap<String, Vec<u8>>,
    /// Counts restarts. A handle from before one is dead.
    boot: u64,
    crashed: bool,
    changes_until_crash: Option<u64>,
    syncs_until_failure: Option<u64>,
    limit_bytes: Option<u64>,
    ignores_syncs: bool,
    counts: Counts,
}

/// How much has been asked of the disk.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    pub reads: u64,
    pub read_bytes: u64,
    pub writes: u64,
    pub written_bytes: u64,
    pub syncs: u64,
}

#[derive(Default)]
struct File {
    visible: Vec<u8>,
    durable: Vec<u8>,
    unsynced: Vec<(usize, Vec<u8>)>,
}

impl File {
    /// Each unsynced write, in any order, is lost, kept, or torn into sectors that are lost, kept or garbled.
    fn lose_unsynced(&mut self, rng: &mut Rng) {
        rng.shuffle(&mut self.unsynced);
        for (offset, bytes) in self.unsynced.drain(..) {
            let kept_percent = [0, 30, 90, 100][rng.usize(..4)];
            let garbles = rng.u8(..4) == 0;
            for (number, sector) in bytes.chunks(SECTOR_BYTES).enumerate() {
                let offset = offset + number * SECTOR_BYTES;
                if rng.u8(..100) < kept_percent {
                    overwrite(&mut self.durable, offset, sector);
                } else if garbles {
                    let mut noise = [0; SECTOR_BYTES];
                    rng.fill(&mut noise);
                    overwrite(&mut self.durable, offset, &noise);
                }
            }
        }
        self.visible.clone_from(&self.durable);
    }
}

impl Disk {
    pub fn new(seed: u64) -> Disk {
        Disk(Arc::new(Mutex::new(State {
            rng: Rng::with_seed(seed),
            files: Vec::new(),
            segments: BTreeMap::new(),
            spares: Vec::new(),
            aside: BTreeMap::new(),
            boot: 0,
            crashed: false,
            changes_until_crash: None,
            syncs_until_failure: None,
            limit_bytes: None,
            ignores_syncs: false,
            counts: Counts::default(),
        })))
    }

    /// Lets `changes` more writes, syncs, creations and removals succeed. The next may take effect or not, and fails,
    /// as does every call after it until [`Disk::restart`] or [`Disk::power_cut`].
    pub fn crash_after(&self, changes: u64) {
        self.0.lock().changes_until_crash = Some(changes);
    }

    /// Lets `syncs` more succeed. The next fails and loses writes as a power cut would; later ones succeed again.
    pub fn fail_sync_after(&self, syncs: u64) {
        self.0.lock().syncs_until_failure = Some(syncs);
    }

    /// Makes whatever would take the disk's use beyond the limit fail as on a full disk.
    pub fn limit_size(&self, limit_bytes: Option<u64>) {
        self.0.lock().limit_bytes = limit_bytes;
    }

    /// Makes `sync` do nothing, to show that a test would notice a missing one.
    pub fn ignore_syncs(&self) {
        self.0.lock().ignores_syncs = true;
    }

    /// The process dies and the machine lives: unsynced writes stay visible, and stay unsynced.
    /// Open handles die, and a crash or failure that is still to come is called off.
    pub fn restart(&self) {
        let mut state = self.0.lock();
        state.boot += 1;
        state.crashed = false;
        state.changes_until_crash = None;
        state.syncs_until_failure = None;
    }

    /// A restart that also loses, tears and reorders unsynced writes.
    pub fn power_cut(&self) {
        self.restart();
        let State { files, rng, .. } = &mut *self.0.lock();
        files.iter_mut().filter(|file| !file.unsynced.is_empty()).for_each(|file| file.lose_unsynced(rng));
    }

    /// Changes a segment behind the journal's back, durably.
    ///
    /// # Panics
    /// If there is no such segment.
    pub fn tamper(&self, segment: u32, change: impl FnOnce(&mut Vec<u8>)) {
        let mut state = self.0.lock();
        let inode = state.segments[&segment];
        let file = &mut state.files[inode];
        change(&mut file.visible);
        file.durable.clone_from(&file.visible);
        file.unsynced.clear();
    }

    /// Every segment as it would be read now.
    pub fn contents(&self) -> BTreeMap<u32, Vec<u8>> {
        let state = self.0.lock();
        state.segments.iter().map(|(&segment, &inode)| (segment, state.files[inode].visible.clone())).collect()
    }

    /// What has been set aside, by name.
    pub fn aside(&self) -> BTreeMap<String, Vec<u8>> {
        self.0.lock().aside.clone()
    }

    /// Whether a power cut would leave every segment as it is.
    pub fn is_synced(&self) -> bool {
        let state = self.0.lock();
        state.segments.values().all(|&inode| state.files[inode].unsynced.is_empty())
    }

    pub fn used_bytes(&self) -> u64 {
        self.0.lock().used_bytes()
    }

    pub fn counts(&self) -> Counts {
        self.0.lock().counts
    }

    /// Runs one call on the disk, unless it has crashed.
    fn call<T>(
        &self,
        what: &'static str,
        segment: u32,
        run: impl FnOnce(&mut State) -> io::Result<T>,
    ) -> Result<T, Error> {
        let mut state = self.0.lock();
        let result = if state.crashed { Err(crash()) } else { run(&mut state) };
        result.map_err(|error| Error::io(what, &self.path(segment), error))
    }
}

impl State {
    /// Applies a change, at which the crash may be due.
    fn change(&mut self, apply: impl FnOnce(&mut State) -> io::Result<()>) -> io::Result<()> {
        if !is_due(&mut self.changes_until_crash) {
            return apply(self);
        }
        self.crashed = true;
        if self.rng.bool() {
            apply(self)?;
        }
        Err(crash())
    }

    fn used_bytes(&self) -> u64 {
        let files = self.files.iter().map(|file| file.visible.len());
        files.chain(self.aside.values().map(Vec::len)).sum::<usize>() as u64
    }

    fn free_bytes(&self) -> usize {
        self.limit_bytes.map_or(usize::MAX, |limit| limit.saturating_sub(self.used_bytes()) as usize)
    }

    fn inode(&self, segment: u32) -> io::Result<usize> {
        self.segments.get(&segment).copied().ok_or(ErrorKind::NotFound.into())
    }

    fn new_inode(&mut self) -> usize {
        self.files.push(File::default());
        self.files.len() - 1
    }

    /// The spare that the next segment will get.
    fn next_spare(&mut self) -> usize {
        if self.spares.is_empty() {
            let inode = self.new_inode();
            self.spares.push(inode);
        }
        self.spares[0]
    }

    /// A write that does not fit stores the blocks that do, and fails.
    fn write(&mut self, inode: usize, offset: usize, bytes: &[u8]) -> io::Result<()> {
        assert_aligned(offset, bytes);
        let room = self.free_bytes().saturating_add(self.files[inode].visible.len()).saturating_sub(offset);
        let fitting = if room < bytes.len() { &bytes[..room - room % BLOCK_BYTES] } else { bytes };
        if !fitting.is_empty() {
            let file = &mut self.files[inode];
            overwrite(&mut file.visible, offset, fitting);
            file.unsynced.push((offset, fitting.to_vec()));
        }
        if fitting.len() < bytes.len() { Err(ErrorKind::StorageFull.into()) } else { Ok(()) }
    }

    fn sync(&mut self, inode: usize) {
        let file = &mut self.files[inode];
        for (offset, bytes) in file.unsynced.drain(..) {
            overwrite(&mut file.durable, offset, &bytes);
        }
    }
}

impl Storage for Disk {
    fn list(&self) -> Result<Vec<u32>, Error> {
        self.call("list", MANIFEST, |state| Ok(state.segments.keys().copied().collect()))
    }

    fn create(&self, segment: u32, contents: &[u8]) -> Result<(), Error> {
        let create = |state: &mut State| {
            let inode = if segment == MANIFEST { state.new_inode() } else { state.next_spare() };
            state.write(inode, 0, contents)?;
            state.sync(inode);
            state.spares.retain(|&spare| spare != inode);
            if let Some(replaced) = state.segments.insert(segment, inode) {
                state.files[replaced] = File::default();
            }
            Ok(())
        };
        self.call("create", segment, |state| state.change(create))
    }

    fn open(&self, segment: u32) -> Result<Box<dyn Segment>, Error> {
        let (inode, boot) = self.call("open", segment, |state| Ok((state.inode(segment)?, state.boot)))?;
        Ok(Box::new(Handle { disk: self.clone(), segment, inode, boot }))
    }

    fn remove(&self, segment: u32, reusable_bytes: u64) -> Result<(), Error> {
        let remove = |state: &mut State| {
            let inode = state.inode(segment)?;
            state.segments.remove(&segment);
            if state.spares.len() < MOST_SPARES && state.files[inode].visible.len() as u64 <= reusable_bytes {
                state.spares.push(inode);
            } else {
                state.files[inode] = File::default();
            }
            Ok(())
        };
        self.call("remove", segment, |state| state.change(remove))
    }

    fn prepare(&self, bytes: u64) -> Result<bool, Error> {
        let prewrite = |state: &mut State| {
            let inode = state.next_spare();
            let size = state.files[inode].visible.len().next_multiple_of(BLOCK_BYTES);
            state.write(inode, size, &Blocks::zeroed((bytes as usize).saturating_sub(size)))?;
            state.sync(inode);
            Ok(())
        };
        self.call("prewrite a spare beside", MANIFEST, |state| state.change(prewrite)).map(|()| false)
    }

    fn set_aside(&self, name: &str, contents: &[u8]) -> Result<PathBuf, Error> {
        let save = |state: &mut State| {
            if contents.len() > state.free_bytes() {
                return Err(ErrorKind::StorageFull.into());
            }
            state.aside.insert(name.to_owned(), contents.to_vec());
            Ok(())
        };
        self.call("write a copy beside", MANIFEST, |state| state.change(save)).map(|()| name.into())
    }

    fn path(&self, segment: u32) -> PathBuf {
        format!("faulty/{segment}").into()
    }
}

struct Handle {
    disk: Disk,
    segment: u32,
    inode: usize,
    boot: u64,
}

impl Handle {
    fn call<T>(&self, what: &'static str, run: impl FnOnce(&mut State) -> io::Result<T>) -> Result<T, Error> {
        self.disk.call(what, self.segment, |state| if state.boot == self.boot { run(state) } else { Err(crash()) })
    }
}

impl Segment for Handle {
    fn size_bytes(&self) -> Result<u64, Error> {
        self.call("measure", |state| Ok(state.files[self.inode].visible.len() as u64))
    }

    fn read(&self, offset: u64, buffer: &mut [u8]) -> Result<(), Error> {
        assert_aligned(offset as usize, buffer);
        self.call("read", |state| {
            state.counts.reads += 1;
            state.counts.read_bytes += buffer.len() as u64;
            let stored = state.files[self.inode].visible.get(offset as usize..).unwrap_or_default();
            let (within, beyond) = buffer.split_at_mut(stored.len().min(buffer.len()));
            within.copy_from_slice(&stored[..within.len()]);
            beyond.fill(0);
            Ok(())
        })
    }

    fn write(&mut self, offset: u64, bytes: &[u8]) -> Result<(), Error> {
        self.call("write", |state| {
            state.counts.writes += 1;
            state.counts.written_bytes += bytes.len() as u64;
            state.change(|state| state.write(self.inode, offset as usize, bytes))
        })
    }

    fn sync(&mut self) -> Result<(), Error> {
        let sync = |state: &mut State| {
            state.counts.syncs += 1;
            if is_due(&mut state.syncs_until_failure) {
                state.files[self.inode].lose_unsynced(&mut state.rng);
                return Err(io::Error::other("simulated failure of the device"));
            }
            if !state.ignores_syncs {
                state.sync(self.inode);
            }
            Ok(())
        };
        self.call("sync", |state| state.change(sync))
    }
}

fn crash() -> io::Error {
    io::Error::other("simulated crash")
}

/// Counts down, and is true once.
fn is_due(countdown: &mut Option<u64>) -> bool {
    let due = *countdown == Some(0);
    *countdown = countdown.and_then(|left| left.checked_sub(1));
    due
}

/// Direct I/O would refuse anything else.
fn assert_aligned(offset: usize, bytes: &[u8]) {
    let aligned = [offset, bytes.len(), bytes.as_ptr().addr()].iter().all(|it| it.is_multiple_of(BLOCK_BYTES));
    assert!(aligned, "{} bytes at offset {offset} are not whole, aligned blocks", bytes.len());
}

fn overwrite(contents: &mut Vec<u8>, offset: usize, bytes: &[u8]) {
    if contents.len() < offset + bytes.len() {
        // Not `resize`, which an unoptimised build does byte by byte.
        contents.extend_from_slice(&vec![0; offset + bytes.len() - contents.len()]);
    }
    contents[offset..][..bytes.len()].copy_from_slice(bytes);
}
