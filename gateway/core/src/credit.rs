//! Credit for senders, which is where a full queue or disk makes them wait.

use postern_protocol::{Code, Destination, Event, Kind, Result};

use crate::peer::Handle;
use crate::queue::Queue;
use crate::temporary::vanished;
use crate::{Core, Effects, Right, WhenFull, names};

const GRANT_BYTES: u64 = 1 << 20;
/// Senders wait while the disk is this far behind them.
const UNSYNCED_BYTES: u64 = 16 << 20;
/// What a space that stores nothing may hold.
const MEMORY_SPACE_BYTES: u64 = 2 << 30;

pub struct CreditRequest {
    handle: Handle,
    request: u64,
    kind: Kind,
    name: String,
    pub deadline_ms: u64,
}

impl<E: Effects> Core<E> {
    /// Says why the disk takes no more messages, or that it does again.
    pub fn set_disk_full(&mut self, cause: Option<String>) {
        // A synced message takes a whole block, so the credit that is out could cost many times its size.
        if cause.is_some() && self.disk_full.is_none() {
            self.peers.keys_where(|_| true).into_iter().for_each(|peer| self.emit(peer, &Event::Revoke));
        }
        self.disk_full = cause;
        self.room_may_have_grown = true;
    }

    pub(crate) fn request_credit(
        &mut self,
        handle: Handle,
        request: u64,
        destination: Destination<'_>,
        wait_ms: u64,
    ) -> Result<()> {
        let options = names::check(destination, names::Use::Send)?;
        self.authorize(handle.peer, Right::Send, destination)?;
        let mut deadline_ms = self.now_ms.saturating_add(wait_ms);
        match destination.kind {
            Kind::Queue => _ = self.queue_to_use(handle.peer, destination, &options)?,
            Kind::Topic => self.check_topic(destination)?,
            // After a restart, its owner may be about to make it again.
            _ if self.temporary(destination).is_none() => deadline_ms = deadline_ms.min(self.restart_grace_ends_ms),
            _ => {}
        }
        let name = destination.bare_name().to_owned();
        self.try_credit(CreditRequest { handle, request, kind: destination.kind, name, deadline_ms });
        Ok(())
    }

    pub(crate) fn retry_credit(&mut self) {
        let is_due = |wanted: &CreditRequest| wanted.deadline_ms <= self.now_ms;
        if std::mem::take(&mut self.room_may_have_grown) || self.credit_requests.iter().any(is_due) {
            std::mem::take(&mut self.credit_requests).into_iter().for_each(|wanted| self.try_credit(wanted));
        }
    }

    fn try_credit(&mut self, wanted: CreditRequest) {
        let CreditRequest { handle, request, kind, .. } = wanted;
        if handle.link(&self.peers).is_none() {
            return;
        }
        let destination = Destination { kind, name: &wanted.name };
        match self.room(destination) {
            Ok(room_bytes) => {
                if let Some(temporary) = self.temporary(destination) {
                    temporary.senders.insert(handle.peer, handle);
                }
                // A part of what is left, so that several senders together overshoot by little.
                let bytes = (room_bytes / 8).clamp(1, GRANT_BYTES) as u32;
                self.emit_to(handle, &Event::Credit { request, bytes });
            }
            Err(error) => {
                let has_vanished = error.code != Code::Limit && self.now_ms >= self.restart_grace_ends_ms;
                if has_vanished || wanted.deadline_ms <= self.now_ms {
                    self.emit_to(handle, &Event::Refused { request, error });
                } else {
                    self.credit_requests.push(wanted);
                }
            }
        }
    }

    /// How much more the destination can take, or the limit that it has reached.
    fn room(&mut self, destination: Destination<'_>) -> Result<u64> {
        let queue = match destination.kind {
            Kind::Queue => self.queue_keys.get(destination.name).copied(),
            Kind::Topic => None,
            _ => self.temporary(destination).ok_or_else(|| vanished(destination))?.queue,
        };
        let full = |why: String| Err(Code::Limit.because(format!("{destination} cannot take more: {why}")));
        if let Some(cause) = &self.disk_full {
            return full(cause.clone());
        }
        if self.log.unsynced_bytes() > UNSYNCED_BYTES {
            return full("the disk is not keeping up".to_owned());
        }
        if !self.log.enabled && self.store.cached_bytes() > MEMORY_SPACE_BYTES {
            return full(format!("a broker that stores nothing holds at most {} GiB", MEMORY_SPACE_BYTES >> 30));
        }
        let fed = destination.kind.is_topic().then(|| self.topics.subscribers(destination)).into_iter().flatten();
        let limited =
            queue.into_iter().chain(fed).map(|key| &self.queues[key]).filter(|q| q.policy.when_full == WhenFull::Wait);
        let room = |queue: &Queue| queue.policy.max_size_bytes.saturating_sub(queue.bytes);
        match limited.min_by_key(|queue| room(queue)) {
            Some(queue) if room(queue) == 0 => {
                full(format!("{} is at its max-size of {} bytes", queue.title(), queue.policy.max_size_bytes))
            }
            tightest => Ok(tightest.map_or(u64::MAX, room)),
        }
    }
}
