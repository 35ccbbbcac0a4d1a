//! A journal beside a plain list of what it should hold.

use std::sync::Arc;

use postern_journal::faulty::Disk;
use postern_journal::{Address, Damage, Error, Journal, Options, Storage};

pub const TINY: Options = Options { segment_bytes: 32 << 10 };
pub const HEAD_BYTES: u64 = 32;

#[derive(Clone, PartialEq, Eq)]
pub struct Stored {
    pub address: Address,
    pub meta: Vec<u8>,
    pub payload: Arc<[u8]>,
}

impl Stored {
    pub fn wanted(&self) -> (Address, u32) {
        (self.address, self.payload.len() as u32)
    }
}

impl std::fmt::Debug for Stored {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} + {} bytes at {}", self.meta.len(), self.payload.len(), self.address)
    }
}

pub fn share(disk: &Disk) -> Arc<dyn Storage> {
    Arc::new(disk.clone())
}

/// Opens a journal, and reads back every record that it replays.
pub fn load(storage: Arc<dyn Storage>, options: Options) -> Result<(Journal, Vec<Stored>), Error> {
    let (mut metas, mut wanted) = (Vec::new(), Vec::new());
    let journal = Journal::open(storage, options, |record| {
        metas.push((record.address, record.meta.to_vec()));
        wanted.push((record.address, record.payload_len));
        Ok(())
    })?;
    let records = metas.into_iter().zip(journal.reader.read(&wanted));
    let records = records.map(|((address, meta), payload)| Ok(Stored { address, meta, payload: payload? }));
    Ok((journal, records.collect::<Result<_, Error>>()?))
}

pub fn open(disk: &Disk) -> Journal {
    load(share(disk), TINY).unwrap().0
}

pub fn records(disk: &Disk) -> Vec<Stored> {
    load(share(disk), TINY).unwrap().1
}

pub fn append(journal: &mut Journal, meta: &[u8], payload: &[u8]) -> Stored {
    let payload: Arc<[u8]> = payload.into();
    let address = journal.appender.append(meta, (!payload.is_empty()).then(|| Arc::clone(&payload)));
    Stored { address, meta: meta.to_vec(), payload }
}

pub fn flush(journal: &mut Journal) -> Result<(), Error> {
    journal.appender.take_batch().map_or(Ok(()), |batch| journal.writer.write(batch))
}

/// Writes one record as a batch.
pub fn write(journal: &mut Journal, meta: &[u8], payload: &[u8]) -> Stored {
    let stored = append(journal, meta, payload);
    flush(journal).unwrap();
    stored
}

/// Writes batches of two records, and stops after the second batch that reaches into `segment`.
pub fn fill_until(journal: &mut Journal, segment: u32) -> Vec<Stored> {
    let mut stored: Vec<Stored> = Vec::new();
    while stored.iter().filter(|it| it.address.segment() == segment).count() < 3 {
        for _ in 0..2 {
            let number = stored.len();
            stored.push(append(journal, format!("record {number}").as_bytes(), &[number as u8 | 0x80; 1000]));
        }
        flush(journal).unwrap();
    }
    stored
}

pub fn flip(disk: &Disk, segment: u32, offset: u64) {
    disk.tamper(segment, |bytes| bytes[offset as usize] ^= 0x10);
}

/// The damage that stops a start, which must leave the disk as it was.
#[track_caller]
pub fn refusal(disk: &Disk) -> (u32, u64, Damage) {
    let before = (disk.contents(), disk.aside());
    let result = Journal::open(share(disk), TINY, |_| Ok(())).map(drop);
    assert!(before == (disk.contents(), disk.aside()), "a refused start changed the disk");
    let Err(Error::Damaged { file, offset, what }) = result else { panic!("expected damage, got {result:?}") };
    (file.file_name().unwrap().to_str().unwrap().parse().unwrap(), offset, what)
}
