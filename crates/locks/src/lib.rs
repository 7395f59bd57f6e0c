//! The lock manager: PostgreSQL's eight modes on relations, transactions, rows, objects and advisory keys,
//! with fair queues and deadlock detection. `README.md` gives the invariants and the latch order.

mod deadlock;
mod holders;
mod holdings;
mod locker;
mod manager;
mod mode;
mod table;
mod tag;
mod transactions;
mod waiting;

pub use holders::Holder;
pub use holdings::{Savepoint, Scope};
pub use locker::{Acquired, Locker};
pub use manager::{LockInfo, LockManager};
pub use mode::Mode;
pub use tag::Tag;
pub use transactions::Observed;
pub use waiting::Timeouts;

#[cfg(test)]
mod tests;
