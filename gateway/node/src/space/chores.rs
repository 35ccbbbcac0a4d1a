//! The core's effects, noted under its lock and carried out after.

use std::cell::Cell;
use std::sync::Arc;

use postern_core::{Effects, Load, Receipt, Right};
use postern_journal::{Appender, Room};
use postern_protocol::{Code, Destination, Event, Result};
use smallvec::SmallVec;

use crate::outlet::Outlet;

#[derive(Default)]
pub struct Chores {
    /// None if the space stores nothing, is at rest, or has failed.
    pub appender: Option<Appender>,
    /// It is also the answer once the appender is gone, as the core's addresses must never go back.
    pub last_address: u64,
    /// As the janitor last found it.
    pub room: Option<Room>,
    /// What has been admitted beyond the room since the disk last had some.
    pub overdraft_bytes: Cell<u64>,
    /// What senders are told when there is no room.
    pub disk_full: String,
    /// Those that have something new to flush.
    pub touched: SmallVec<[Arc<Outlet>; 16]>,
    pub receipts: SmallVec<[[u8; 16]; 4]>,
    pub loads: Vec<Load>,
    pub drop_through: Option<u32>,
}

impl Chores {
    /// The last measure of the room, and what is left of it.
    #[inline]
    pub fn room_left(&self) -> Option<(&Room, i64)> {
        let room = self.room.as_ref()?;
        Some((room, self.appender.as_ref()?.room_bytes(room)))
    }
}

impl Effects for Chores {
    type Link = Arc<Outlet>;

    #[inline]
    fn emit(&mut self, link: &Arc<Outlet>, event: &Event<'_>, payload: &[u8]) {
        if link.put(event, payload) {
            self.touched.push(link.clone());
        }
    }

    fn hang_up(&mut self, link: Arc<Outlet>) {
        link.close();
        self.touched.push(link);
    }

    #[inline]
    fn authorize(&self, link: &Arc<Outlet>, right: Right, destination: Destination<'_>) -> Result<()> {
        link.authorize(right, destination)
    }

    #[inline]
    fn admit(&self, bytes: u64) -> Result<()> {
        let Some((room, left_bytes)) = self.room_left() else { return Ok(()) };
        // Half of a spare is for what was on its way when credit ended.
        if bytes as i64 <= left_bytes + room.segment_bytes as i64 / 2 {
            return Ok(());
        }
        // The room can also fall by a whole spare at once, when the reserve grows. That is no reason to refuse the
        // few messages that are on their way then.
        let overdraft_bytes = self.overdraft_bytes.get() + bytes;
        if bytes > 0
            && overdraft_bytes <= room.segment_bytes / 4
            && left_bytes + room.reserve_bytes as i64 > bytes as i64
        {
            self.overdraft_bytes.set(overdraft_bytes);
            return Ok(());
        }
        Err(Code::Limit.because(format!("a message of {bytes} bytes cannot be stored: {}", self.disk_full)))
    }

    fn append(&mut self, meta: &[u8], payload: Option<Arc<[u8]>>) -> u64 {
        if let Some(appender) = &mut self.appender {
            self.last_address = appender.append(meta, payload).0;
        }
        self.last_address
    }

    fn load(&mut self, load: Load) {
        self.loads.push(load);
    }

    fn drop_segments(&mut self, through: u32) {
        self.drop_through = Some(through);
    }

    fn receipt(&mut self, receipt: Receipt) {
        self.receipts.push(receipt.0);
    }

    fn warn(&mut self, text: String) {
        tracing::warn!("{text}");
    }
}
