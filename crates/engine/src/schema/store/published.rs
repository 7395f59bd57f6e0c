//! One database's committed objects: the newest, and those that an older snapshot saw.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;
use stampede_base::TxnId;
use stampede_base::usage::Usage;
use stampede_catalog::Catalog;
use stampede_storage::Snapshot;

use super::changes::Change;

pub(in crate::schema) struct Published {
    /// Moves only while `versions` is locked.
    /// Every statement reads it, so it shares its cache line with nothing that is written.
    version: CachePadded<AtomicU64>,
    versions: Mutex<Versions>,
    pub sessions: AtomicUsize,
    /// What the sessions that have ended did.
    pub past_usage: Usage,
}

struct Versions {
    newest: Catalog,
    /// The commits that some snapshot may not see, oldest first.
    recent: VecDeque<(TxnId, Vec<Change>)>,
}

impl Published {
    pub fn new(newest: Catalog) -> Self {
        Self {
            version: CachePadded::default(),
            versions: Mutex::new(Versions { newest, recent: VecDeque::new() }),
            sessions: 0.into(),
            past_usage: Usage::default(),
        }
    }

    #[inline]
    pub fn version(&self) -> u64 {
        self.version.load(Acquire)
    }

    pub fn read(&self) -> (Catalog, u64) {
        let versions = self.versions.lock();
        (versions.newest.clone(), self.version())
    }

    /// `None` if the snapshot sees the newest.
    pub fn read_under(&self, snapshot: &Snapshot) -> Option<Catalog> {
        let versions = self.versions.lock();
        let mut unseen =
            versions.recent.iter().rev().filter(|(writer, _)| !snapshot.sees(*writer)).peekable();
        let mut catalog = unseen.peek().map(|_| versions.newest.clone())?;
        unseen.flat_map(|(_, changes)| changes.iter().rev()).for_each(|change| change.revert(&mut catalog));
        Some(catalog)
    }

    /// Makes all of `changes` visible at once. Every snapshot sees the writers below `horizon`.
    pub fn publish(&self, changes: &[Change], writer: Option<TxnId>, horizon: TxnId) {
        let Versions { newest, recent } = &mut *self.versions.lock();
        changes.iter().for_each(|change| change.apply(newest));
        while recent.pop_front_if(|(writer, _)| *writer < horizon).is_some() {}
        recent.extend(writer.map(|writer| (writer, changes.to_vec())));
        self.version.fetch_add(1, Release);
    }

    /// Makes sessions plan again.
    pub fn invalidate(&self) {
        let _locked = self.versions.lock();
        self.version.fetch_add(1, Release);
    }
}
