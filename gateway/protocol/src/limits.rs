//! The sizes and counts past which input is refused.

/// The body of one message, before compression.
pub const BODY_BYTES: usize = 1536 << 20;
/// The headers and properties of one message.
pub const HEAD_BYTES: usize = 1 << 20;
/// A longer body travels and is stored in chunks, so that other traffic can pass between them.
pub const INLINE_BODY_BYTES: usize = 2 << 20;
pub const CHUNK_BYTES: usize = 512 << 10;
/// One frame: a head, an inline body, and the command or event around them.
pub const FRAME_BYTES: usize = HEAD_BYTES + INLINE_BODY_BYTES + (64 << 10);
/// A frame from a peer that has not logged in.
pub const GREETING_BYTES: usize = 16 << 10;
/// A destination name, subscription name or client id, in UTF-8.
pub const NAME_BYTES: usize = 1024;
/// The text of a selector.
pub const SELECTOR_BYTES: usize = 1 << 20;
/// The sessions of one connection, and likewise its consumers and its temporary destinations.
pub const PER_CONNECTION: usize = 100_000;
/// The queues of one space.
pub const QUEUES: usize = 1_000_000;
/// The messages that one transaction sends and acknowledges.
pub const TRANSACTION_MESSAGES: usize = 1_000_000;

/// Refuses a name that is empty or too long. `what` says what it names.
pub fn check_name(name: &str, what: &str, code: crate::Code) -> crate::Result<()> {
    match name.len() {
        0 => Err(code.because(format!("the {what} is empty"))),
        1..=NAME_BYTES => Ok(()),
        bytes => Err(code.because(format!("the {what} takes {bytes} bytes; the limit is {NAME_BYTES}"))),
    }
}

/// Refuses one more of something that a connection already has `count` of.
pub fn check_count(count: usize, what: &str) -> crate::Result<()> {
    if count >= PER_CONNECTION {
        return Err(crate::Code::Limit.because(format!("a connection may have at most {PER_CONNECTION} {what}")));
    }
    Ok(())
}
