//! Remembers a correlated subquery's result for each outer row, so that a repeated one costs a lookup.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;
use parking_lot::RwLock;
use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_vector::{Batch, ByteRows, Datum, Vector, pack_rows};

/// What an entry takes besides the bytes of its row and its result.
const ENTRY_BYTES: usize = 96;

/// After this many rows, a memo that has saved few runs is not worth its cost.
const TRIAL_ROWS: usize = 16_384;
const MAX_ROWS_PER_SAVED_RUN: usize = 32;

/// Once its budget is used up, it takes no more results. Threads share it, and so lock it only twice for a batch.
pub(super) struct Memo {
    results: RwLock<HashMap<Box<[u8]>, Datum>>,
    budget: Budget,
    rows: AtomicUsize,
    runs: AtomicUsize,
}

impl Memo {
    pub fn new(budget: Budget) -> Self {
        Self { results: RwLock::default(), budget, rows: 0.into(), runs: 0.into() }
    }

    pub fn pays(&self) -> bool {
        let rows = self.rows.load(Relaxed);
        rows < TRIAL_ROWS || rows.saturating_sub(self.runs.load(Relaxed)) >= rows / MAX_ROWS_PER_SAVED_RUN
    }

    /// Appends the result for each of `rows`. `run` is given those that are new.
    pub fn fill(&self, rows: &Batch, run: impl Fn(usize) -> Result<Vector>, out: &mut Vector) -> Result<()> {
        let mut keys = ByteRows::default();
        pack_rows(&rows.columns.iter().map(|column| &**column).collect::<Vec<_>>(), rows.rows, &mut keys);
        let known: Vec<_> = {
            let results = self.results.read();
            keys.iter().map(|key| results.get(key).cloned()).collect()
        };
        let mut new = HashMap::<&[u8], Datum>::with_capacity(known.iter().filter(|it| it.is_none()).count());
        for (row, (key, known)) in keys.iter().zip(&known).enumerate() {
            out.push(match (known, new.entry(key)) {
                (Some(known), _) => known.bytes(),
                (None, Entry::Occupied(earlier)) => earlier.into_mut().bytes(),
                (None, Entry::Vacant(place)) => place.insert(run(row)?.datum(0)).bytes(),
            });
        }
        self.rows.fetch_add(rows.rows, Relaxed);
        self.runs.fetch_add(new.len(), Relaxed);
        let size_of =
            |(key, result): (&&[u8], &Datum)| ENTRY_BYTES + key.len() + result.bytes().map_or(0, <[u8]>::len);
        if !new.is_empty() && self.budget.try_reserve(new.iter().map(size_of).sum()) {
            self.results.write().extend(new.into_iter().map(|(key, result)| (key.into(), result)));
        }
        Ok(())
    }
}
