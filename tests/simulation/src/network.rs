//! Links that delay, split, stall and lose bytes.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::Read;
use std::rc::Rc;

use fastrand::Rng;
use postern_protocol::frame::Inbox;

/// One direction of a link.
#[derive(Default)]
pub struct Pipe {
    bytes: VecDeque<u8>,
    /// Its reader learns this after the last byte.
    pub is_closed: bool,
    pub stalled_until_ms: u64,
}

impl Pipe {
    pub fn write(&mut self, bytes: &[u8]) {
        if !self.is_closed {
            self.bytes.extend(bytes);
        }
    }

    /// How many bytes arrive now: none, all, or any number between.
    pub fn arriving(&self, rng: &mut Rng, now_ms: u64) -> usize {
        match rng.u8(..8) {
            _ if now_ms < self.stalled_until_ms => 0,
            0 | 1 => 0,
            2 => rng.usize(..=self.bytes.len()),
            _ => self.bytes.len(),
        }
    }

    /// Moves at most `count` bytes, and says whether there were any.
    pub fn read(&mut self, count: usize, inbox: &mut Inbox) -> bool {
        let mut bytes = vec![0; count.min(self.bytes.len())];
        if bytes.is_empty() {
            return false;
        }
        self.bytes.read_exact(&mut bytes).expect("the bytes are there");
        inbox.absorb(&mut bytes);
        true
    }

    pub fn has_ended(&self, now_ms: u64) -> bool {
        self.is_closed && self.bytes.is_empty() && now_ms >= self.stalled_until_ms
    }

    /// Loses the end of what is on its way.
    pub fn cut(&mut self, rng: &mut Rng) {
        self.bytes.truncate(rng.usize(..=self.bytes.len()));
        self.is_closed = true;
    }
}

#[derive(Default)]
pub struct Wire {
    pub client: usize,
    pub in_process: bool,
    pub to_broker: Pipe,
    pub to_client: Pipe,
    /// The core has let go of it.
    pub is_hung_up: bool,
    /// Its client has ended, and all that it ever wrote is on its way or has arrived.
    pub has_last_words: bool,
}

pub type Link = Rc<RefCell<Wire>>;

impl Wire {
    pub fn link(client: usize, in_process: bool) -> Link {
        Rc::new(RefCell::new(Self { client, in_process, ..Self::default() }))
    }

    pub fn cut(&mut self, rng: &mut Rng) {
        self.to_broker.cut(rng);
        self.to_client.cut(rng);
        self.has_last_words = false;
    }

    /// One of the two directions.
    pub fn either(&mut self, rng: &mut Rng) -> &mut Pipe {
        if rng.bool() { &mut self.to_broker } else { &mut self.to_client }
    }
}
