//! Deliveries and replies, in the form that Java reads.

use postern_client::{Delivery, Reply};
use postern_protocol::{Binding, put_property, put_sized};

const FIXED_BYTES: usize = 20;

/// What comes in front of a delivered message: its fixed part, and the broker's properties.
#[inline]
pub fn envelope(delivery: &Delivery) -> ([u8; FIXED_BYTES], Vec<u8>) {
    let mut properties = Vec::new();
    for (name, value) in delivery.dead().into_iter().flat_map(|dead| dead.properties()) {
        put_property(&mut properties, name, value);
    }
    let mut fixed = [0; FIXED_BYTES];
    fixed[..4].copy_from_slice(&delivery.consumer.to_be_bytes());
    fixed[4..8].copy_from_slice(&u32::from(delivery.delivery_count).to_be_bytes());
    fixed[8..16].copy_from_slice(&delivery.tag.0.to_be_bytes());
    fixed[16..].copy_from_slice(&((FIXED_BYTES + properties.len()) as u32).to_be_bytes());
    (fixed, properties)
}

pub fn reply(reply: Reply) -> Vec<u8> {
    let mut out = Vec::new();
    match reply {
        Reply::Done => {}
        Reply::Consumer(id) => out.extend(id.to_be_bytes()),
        Reply::Name(name) => out = name.into_bytes(),
        Reply::Page { messages, next } => {
            out.extend(next.map_or(u64::MAX, |cursor| cursor.tag.0).to_be_bytes());
            for delivery in messages {
                let (fixed, properties) = envelope(&delivery);
                let parts = [&fixed[..], &properties, &delivery.bytes];
                out.extend((parts.iter().map(|part| part.len()).sum::<usize>() as u32).to_be_bytes());
                parts.iter().for_each(|part| out.extend_from_slice(part));
            }
        }
        Reply::Directory(names) => {
            for served in names {
                let (kind, value) = match served.binding {
                    Binding::Factory { client_id } => (0, client_id.unwrap_or_default()),
                    Binding::Queue(name) => (1, name),
                    Binding::Topic(name) => (2, name),
                };
                out.push(kind);
                put_sized(&mut out, served.name.as_bytes());
                put_sized(&mut out, value.as_bytes());
            }
        }
    }
    out
}
