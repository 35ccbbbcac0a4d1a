//! A client's connection, which outlives any one link.

use std::collections::{BTreeSet, VecDeque};

use postern_protocol::{Code, ConsumerId, Destination, Error, Event, Result, SessionId, limits};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::consumer::ConsumerKey;
use crate::queue::QueueKey;
use crate::record::Record;
use crate::store::Slot;
use crate::table::Table;
use crate::transaction::Transaction;
use crate::turn::Timer;
use crate::{Core, Effects, Right};

pub type PeerKey = u32;

/// One link of one connection. It is dead once that link is, so a superseded link can do nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle {
    pub(crate) peer: PeerKey,
    pub(crate) epoch: u64,
}

impl Handle {
    pub(crate) fn link<L>(self, peers: &Table<Peer<L>>) -> Option<&L> {
        peers.get(self.peer).filter(|peer| peer.epoch == self.epoch)?.link.as_ref()
    }
}

/// A client that has logged in on a new link.
#[derive(Clone, Copy)]
pub struct Arrival<'a> {
    pub token: u128,
    pub attempt: u32,
    pub last_heard_ms: Option<u64>,
    /// The name that it proved, if the broker has users.
    pub user: Option<&'a str>,
    /// A client inside the broker's process has no link to lose.
    pub resumable: bool,
}

pub struct Peer<L> {
    /// Its name in the journal.
    pub id: u64,
    /// The segment that has its definition, or an earlier one. 0 until it is first needed there.
    pub recorded_in: u32,
    pub token: u128,
    pub user: Option<String>,
    pub resumable: bool,
    pub link: Option<L>,
    pub epoch: u64,
    pub attempt: u32,
    /// Whether its link has had `Welcome`, which no event may come before.
    pub is_welcomed: bool,
    /// From its new link until it says `Resumed`.
    pub is_resuming: bool,
    /// Why it may not resume, if another connection took its place.
    pub ousted: Option<Error>,
    /// When its next timer is, if it has one.
    pub wake_at_ms: Option<u64>,
    pub window_ends_ms: u64,

    /// The number of the request in hand, or else of the last one.
    pub processed: u64,
    pub safe_through: u64,
    /// Those that the client may not have heard.
    pub refusals: VecDeque<(u64, Error)>,
    /// Log positions: of all that it caused, of its messages, and of the definitions of its queues.
    pub wrote_through: u64,
    pub published_through: u64,
    pub defined_through: u64,

    pub client_id: Option<String>,
    pub consumers: FxHashMap<ConsumerId, ConsumerKey>,
    /// Durable queues of which it closed the last consumer.
    pub left_queues: FxHashSet<QueueKey>,
    pub temporaries: BTreeSet<String>,
    pub transactions: FxHashMap<SessionId, Transaction>,
    /// The chunks of each session's next message.
    pub uploads: FxHashMap<SessionId, Vec<Slot>>,
}

impl<L> Peer<L> {
    pub fn new(id: u64, token: u128, user: Option<&str>, resumable: bool) -> Self {
        Self {
            id,
            recorded_in: 0,
            token,
            user: user.map(str::to_owned),
            resumable,
            link: None,
            epoch: 0,
            attempt: 0,
            is_welcomed: false,
            is_resuming: false,
            ousted: None,
            wake_at_ms: None,
            window_ends_ms: 0,
            processed: 0,
            safe_through: 0,
            refusals: VecDeque::new(),
            wrote_through: 0,
            published_through: 0,
            defined_through: 0,
            client_id: None,
            consumers: FxHashMap::default(),
            left_queues: FxHashSet::default(),
            temporaries: BTreeSet::new(),
            transactions: FxHashMap::default(),
            uploads: FxHashMap::default(),
        }
    }

    /// Whether its client is on a link, and knows what its consumers have.
    pub fn is_present(&self) -> bool {
        self.link.is_some() && !self.is_resuming
    }

    /// A list, for a caller that will change them.
    pub fn consumer_keys(&self) -> Vec<ConsumerKey> {
        self.consumers.values().copied().collect()
    }
}

impl<E: Effects> Core<E> {
    pub(crate) fn emit(&mut self, peer: PeerKey, event: &Event<'_>) {
        if let Peer { link: Some(link), is_welcomed: true, .. } = &self.peers[peer] {
            self.effects.emit(link, event, &[]);
        }
    }

    pub(crate) fn emit_to(&mut self, handle: Handle, event: &Event<'_>) {
        if let Some(link) = handle.link(&self.peers) {
            self.effects.emit(link, event, &[]);
        }
    }

    pub(crate) fn authorize(&self, peer: PeerKey, right: Right, destination: Destination<'_>) -> Result<()> {
        let link = self.peers[peer].link.as_ref().ok_or_else(|| Code::ConnectionLost.because("the link is gone"))?;
        self.effects.authorize(link, right, destination)
    }

    /// A client counts its sessions itself, so only a faulty one has work open in too many.
    pub(crate) fn check_sessions(&self, key: PeerKey) -> Result<()> {
        let peer = &self.peers[key];
        if peer.transactions.len().max(peer.uploads.len()) > limits::PER_CONNECTION {
            return Err(Code::Protocol.because("the connection has too many sessions"));
        }
        Ok(())
    }

    pub(crate) fn set_client_id(&mut self, key: PeerKey, id: &str) -> Result<()> {
        limits::check_name(id, "client id", Code::InvalidClientId)?;
        match &self.peers[key].client_id {
            Some(own) if own == id => return Ok(()),
            Some(own) => {
                return Err(Code::IllegalState.because(format!("the connection already has the client id '{own}'")));
            }
            None => {}
        }
        if let Some(&holder) = self.client_ids.get(id) {
            if self.peers[holder].link.is_some() || self.peers[holder].user != self.peers[key].user {
                return Err(
                    Code::InvalidClientId.because(format!("the client id '{id}' is in use by another connection"))
                );
            }
            // Most likely the same application, restarted. It should not wait for its own ghost.
            self.peers[holder].ousted = Some(
                Code::InvalidClientId
                    .because(format!("another connection took the client id '{id}' while this one was down")),
            );
            self.dismantle(holder);
        }
        self.client_ids.insert(id.to_owned(), key);
        self.peers[key].client_id = Some(id.to_owned());
        Ok(())
    }

    pub(crate) fn goodbye(&mut self, handle: Handle, request: u64) {
        if handle.link(&self.peers).is_some() {
            self.emit_to(handle, &Event::Done { request });
            self.forget(handle.peer);
        }
    }

    /// Finishes a connection for good, and tells it why.
    pub fn expel(&mut self, handle: Handle, error: Error) {
        if handle.link(&self.peers).is_some() {
            self.emit_to(handle, &Event::Farewell(error.clone()));
            self.disconnect(handle);
            if let Some(peer) = self.peers.get_mut(handle.peer) {
                peer.ousted = Some(error);
                self.dismantle(handle.peer);
            }
        }
    }

    /// Ends all that a connection has, but not the memory of what it did.
    pub(crate) fn dismantle(&mut self, key: PeerKey) {
        self.roll_back_all(key);
        self.peers[key].consumer_keys().into_iter().for_each(|consumer| self.abandon_consumer(consumer));
        std::mem::take(&mut self.peers[key].temporaries).iter().for_each(|name| self.remove_temporary(name));
        for queue in std::mem::take(&mut self.peers[key].left_queues) {
            if self.queues.get(queue).is_some() {
                self.clear_horizons(queue);
            }
        }
        if let Some(id) = self.peers[key].client_id.take() {
            self.client_ids.remove(&id);
        }
    }

    pub(crate) fn roll_back_all(&mut self, key: PeerKey) {
        let peer = &self.peers[key];
        let sessions: Vec<_> = peer.transactions.keys().chain(peer.uploads.keys()).copied().collect();
        sessions.into_iter().for_each(|session| self.roll_back(key, session));
    }

    pub(crate) fn forget(&mut self, key: PeerKey) {
        self.dismantle(key);
        let peer = self.peers.remove(key);
        self.peer_keys.remove(&peer.token);
        if let Some(at_ms) = peer.wake_at_ms {
            self.timers.remove(&(at_ms, Timer::Peer(key)));
        }
        if peer.recorded_in != 0 {
            self.log.add(&Record::DropPeer { id: peer.id });
        }
        peer.link.into_iter().for_each(|link| self.effects.hang_up(link));
    }
}
