//! The blocks that describe a store: the manifest, and each segment's header and seal.
//!
//! ```text
//! | magic 8 | format version 4 | fields | zeros | CRC of all before it 4 |      one block
//! ```
//!
//! Every future format keeps this envelope, which is how a newer store is told from a damaged one.

use bytes::{Buf, BufMut};

use super::{Identity, Key, Salt, StoreId, VERSION};
use crate::blocks::BLOCK_BYTES;
use crate::error::Error;
use crate::storage::Storage;

const CRC_OFFSET: usize = BLOCK_BYTES - 4;

pub(crate) trait Control: Sized {
    const MAGIC: &[u8; 8];

    fn put(&self, fields: &mut &mut [u8]);

    fn get(fields: &mut &[u8]) -> Self;

    /// Fills the first block of `block`.
    fn encode(&self, block: &mut [u8]) {
        let (body, mut crc) = block.split_at_mut(CRC_OFFSET);
        body.fill(0);
        let mut out = &mut *body;
        out.put_slice(Self::MAGIC);
        out.put_u32_le(VERSION);
        self.put(&mut out);
        crc.put_u32_le(crc32fast::hash(body));
    }

    /// Reads the first block of `block`, which comes from `segment`. None if it is damaged or of another kind.
    fn decode(block: &[u8], storage: &dyn Storage, segment: u32) -> Result<Option<Self>, Error> {
        let (body, mut crc) = block.split_at(CRC_OFFSET);
        let Some(mut fields) = body.strip_prefix(Self::MAGIC) else { return Ok(None) };
        if crc32fast::hash(body) != crc.get_u32_le() {
            return Ok(None);
        }
        match fields.get_u32_le() {
            found if found > VERSION => Err(Error::NewerFormat { file: storage.path(segment), found }),
            found => Ok((found == VERSION).then(|| Self::get(&mut fields))),
        }
    }
}

/// Which segments make up the store.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Manifest {
    pub identity: Identity,
    pub oldest: u32,
    pub newest: u32,
    /// The newest segment is known to be synced up to this offset, though no later batch may say so.
    pub synced: u64,
    /// Drawn afresh whenever a stop, start or salvage changes the manifest, so that no two histories look alike.
    pub stamp: [u8; 8],
}

impl Control for Manifest {
    const MAGIC: &[u8; 8] = b"POSTERNM";

    fn put(&self, fields: &mut &mut [u8]) {
        put_identity(fields, self.identity);
        fields.put_u32_le(self.oldest);
        fields.put_u32_le(self.newest);
        fields.put_u32_le(self.synced as u32);
        fields.put_slice(&self.stamp);
    }

    fn get(fields: &mut &[u8]) -> Self {
        Manifest {
            identity: get_identity(fields),
            oldest: fields.get_u32_le(),
            newest: fields.get_u32_le(),
            synced: fields.get_u32_le().into(),
            stamp: get_array(fields),
        }
    }
}

/// The first block of a segment.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub identity: Identity,
    pub segment: u32,
    pub salt: Salt,
}

impl Control for Header {
    const MAGIC: &[u8; 8] = b"POSTERNH";

    fn put(&self, fields: &mut &mut [u8]) {
        put_identity(fields, self.identity);
        fields.put_u32_le(self.segment);
        fields.put_slice(&self.salt);
    }

    fn get(fields: &mut &[u8]) -> Self {
        Header { identity: get_identity(fields), segment: fields.get_u32_le(), salt: get_array(fields) }
    }
}

/// The second block of a segment, which says where its index is. It means nothing in the newest segment.
pub(crate) struct Seal {
    pub salt: Salt,
    pub index_offset: u64,
    pub index_len: usize,
    pub index_crc: u32,
}

impl Seal {
    pub fn of(salt: Salt, index_offset: u64, index: &[u8]) -> Seal {
        Seal { salt, index_offset, index_len: index.len(), index_crc: crc32fast::hash(index) }
    }
}

impl Control for Seal {
    const MAGIC: &[u8; 8] = b"POSTERNS";

    fn put(&self, fields: &mut &mut [u8]) {
        fields.put_slice(&self.salt);
        fields.put_u32_le(self.index_offset as u32);
        fields.put_u32_le(self.index_len as u32);
        fields.put_u32_le(self.index_crc);
    }

    fn get(fields: &mut &[u8]) -> Self {
        Seal {
            salt: get_array(fields),
            index_offset: fields.get_u32_le().into(),
            index_len: fields.get_u32_le() as usize,
            index_crc: fields.get_u32_le(),
        }
    }
}

fn put_identity(fields: &mut &mut [u8], identity: Identity) {
    fields.put_slice(&identity.id.0);
    fields.put_u32_le(identity.key.0);
}

fn get_identity(fields: &mut &[u8]) -> Identity {
    Identity { id: StoreId(get_array(fields)), key: Key(fields.get_u32_le()) }
}

fn get_array<const N: usize>(fields: &mut &[u8]) -> [u8; N] {
    let mut array = [0; N];
    fields.copy_to_slice(&mut array);
    array
}
