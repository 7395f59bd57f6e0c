//! Remembers a correlated subquery's result for each outer row, so that a repeated one costs a lookup.

use std::collections::HashMap;

use parking_lot::RwLock;
use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_vector::{Batch, ByteRows, Datum, Vector, pack_rows};

/// What an entry takes besides the bytes of its row and its result.
const ENTRY_BYTES: usize = 96;

/// Once its budget is used up, it takes no more results.
pub(super) struct Memo {
    results: RwLock<HashMap<Box<[u8]>, Datum>>,
    budget: Budget,
}

impl Memo {
    pub fn new(budget: Budget) -> Self {
        Self { results: RwLock::default(), budget }
    }

    /// Appends the result for each of `rows`. `run` is given those that are new.
    pub fn fill(&self, rows: &Batch, run: impl Fn(usize) -> Result<Vector>, out: &mut Vector) -> Result<()> {
        let mut keys = ByteRows::default();
        pack_rows(&rows.columns.iter().map(|column| &**column).collect::<Vec<_>>(), rows.rows, &mut keys);
        for (row, key) in keys.iter().enumerate() {
            if let Some(known) = self.results.read().get(key) {
                out.push(known.bytes());
                continue;
            }
            let result = run(row)?.datum(0);
            out.push(result.bytes());
            if self.budget.try_reserve(ENTRY_BYTES + key.len() + result.bytes().map_or(0, <[u8]>::len)) {
                self.results.write().insert(key.into(), result);
            }
        }
        Ok(())
    }
}
