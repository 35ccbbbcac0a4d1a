//! LZ4 for bodies: applied by a sender that asks for it, and removed by every receiver.

use postern_protocol::{Code, Message, Result, limits};

use crate::Body;

/// A shorter body gains too little.
const LEAST_BYTES: usize = 256;

/// The compressed form of a body, if that is shorter.
pub fn pack(body: &(impl Body + ?Sized)) -> Option<Vec<u8>> {
    if !(LEAST_BYTES..=limits::BODY_BYTES).contains(&body.length()) {
        return None;
    }
    let mut plain = Vec::with_capacity(body.length());
    body.append_to(0..body.length(), &mut plain);
    let mut packed = vec![0; 4 + lz4_flex::block::get_maximum_output_size(plain.len())];
    packed[..4].copy_from_slice(&(plain.len() as u32).to_be_bytes());
    let length = 4 + lz4_flex::block::compress_into(&plain, &mut packed[4..]).ok()?;
    packed.truncate(length);
    (length < plain.len()).then_some(packed)
}

/// Makes an encoded message plain.
pub fn unpack(bytes: &mut Vec<u8>) -> Result<()> {
    if !Message::is_compressed(bytes) {
        return Ok(());
    }
    let malformed = || Code::MessageFormat.because("the message's compressed body is malformed");
    let packed = Message::parse(bytes)?.body;
    let head_bytes = bytes.len() - packed.len();
    let (length, block) = packed.split_first_chunk().ok_or_else(malformed)?;
    let length = u32::from_be_bytes(*length) as usize;
    Message::check_size(head_bytes, length)?;
    let mut plain = vec![0; head_bytes + length];
    plain[..head_bytes].copy_from_slice(&bytes[..head_bytes]);
    if lz4_flex::block::decompress_into(block, &mut plain[head_bytes..]).ok() != Some(length) {
        return Err(malformed());
    }
    Message::mark_compressed(&mut plain, false);
    *bytes = plain;
    Ok(())
}

#[cfg(test)]
mod tests {
    use postern_protocol::{Destination, Draft};

    use super::*;

    fn packed_message(body: &[u8]) -> Vec<u8> {
        let mut bytes = Draft::new(Destination::queue("q"), &pack(body).unwrap()).encode();
        Message::mark_compressed(&mut bytes, true);
        bytes
    }

    #[test]
    fn a_compressed_message_comes_back_as_it_was() {
        let body = b"orders ".repeat(500);
        let mut bytes = packed_message(&body);
        assert!(bytes.len() < body.len() / 10);
        unpack(&mut bytes).unwrap();
        assert_eq!(bytes, Draft::new(Destination::queue("q"), &body).encode());
    }

    #[test]
    fn a_body_that_is_cut_short_is_refused() {
        let mut bytes = packed_message(&b"orders ".repeat(500));
        bytes.truncate(bytes.len() - 3);
        assert_eq!(unpack(&mut bytes).unwrap_err().code, Code::MessageFormat);
    }
}
