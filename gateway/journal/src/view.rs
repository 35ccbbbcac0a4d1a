//! Checked reading of one segment, through a window that moves over it.

use crate::blocks::{BLOCK_BYTES, Blocks, block_ceiling, block_floor};
use crate::error::{Damage, Error};
use crate::format::control::{Control, Header, Seal};
use crate::format::head::{HEAD, HEAD_BYTES, Head};
use crate::format::{Address, FIRST_BATCH_OFFSET, Identity, Key, SEAL_OFFSET, Salt, index};
use crate::storage::{Segment, Storage};

const WINDOW_BYTES: u64 = 1 << 20;

pub(crate) struct View<'a> {
    storage: &'a dyn Storage,
    file: Box<dyn Segment>,
    pub segment: u32,
    /// In whole blocks. Nothing that starts or ends beyond it is believed, which bounds every allocation.
    pub size: u64,
    window: Blocks,
    window_offset: u64,
}

impl<'a> View<'a> {
    pub fn open(storage: &'a dyn Storage, segment: u32) -> Result<View<'a>, Error> {
        let file = storage.open(segment)?;
        let size = block_ceiling(file.size_bytes()?).min(block_floor(u32::MAX.into()));
        Ok(View { storage, file, segment, size, window: Blocks::default(), window_offset: 0 })
    }

    pub fn damaged(&self, offset: u64, what: Damage) -> Error {
        self.storage.damaged(self.segment, offset, what)
    }

    /// Reads no more than it must.
    pub fn exactly(&mut self, offset: u64, len: usize) -> Result<&[u8], Error> {
        self.load(offset, len, 0)
    }

    /// Reads ahead, for a walk from front to back.
    pub fn onwards(&mut self, offset: u64, len: usize) -> Result<&[u8], Error> {
        self.load(offset, len, (offset + WINDOW_BYTES).min(self.size))
    }

    fn load(&mut self, offset: u64, len: usize, at_least_to: u64) -> Result<&[u8], Error> {
        let end = offset + len as u64;
        if offset < self.window_offset || end > self.window_offset + self.window.len() as u64 {
            self.window_offset = block_floor(offset);
            let window_len = block_ceiling(end.max(at_least_to)) - self.window_offset;
            self.file.read(self.window_offset, self.window.reset(window_len as usize))?;
        }
        Ok(&self.window[(offset - self.window_offset) as usize..][..len])
    }

    /// The header, whichever store and segment it names.
    pub fn any_header(&mut self) -> Result<Header, Error> {
        let (storage, segment) = (self.storage, self.segment);
        // The seal comes along, because it is usually wanted next.
        let header = Header::decode(self.exactly(0, FIRST_BATCH_OFFSET as usize)?, storage, segment)?;
        header.ok_or_else(|| self.damaged(0, Damage::Header))
    }

    /// The salt from the header, which must be that of this segment of this store.
    pub fn salt(&mut self, identity: Identity) -> Result<Salt, Error> {
        let header = self.any_header()?;
        if header.identity != identity || header.segment != self.segment {
            return Err(self.damaged(0, Damage::Foreign));
        }
        Ok(header.salt)
    }

    /// Whether a first batch was begun.
    pub fn holds_records(&mut self) -> Result<bool, Error> {
        let salt = self.any_header()?.salt;
        Ok(self.exactly(FIRST_BATCH_OFFSET, HEAD_BYTES)?.starts_with(&salt))
    }

    pub fn seal(&mut self, salt: Salt) -> Result<Option<Seal>, Error> {
        let (storage, segment) = (self.storage, self.segment);
        let seal = Seal::decode(self.exactly(SEAL_OFFSET, BLOCK_BYTES)?, storage, segment)?;
        Ok(seal.filter(|seal| seal.salt == salt))
    }

    /// The index of a sealed segment.
    pub fn index(&mut self, salt: Salt) -> Result<&[u8], Error> {
        let (storage, segment) = (self.storage, self.segment);
        let seal = self.seal(salt)?.ok_or_else(|| self.damaged(SEAL_OFFSET, Damage::Index))?;
        let damaged = || storage.damaged(segment, seal.index_offset, Damage::Index);
        if seal.index_offset + seal.index_len as u64 > self.size {
            return Err(damaged());
        }
        let index = self.exactly(seal.index_offset, seal.index_len)?;
        let intact = crc32fast::hash(index) == seal.index_crc && index::is_well_formed(index, seal.index_offset);
        if intact { Ok(index) } else { Err(damaged()) }
    }

    /// The first place from `from` on where a head could start and `wanted` accepts the bytes.
    pub fn find(&mut self, mut from: u64, wanted: impl Fn(Address, &[u8]) -> bool) -> Result<Option<Address>, Error> {
        let segment = self.segment;
        while from < self.size {
            let rest_of_block = block_ceiling(from + 1) - from;
            for bytes in self.onwards(from, rest_of_block as usize)?.chunks_exact(HEAD_BYTES) {
                let address = Address::new(segment, from);
                if wanted(address, bytes) {
                    return Ok(Some(address));
                }
                from += HEAD;
            }
        }
        Ok(None)
    }

    /// The head at `address`, if one was written there in this life of the file and is intact.
    pub fn head(&mut self, key: Key, salt: Salt, address: Address) -> Result<Option<Head>, Error> {
        let bytes = self.onwards(address.offset(), HEAD_BYTES)?;
        Ok((bytes.starts_with(&salt) && Head::matches_crc(key, address, bytes)).then(|| Head::parse(bytes)))
    }

    pub fn payload_is_intact(&mut self, key: Key, address: Address, head: &Head) -> Result<bool, Error> {
        let start = address.offset() + HEAD;
        let end = start + u64::from(head.payload_len);
        if end > self.size {
            return Ok(false);
        }
        let mut checksum = key.checksum(address);
        for offset in (start..end).step_by(WINDOW_BYTES as usize) {
            checksum.update(self.onwards(offset, (end - offset).min(WINDOW_BYTES) as usize)?);
        }
        Ok(checksum.finalize() == head.payload_crc)
    }

    /// The meta of the record at `address`, if it is intact.
    pub fn meta(&mut self, key: Key, address: Address, head: &Head) -> Result<Option<&[u8]>, Error> {
        if address.offset() + head.record_bytes() > self.size {
            return Ok(None);
        }
        let meta = self.onwards(address.offset() + HEAD + u64::from(head.payload_len), head.meta_len as usize)?;
        Ok((key.crc(address, meta) == head.meta_crc).then_some(meta))
    }
}
