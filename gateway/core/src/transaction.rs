//! Local transactions.
//!
//! A transaction's messages are journaled as they come, marked as staged. Its commit is one append
//! that publishes them and removes what it received, so it is atomic at any size.

use postern_protocol::{Code, ConsumerId, Error, Result, SessionId, Tag, limits};

use crate::consumer::ConsumerKey;
use crate::peer::PeerKey;
use crate::publish::Parcel;
use crate::record::Record;
use crate::settle::Fate;
use crate::store::Form;
use crate::{Core, Effects};

#[derive(Default)]
pub struct Transaction {
    /// Each with its dedup id.
    sent: Vec<(Parcel, Option<u128>)>,
    received: Vec<(ConsumerId, Tag)>,
    /// Why it can no longer commit.
    failure: Option<Error>,
}

impl<E: Effects> Core<E> {
    /// The session's transaction, if it can take one more message.
    pub(crate) fn open_transaction(&mut self, peer: PeerKey, session: SessionId) -> Result<&mut Transaction> {
        let transaction = self.peers[peer].transactions.entry(session).or_default();
        if transaction.sent.len() + transaction.received.len() >= limits::TRANSACTION_MESSAGES {
            let limit = limits::TRANSACTION_MESSAGES;
            return Err(Code::Limit.because(format!("a transaction may send and receive at most {limit} messages")));
        }
        Ok(transaction)
    }

    pub(crate) fn stage(&mut self, peer: PeerKey, session: SessionId, parcel: Parcel, dedup_id: Option<u128>) {
        self.peers[peer].transactions.entry(session).or_default().sent.push((parcel, dedup_id));
    }

    pub(crate) fn stage_acknowledgement(&mut self, key: ConsumerKey, session: SessionId, tag: Tag) {
        let (peer, consumer) = (self.consumers[key].peer, self.consumers[key].id);
        match self.open_transaction(peer, session) {
            Ok(transaction) => transaction.received.push((consumer, tag)),
            Err(error) => self.fail_transaction(peer, session, error),
        }
    }

    pub(crate) fn fail_transaction(&mut self, peer: PeerKey, session: SessionId, cause: Error) {
        self.peers[peer].transactions.entry(session).or_default().failure.get_or_insert(cause);
    }

    /// What the transaction received stays with its consumers, for the client to settle.
    pub(crate) fn roll_back(&mut self, peer: PeerKey, session: SessionId) {
        self.drop_upload(peer, session);
        let sent = self.peers[peer].transactions.remove(&session).into_iter().flat_map(|transaction| transaction.sent);
        sent.for_each(|(parcel, _)| self.drop_parcel(parcel));
    }

    pub(crate) fn commit(&mut self, peer: PeerKey, session: SessionId) -> Result<()> {
        if let Some(cause) = self.obstacle_to_commit(peer, session) {
            self.roll_back(peer, session);
            return Err(Code::RolledBack.because(format!("the transaction was rolled back: {cause}")));
        }
        let Some(Transaction { sent, received, .. }) = self.peers[peer].transactions.remove(&session) else {
            return Ok(());
        };
        let start = self.log.position();
        let mut parcels = Vec::with_capacity(sent.len());
        for (parcel, dedup_id) in sent {
            if dedup_id.is_some_and(|id| self.is_repeat(id)) {
                self.peers[peer].published_through = self.log.position();
                self.drop_parcel(parcel);
                continue;
            }
            // A new tag, so that transactions stand in line whole, in the order of their commits.
            let sequence = self.log.sequence();
            let stored = &mut self.store[parcel.slot];
            let staged = stored.tag;
            (stored.tag, stored.form) = (staged.with_sequence(sequence), Form::Published);
            if stored.has_holders() {
                self.log.add(&Record::Publish { staged, tag: stored.tag });
                self.prepare_horizons(&parcel);
            }
            parcels.push(parcel);
        }
        for (consumer, tag) in received {
            if let Some(&key) = self.peers[peer].consumers.get(&consumer) {
                self.settle_one(key, tag, Fate::Consumed);
                self.remove_if_finished(key);
            }
        }
        // Even if nothing else is journaled: after a crash, the client must not be told that this rolled back.
        self.record_progress(peer);
        if self.log.position() > start {
            self.peers[peer].published_through = self.log.position();
        }
        parcels.into_iter().for_each(|parcel| self.publish_in_order(peer, parcel));
        Ok(())
    }

    fn obstacle_to_commit(&self, peer: PeerKey, session: SessionId) -> Option<String> {
        let peer = &self.peers[peer];
        let transaction = peer.transactions.get(&session)?;
        let is_held = |(consumer, tag): &(ConsumerId, Tag)| {
            peer.consumers.get(consumer).is_some_and(|key| self.consumers[*key].unacknowledged.contains_key(tag))
        };
        match &transaction.failure {
            Some(cause) => Some(cause.text.clone()),
            None if transaction.received.iter().all(is_held) => None,
            None => {
                Some("a message that it received went to another consumer while the connection was down".to_owned())
            }
        }
    }
}
