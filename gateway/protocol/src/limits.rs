//! The sizes and counts past which input is refused.

/// One encoded message, head and body together, before compression.
pub const MESSAGE_BYTES: usize = 128 << 20;
/// The headers and properties of one message.
pub const HEAD_BYTES: usize = 1 << 20;
/// One frame: a message and the command or event around it.
pub const FRAME_BYTES: usize = MESSAGE_BYTES + (64 << 10);
/// A frame from a peer that has not logged in.
pub const GREETING_BYTES: usize = 16 << 10;
/// A destination name, subscription name or client id, in UTF-8.
pub const NAME_BYTES: usize = 1024;
/// The text of a selector.
pub const SELECTOR_BYTES: usize = 1 << 20;
/// The sessions of one connection, and likewise its consumers and its temporary destinations.
pub const PER_CONNECTION: usize = 100_000;
