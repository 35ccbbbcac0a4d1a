//! Destinations that last as long as the connection that made them.

use postern_protocol::{Code, Destination, Error, Event, Kind, Result, limits, temporary_prefix};
use rustc_hash::FxHashMap;

use crate::peer::{Handle, PeerKey};
use crate::queue::{Queue, QueueKey};
use crate::{Core, Effects};

pub struct Temporary {
    owner: PeerKey,
    pub kind: Kind,
    /// Unless it is a topic.
    pub queue: Option<QueueKey>,
    /// Those that have credit for it, and so must hear when it goes.
    pub senders: FxHashMap<PeerKey, Handle>,
}

pub fn vanished(destination: Destination<'_>) -> Error {
    Code::InvalidDestination
        .because(format!("{destination} does not exist: it was deleted, or its connection has closed"))
}

impl<E: Effects> Core<E> {
    pub(crate) fn create_temporary(&mut self, owner: PeerKey, destination: Destination<'_>) -> Result<()> {
        let Destination { kind, name } = destination;
        if self.temporaries.contains_key(name) {
            return self.own_temporary(owner, destination).map(drop);
        }
        let number = name.strip_prefix(&temporary_prefix(self.peers[owner].token));
        if number.is_none_or(|number| number.parse::<u64>().is_err()) || name.len() > limits::NAME_BYTES {
            return Err(
                Code::InvalidDestination.because("the name of a temporary destination is not this connection's")
            );
        }
        limits::check_count(self.peers[owner].temporaries.len(), "temporary destinations")?;
        let queue = match kind {
            Kind::TemporaryQueue => {
                Some(self.queues.insert(Queue::new(0, name, self.settings.policy(name, false), false)))
            }
            Kind::TemporaryTopic => None,
            _ => return Err(Code::InvalidDestination.because(format!("{destination} is not temporary"))),
        };
        self.temporaries.insert(name.to_owned(), Temporary { owner, kind, queue, senders: FxHashMap::default() });
        self.peers[owner].temporaries.insert(name.to_owned());
        Ok(())
    }

    pub(crate) fn temporary(&mut self, destination: Destination<'_>) -> Option<&mut Temporary> {
        self.temporaries.get_mut(destination.name).filter(|temporary| temporary.kind == destination.kind)
    }

    pub(crate) fn own_temporary(&mut self, peer: PeerKey, destination: Destination<'_>) -> Result<&mut Temporary> {
        let temporary = self.temporary(destination).ok_or_else(|| vanished(destination))?;
        if temporary.owner != peer {
            return Err(Code::InvalidDestination.because(format!("{destination} belongs to another connection")));
        }
        Ok(temporary)
    }

    pub(crate) fn delete_temporary(&mut self, peer: PeerKey, destination: Destination<'_>) -> Result<()> {
        if self.temporary(destination).is_none() {
            return Ok(());
        }
        let in_use = match self.own_temporary(peer, destination)?.queue {
            Some(queue) => self.queues[queue].open_consumers > 0,
            None => self.topics.subscribers(destination).next().is_some(),
        };
        if in_use {
            return Err(Code::InUse.because(format!("{destination} cannot be deleted while it has a consumer")));
        }
        self.peers[peer].temporaries.remove(destination.name);
        self.remove_temporary(destination.name);
        Ok(())
    }

    pub(crate) fn remove_temporary(&mut self, name: &str) {
        let Some(Temporary { kind, queue, senders, .. }) = self.temporaries.remove(name) else { return };
        queue.into_iter().for_each(|queue| self.delete_queue(queue));
        senders.into_values().for_each(|sender| self.emit_to(sender, &Event::Gone(Destination { kind, name })));
    }
}
