//! Snapshots: which transactions a statement sees.

use std::sync::Arc;

use stampede_base::TxnId;

/// The transactions that had not finished at some moment. One that rolls back counts as running until it is
/// wholly undone, so whatever a finished transaction has left in a page is committed.
#[derive(Clone, Debug, Default)]
pub(crate) struct Running {
    /// Counts the changes to the store's own copy, so that a session can tell that its copy is current.
    pub version: u64,
    /// No id from this one on has finished.
    upper: TxnId,
    /// The unfinished ids below `upper`, ascending.
    ids: Vec<TxnId>,
}

impl Running {
    pub fn new(upper: TxnId, mut ids: Vec<TxnId>) -> Self {
        ids.sort_unstable();
        Self { version: 1, upper, ids }
    }

    /// Every id below this one has finished.
    #[inline]
    pub fn oldest(&self) -> TxnId {
        self.ids.first().copied().unwrap_or(self.upper)
    }

    #[inline]
    pub fn contains(&self, id: TxnId) -> bool {
        id >= self.oldest() && (id >= self.upper || self.ids.binary_search(&id).is_ok())
    }

    pub fn finish(&mut self, id: TxnId) {
        if id >= self.upper {
            self.ids.extend((self.upper.0..id.0).map(TxnId));
            self.upper = TxnId(id.0 + 1);
        } else if let Ok(position) = self.ids.binary_search(&id) {
            self.ids.remove(position);
        }
        self.version += 1;
    }

    /// Copies `other` without allocating, once the list has grown.
    pub fn copy_from(&mut self, other: &Self) {
        (self.version, self.upper) = (other.version, other.upper);
        self.ids.clone_from(&other.ids);
    }
}

/// What had committed at some moment, and what its own transaction did in earlier commands.
///
/// It holds purge back until it is dropped.
#[derive(Clone, Debug)]
pub struct Snapshot {
    /// Also held by the session that took it, which is how purge finds it.
    pub(crate) running: Arc<Running>,
    pub(crate) command: u32,
    /// Whether reads under it are reported, as a serializable transaction's are.
    pub(crate) is_watched: bool,
}

impl Snapshot {
    /// Whether another transaction had ended when this was taken.
    pub fn sees(&self, other: TxnId) -> bool {
        !self.running.contains(other)
    }

    /// It sees no other transaction from this id on.
    pub fn upper_id(&self) -> TxnId {
        self.running.upper
    }

    /// The ids below [`Self::upper_id`] that were running, ascending. Its own transaction may be among them.
    pub fn running_ids(&self) -> &[TxnId] {
        &self.running.ids
    }
}
