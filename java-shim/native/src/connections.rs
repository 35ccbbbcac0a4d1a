//! The open connections, by the ids that Java holds. An id is checked, so a stale one harms nothing.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use dashmap::DashMap;
use postern_client::{Connection, Url};
use postern_protocol::{Code, Result};
use rustc_hash::FxBuildHasher;

use crate::{log, poller};

static OPEN: LazyLock<DashMap<i64, Arc<Connection>, FxBuildHasher>> = LazyLock::new(DashMap::default);
static NEXT_ID: AtomicI64 = AtomicI64::new(1);

pub fn open(Url { target, options }: Url) -> Result<i64> {
    log::collect();
    let id = NEXT_ID.fetch_add(1, Relaxed);
    let route = postern_node::route_to(target, &options)?;
    OPEN.insert(id, Connection::open(route, options, &poller::reactor()?, poller::waker(-id))?);
    Ok(id)
}

#[inline]
pub fn get(id: i64) -> Result<Arc<Connection>> {
    OPEN.get(&id)
        .map(|connection| connection.clone())
        .ok_or_else(|| Code::IllegalState.because("the connection is closed"))
}

pub fn free(id: i64) {
    OPEN.remove(&id).into_iter().for_each(|(_, connection)| connection.abort());
}
