//! The metas of a segment, gathered so that a start need not read its payloads.
//!
//! ```text
//! entry:  | offset 4 | payload length 4 | meta length 4 | meta |
//! ```

use bytes::{Buf, BufMut};

use super::head::{HEAD, record_bytes};
use super::{Address, FIRST_BATCH_OFFSET, Record};

pub(crate) const ENTRY_BYTES: usize = 12;

pub(crate) fn push(index: &mut Vec<u8>, record: Record<'_>) {
    index.put_u32_le(record.address.offset() as u32);
    index.put_u32_le(record.payload_len);
    index.put_u32_le(record.meta.len() as u32);
    index.extend_from_slice(record.meta);
}

/// The entries of an index that was built by `push` or has passed `is_well_formed`.
pub(crate) fn records(segment: u32, mut index: &[u8]) -> impl Iterator<Item = Record<'_>> {
    std::iter::from_fn(move || {
        let mut fields = index.split_off(..ENTRY_BYTES)?;
        let address = Address::new(segment, fields.get_u32_le().into());
        let payload_len = fields.get_u32_le();
        let meta = index.split_off(..fields.get_u32_le() as usize)?;
        Some(Record { address, meta, payload_len })
    })
}

/// Whether the index is whole entries, whose records follow one another and end by `end`.
pub(crate) fn is_well_formed(index: &[u8], end: u64) -> bool {
    let (mut free, mut parsed) = (FIRST_BATCH_OFFSET, 0);
    for record in records(0, index) {
        let offset = record.address.offset();
        if offset < free || !offset.is_multiple_of(HEAD) {
            return false;
        }
        free = offset + record_bytes(record.meta.len() as u32, record.payload_len);
        parsed += ENTRY_BYTES + record.meta.len();
    }
    free <= end && parsed == index.len()
}
