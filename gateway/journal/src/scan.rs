//! Finding the records of a segment without its index, and telling a torn tail from damage.
//!
//! A batch is written only when all before it is synced. So a crash can tear the last batch alone, and a single
//! surviving head of a later batch proves that a flaw is damage.

use std::ops::Range;

use crate::blocks::block_ceiling;
use crate::error::{Damage, Error};
use crate::format::head::{HEAD, HEAD_BYTES, Head};
use crate::format::{Address, FIRST_BATCH_OFFSET, Key, Record, Salt, index};
use crate::view::View;

pub(crate) struct Scan {
    /// Every record that can be read; without those of the torn tail, unless there is damage.
    pub index: Vec<u8>,
    /// Empty unless something that was synced cannot be read.
    pub damage: Vec<(u64, Damage)>,
    /// From the end of the unbroken run of whole batches to the last trace of any record. Empty if nothing is torn.
    pub tail: Range<u64>,
}

/// Reads the whole segment. The caller may know that it is synced up to the offset `synced`.
pub(crate) fn scan(view: &mut View<'_>, key: Key, salt: Salt, mut synced: u64) -> Result<Scan, Error> {
    let (mut index, mut flaws) = (Vec::new(), Vec::new());
    let (mut whole_end, mut whole_index_len) = (FIRST_BATCH_OFFSET, 0);
    // Where the next record should start, and where the search for it has got to.
    let (mut expected, mut searched) = (FIRST_BATCH_OFFSET, FIRST_BATCH_OFFSET);

    while let Some(address) = view.find(searched, |_, bytes| bytes.starts_with(&salt))? {
        let offset = address.offset();
        let Some(head) = view.head(key, salt, address)? else {
            searched = offset + HEAD;
            continue;
        };
        if offset != expected {
            flaws.push((expected, Damage::Head));
        }
        if !view.payload_is_intact(key, address, &head)? {
            flaws.push((offset, Damage::Payload));
        } else if let Some(meta) = view.meta(key, address, &head)? {
            index::push(&mut index, Record { address, meta, payload_len: head.payload_len });
        } else {
            flaws.push((offset, Damage::Meta));
        }
        synced = synced.max(head.place.batch);
        expected = offset + head.record_bytes();
        if head.place.last {
            expected = block_ceiling(expected);
            if flaws.is_empty() {
                (whole_end, whole_index_len) = (expected, index.len());
            }
        }
        searched = expected;
    }

    // A last head that has lost its salt leaves a trace too.
    if searched == whole_end {
        let address = Address::new(view.segment, searched);
        if Head::matches_crc(key, address, view.exactly(searched, HEAD_BYTES)?) {
            searched += HEAD;
        }
    }
    if synced <= whole_end {
        index.truncate(whole_index_len);
        flaws.clear();
    } else if expected < synced || flaws.is_empty() {
        flaws.push((expected, Damage::Head));
    }
    let traces_end = block_ceiling(searched).min(view.size).max(whole_end);
    Ok(Scan { index, damage: flaws, tail: whole_end..traces_end })
}
