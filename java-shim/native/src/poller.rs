//! The work of Java's polling thread, and the list of whom it is to unpark.

use std::cell::Cell;
use std::sync::{Arc, Weak};
use std::task::{Wake, Waker};

use parking_lot::{Condvar, Mutex};
use postern_client::Reactor;
use postern_protocol::Result;

struct Board {
    /// The connections hold it, so its descriptors close with the last of them.
    reactor: Weak<Reactor>,
    ids: Vec<i64>,
    must_return: bool,
}

static BOARD: Mutex<Board> = Mutex::new(Board { reactor: Weak::new(), ids: Vec::new(), must_return: false });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static IS_POLLER: Cell<bool> = const { Cell::new(false) };
}

pub fn reactor() -> Result<Arc<Reactor>> {
    let mut board = BOARD.lock();
    let reactor = board.reactor.upgrade().map_or_else(Reactor::new, Ok)?;
    board.reactor = Arc::downgrade(&reactor);
    CHANGED.notify_all();
    Ok(reactor)
}

/// Turns the reactor until Java has something to do.
pub fn poll() -> Vec<i64> {
    IS_POLLER.set(true);
    loop {
        let mut board = BOARD.lock();
        if std::mem::take(&mut board.must_return) {
            return std::mem::take(&mut board.ids);
        }
        match board.reactor.upgrade() {
            None => CHANGED.wait(&mut board),
            Some(reactor) => {
                drop(board);
                reactor.turn();
            }
        }
    }
}

/// Makes the current or next [`poll`] return, with this id if there is one.
pub fn post(id: Option<i64>) {
    let mut board = BOARD.lock();
    board.ids.extend(id);
    if !std::mem::replace(&mut board.must_return, true) && !IS_POLLER.get() {
        CHANGED.notify_all();
        board.reactor.upgrade().into_iter().for_each(|reactor| reactor.interrupt());
    }
}

struct Post(i64);

impl Wake for Post {
    fn wake(self: Arc<Self>) {
        post(Some(self.0));
    }
}

pub fn waker(id: i64) -> Waker {
    Arc::new(Post(id)).into()
}
