//! The part of a request's work that needs no state, and so is done outside the core's lock.

use std::sync::Arc;

use postern_protocol::{Code, Command, Directions, Message, Request, Result, Value, limits};
use postern_selector::Selector;

use crate::dedup;
use crate::store::{Fingerprints, hash};

/// A request, decoded and checked, with its payload copied if the core will keep it.
pub struct Input<'a> {
    pub(crate) request: Request<'a>,
    pub(crate) payload: &'a [u8],
    pub(crate) prepared: Prepared<'a>,
}

pub(crate) enum Prepared<'a> {
    Nothing,
    Message(Result<Incoming<'a>>),
    Chunk(Arc<[u8]>),
    Selector(Result<Option<Arc<Selector>>>),
}

pub(crate) struct Incoming<'a> {
    pub message: Message<'a>,
    pub bytes: Arc<[u8]>,
    pub rank: u8,
    pub time_to_live_ms: Option<u64>,
    pub delay_ms: u64,
    pub dedup_id: Option<u128>,
    pub fingerprints: Fingerprints,
}

impl<'a> Input<'a> {
    #[inline]
    pub fn new(request: Request<'a>, payload: &'a [u8]) -> Self {
        let parse = |selector| Prepared::Selector(Selector::parse(selector).map(|parsed| parsed.map(Arc::new)));
        let prepared = match request.command {
            Command::Send { .. } => Prepared::Message(Incoming::new(payload)),
            Command::Chunk { .. } => Prepared::Chunk(payload.into()),
            Command::OpenConsumer { source, .. } => parse(source.selector),
            Command::Browse { selector, .. } => parse(selector),
            _ => Prepared::Nothing,
        };
        Self { request, payload, prepared }
    }
}

impl<'a> Incoming<'a> {
    #[inline]
    fn new(payload: &'a [u8]) -> Result<Self> {
        let message = Message::parse(payload)?;
        Message::check_size(payload.len() - message.body.len(), message.body.len())?;
        if message.body.len() > limits::INLINE_BODY_BYTES {
            return Err(Code::Limit.because("a body of this length must be sent in chunks"));
        }
        let Directions { rank, time_to_live_ms, delay_ms, group, dedup_id } = Directions::of(&message)?;
        let fingerprints = Fingerprints {
            correlation: match message.correlation_id {
                Value::String(id) | Value::Bytes(id) => hash(id),
                _ => 0,
            },
            id: message.id().map_or(0, Fingerprints::of_id),
            group: group.map_or(0, |group| (hash(group) as u16).max(1)),
        };
        let dedup_id = dedup_id.map(|id| dedup::identify(message.destination, id));
        Ok(Self { message, bytes: payload.into(), rank, time_to_live_ms, delay_ms, dedup_id, fingerprints })
    }
}
