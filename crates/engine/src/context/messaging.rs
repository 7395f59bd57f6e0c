//! LISTEN, UNLISTEN and NOTIFY. Each takes effect when its transaction commits, and before its locks go.

use std::collections::{BTreeSet, HashSet};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Result};
use stampede_catalog::MAX_NAME_BYTES;
use stampede_syntax::ast::Messaging;

use super::SessionState;
use crate::instance::channels::{Inbox, Message, queue_is_full};

const MAX_PAYLOAD_BYTES: usize = 7999;

/// What a transaction has asked for so far. A savepoint is a length of it.
#[derive(Default)]
pub(super) struct Outbox {
    requests: Vec<Request>,
    /// A transaction sends equal messages once.
    messages: HashSet<Arc<Message>>,
    size_bytes: usize,
}

enum Request {
    Listen(String),
    /// No channel means all.
    Unlisten(Option<String>),
    Notify(Arc<Message>),
}

#[derive(Default)]
pub(crate) struct Subscriptions {
    pub inbox: Arc<Inbox>,
    channels: Mutex<BTreeSet<String>>,
    is_any: AtomicBool,
}

impl Subscriptions {
    #[inline]
    pub fn is_any(&self) -> bool {
        self.is_any.load(Relaxed)
    }

    pub fn channels(&self) -> Vec<String> {
        self.channels.lock().iter().cloned().collect()
    }
}

impl Outbox {
    pub fn len(&self) -> usize {
        self.requests.len()
    }

    pub fn truncate(&mut self, length: usize) {
        for request in self.requests.drain(length.min(self.requests.len())..) {
            if let Request::Notify(message) = request {
                self.size_bytes -= message.size_bytes();
                self.messages.remove(&message);
            }
        }
    }
}

impl SessionState {
    /// Returns the command's tag.
    pub fn run_messaging(&self, statement: &Messaging) -> Result<&'static str> {
        if !matches!(statement, Messaging::Notify { .. }) {
            self.catalog.check_unrestricted(&format!("execute {}", statement.tag()))?;
        }
        match statement {
            Messaging::Listen(channel) => {
                self.check_not_in_recovery("LISTEN")?;
                self.scope().outbox.requests.push(Request::Listen(channel.name.clone()))
            }
            Messaging::Unlisten(channel) => {
                self.scope()
                    .outbox
                    .requests
                    .push(Request::Unlisten(channel.as_ref().map(|it| it.name.clone())));
            }
            Messaging::Notify { channel, payload } => self.notify(&channel.name, payload)?,
        }
        Ok(statement.tag())
    }

    pub fn notify(&self, channel: &str, payload: &str) -> Result<()> {
        self.check_not_in_recovery("NOTIFY")?;
        let invalid = |message| Err(Error::new(INVALID_PARAMETER_VALUE, message));
        if channel.is_empty() {
            return invalid("channel name cannot be empty");
        } else if channel.len() > MAX_NAME_BYTES {
            return invalid("channel name too long");
        } else if payload.len() > MAX_PAYLOAD_BYTES {
            return invalid("payload string too long");
        }
        let message = Arc::new(Message { channel: channel.into(), payload: payload.into() });
        let outbox = &mut self.scope().outbox;
        if outbox.messages.insert(message.clone()) {
            outbox.size_bytes += message.size_bytes();
            outbox.requests.push(Request::Notify(message));
        }
        if outbox.size_bytes > self.engine.channels.limit_bytes { Err(queue_is_full()) } else { Ok(()) }
    }

    /// Commits a transaction whose outbox is not empty, or on an error rolls it back.
    pub(super) fn commit_with_messages(&self, is_synchronous: bool) -> Result<()> {
        let (Outbox { requests, .. }, channels) =
            (std::mem::take(&mut self.scope().outbox), &self.engine.channels);
        let reserved = requests.iter().filter_map(|request| match request {
            Request::Notify(message) => Some(channels.reserve(self.backend.pid, message.clone())),
            _ => None,
        });
        let notifications =
            reserved.collect::<Result<_>>().or_else(|error| self.catalog.rollback().and(Err(error)))?;
        self.catalog.commit_then(is_synchronous, || {
            for request in requests {
                match request {
                    Request::Listen(channel) => self.listen(channel),
                    Request::Unlisten(channel) => self.unlisten(channel),
                    Request::Notify(_) => {}
                }
            }
            channels.deliver(self.catalog.database().oid, notifications);
        })
    }

    /// Takes effect at once. No channel means all.
    pub fn unlisten(&self, channel: Option<String>) {
        let Subscriptions { inbox, channels, is_any } = &self.subscriptions;
        let mut channels = channels.lock();
        let dropped = match channel {
            Some(channel) => channels.take(&channel).into_iter().collect(),
            None => std::mem::take(&mut *channels),
        };
        is_any.store(!channels.is_empty(), Relaxed);
        for channel in dropped {
            self.engine.channels.unsubscribe(self.catalog.database().oid, channel, inbox);
        }
    }

    fn listen(&self, channel: String) {
        let Subscriptions { inbox, channels, is_any } = &self.subscriptions;
        is_any.store(true, Relaxed);
        if channels.lock().insert(channel.clone()) {
            self.engine.channels.subscribe(self.catalog.database().oid, channel, inbox);
        }
    }
}
