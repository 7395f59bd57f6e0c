//! Tables that update in place, and the transactions over them.
//!
//! There is no SQL here: a column is a width, and a key is bytes. [`Storage`] is the whole store, and each
//! session works through its [`Transaction`]. `README.md` has the invariants, lock order and byte layouts.

mod codec;
mod duplicate;
mod index;
mod log;
mod page;
mod purge;
mod recovery;
mod retire;
mod sequence;
mod serializable;
mod standby;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod transaction;
mod undo;

pub use index::{Conflict, Duplicate, Entries, Index, IndexKeys, Uniqueness};
pub use sequence::{SequenceRule, SequenceState};
pub use serializable::{ReadLock, ReadPart};
pub use stampede_pager::{FileId, FileSpec, Persistence};
pub use standby::{CatalogCommit, Landmark, Readers, Standby};
pub use store::{Config, Storage, UndoStatus};
pub use table::{
    ChangedSlots, Column, ColumnBounds, Extent, Fetched, Load, Loaded, OpenSideLog, Outcome, Outcomes,
    Prepared, ROW_ID, ROW_WRITER, RowLockMode, ScanSpec, Table, Target, WaitPolicy,
};
pub use transaction::{Fate, Savepoint, SessionStatus, Snapshot, SnapshotUser, Transaction};
