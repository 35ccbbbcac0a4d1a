//! Frames: a 4-byte little-endian length, a header in postcard, and a payload that is the rest.

use serde::{Deserialize, Serialize};

use crate::{Code, Result};

const LENGTH_BYTES: usize = 4;

/// Appends a frame.
#[inline]
pub fn put(out: &mut Vec<u8>, header: &impl Serialize, payload: &[u8]) {
    let start = begin(out, header);
    out.extend_from_slice(payload);
    end(out, start);
}

/// Appends the start of a frame. The caller appends the payload, and passes the result to [`end`].
#[inline]
pub fn begin(out: &mut Vec<u8>, header: &impl Serialize) -> usize {
    let start = out.len();
    out.extend_from_slice(&[0; LENGTH_BYTES]);
    encode(out, header);
    start
}

#[inline]
pub fn end(out: &mut [u8], start: usize) {
    let length = (out.len() - start - LENGTH_BYTES) as u32;
    out[start..start + LENGTH_BYTES].copy_from_slice(&length.to_le_bytes());
}

/// Appends a value in postcard.
#[inline]
pub fn encode(out: &mut Vec<u8>, value: &impl Serialize) {
    postcard::serialize_with_flavor(value, Append(out)).expect("our types serialize, and a vector takes any length");
}

struct Append<'a>(&'a mut Vec<u8>);

impl postcard::ser_flavors::Flavor for Append<'_> {
    type Output = ();

    #[inline]
    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.0.push(byte);
        Ok(())
    }

    #[inline]
    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        match bytes {
            // Most numbers take one byte, for which a call to copy memory is dear.
            [byte] => self.0.push(*byte),
            _ => self.0.extend_from_slice(bytes),
        }
        Ok(())
    }

    fn finalize(self) -> postcard::Result<()> {
        Ok(())
    }
}

/// Takes the first frame off `bytes` as its header and payload, if all of it is there.
#[inline]
pub fn take<'a, H: Deserialize<'a>>(bytes: &mut &'a [u8], limit_bytes: usize) -> Result<Option<(H, &'a [u8])>> {
    let Some((length, rest)) = bytes.split_first_chunk::<LENGTH_BYTES>() else { return Ok(None) };
    let length = u32::from_le_bytes(*length) as usize;
    if length > limit_bytes {
        return Err(Code::Protocol.because(format!("a frame of {length} bytes is over the limit of {limit_bytes}")));
    }
    let Some((frame, rest)) = rest.split_at_checked(length) else { return Ok(None) };
    *bytes = rest;
    postcard::take_from_bytes(frame)
        .map(Some)
        .map_err(|cause| Code::Protocol.because(format!("a frame is malformed: {cause}")))
}

/// Bytes that have been read from a link and not yet taken as frames. It grows with the traffic, so
/// that thousands of quiet links cost little.
#[derive(Default)]
pub struct Inbox {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    was_filled: bool,
    /// The length of the last read.
    pub last_bytes: usize,
}

impl Inbox {
    const FIRST_BYTES: usize = 4 << 10;
    const BUSY_BYTES: usize = 256 << 10;

    /// Room to read into. Follow with [`Self::filled`].
    pub fn room(&mut self) -> &mut [u8] {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        let size = self.buffer.len();
        if self.end == size || (std::mem::take(&mut self.was_filled) && size < Self::BUSY_BYTES) {
            self.buffer.resize((size * 2).max(Self::FIRST_BYTES), 0);
        }
        &mut self.buffer[self.end..]
    }

    pub fn filled(&mut self, bytes: usize) {
        self.end += bytes;
        self.last_bytes = bytes;
        self.was_filled = self.end == self.buffer.len();
    }

    /// Takes over bytes that are already in memory, without a copy if nothing is left unread.
    pub fn absorb(&mut self, bytes: &mut Vec<u8>) {
        self.last_bytes = bytes.len();
        if self.start == self.end {
            std::mem::swap(&mut self.buffer, bytes);
            self.start = 0;
        } else {
            self.buffer.truncate(self.end);
            self.buffer.extend_from_slice(bytes);
        }
        self.end = self.buffer.len();
        bytes.clear();
    }

    pub fn unread(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    /// Drops all but the last `bytes` of what is unread.
    pub fn keep_last(&mut self, bytes: usize) {
        self.start = self.end - bytes;
    }

    /// Gives memory back, if nothing is unread.
    pub fn shrink(&mut self) {
        if self.start == self.end && self.buffer.capacity() > Self::FIRST_BYTES {
            *self = Self::default();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Command, Request};

    #[test]
    fn frames_survive_being_read_in_pieces_of_any_size() {
        let mut stream = Vec::new();
        for number in 0..40 {
            put(&mut stream, &Request { number, command: Command::Sync }, &vec![number as u8; number as usize * 500]);
        }
        for piece in [1, 3, 4096, 100_000] {
            let (mut inbox, mut rest, mut expected) = (Inbox::default(), &stream[..], 0);
            while !rest.is_empty() {
                let room = inbox.room();
                let count = room.len().min(piece).min(rest.len());
                room[..count].copy_from_slice(rest.split_off(..count).unwrap());
                inbox.filled(count);
                let mut unread = inbox.unread();
                while let Some((request, payload)) = take::<Request>(&mut unread, 1 << 20).unwrap() {
                    assert_eq!(
                        (request.number, payload),
                        (expected, &vec![expected as u8; expected as usize * 500][..])
                    );
                    expected += 1;
                }
                inbox.keep_last(unread.len());
            }
            assert_eq!(expected, 40);
        }
    }

    #[test]
    fn an_overlong_frame_is_refused_from_its_length_alone() {
        let error = take::<Request>(&mut &[255, 255, 255, 127][..], 1024).unwrap_err();
        assert_eq!(error.text, "a frame of 2147483647 bytes is over the limit of 1024");
    }
}
