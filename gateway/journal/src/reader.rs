//! Fetching payloads by address.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use parking_lot::Mutex;

use crate::blocks::{Blocks, block_ceiling, block_floor};
use crate::error::{Damage, Error};
use crate::format::Address;
use crate::format::head::{HEAD, HEAD_BYTES, Head};
use crate::journal::Shared;
use crate::storage::Segment;

const OPEN_SEGMENTS: usize = 8;

/// Reading across a gap of this size costs less than another read.
const GAP_BYTES: u64 = 64 << 10;

/// The most that one read covers, unless a single payload is larger.
const READ_BYTES: u64 = 2 << 20;

/// The segments that were read last, the latest first.
#[derive(Default)]
pub(crate) struct OpenSegments(Mutex<VecDeque<(u32, Arc<dyn Segment>)>>);

impl OpenSegments {
    fn get(&self, shared: &Shared, address: Address) -> Result<Arc<dyn Segment>, Error> {
        let segment = address.segment();
        let mut open = self.0.lock();
        // Checked under the lock, so that no handle outlives `close_before` and holds on to a removed file's space.
        if segment < shared.oldest.load(Ordering::SeqCst) {
            return Err(Error::Dropped(address));
        }
        let known = open.iter().position(|(number, _)| *number == segment).and_then(|at| open.remove(at));
        let file = match known {
            Some((_, file)) => file,
            None => Arc::from(shared.storage.open(segment)?),
        };
        open.truncate(OPEN_SEGMENTS - 1);
        open.push_front((segment, Arc::clone(&file)));
        Ok(file)
    }

    pub fn close_before(&self, oldest: u32) {
        self.0.lock().retain(|(segment, _)| *segment >= oldest);
    }
}

/// Reads the payloads of records that have been written. Its clones share their descriptors and buffer.
#[derive(Clone)]
pub struct Reader {
    pub(crate) shared: Arc<Shared>,
    idle_buffer: Arc<Mutex<Blocks>>,
}

impl Reader {
    pub(crate) fn new(shared: Arc<Shared>) -> Reader {
        Reader { shared, idle_buffer: Arc::default() }
    }

    /// The payloads of the given addresses and lengths, in the order asked, each checked by its own checksum.
    /// Neighbours are fetched in one read, so ask for many at once.
    pub fn read(&self, wanted: &[(Address, u32)]) -> Vec<Result<Arc<[u8]>, Error>> {
        let mut sorted: Vec<_> =
            wanted.iter().enumerate().map(|(slot, &(address, len))| (address, len, slot)).collect();
        sorted.sort_unstable();
        let mut results = Vec::with_capacity(wanted.len());
        let mut buffer = std::mem::take(&mut *self.idle_buffer.lock());
        let mut keep_buffer = true;

        let mut rest = &sorted[..];
        while let Some(&(first, ..)) = rest.first() {
            let start = block_floor(first.offset());
            let (count, end) = neighbours(rest, start);
            let run;
            (run, rest) = rest.split_at(count);
            keep_buffer &= end - start <= READ_BYTES;
            let file = self.shared.open_segments.get(&self.shared, first);
            let fetched = file.and_then(|file| file.read(start, buffer.reset((end - start) as usize)));
            results.extend(run.iter().map(|&(address, len, slot)| {
                let payload = fetched
                    .clone()
                    .and_then(|()| self.checked_payload(address, len, &buffer[(address.offset() - start) as usize..]));
                (slot, payload.map_err(|error| self.unless_dropped(address, error)))
            }));
        }

        if keep_buffer {
            *self.idle_buffer.lock() = buffer;
        }
        results.sort_unstable_by_key(|(slot, _)| *slot);
        results.into_iter().map(|(_, payload)| payload).collect()
    }

    fn checked_payload(&self, address: Address, len: u32, record: &[u8]) -> Result<Arc<[u8]>, Error> {
        let head = Head::parse(record);
        let payload = &record[HEAD_BYTES..][..len as usize];
        if head.payload_len != len || self.shared.identity.key.crc(address, payload) != head.payload_crc {
            return Err(self.shared.storage.damaged(address.segment(), address.offset(), Damage::Payload));
        }
        Ok(payload.into())
    }

    /// A segment that is dropped during a read may be in its next life already, which would look like damage.
    fn unless_dropped(&self, address: Address, error: Error) -> Error {
        if address.segment() < self.shared.oldest.load(Ordering::SeqCst) { Error::Dropped(address) } else { error }
    }
}

/// How many of the sorted requests one read from `start` should serve (at least one), and where that read ends.
fn neighbours(sorted: &[(Address, u32, usize)], start: u64) -> (usize, u64) {
    let mut end = start;
    for (count, &(address, len, _)) in sorted.iter().enumerate() {
        let record_end = block_ceiling(address.offset() + HEAD + u64::from(len));
        let near = address.segment() == sorted[0].0.segment() && address.offset() <= end + GAP_BYTES;
        if count > 0 && !(near && record_end - start <= READ_BYTES) {
            return (count, end);
        }
        end = end.max(record_end);
    }
    (sorted.len(), end)
}
