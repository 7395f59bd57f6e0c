//! How recent transactions ended. Nothing stored says so, and the answer is only for those who ask by id.

use std::collections::BTreeSet;

use stampede_base::TxnId;

use crate::Storage;

/// The fate of a transaction is forgotten once this many later ones have rolled back.
const MAX_REMEMBERED_ROLLBACKS: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    NotBegun,
    Running,
    Committed,
    RolledBack,
    Forgotten,
}

pub(crate) struct Rollbacks {
    /// All that are not below `known_from`.
    ids: BTreeSet<TxnId>,
    known_from: TxnId,
}

impl Rollbacks {
    pub fn new(known_from: TxnId) -> Self {
        Self { ids: BTreeSet::new(), known_from }
    }

    /// Comes before the transaction is seen to have finished.
    pub fn add(&mut self, id: TxnId) {
        self.ids.insert(id);
        if self.ids.len() > MAX_REMEMBERED_ROLLBACKS
            && let Some(oldest) = self.ids.pop_first()
        {
            self.known_from = self.known_from.max(TxnId(oldest.0 + 1));
        }
    }
}

impl Storage {
    /// The id that the next writer will take.
    pub fn next_transaction_id(&self) -> TxnId {
        self.state.registry.next_id()
    }

    /// Every snapshot, present or future, sees the transactions below this.
    pub fn horizon(&self) -> TxnId {
        self.state.registry.horizon()
    }

    pub fn fate_of(&self, id: TxnId) -> Fate {
        if id >= self.next_transaction_id() {
            return Fate::NotBegun;
        } else if self.state.registry.is_running(id) {
            return Fate::Running;
        }
        match &*self.rollbacks.lock() {
            rollbacks if rollbacks.ids.contains(&id) => Fate::RolledBack,
            rollbacks if id < rollbacks.known_from => Fate::Forgotten,
            _ => Fate::Committed,
        }
    }
}
