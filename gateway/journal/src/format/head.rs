//! The fixed start of a record.
//!
//! ```text
//! | salt 8 | batch + last 4 | meta length 4 | payload length 4 | meta CRC 4 | payload CRC 4 | head CRC 4 |
//! ```
//!
//! A head is aligned to its own size, so it lies in one sector and a torn write leaves all of it or none. Its CRC
//! leaves out the salt, so that either of the two shows that a record was here when the other is damaged.

use bytes::{Buf, BufMut};

use super::{Address, Key, Salt};

pub(crate) const HEAD_BYTES: usize = 32;
pub(crate) const HEAD: u64 = HEAD_BYTES as u64;
const CHECKED: std::ops::Range<usize> = 8..28;

/// The space that a record takes, padding included.
pub(crate) fn record_bytes(meta_len: u32, payload_len: u32) -> u64 {
    (HEAD + u64::from(meta_len) + u64::from(payload_len)).next_multiple_of(HEAD)
}

/// A record's place in its batch.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    /// Where the batch starts. All before it had been synced when the record was written.
    pub batch: u64,
    pub last: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Head {
    pub salt: Salt,
    pub place: Place,
    pub meta_len: u32,
    pub payload_len: u32,
    pub meta_crc: u32,
    pub payload_crc: u32,
}

impl Head {
    pub fn encode(
        key: Key,
        salt: Salt,
        address: Address,
        place: Place,
        meta: &[u8],
        payload: &[u8],
    ) -> [u8; HEAD_BYTES] {
        let mut bytes = [0; HEAD_BYTES];
        let mut out = &mut bytes[..];
        out.put_slice(&salt);
        out.put_u32_le(place.batch as u32 | u32::from(place.last));
        out.put_u32_le(meta.len() as u32);
        out.put_u32_le(payload.len() as u32);
        out.put_u32_le(key.crc(address, meta));
        out.put_u32_le(key.crc(address, payload));
        let crc = key.crc(address, &bytes[CHECKED]);
        (&mut bytes[CHECKED.end..]).put_u32_le(crc);
        bytes
    }

    /// The fields as they are, checked or not.
    pub fn parse(mut bytes: &[u8]) -> Head {
        let salt = bytes.get_u64_le().to_le_bytes();
        let place = bytes.get_u32_le();
        Head {
            salt,
            place: Place { batch: u64::from(place & !1), last: place & 1 == 1 },
            meta_len: bytes.get_u32_le(),
            payload_len: bytes.get_u32_le(),
            meta_crc: bytes.get_u32_le(),
            payload_crc: bytes.get_u32_le(),
        }
    }

    pub fn matches_crc(key: Key, address: Address, bytes: &[u8]) -> bool {
        key.crc(address, &bytes[CHECKED]) == (&bytes[CHECKED.end..]).get_u32_le()
    }

    pub fn record_bytes(&self) -> u64 {
        record_bytes(self.meta_len, self.payload_len)
    }
}
