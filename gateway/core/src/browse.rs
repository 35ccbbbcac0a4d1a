//! Reading a queue page by page without taking from it. The client keeps the cursor.

use std::sync::Arc;

use postern_protocol::{Cursor, Destination, Event, Result, Tag};
use postern_selector::Selector;

use crate::dispatch::envelope;
use crate::loading::read_ahead;
use crate::peer::Handle;
use crate::queue::QueueKey;
use crate::seek::{Found, Search};
use crate::{Core, Effects, Right, names};

const PAGE_MESSAGES: usize = 256;
const PAGE_BYTES: usize = 1 << 20;

pub struct PageRequest {
    handle: Handle,
    request: u64,
    queue: QueueKey,
    selector: Option<Arc<Selector>>,
    cursor: Cursor,
}

enum Page {
    Sent { next: Option<Cursor> },
    AwaitsRead,
}

impl<E: Effects> Core<E> {
    pub(crate) fn browse(
        &mut self,
        handle: Handle,
        request: u64,
        queue: Destination<'_>,
        selector: Option<Arc<Selector>>,
        cursor: Option<Cursor>,
    ) -> Result<()> {
        let options = names::check(queue, names::Use::Browse)?;
        self.authorize(handle.peer, Right::Browse, queue)?;
        let queue = self.queue_to_read(handle.peer, queue, &options)?;
        match cursor {
            None => self.emit_to(handle, &Event::Page { request, next: None }),
            Some(cursor) => {
                self.queues[queue].references += 1;
                self.page_requests.push(PageRequest { handle, request, queue, selector, cursor });
            }
        }
        Ok(())
    }

    pub(crate) fn serve_pages(&mut self) {
        for mut wanted in std::mem::take(&mut self.page_requests) {
            let page = match wanted.cursor.chunk {
                None => self.page_of_messages(&mut wanted),
                Some(index) => self.page_of_chunk(&wanted, index),
            };
            let request = wanted.request;
            match page {
                Ok(Page::Sent { next }) => self.emit_to(wanted.handle, &Event::Page { request, next }),
                Err(error) => self.emit_to(wanted.handle, &Event::Refused { request, error }),
                Ok(Page::AwaitsRead) => {
                    self.page_requests.push(wanted);
                    continue;
                }
            }
            self.release_queue(wanted.queue);
        }
    }

    fn page_of_messages(&mut self, wanted: &mut PageRequest) -> Result<Page> {
        let PageRequest { handle, request, queue, .. } = *wanted;
        let (selector, cursor) = (wanted.selector.as_deref(), &mut wanted.cursor);
        let (mut messages, mut bytes) = (0, 0);
        while messages < PAGE_MESSAGES && bytes < PAGE_BYTES && cursor.chunk.is_none() {
            match self.seek(Search { queue, from: cursor.tag, through: Tag(u64::MAX), selector, consumer: None }) {
                Found::Nothing => return Ok(Page::Sent { next: None }),
                Found::OutOfTime(tag) => {
                    cursor.tag = tag;
                    break;
                }
                Found::Unloaded(tag, entry) => {
                    cursor.tag = tag;
                    self.load_from(queue, tag, selector);
                    if messages > 0 {
                        break;
                    }
                    return self.damage_of(entry.slot).map_or(Ok(Page::AwaitsRead), Err);
                }
                Found::Message(tag, entry) => {
                    cursor.tag = tag.next();
                    let stored = &self.store[entry.slot];
                    let is_live = stored.expires_at_ms == 0 || stored.expires_at_ms > self.now_ms;
                    if let (true, Some(link), Some(body)) = (is_live, handle.link(&self.peers), stored.body()) {
                        let envelope = Some(envelope(stored, entry, false, self.now_ms));
                        self.effects.emit(link, &Event::Browsed { request, envelope }, body);
                        (messages, bytes) = (messages + 1, bytes + body.len());
                        if !stored.chunks().is_empty() {
                            *cursor = Cursor { tag, chunk: Some(0) };
                        }
                    }
                }
            }
        }
        Ok(Page::Sent { next: Some(*cursor) })
    }

    /// If the message has been taken meanwhile, the client finds it incomplete and drops it.
    fn page_of_chunk(&mut self, wanted: &PageRequest, index: u32) -> Result<Page> {
        let tag = wanted.cursor.tag;
        let entry = self.queues[wanted.queue].backlog.get(tag);
        let rest = entry.and_then(|entry| self.store[entry.slot].chunks().get(index as usize..)).unwrap_or_default();
        let Some(&chunk) = rest.first() else {
            return Ok(Page::Sent { next: Some(Cursor { tag: Tag(tag.0.saturating_add(1)), chunk: None }) });
        };
        let Some(body) = self.store[chunk].body() else {
            self.load(read_ahead(&self.store, rest.iter().copied()));
            return self.damage_of(chunk).map_or(Ok(Page::AwaitsRead), Err);
        };
        if let Some(link) = wanted.handle.link(&self.peers) {
            self.effects.emit(link, &Event::Browsed { request: wanted.request, envelope: None }, body);
        }
        Ok(Page::Sent { next: Some(Cursor { tag, chunk: Some(index + 1) }) })
    }
}
