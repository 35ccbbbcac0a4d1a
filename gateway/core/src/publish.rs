//! A message's way in: routed when it arrives, journaled if need be, and put in line once it is safe.

use std::sync::Arc;

use postern_protocol::{Code, Event, Kind, Message, Result, SessionId, Tag, Value, limits};
use smallvec::SmallVec;

use crate::backlog::Entry;
use crate::input::Incoming;
use crate::log::Action;
use crate::peer::{Handle, PeerKey};
use crate::queue::QueueKey;
use crate::store::{Form, Holder, Slot, Stored, hash};
use crate::temporary::vanished;
use crate::{Core, Effects, Right, dedup, names};

pub type Targets = SmallVec<[QueueKey; 8]>;

/// A message on its way into queues. It holds a reference to the message and to each queue.
pub struct Parcel {
    pub slot: Slot,
    pub targets: Targets,
}

/// The fields of `Command::Send`.
#[derive(Clone, Copy)]
pub struct Send {
    pub session: SessionId,
    pub transacted: bool,
    pub confirm: bool,
    pub chunks: u32,
}

impl<E: Effects> Core<E> {
    pub(crate) fn accept_chunk(
        &mut self,
        peer: PeerKey,
        session: SessionId,
        index: u32,
        bytes: Arc<[u8]>,
    ) -> Result<()> {
        if index == 0 {
            self.drop_upload(peer, session);
            self.check_sessions(peer)?;
        }
        let upload = self.peers[peer].uploads.entry(session).or_default();
        if upload.len() != index as usize
            || !(1..=limits::CHUNK_BYTES).contains(&bytes.len())
            || upload.len() >= limits::BODY_BYTES / limits::CHUNK_BYTES
        {
            return Err(Code::Protocol.because("a chunk is out of order, empty or too long"));
        }
        let id = Tag(self.log.sequence());
        upload.push(self.store.insert(Stored::new(id, Form::Chunk, bytes.len() as u32, Some(bytes))));
        Ok(())
    }

    pub(crate) fn drop_upload(&mut self, peer: PeerKey, session: SessionId) {
        self.peers[peer].uploads.remove(&session).into_iter().flatten().for_each(|chunk| self.store.release(chunk));
    }

    pub(crate) fn send(&mut self, handle: Handle, request: u64, send: Send, incoming: Result<Incoming<'_>>) {
        let peer = handle.peer;
        let outcome = incoming.and_then(|incoming| self.accept(peer, send, incoming));
        if !self.peers[peer].uploads.is_empty() {
            self.drop_upload(peer, send.session);
        }
        match outcome {
            Ok(()) if send.confirm => self.after(self.peers[peer].published_through, Action::Done(handle, request)),
            Ok(()) => {}
            Err(error) if send.confirm => self.refuse(handle, request, error),
            Err(error) if send.transacted => self.fail_transaction(peer, send.session, error),
            Err(error) => self.emit(peer, &Event::SendRefused { session: send.session, error }),
        }
    }

    fn accept(&mut self, peer: PeerKey, send: Send, incoming: Incoming<'_>) -> Result<()> {
        let Incoming { message, bytes, rank, time_to_live_ms, delay_ms, dedup_id, fingerprints } = incoming;
        let targets = self.route(peer, &message, send.confirm)?;
        if message.is_persistent() {
            let chunks = self.peers[peer].uploads.get(&send.session).into_iter().flatten().map(|it| &self.store[*it]);
            let unwritten: u64 = chunks.filter(|chunk| chunk.address == 0).map(|chunk| u64::from(chunk.length)).sum();
            self.effects.admit(bytes.len() as u64 + unwritten)?;
        }
        if send.transacted {
            self.open_transaction(peer, send.session)?;
        }
        let form = if send.transacted { Form::Staged } else { Form::Published };
        let mut stored = Stored::new(Tag::new(rank, self.log.sequence()), form, bytes.len() as u32, Some(bytes));
        (stored.fingerprints, stored.persistent) = (fingerprints, message.is_persistent());
        stored.expires_at_ms = time_to_live_ms.map_or(0, |ms| self.now_ms.saturating_add(ms).max(1));
        if delay_ms > 0 {
            // The clock is cut to milliseconds, and a message must never be early.
            stored.extras_mut().deliver_at_ms = self.now_ms.saturating_add(delay_ms).saturating_add(1);
        }
        self.note_last_values(&mut stored, &message, &targets);
        if send.chunks > 0 {
            let chunks =
                self.peers[peer].uploads.get_mut(&send.session).filter(|chunks| chunks.len() == send.chunks as usize);
            let extras = stored.extras_mut();
            extras.chunks =
                std::mem::take(chunks.ok_or_else(|| Code::Protocol.because("a message's chunks are missing"))?);
            extras.chunked_bytes = extras.chunks.iter().map(|chunk| self.store[*chunk].length).sum();
        }

        let parcel = Parcel { slot: self.store.insert(stored), targets };
        let is_journaled = self.address_parcel(&parcel);
        if send.transacted {
            if is_journaled {
                self.write_slot(parcel.slot);
            }
            self.stage(peer, send.session, parcel, dedup_id);
            return Ok(());
        }
        // The id, the request's number and the message go into one append.
        if dedup_id.is_some_and(|id| self.is_repeat(id)) {
            // The first may not be safe yet.
            self.peers[peer].published_through = self.log.position();
            self.drop_parcel(parcel);
            return Ok(());
        }
        if is_journaled {
            self.record_progress(peer);
            self.prepare_horizons(&parcel);
            self.write_slot(parcel.slot);
            self.peers[peer].published_through = self.log.position();
        }
        self.publish_in_order(peer, parcel);
        Ok(())
    }

    /// Even a message that needs no sync waits for the connection's earlier ones.
    pub(crate) fn publish_in_order(&mut self, peer: PeerKey, parcel: Parcel) {
        let published_through = &mut self.peers[peer].published_through;
        if !self.log.is_synced(*published_through) {
            *published_through = self.log.position();
        }
        self.after(self.peers[peer].published_through, Action::Publish(parcel));
    }

    fn route(&mut self, peer: PeerKey, message: &Message<'_>, is_awaited: bool) -> Result<Targets> {
        let destination = message.destination;
        self.authorize(peer, Right::Send, destination)?;
        let queue = match destination.kind {
            Kind::Queue => match self.queue_keys.get(destination.bare_name()) {
                Some(key) => Some(*key),
                None => Some(self.queue_to_use(peer, destination, &names::check(destination, names::Use::Send)?)?),
            },
            Kind::Topic => None,
            _ => match self.temporary(destination) {
                Some(temporary) => temporary.queue,
                None if is_awaited => return Err(vanished(destination)),
                // As if it had come just before the deletion. A refusal would fail some other send.
                None => return Ok(Targets::new()),
            },
        };
        Ok(queue.map_or_else(|| self.fan_out(peer, message), |queue| Targets::from_slice(&[queue])))
    }

    fn note_last_values(&self, stored: &mut Stored, message: &Message<'_>, targets: &Targets) {
        for key in targets.iter().filter_map(|target| self.queues[*target].last_value_key()) {
            let value = message.property(key.as_bytes());
            if value != Value::Null {
                let mut encoded = Vec::new();
                value.as_integer().map_or(value, Value::Long).encode(&mut encoded);
                let last_value = (hash(key.as_bytes()), dedup::digest(&[&encoded]));
                if !stored.extras_mut().last_values.contains(&last_value) {
                    stored.extras_mut().last_values.push(last_value);
                }
            }
        }
    }

    /// Charges a parcel to its queues. Says whether the journal must hold it, and if so, sees to it
    /// that the journal has all that its record will name.
    pub(crate) fn address_parcel(&mut self, parcel: &Parcel) -> bool {
        let (weight, persistent) = (self.store[parcel.slot].weight(), self.store[parcel.slot].persistent);
        for &key in &parcel.targets {
            let queue = &mut self.queues[key];
            queue.references += 1;
            queue.bytes += weight;
            self.store.retain(parcel.slot);
            if persistent && queue.durable {
                self.ensure_recorded(key);
                self.store[parcel.slot].add_holder(Holder::new(key));
            }
        }
        let is_journaled = self.store[parcel.slot].has_holders();
        if is_journaled {
            self.write_chunks(parcel.slot);
        }
        is_journaled
    }

    pub(crate) fn prepare_horizons(&mut self, parcel: &Parcel) {
        for &key in &parcel.targets {
            if self.queues[key].durable {
                self.prepare_horizon(key, self.store[parcel.slot].tag);
            }
        }
    }

    pub(crate) fn publish(&mut self, Parcel { slot, targets }: Parcel) {
        let (tag, deliver_at_ms) = (self.store[slot].tag, self.store[slot].deliver_at_ms());
        for key in targets {
            self.enqueue(key, tag, Entry::new(slot), deliver_at_ms);
            self.shed(key);
            self.release_queue(key);
        }
        self.store.release(slot);
    }

    /// Forgets a parcel that the journal has not committed.
    pub(crate) fn drop_parcel(&mut self, Parcel { slot, targets }: Parcel) {
        for key in targets {
            self.store[slot].remove_holder(key);
            self.discard(key, Entry::new(slot));
            self.release_queue(key);
        }
        self.store.release(slot);
    }
}
