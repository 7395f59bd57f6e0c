//! Row locks that were taken without writing the row: a bitmap per page, holder, mode and savepoint level.
//!
//! They are taken and tested under the page's exclusive latch, and live only in memory.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use foldhash::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;
use stampede_base::{PageNo, RowId, TxnId};
use stampede_locks::Mode;

use super::Heap;

/// Weakest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum RowLockMode {
    KeyShare,
    Share,
    NoKeyUpdate,
    Update,
}

impl RowLockMode {
    pub fn conflicts_with(self, other: Self) -> bool {
        self.queue_mode().conflicts_with(other.queue_mode())
    }

    /// The mode, with the same conflicts, in which a waiter queues for the row.
    pub(super) fn queue_mode(self) -> Mode {
        match self {
            Self::KeyShare => Mode::AccessShare,
            Self::Share => Mode::RowShare,
            Self::NoKeyUpdate => Mode::Exclusive,
            Self::Update => Mode::AccessExclusive,
        }
    }
}

struct PageLock {
    holder: TxnId,
    mode: RowLockMode,
    /// Its position in the holder's [`HeldRowLocks`].
    position: usize,
    slots: SmallVec<[u64; 4]>,
}

impl PageLock {
    fn covers(&self, slot: u16) -> bool {
        self.slots.get(usize::from(slot / 64)).is_some_and(|word| word >> (slot % 64) & 1 != 0)
    }

    fn cover(&mut self, slot: u16) {
        let word = usize::from(slot / 64);
        self.slots.resize(self.slots.len().max(word + 1), 0);
        self.slots[word] |= 1 << (slot % 64);
    }
}

/// One table's locks.
#[derive(Default)]
pub(super) struct RowLocks {
    /// Lets writers pass by the mutex in a table where nobody locks rows.
    has_any: AtomicBool,
    pages: Mutex<HashMap<PageNo, SmallVec<[PageLock; 1]>>>,
}

#[derive(Default)]
pub(super) struct Holders {
    pub conflicting: Option<TxnId>,
    /// The strongest mode in which the one who asks holds the row already.
    pub own_mode: Option<RowLockMode>,
}

impl RowLocks {
    pub fn holders(&self, row: RowId, asker: TxnId, mode: RowLockMode) -> Holders {
        let mut holders = Holders::default();
        if self.has_any.load(Relaxed) {
            for lock in self
                .pages
                .lock()
                .get(&row.page())
                .into_iter()
                .flatten()
                .filter(|lock| lock.covers(row.slot()))
            {
                if lock.holder == asker {
                    holders.own_mode = holders.own_mode.max(Some(lock.mode));
                } else if lock.mode.conflicts_with(mode) {
                    holders.conflicting.get_or_insert(lock.holder);
                }
            }
        }
        holders
    }
}

/// One transaction's locks, in the order that it took them.
#[derive(Default)]
pub(crate) struct HeldRowLocks {
    held: Vec<(Arc<Heap>, PageNo, TxnId)>,
    /// The bitmaps before this position are older than a savepoint, so they take no more rows.
    level_start: usize,
}

impl HeldRowLocks {
    pub(super) fn take(&mut self, heap: &Arc<Heap>, row: RowId, holder: TxnId, mode: RowLockMode) {
        let mut pages = heap.row_locks.pages.lock();
        let locks = pages.entry(row.page()).or_default();
        if locks.iter().any(|lock| lock.holder == holder && lock.mode >= mode && lock.covers(row.slot())) {
            return;
        }
        let is_open =
            |lock: &PageLock| (lock.holder, lock.mode) == (holder, mode) && lock.position >= self.level_start;
        let open = locks.iter().position(is_open).unwrap_or_else(|| {
            locks.push(PageLock { holder, mode, position: self.held.len(), slots: SmallVec::new() });
            self.held.push((heap.clone(), row.page(), holder));
            locks.len() - 1
        });
        locks[open].cover(row.slot());
        heap.row_locks.has_any.store(true, Relaxed);
    }

    /// Returns what to give [`HeldRowLocks::release_from`] to release the locks taken from now on.
    pub fn begin_level(&mut self) -> usize {
        self.level_start = self.held.len();
        self.level_start
    }

    pub fn release_from(&mut self, first: usize) {
        self.level_start = first.min(self.held.len());
        for (heap, page, holder) in self.held.drain(self.level_start..) {
            let mut pages = heap.row_locks.pages.lock();
            if let Some(locks) = pages.get_mut(&page) {
                locks.retain(|lock| lock.holder != holder || lock.position < first);
                if locks.is_empty() {
                    pages.remove(&page);
                }
            }
            heap.row_locks.has_any.store(!pages.is_empty(), Relaxed);
        }
    }
}
