//! A random sample of a table's rows, for its statistics.
//!
//! Pages are drawn first, one from each of some equal stretches of the table, and then rows from those pages.
//! Only the chosen rows' values are read. The draw is seeded, so an unchanged table keeps its statistics.

use fastrand::Rng;
use stampede_base::{Result, RowId};
use stampede_storage::{ROW_ID, ScanSpec, Snapshot, Table, Transaction};
use stampede_vector::Batch;

/// The rows that are read first, to learn how wide rows are.
const TRIAL_ROWS: usize = 32;

pub struct Sample {
    /// All of the table's columns. The rows are in the table's order.
    pub batch: Batch,
    /// Exact if every page was read.
    pub table_rows: u64,
}

/// Up to `rows` rows, and fewer if they would take more than about `max_bytes`.
pub fn sample_rows(
    transaction: &Transaction,
    snapshot: &Snapshot,
    table: &Table,
    rows: usize,
    max_bytes: usize,
) -> Result<Sample> {
    let mut reservoir = Reservoir { capacity: rows, kept: Vec::new(), seen: 0, rng: Rng::with_seed(0) };
    let spec = ScanSpec { columns: vec![ROW_ID], bounds: Vec::new() };
    let table_pages = u64::from(table.page_count());
    let stretches = table_pages.min(rows as u64);
    for stretch in 0..stretches {
        let [start, end] = [stretch, stretch + 1].map(|edge| (edge * table_pages / stretches) as u32);
        let page = reservoir.rng.u32(start..end);
        if let Some(batch) = transaction.scan(table, snapshot, &spec, &mut (page..page + 1))? {
            batch.columns[0].fixed().iter().for_each(|&id| reservoir.offer(RowId::from_i64(id)));
        }
    }
    let Reservoir { mut kept, seen, mut rng, .. } = reservoir;
    let columns: Vec<usize> = (0..table.columns().len()).collect();
    let fetch =
        |rows: &[RowId]| transaction.fetch(table, snapshot, &columns, rows).map(|fetched| fetched.batch);
    rng.shuffle(&mut kept);
    let trial = fetch(&kept[..kept.len().min(TRIAL_ROWS)])?;
    kept.truncate((max_bytes / (trial.memory_bytes() / trial.rows.max(1)).max(1)).max(TRIAL_ROWS));
    kept.sort_unstable();
    let table_rows = u128::from(seen) * u128::from(table_pages) / u128::from(stretches.max(1));
    Ok(Sample { batch: fetch(&kept)?, table_rows: table_rows as u64 })
}

/// Each row that was offered is as likely to be kept as any other.
struct Reservoir {
    capacity: usize,
    kept: Vec<RowId>,
    seen: u64,
    rng: Rng,
}

impl Reservoir {
    fn offer(&mut self, row: RowId) {
        self.seen += 1;
        if self.kept.len() < self.capacity {
            self.kept.push(row);
        } else if let Some(place) = self.kept.get_mut(self.rng.u64(..self.seen) as usize) {
            *place = row;
        }
    }
}
