//! The broker's end of a link, whatever carries it: the greeting, and then requests.

use std::sync::Arc;

use postern_core::{Arrival, Handle, Input};
use postern_protocol::{Error, Event, Hello, Result, frame, limits, take_preamble};

use crate::outlet::Outlet;
use crate::space::{Debt, Space};
use crate::{Identity, Node, Rights};

/// The most requests that one turn takes, so that others get the core's lock in between.
const TURN_REQUESTS: usize = 256;

/// The greeting at the start of `bytes`, which it is taken off, once all of it is there.
pub fn take_hello<'a>(bytes: &mut &'a [u8]) -> Result<Option<Hello<'a>>> {
    let mut rest = *bytes;
    if !take_preamble(&mut rest)? {
        return Ok(None);
    }
    let hello = frame::take(&mut rest, limits::GREETING_BYTES)?.map(|(hello, _)| hello);
    Ok(hello.inspect(|_| *bytes = rest))
}

/// Tells a client that never got in why.
pub fn turn_away(outlet: &Outlet, error: Error) {
    outlet.put(&Event::Farewell(error), &[]);
    outlet.close();
    outlet.flush();
}

/// A link that has logged in. Dropping it tells the core that the link is gone.
pub struct Port {
    pub space: Arc<Space>,
    handle: Handle,
}

impl Port {
    pub fn open(
        node: &Node,
        outlet: Arc<Outlet>,
        hello: &Hello<'_>,
        identity: &Identity,
        resumable: bool,
    ) -> Result<Self> {
        let space = node.space(hello.space)?.clone();
        outlet.rights.get_or_init(|| Rights::of(identity, &space.config.allow));
        let Hello { token, attempt, last_heard_ms, .. } = *hello;
        let arrival = Arrival { token, attempt, last_heard_ms, user: identity.name(), resumable };
        let mut handle = None;
        space.sync_soon(space.turn(|core| handle = Some(core.connect(outlet.clone(), arrival))));
        outlet.flush();
        let stopped = || postern_protocol::Code::Storage.because("the space has stopped");
        Ok(Self { handle: handle.ok_or_else(stopped)??, space })
    }

    /// Carries out every whole request in `bytes`, and takes them off.
    pub fn serve(&self, bytes: &mut &[u8]) -> Debt {
        let mut debt = Debt::default();
        let mut inputs = Vec::new();
        loop {
            let has_more = prepare(bytes, &mut inputs);
            if !inputs.is_empty() {
                debt = debt.max(self.space.turn(|core| inputs.drain(..).for_each(|it| core.apply(self.handle, it))));
            }
            match has_more {
                Ok(true) => {}
                Ok(false) => return debt,
                Err(fault) => {
                    tracing::warn!("a connection is ended: {fault}");
                    *bytes = &[];
                    return debt.max(self.space.turn(|core| core.expel(self.handle, fault)));
                }
            }
        }
    }
}

/// Decodes one turn's requests, and says whether there may be more.
fn prepare<'a>(bytes: &mut &'a [u8], inputs: &mut Vec<Input<'a>>) -> Result<bool> {
    while inputs.len() < TURN_REQUESTS {
        let Some((request, payload)) = frame::take(bytes, limits::FRAME_BYTES)? else { return Ok(false) };
        inputs.push(Input::new(request, payload));
    }
    Ok(true)
}

impl Drop for Port {
    fn drop(&mut self) {
        self.space.sync_soon(self.space.turn(|core| core.disconnect(self.handle)));
    }
}
