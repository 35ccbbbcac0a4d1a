//! A broker: its users and its spaces.

use std::sync::Arc;
use std::time::Duration;

use postern_core::Statistics;
use postern_protocol::{Code, Error, Result, spelling};

use crate::space::Space;
use crate::{Config, Users};

pub struct Node {
    pub(crate) config: Config,
    pub(crate) users: Users,
    pub(crate) spaces: Vec<Arc<Space>>,
}

impl Node {
    /// Recovers every space from its folder under `config.data`, or with `is_stored` off makes them
    /// in memory. A folder that another broker holds is waited for this long, in case it is leaving.
    pub fn open(config: Config, is_stored: bool, lock_patience: Duration) -> Result<Arc<Self>> {
        let mut node = Self { users: Users::new(&config.users), spaces: Vec::new(), config };
        for space in &node.config.spaces {
            let folder = is_stored.then(|| node.config.data.join(&space.name));
            match Space::open(space.clone(), folder, lock_patience) {
                Ok(space) => node.spaces.push(space),
                Err(error) => {
                    node.stop();
                    return Err(error);
                }
            }
        }
        Ok(Arc::new(node))
    }

    pub(crate) fn space(&self, name: &str) -> Result<&Arc<Space>> {
        self.spaces.iter().find(|space| space.config.name == name).ok_or_else(|| {
            let names: Vec<_> = self.spaces.iter().map(|space| space.config.name.as_str()).collect();
            Code::Configuration
                .because(format!("the broker has no space '{name}'; {}", spelling::suggestion(name, &names)))
        })
    }

    pub fn statistics(&self, space: &str) -> Result<Vec<Statistics>> {
        Ok(self.space(space)?.statistics())
    }

    /// Why each space that has stopped by itself did.
    pub fn failures(&self) -> Vec<Error> {
        self.spaces.iter().filter_map(|space| space.failure().cloned()).collect()
    }

    /// Whether no space is left to serve.
    pub fn has_failed(&self) -> bool {
        self.failures().len() == self.spaces.len()
    }

    /// Ends every link, syncs, joins the spaces' threads and releases their folders.
    pub fn stop(&self) {
        self.spaces.iter().for_each(|space| space.stop());
    }
}
