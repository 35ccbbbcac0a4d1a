//! The eight bytes that each end of a socket sends first, so that each can name a stranger.

use crate::{Code, Result};

/// The last byte is the protocol version.
pub const PREAMBLE: [u8; 8] = *b"POSTERN\x01";

/// Takes the preamble off `bytes`, and says whether all of it was there.
pub fn take_preamble(bytes: &mut &[u8]) -> Result<bool> {
    if let Some(rest) = bytes.strip_prefix(&PREAMBLE) {
        *bytes = rest;
        return Ok(true);
    }
    if PREAMBLE.starts_with(bytes) {
        return Ok(false);
    }
    let spoken = match *bytes {
        [b'P', b'O', b'S', b'T', b'E', b'R', b'N', version, ..] => &format!("version {version} of Postern's protocol"),
        [0x15 | 0x16, 3, ..] => "TLS",
        [0, _, _, _, 1, b'A', b'c', b't', ..] => "ActiveMQ's OpenWire",
        [b'A', b'R', b'T', b'E', ..] => "Artemis's core protocol",
        [b'A', b'M', b'Q', b'P', ..] => "AMQP",
        [b'H', b'T', b'T', b'P', ..] | [b'G', b'E', b'T', b' ', ..] | [b'P', b'O', b'S', b'T', b' ', ..] => "HTTP",
        [b'C', b'O', b'N', b'N', ..] | [b'S', b'T', b'O', b'M', ..] => "STOMP",
        _ => "an unknown protocol",
    };
    Err(Code::Protocol.because(format!("the peer speaks {spoken}, not version {} of Postern's protocol", PREAMBLE[7])))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stranger_is_named() {
        for (mut bytes, name) in [
            (&b"\0\0\x01\x52\x01ActiveMQ"[..], "OpenWire"),
            (b"\x16\x03\x01\x02\0", "TLS"),
            (b"GET / HTTP/1.1", "HTTP"),
            (b"POSTERN\x09", "version 9"),
        ] {
            assert!(take_preamble(&mut bytes).unwrap_err().text.contains(name), "{name}");
        }
    }

    #[test]
    fn part_of_a_preamble_is_waited_for() {
        assert_eq!(take_preamble(&mut &b"POST"[..]), Ok(false));
    }
}
