//! The state of a space, and one turn of work on it.

use std::collections::{BTreeSet, HashMap, VecDeque};

use postern_protocol::{Code, Command, Error, Event, Result};
use rustc_hash::FxHashMap;

use crate::browse::PageRequest;
use crate::consumer::{Consumer, ConsumerKey, Presence};
use crate::credit::CreditRequest;
use crate::dedup::DedupIds;
use crate::input::{Input, Prepared};
use crate::log::{Action, Log};
use crate::peer::{Handle, Peer, PeerKey};
use crate::publish::Send;
use crate::queue::{Queue, QueueKey};
use crate::store::Store;
use crate::subscription::SubscriptionName;
use crate::table::Table;
use crate::temporary::Temporary;
use crate::topics::Topics;
use crate::{Effects, Settings, StoreFacts};

/// How many messages one turn may look at, so that a deep scan does not hold the lock for long.
const TURN_MESSAGES: u32 = 16_384;

/// One space: its destinations, connections and messages.
///
/// [`Recovery`](crate::Recovery) makes one. From then on its owner works in turns:
///
/// 1. [`Self::begin_turn`] with the time;
/// 2. any of [`Self::connect`], [`Self::apply`], [`Self::disconnect`], [`Self::loaded`] and
///    [`Self::synced`], any number of times;
/// 3. [`Self::end_turn`], which is when messages are dispatched.
///
/// After a turn it syncs the journal if there is a [`Self::wanted_sync`], starting with [`Self::begin_sync`],
/// and takes another turn no later than [`Self::next_deadline_ms`].
pub struct Core<E: Effects> {
    pub effects: E,
    pub(crate) settings: Settings,
    pub(crate) facts: StoreFacts,
    pub(crate) now_ms: u64,
    pub(crate) budget: Budget,
    pub(crate) log: Log,
    pub(crate) store: Store,

    pub(crate) peers: Table<Peer<E::Link>>,
    pub(crate) peer_keys: HashMap<u128, PeerKey>,
    pub(crate) client_ids: FxHashMap<String, PeerKey>,
    pub(crate) consumers: Table<Consumer>,
    pub(crate) queues: Table<Queue>,
    pub(crate) queue_keys: FxHashMap<String, QueueKey>,
    pub(crate) subscription_keys: FxHashMap<SubscriptionName, QueueKey>,
    pub(crate) temporaries: FxHashMap<String, Temporary>,
    pub(crate) topics: Topics,
    pub(crate) dedup_ids: DedupIds,

    pub(crate) timers: BTreeSet<(u64, Timer)>,
    pub(crate) dirty_queues: VecDeque<QueueKey>,
    /// Those that wait for a sync or a read.
    pub(crate) stalled_queues: Vec<QueueKey>,
    pub(crate) streaming: Vec<ConsumerKey>,
    pub(crate) page_requests: Vec<PageRequest>,
    pub(crate) credit_requests: Vec<CreditRequest>,
    pub(crate) room_may_have_grown: bool,
    /// How far compaction is through the slots of the oldest segment.
    pub(crate) copied_slots: usize,
    pub(crate) restart_grace_ends_ms: u64,
    pub(crate) disk_full: Option<String>,
    /// What the last read that failed said.
    pub(crate) damage: Option<String>,
    pub(crate) stopped: Option<Error>,
    /// Empty between uses. It saves an allocation for each message.
    pub(crate) scratch_keys: Vec<u32>,
}

/// A consumer's or queue's key may be stale by the time that it fires, which only costs a look.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Timer {
    Queue(QueueKey),
    Consumer(ConsumerKey),
    Peer(PeerKey),
}

pub struct Budget(u32);

impl Budget {
    pub fn spend(&mut self) -> bool {
        self.0.checked_sub(1).map(|left| self.0 = left).is_some()
    }
}

/// When a request is answered with `Done`.
enum Answer {
    /// Its handler answers, or it has no answer.
    Elsewhere,
    /// Once the definitions of the connection's queues are safe.
    Soon,
    /// Once all that the connection did is safe.
    WhenSafe,
    AndForget,
}

impl<E: Effects> Core<E> {
    pub(crate) fn new(effects: E, settings: Settings, facts: StoreFacts, store: Store, now_ms: u64) -> Self {
        Self {
            effects,
            settings,
            facts,
            now_ms,
            budget: Budget(TURN_MESSAGES),
            log: Log::default(),
            store,
            peers: Table::default(),
            peer_keys: HashMap::new(),
            client_ids: FxHashMap::default(),
            consumers: Table::default(),
            queues: Table::default(),
            queue_keys: FxHashMap::default(),
            subscription_keys: FxHashMap::default(),
            temporaries: FxHashMap::default(),
            topics: Topics::default(),
            dedup_ids: DedupIds::default(),
            timers: BTreeSet::new(),
            dirty_queues: VecDeque::new(),
            stalled_queues: Vec::new(),
            streaming: Vec::new(),
            page_requests: Vec::new(),
            credit_requests: Vec::new(),
            room_may_have_grown: false,
            copied_slots: 0,
            restart_grace_ends_ms: 0,
            disk_full: None,
            damage: None,
            stopped: None,
            scratch_keys: Vec::new(),
        }
    }

    pub fn begin_turn(&mut self, now_ms: u64) {
        self.now_ms = self.now_ms.max(now_ms);
        self.budget = Budget(TURN_MESSAGES);
    }

    pub fn apply(&mut self, handle: Handle, input: Input<'_>) {
        if handle.link(&self.peers).is_none() {
            return;
        }
        let (request, start) = (input.request.number, self.log.position());
        let processed = &mut self.peers[handle.peer].processed;
        *processed = request.max(*processed);
        let outcome = self.carry_out(handle, input);
        let Some(peer) = self.peers.get_mut(handle.peer) else { return };
        if self.log.position() > start {
            peer.wrote_through = self.log.position();
        }
        let (defined, safe) = (peer.defined_through, peer.wrote_through.max(peer.published_through));
        match outcome {
            Ok(Answer::Elsewhere) => {}
            Ok(Answer::Soon) => self.after(defined, Action::Done(handle, request)),
            Ok(Answer::WhenSafe) => self.after(safe, Action::Done(handle, request)),
            Ok(Answer::AndForget) => self.after(safe, Action::Goodbye(handle, request)),
            Err(error) if error.code == Code::Protocol => self.expel(handle, error),
            Err(error) => self.refuse(handle, request, error),
        }
    }

    fn carry_out(&mut self, handle: Handle, Input { request, payload, prepared }: Input<'_>) -> Result<Answer> {
        let (peer, number) = (handle.peer, request.number);
        let key_of = |core: &Self, consumer| core.peers[peer].consumers.get(&consumer).copied();
        match (request.command, prepared) {
            (Command::Send { session, transacted, confirm, chunks }, Prepared::Message(incoming)) => {
                self.check_sessions(peer)?;
                self.send(handle, number, Send { session, transacted, confirm, chunks }, incoming);
            }
            (Command::Chunk { session, index }, Prepared::Chunk(bytes)) => {
                self.accept_chunk(peer, session, index, bytes)?
            }
            (Command::Settle { consumer, outcome }, _) => {
                match (self.check_sessions(peer).map(|()| key_of(self, consumer))?, outcome) {
                    (Some(key), _) => self.settle(key, outcome, payload),
                    (None, postern_protocol::Outcome::AcknowledgeIn(session)) => {
                        self.fail_transaction(
                            peer,
                            session,
                            Code::RolledBack.because("the broker no longer holds what it received"),
                        );
                    }
                    (None, _) => {}
                }
            }
            (Command::Flow { consumer, taken_bytes, limit_bytes, waiting }, _) => {
                key_of(self, consumer).into_iter().for_each(|key| self.flow(key, taken_bytes, limit_bytes, waiting));
            }
            (Command::Credit { destination, wait_ms }, _) => {
                self.request_credit(handle, number, destination, wait_ms)?
            }
            (Command::Commit { session }, _) => return self.commit(peer, session).map(|()| Answer::WhenSafe),
            (Command::Rollback { session }, _) => self.roll_back(peer, session),
            (Command::Sync, _) => return Ok(Answer::WhenSafe),
            (Command::OpenConsumer { consumer, source }, Prepared::Selector(selector)) => {
                return self.open_consumer(peer, consumer, source, selector?).map(|()| Answer::Soon);
            }
            (Command::Probe { consumer }, _) => match key_of(self, consumer) {
                Some(key) if self.consumers[key].presence == Presence::Attached => self.probe(key, number),
                _ => return Ok(Answer::Soon),
            },
            (Command::Suspend { consumer, received_bytes }, _) => {
                key_of(self, consumer).into_iter().for_each(|key| self.suspend(key, received_bytes));
                self.emit(peer, &Event::Suspended { consumer });
            }
            (Command::CloseConsumer { consumer, received_bytes }, _) => {
                if let Some(key) = key_of(self, consumer) {
                    self.suspend(key, received_bytes);
                    self.detach(key, Presence::Closed);
                    if !self.peers[peer].is_resuming {
                        self.remove_if_finished(key);
                    }
                }
            }
            (Command::Unsubscribe { name }, _) => return self.unsubscribe(peer, name).map(|()| Answer::WhenSafe),
            (Command::Browse { queue, cursor, .. }, Prepared::Selector(selector)) => {
                self.browse(handle, number, queue, selector?, cursor)?
            }
            (Command::CreateTemporary(destination), _) => {
                return self.create_temporary(peer, destination).map(|()| Answer::Soon);
            }
            (Command::DeleteTemporary(destination), _) => {
                return self.delete_temporary(peer, destination).map(|()| Answer::Soon);
            }
            (Command::SetClientId(id), _) => return self.set_client_id(peer, id).map(|()| Answer::Soon),
            (Command::Directory, _) => {
                self.emit(peer, &Event::Directory { request: number, names: self.settings.served_names.clone() })
            }
            (Command::Ping { oldest_open }, _) => self.ping(handle, oldest_open),
            (Command::Resumed, _) => self.finish_resume(peer),
            (Command::Close, _) => {
                self.dismantle(peer);
                return Ok(Answer::AndForget);
            }
            (command, _) => return Err(Code::Internal.because(format!("{command:?} was not prepared"))),
        }
        Ok(Answer::Elsewhere)
    }

    pub fn end_turn(&mut self) {
        if self.stopped.is_some() {
            return;
        }
        self.fire_timers();
        if !self.page_requests.is_empty() {
            self.serve_pages();
        }
        loop {
            if !self.streaming.is_empty() {
                self.stream_chunks();
            }
            let Some(key) = self.dirty_queues.pop_front() else { break };
            let Some(queue) = self.queues.get_mut(key) else { continue };
            queue.is_dirty = false;
            if !self.dispatch(key) {
                self.touch(key);
                break;
            }
        }
        self.retry_credit();
        if self.log.enabled {
            self.compact();
            self.trim_cache();
            self.seal();
            self.pace_lazy_records();
        }
        self.store.shrink();
    }

    fn fire_timers(&mut self) {
        while let Some(&(at_ms, timer)) = self.timers.first()
            && at_ms <= self.now_ms
        {
            self.timers.pop_first();
            match timer {
                Timer::Queue(key) => {
                    self.queues[key].wake_at_ms = None;
                    self.touch(key);
                    self.balance(key);
                }
                Timer::Consumer(key) if self.consumers.get(key).is_some() => self.offer_turn(key),
                Timer::Consumer(_) => {}
                Timer::Peer(key) => self.wake_peer(key),
            }
        }
    }

    pub(crate) fn wake_consumer_at(&mut self, key: ConsumerKey, at_ms: u64) {
        self.timers.insert((at_ms, Timer::Consumer(key)));
    }

    pub(crate) fn retry_stalled(&mut self) {
        while let Some(key) = self.stalled_queues.pop() {
            if let Some(queue) = self.queues.get_mut(key) {
                queue.is_stalled = false;
                self.touch(key);
            }
        }
    }

    /// When the next turn is due even if nothing arrives.
    pub fn next_deadline_ms(&self) -> Option<u64> {
        let unfinished = (!self.dirty_queues.is_empty()).then_some(self.now_ms);
        let timer = self.timers.first().map(|(at_ms, _)| *at_ms);
        let credit = self.credit_requests.iter().map(|wanted| wanted.deadline_ms);
        let all = [unfinished, timer, self.log.lazy_deadline_ms].into_iter().flatten().chain(credit);
        all.min().filter(|_| self.stopped.is_none())
    }

    /// Ends every link and takes no more. One last sync then leaves an exact record of what
    /// consumers had, and their connections can resume when the space is next opened.
    pub fn stop(&mut self, cause: Error) {
        if self.stopped.is_some() {
            return;
        }
        for key in self.peers.keys_where(|_| true) {
            self.disconnect(Handle { peer: key, epoch: self.peers[key].epoch });
        }
        for key in self.consumers.keys_where(|_| true) {
            self.detach(key, Presence::Closed);
            self.lose_deliveries(key);
        }
        self.queues.keys_where(|_| true).into_iter().for_each(|key| self.clear_horizons(key));
        self.log.hurry();
        self.stopped = Some(cause);
    }

    /// Stops after the journal has failed, or a turn has panicked, and so touches as little as it can.
    /// Nothing more is confirmed or delivered.
    pub fn fail(&mut self, cause: &Error) {
        self.stopped = Some(cause.clone());
        for key in self.peers.keys_where(|_| true) {
            if !self.peers[key].resumable {
                self.emit(key, &Event::Farewell(cause.clone()));
            }
            self.peers[key].link.take().into_iter().for_each(|link| self.effects.hang_up(link));
        }
    }
}
