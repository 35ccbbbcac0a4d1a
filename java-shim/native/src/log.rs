//! Keeps what Rust logs until Java takes it for `java.util.logging`.

use std::fmt::{Debug, Write};
use std::sync::Once;

use parking_lot::Mutex;
use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Level, Metadata, Subscriber};

/// Later lines are dropped while this many wait.
const MOST_LINES: usize = 1000;

/// A level's name and a text for each line.
static LINES: Mutex<Vec<String>> = Mutex::new(Vec::new());

pub fn collect() {
    static STARTED: Once = Once::new();
    // Nothing else in this library sets one.
    STARTED.call_once(|| _ = tracing::subscriber::set_global_default(Collector));
}

pub fn take() -> Vec<String> {
    std::mem::take(&mut LINES.lock())
}

struct Collector;

impl Subscriber for Collector {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.is_event() && *metadata.level() <= Level::INFO
    }

    fn event(&self, event: &Event<'_>) {
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn Debug| {
            _ = if field.name() == "message" { write!(text, "{value:?}") } else { write!(text, " {field}={value:?}") };
        });
        let mut lines = LINES.lock();
        if lines.len() < 2 * MOST_LINES {
            lines.extend([event.metadata().level().to_string(), text]);
        }
        drop(lines);
        crate::poller::post(None);
    }

    fn new_span(&self, _: &Attributes<'_>) -> Id {
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}

    fn record_follows_from(&self, _: &Id, _: &Id) {}

    fn enter(&self, _: &Id) {}

    fn exit(&self, _: &Id) {}
}
