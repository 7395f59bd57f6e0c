//! Remembers a correlated subquery's result for each outer row, so that a repeated one costs a lookup.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use parking_lot::RwLock;
use stampede_base::Result;
use stampede_base::memory::Budget;
use stampede_vector::{Batch, ByteRows, Datum, Layout, Vector, pack_rows};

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

    /// The result for each of `rows`. `run` is given those that are new, once each.
    pub fn results_for(
        &self,
        rows: &Batch,
        layout: Layout,
        run: impl FnOnce(&Batch) -> Result<Vector>,
    ) -> Result<Vector> {
        let mut keys = ByteRows::default();
        pack_rows(&rows.columns.iter().map(|column| &**column).collect::<Vec<_>>(), rows.rows, &mut keys);
        let (mut new_keys, mut new_rows) = (HashMap::new(), Vec::new());
        let sources: Vec<_> = {
            let results = self.results.read();
            let source_of = |(key, row)| match results.get::<[u8]>(key) {
                Some(result) => Source::Known(result.clone()),
                None => Source::New(*new_keys.entry(key).or_insert_with(|| {
                    new_rows.push(row);
                    new_rows.len() - 1
                })),
            };
            keys.iter().zip(0..).map(source_of).collect()
        };
        let new = if new_rows.is_empty() { Vector::new(layout) } else { run(&rows.take(&new_rows))? };
        let mut out = Vector::with_capacity(layout, rows.rows);
        for source in &sources {
            out.push(match source {
                Source::Known(result) => result.bytes(),
                Source::New(position) => new.get(*position),
            });
        }
        self.rows.fetch_add(rows.rows, Relaxed);
        self.runs.fetch_add(new.len(), Relaxed);
        let size_of = |(key, &at): (&&[u8], _)| ENTRY_BYTES + key.len() + new.get(at).map_or(0, <[u8]>::len);
        if !new.is_empty() && self.budget.try_reserve(new_keys.iter().map(size_of).sum()) {
            let entries: Vec<_> = new_keys.into_iter().map(|(key, at)| (key.into(), new.datum(at))).collect();
            self.results.write().extend(entries);
        }
        Ok(out)
    }
}

enum Source {
    Known(Datum),
    /// A position among the rows that are run.
    New(usize),
}
