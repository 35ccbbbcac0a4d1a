//! The bytes on disk. Integers are little-endian, and checksums are CRC-32.
//!
//! ```text
//! segment:  | header | seal | batch | batch | … | index | anything |     each starts on a block boundary
//! batch:    | record | record | … | zeros |
//! record:   | head | payload | meta | zeros |                            starts on a multiple of 32
//! ```

pub(crate) mod control;
pub(crate) mod head;
pub(crate) mod index;

use std::fmt;

use crate::blocks::BLOCK;

pub(crate) const VERSION: u32 = 1;
pub(crate) const SEAL_OFFSET: u64 = BLOCK;
pub(crate) const FIRST_BATCH_OFFSET: u64 = 2 * BLOCK;

/// The most that a record's meta and payload may hold together, which keeps every offset within 32 bits.
pub const MAX_RECORD_BYTES: usize = 1 << 30;

/// Where a record is, for as long as it exists: its segment in the high 32 bits, and its offset in the low 32.
/// Later records have greater addresses, and none is 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

impl Address {
    pub(crate) fn new(segment: u32, offset: u64) -> Address {
        Address(u64::from(segment) << 32 | offset)
    }

    pub fn segment(self) -> u32 {
        (self.0 >> 32) as u32
    }

    pub fn offset(self) -> u64 {
        self.0 & u64::from(u32::MAX)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "offset {} of segment {}", self.offset(), self.segment())
    }
}

/// A record as it is replayed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Record<'a> {
    pub address: Address,
    pub meta: &'a [u8],
    /// 0 if there is no payload.
    pub payload_len: u32,
}

/// Tells one store from every other. It is drawn when the store is made, and is no secret.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StoreId(pub [u8; 16]);

/// What the manifest and every segment of a store have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Identity {
    pub id: StoreId,
    pub key: Key,
}

/// A store's secret part in the checksums of its records.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Key(pub u32);

impl Key {
    /// A checksum that holds only at `address`, so that misplaced bytes and those of a file's earlier life fail it.
    pub fn checksum(self, address: Address) -> crc32fast::Hasher {
        let place = address.segment().wrapping_mul(0x9E37_79B1) ^ address.offset() as u32;
        crc32fast::Hasher::new_with_initial(self.0 ^ place)
    }

    pub fn crc(self, address: Address, bytes: &[u8]) -> u32 {
        let mut checksum = self.checksum(address);
        checksum.update(bytes);
        checksum.finalize()
    }
}

/// A segment's secret, drawn afresh for each life of a file. Every record starts with it.
pub(crate) type Salt = [u8; 8];
