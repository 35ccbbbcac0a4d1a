//! Which consumer each `JMSXGroupID` of a queue stays with.

use rustc_hash::FxHashMap;

use crate::consumer::ConsumerKey;
use crate::queue::QueueKey;
use crate::{Core, Effects};

#[derive(Default)]
pub struct Groups {
    /// Set by the queue's first grouped message.
    pub in_use: bool,
    /// A group has been freed, so messages that consumers passed over may be theirs after all.
    pub freed: bool,
    owners: FxHashMap<u16, Group>,
}

struct Group {
    owner: ConsumerKey,
    unsettled: u32,
    /// Whether the owner's application has seen any of it. Until then it may move.
    started: bool,
}

impl Groups {
    pub fn owner(&self, group: u16) -> Option<ConsumerKey> {
        self.owners.get(&group).map(|group| group.owner)
    }

    /// Notes a delivery, and says whether the group is this consumer's.
    pub fn deliver(&mut self, group: u16, consumer: ConsumerKey) -> bool {
        let group = self.owners.entry(group).or_insert(Group { owner: consumer, unsettled: 0, started: false });
        group.unsettled += u32::from(group.owner == consumer);
        group.owner == consumer
    }

    /// A group moves only once its owner holds none of it, which is what keeps its order.
    pub fn settle(&mut self, id: u16, was_seen: bool, owner_can_go_on: bool) {
        let Some(group) = self.owners.get_mut(&id) else { return };
        group.unsettled -= 1;
        group.started |= was_seen;
        if group.unsettled == 0 && !(group.started && owner_can_go_on) {
            self.owners.remove(&id);
            self.freed = true;
        }
    }

    pub fn detach(&mut self, consumer: ConsumerKey) {
        let before = self.owners.len();
        self.owners.retain(|_, group| group.owner != consumer || group.unsettled > 0);
        self.freed |= self.owners.len() < before;
    }
}

impl<E: Effects> Core<E> {
    /// From now on no consumer of the queue can take just any message.
    pub(crate) fn start_grouping(&mut self, key: QueueKey) {
        if !std::mem::replace(&mut self.queues[key].groups.in_use, true) {
            for consumer in self.queues[key].consumers.clone() {
                self.filter(consumer);
            }
        }
    }
}
