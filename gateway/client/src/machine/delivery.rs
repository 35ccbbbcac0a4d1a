//! A message as a consumer or browser gets it.

use postern_protocol::{ConsumerId, Dead, Envelope, Tag, charge, limits};

/// A message, and what the broker said of it.
#[derive(Debug)]
pub struct Delivery {
    pub consumer: ConsumerId,
    pub tag: Tag,
    pub delivery_count: u16,
    /// The encoded message.
    pub bytes: Vec<u8>,
    dead: Option<Box<(String, String)>>,
    pub(super) durable: bool,
    pub(super) expires_at_ms: u64,
    pub(super) charge_bytes: u64,
}

impl Delivery {
    pub(super) fn new(consumer: ConsumerId, envelope: &Envelope<'_>, payload: &[u8], now_ms: u64) -> Self {
        let mut bytes = Vec::with_capacity(payload.len() + (envelope.chunked_bytes as usize).min(limits::BODY_BYTES));
        bytes.extend_from_slice(payload);
        Self {
            consumer,
            tag: envelope.tag,
            delivery_count: envelope.delivery_count,
            bytes,
            dead: envelope.dead.map(|dead| Box::new((dead.reason.to_owned(), dead.queue.to_owned()))),
            durable: envelope.durable,
            expires_at_ms: if envelope.time_to_live_ms == 0 {
                u64::MAX
            } else {
                now_ms.saturating_add(envelope.time_to_live_ms)
            },
            charge_bytes: charge(payload.len()),
        }
    }

    pub fn dead(&self) -> Option<Dead<'_>> {
        self.dead.as_deref().map(|(reason, queue)| Dead { reason, queue })
    }
}
