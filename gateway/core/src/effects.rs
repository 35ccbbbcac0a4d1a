//! All that the core can do to the world.

use std::sync::Arc;

use postern_protocol::{Destination, Event, Result, Tag};

/// The core calls these under its owner's lock, so each only takes a note or fills a buffer.
pub trait Effects {
    /// The way to one client.
    type Link;

    fn emit(&mut self, link: &Self::Link, event: &Event<'_>, payload: &[u8]);

    /// Ends a link once what was emitted has left.
    fn hang_up(&mut self, link: Self::Link);

    fn authorize(&self, link: &Self::Link, right: Right, destination: Destination<'_>) -> Result<()>;

    /// Refuses a persistent message of this size if it would take the space that draining needs. Credit
    /// cannot rule that out, as any number of senders may hold some.
    fn admit(&self, _bytes: u64) -> Result<()> {
        Ok(())
    }

    /// Adds an atomic record to the journal, and returns its address: a segment number, from 1, in
    /// the high half and an offset in the low half.
    fn append(&mut self, meta: &[u8], payload: Option<Arc<[u8]>>) -> u64;

    /// Reads a payload that was appended, for [`Core::loaded`](crate::Core::loaded).
    fn load(&mut self, load: Load);

    /// Deletes the segments up to this one, after the loads that were asked for earlier.
    fn drop_segments(&mut self, through: u32);

    /// Keeps an acknowledgement where it outlives this process, without a sync. It is asked for
    /// clients inside the process, whose crash is also the broker's.
    fn receipt(&mut self, receipt: Receipt);

    fn warn(&mut self, text: String);
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Right {
    Send,
    Receive,
    Browse,
    Create,
    Admin,
}

impl Right {
    pub const ALL: [Self; 5] = [Self::Send, Self::Receive, Self::Browse, Self::Create, Self::Admin];

    /// As the configuration spells it.
    pub fn name(self) -> &'static str {
        ["send", "receive", "browse", "create", "admin"][self as usize]
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Load {
    pub address: u64,
    pub length: u32,
    pub(crate) slot: crate::store::Slot,
}

/// An acknowledgement that is harmless to apply twice, or long after.
#[derive(Clone, Copy, Debug)]
pub struct Receipt(pub [u8; 16]);

impl Receipt {
    pub(crate) fn new(queue: u64, tag: Tag) -> Self {
        Self((u128::from(queue) << 64 | u128::from(tag.0)).to_le_bytes())
    }

    pub(crate) fn queue_and_tag(self) -> (u64, Tag) {
        let both = u128::from_le_bytes(self.0);
        ((both >> 64) as u64, Tag(both as u64))
    }
}
