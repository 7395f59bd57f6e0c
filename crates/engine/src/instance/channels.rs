//! Carries notifications from the transactions that commit them to the sessions that listen.
//!
//! A notification counts against the server's limit from just before its commit until its last listener has taken it.
//! A transaction that finds no room fails, so nothing that was committed is ever dropped.

use std::collections::HashMap;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Oid, Pid, Result};

/// What a notification takes beside its text.
const OVERHEAD_BYTES: usize = 128;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Message {
    pub channel: String,
    pub payload: String,
}

impl Message {
    pub fn size_bytes(&self) -> usize {
        OVERHEAD_BYTES + self.channel.len() + self.payload.len()
    }
}

pub(crate) struct Notification {
    pub sender: Pid,
    pub message: Arc<Message>,
    queued_bytes: Arc<AtomicUsize>,
}

impl Drop for Notification {
    fn drop(&mut self) {
        self.queued_bytes.fetch_sub(self.message.size_bytes(), Relaxed);
    }
}

/// The notifications that one session has yet to pass on.
#[derive(Default)]
pub(crate) struct Inbox {
    has_mail: AtomicBool,
    mail: Mutex<Vec<Arc<Notification>>>,
    /// Wakes the session's owner.
    pub bell: OnceLock<Box<dyn Fn() + Send + Sync>>,
}

impl Inbox {
    #[inline]
    pub fn has_mail(&self) -> bool {
        self.has_mail.load(Acquire)
    }

    pub fn take(&self) -> Vec<Arc<Notification>> {
        let mut mail = self.mail.lock();
        self.has_mail.store(false, Release);
        std::mem::take(&mut mail)
    }

    fn put(&self, notification: Arc<Notification>) {
        let mut mail = self.mail.lock();
        mail.push(notification);
        if let (false, Some(ring)) = (self.has_mail.swap(true, Release), self.bell.get()) {
            ring();
        }
    }
}

/// By database and channel.
type Listeners = HashMap<(Oid, String), Vec<Arc<Inbox>>>;

pub(crate) struct Channels {
    pub limit_bytes: usize,
    queued_bytes: Arc<AtomicUsize>,
    listeners: Mutex<Listeners>,
}

impl Channels {
    pub fn new(limit_bytes: usize) -> Self {
        Self { limit_bytes, queued_bytes: Arc::default(), listeners: Mutex::default() }
    }

    /// The share of the limit that is taken.
    pub fn usage(&self) -> f64 {
        self.queued_bytes.load(Relaxed) as f64 / self.limit_bytes as f64
    }

    pub fn reserve(&self, sender: Pid, message: Arc<Message>) -> Result<Notification> {
        let size_bytes = message.size_bytes();
        let notification = Notification { sender, message, queued_bytes: self.queued_bytes.clone() };
        if self.queued_bytes.fetch_add(size_bytes, Relaxed) + size_bytes > self.limit_bytes {
            return Err(queue_is_full());
        }
        Ok(notification)
    }

    /// One transaction's notifications reach every listener together.
    pub fn deliver(&self, database: Oid, notifications: Vec<Notification>) {
        let listeners = self.listeners.lock();
        for notification in notifications.into_iter().map(Arc::new) {
            let inboxes = listeners.get(&(database, notification.message.channel.clone()));
            inboxes.into_iter().flatten().for_each(|inbox| inbox.put(notification.clone()));
        }
    }

    pub fn subscribe(&self, database: Oid, channel: String, inbox: &Arc<Inbox>) {
        self.listeners.lock().entry((database, channel)).or_default().push(inbox.clone());
    }

    pub fn unsubscribe(&self, database: Oid, channel: String, inbox: &Arc<Inbox>) {
        let (mut listeners, key) = (self.listeners.lock(), (database, channel));
        let Some(inboxes) = listeners.get_mut(&key) else { return };
        inboxes.retain(|other| !Arc::ptr_eq(other, inbox));
        if inboxes.is_empty() {
            listeners.remove(&key);
        }
    }
}

pub(crate) fn queue_is_full() -> Error {
    Error::new(PROGRAM_LIMIT_EXCEEDED, "too many notifications in the NOTIFY queue")
}
