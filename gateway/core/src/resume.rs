//! Links coming and going, and what lets a connection go on from where its last one broke.
//!
//! A broken link and a restarted broker leave the same state: a peer with no link, the number of
//! the last request that took effect, and consumers that are away. The client rebuilds the rest.

use postern_protocol::{Code, Error, Event, Result, Welcome};

use crate::consumer::{ConsumerKey, Presence};
use crate::log::Action;
use crate::peer::{Arrival, Handle, Peer, PeerKey};
use crate::record::Record;
use crate::turn::Timer;
use crate::{Core, Effects};

/// A client that hears its refusals says so with each heartbeat, and never has nearly this many.
const MOST_REFUSALS: usize = 100_000;

impl<E: Effects> Core<E> {
    /// Starts or resumes a connection. Its first event will be `Welcome`.
    pub fn connect(&mut self, link: E::Link, arrival: Arrival<'_>) -> Result<Handle> {
        if let Some(error) = &self.stopped {
            return Err(error.clone());
        }
        let known = self.peer_keys.get(&arrival.token).copied();
        let key = match known {
            Some(key) => self.supersede(key, arrival)?,
            None => {
                // Had it been forgotten, nothing could tell which of its sends were stored.
                let window_ms = self.settings.resume_window_ms;
                if arrival.last_heard_ms.is_some_and(|heard_ms| heard_ms.saturating_add(window_ms) <= self.now_ms) {
                    return Err(Code::ConnectionLost.because(format!(
                        "the connection was down for longer than the resume window of {window_ms} ms"
                    )));
                }
                let key =
                    self.peers.insert(Peer::new(self.log.sequence(), arrival.token, arrival.user, arrival.resumable));
                self.peer_keys.insert(arrival.token, key);
                key
            }
        };
        let peer = &mut self.peers[key];
        (peer.link, peer.epoch, peer.attempt) = (Some(link), self.log.sequence(), arrival.attempt);
        (peer.is_welcomed, peer.is_resuming) = (false, arrival.last_heard_ms.is_some());
        let handle = Handle { peer: key, epoch: peer.epoch };
        self.after(if known.is_some() { self.log.position() } else { 0 }, Action::Welcome(handle));
        Ok(handle)
    }

    fn supersede(&mut self, key: PeerKey, arrival: Arrival<'_>) -> Result<PeerKey> {
        let peer = &self.peers[key];
        if peer.user.as_deref() != arrival.user || !peer.resumable {
            return Err(Code::Security.because("the connection to resume belongs to another user"));
        }
        if let Some(error) = &peer.ousted {
            return Err(error.clone());
        }
        if arrival.attempt <= peer.attempt {
            return Err(Code::ConnectionLost.because("a newer link of this connection has superseded this one"));
        }
        self.disconnect(Handle { peer: key, epoch: peer.epoch });
        Ok(key)
    }

    pub(crate) fn welcome(&mut self, handle: Handle) {
        let Some(peer) = self.peers.get_mut(handle.peer).filter(|peer| peer.epoch == handle.epoch) else { return };
        peer.is_welcomed = true;
        let welcome = Welcome {
            store: self.facts.id,
            now_ms: self.now_ms,
            resume_window_ms: self.settings.resume_window_ms,
            processed: peer.processed,
            refusals: peer.refusals.iter().cloned().collect(),
        };
        self.emit_to(handle, &Event::Welcome(welcome));
    }

    /// Notes that a link has ended without `Close`.
    pub fn disconnect(&mut self, handle: Handle) {
        let key = handle.peer;
        if handle.link(&self.peers).is_none() {
            return;
        }
        if !self.peers[key].resumable {
            return self.forget(key);
        }
        self.peers[key].link.take().into_iter().for_each(|link| self.effects.hang_up(link));
        self.roll_back_all(key);
        for consumer in self.peers[key].consumer_keys() {
            self.end_credit(consumer);
            self.consumers[consumer].probes.clear();
            let queue = &self.queues[self.consumers[consumer].queue];
            let has_link = |other: &ConsumerKey| self.peers[self.consumers[*other].peer].link.is_some();
            // Whoever comes next must not overtake what this one has. Others that are here already go on.
            if !self.consumers[consumer].unacknowledged.is_empty() && !queue.consumers.iter().any(has_link) {
                self.pause(consumer);
            }
        }
        self.start_absence(key);
    }

    pub(crate) fn start_absence(&mut self, key: PeerKey) {
        self.peers[key].window_ends_ms = self.now_ms + self.settings.resume_window_ms;
        self.wake_peer_at(key, self.now_ms + self.settings.resume_grace_ms.min(self.settings.resume_window_ms));
    }

    fn wake_peer_at(&mut self, key: PeerKey, at_ms: u64) {
        if let Some(planned_ms) = self.peers[key].wake_at_ms.replace(at_ms) {
            self.timers.remove(&(planned_ms, Timer::Peer(key)));
        }
        self.timers.insert((at_ms, Timer::Peer(key)));
    }

    /// The grace, or the whole resume window, has passed.
    pub(crate) fn wake_peer(&mut self, key: PeerKey) {
        let peer = &mut self.peers[key];
        peer.wake_at_ms = None;
        let (is_absent, window_ends_ms) = (peer.link.is_none(), peer.window_ends_ms);
        if is_absent && window_ends_ms <= self.now_ms {
            return self.forget(key);
        }
        for consumer in peer.consumer_keys() {
            self.unpause(consumer);
            if is_absent {
                if self.consumers[consumer].presence == Presence::Attached {
                    self.detach(consumer, Presence::Away);
                }
                self.lose_deliveries(consumer);
            }
        }
        if is_absent {
            self.wake_peer_at(key, window_ends_ms);
        }
    }

    pub(crate) fn finish_resume(&mut self, key: PeerKey) {
        self.peers[key].is_resuming = false;
        for consumer in self.peers[key].consumer_keys() {
            self.unpause(consumer);
            self.consumers[consumer].lost.retain(|_, is_held| *is_held);
            if self.consumers[consumer].presence == Presence::Away {
                self.detach(consumer, Presence::Closed);
            }
            self.remove_if_finished(consumer);
        }
    }

    pub(crate) fn pause(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        self.queues[consumer.queue].pauses += u32::from(!std::mem::replace(&mut consumer.pauses_queue, true));
    }

    pub(crate) fn unpause(&mut self, key: ConsumerKey) {
        let consumer = &mut self.consumers[key];
        let queue = consumer.queue;
        if std::mem::take(&mut consumer.pauses_queue) {
            self.queues[queue].pauses -= 1;
            self.touch(queue);
        }
    }

    /// Refuses a request that a resumed client would otherwise take as done.
    pub(crate) fn refuse(&mut self, handle: Handle, request: u64, error: Error) {
        let peer = &mut self.peers[handle.peer];
        if peer.refusals.len() >= MOST_REFUSALS {
            return self.expel(
                handle,
                Code::Limit.because(format!("{MOST_REFUSALS} requests were refused; the last: {error}")),
            );
        }
        if peer.resumable && request != 0 {
            peer.refusals.push_back((request, error.clone()));
            if peer.recorded_in != 0 {
                self.log.add(&Record::Refusal { peer: peer.id, request, error: error.clone() });
            }
        }
        self.emit_to(handle, &Event::Refused { request, error });
    }

    /// Answers at once, however slow the disk is, and again when all that came before is safe.
    pub(crate) fn ping(&mut self, handle: Handle, oldest_open: u64) {
        let peer = &mut self.peers[handle.peer];
        peer.refusals.retain(|(request, _)| *request >= oldest_open);
        // Behind any answer that still waits, or the client would forget a request that is open.
        let position = peer.wrote_through.max(self.log.last_awaited());
        let (safe_through, processed) = (peer.safe_through, peer.processed);
        if !self.log.is_synced(position) {
            self.confirm_safe(handle, safe_through);
        }
        self.after(position, Action::Pong(handle, processed));
    }

    pub(crate) fn confirm_safe(&mut self, handle: Handle, request: u64) {
        if handle.link(&self.peers).is_some() {
            let safe_through = &mut self.peers[handle.peer].safe_through;
            *safe_through = request.max(*safe_through);
            let pong = Event::Pong { safe_through: *safe_through, now_ms: self.now_ms };
            self.emit_to(handle, &pong);
        }
    }

    /// Adds the number of the request in hand to the append that carries it out.
    pub(crate) fn record_progress(&mut self, key: PeerKey) {
        if self.ensure_peer_recorded(key) {
            self.log.add(&Record::Processed { peer: self.peers[key].id, request: self.peers[key].processed });
        }
    }

    /// Lets a restarted broker wait for this consumer, and apply its acknowledgements.
    pub(crate) fn record_consumer(&mut self, key: ConsumerKey) {
        let (peer, consumer, queue) = (self.consumers[key].peer, self.consumers[key].id, self.consumers[key].queue);
        if self.queues[queue].durable && self.ensure_peer_recorded(peer) {
            self.ensure_recorded(queue);
            self.log.add(&Record::Consumer { peer: self.peers[peer].id, consumer, queue: self.queues[queue].id });
            self.consumers[key].recorded_through = self.log.position();
        }
    }

    /// Says whether the journal keeps this connection at all.
    fn ensure_peer_recorded(&mut self, key: PeerKey) -> bool {
        let is_kept = self.log.enabled && self.peers[key].resumable;
        if is_kept && self.peers[key].recorded_in == 0 {
            self.record_peer(key);
        }
        is_kept
    }

    pub(crate) fn record_peer(&mut self, key: PeerKey) {
        let peer = &mut self.peers[key];
        peer.recorded_in = self.store.segments.newest();
        self.log.add(&Record::Peer { id: peer.id, token: peer.token, user: peer.user.as_deref() });
        for (request, error) in &peer.refusals {
            self.log.add(&Record::Refusal { peer: peer.id, request: *request, error: error.clone() });
        }
        self.log.add(&Record::Processed { peer: peer.id, request: peer.processed });
        for (&consumer, &key) in &peer.consumers {
            let queue = &self.queues[self.consumers[key].queue];
            if queue.durable {
                self.log.add(&Record::Consumer { peer: peer.id, consumer, queue: queue.id });
            }
        }
    }
}
