//! Finding the next message that a consumer or browser may have.

use postern_protocol::{Message, Tag, Value};
use postern_selector::{Selector, Subject};
use smallvec::{SmallVec, smallvec};

use crate::backlog::{Entry, Needle};
use crate::consumer::ConsumerKey;
use crate::loading::read_ahead;
use crate::queue::QueueKey;
use crate::store::Stored;
use crate::{Core, Effects};

/// What to look for, and where.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub queue: QueueKey,
    pub from: Tag,
    pub through: Tag,
    pub selector: Option<&'a Selector>,
    /// Whose groups to skip: everyone's but this consumer's. A browser skips none.
    pub consumer: Option<ConsumerKey>,
}

pub enum Found {
    /// Its body is in memory.
    Message(Tag, Entry),
    Nothing,
    /// The search must go on from this message, whose body is not in memory.
    Unloaded(Tag, Entry),
    /// The search must go on from here in a later turn.
    OutOfTime(Tag),
}

/// Shows a message to a selector with the properties that the broker adds.
pub fn as_subject<T>(message: &Message<'_>, stored: &Stored, entry: Entry, look: impl FnOnce(&Subject<'_>) -> T) -> T {
    let mut added: SmallVec<[_; 3]> = smallvec![("JMSXDeliveryCount", Value::Int(entry.delivery_count().into()))];
    added.extend(stored.dead().into_iter().flat_map(|dead| dead.properties()));
    look(&Subject { message, added: &added })
}

/// Whether a message matches, or `None` if its body would have to be read first.
fn matches(selector: Option<&Selector>, stored: &Stored, entry: Entry) -> Option<bool> {
    let Some(selector) = selector else { return Some(true) };
    let message = Message::parse(stored.body()?);
    Some(message.is_ok_and(|message| as_subject(&message, stored, entry, |subject| selector.matches(subject))))
}

impl<E: Effects> Core<E> {
    pub(crate) fn seek(&mut self, search: Search<'_>) -> Found {
        let needle = search.selector.and_then(Needle::of);
        if let Some(needle) = needle {
            self.queues[search.queue].backlog.index_for(needle, &self.store);
        }
        let queue = &self.queues[search.queue];
        for (tag, entry) in queue.backlog.between(search.from, search.through, needle) {
            if !self.budget.spend() {
                return Found::OutOfTime(tag);
            }
            let stored = &self.store[entry.slot];
            let rival = queue
                .groups
                .owner(stored.fingerprints.group)
                .filter(|owner| search.consumer.is_some_and(|c| c != *owner));
            // A message that its group's owner would never select is anyone's.
            let is_rivals =
                rival.map_or(Some(false), |owner| matches(self.consumers[owner].selector.as_deref(), stored, entry));
            match is_rivals.and_then(|is_rivals| Some(!is_rivals && matches(search.selector, stored, entry)?)) {
                Some(false) => {}
                Some(true) if stored.body().is_some() => return Found::Message(tag, entry),
                _ => return Found::Unloaded(tag, entry),
            }
        }
        Found::Nothing
    }

    /// Starts to read the bodies that a search needs next.
    pub(crate) fn load_from(&mut self, queue: QueueKey, from: Tag, selector: Option<&Selector>) {
        let entries = self.queues[queue].backlog.between(from, Tag(u64::MAX), selector.and_then(Needle::of));
        self.load(read_ahead(&self.store, entries.map(|(_, entry)| entry.slot)));
    }
}
