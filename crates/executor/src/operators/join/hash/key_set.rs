//! Right rows that are only asked whether they have a key: the result of a subquery under IN.

use std::sync::Arc;

use stampede_base::workers::Workers;
use stampede_base::{Result, backend};
use stampede_vector::{Batch, Vector};

use super::table::Table;
use crate::context::Context;
use crate::operators::join::keys::Keys;
use crate::spill::Spool;

pub(crate) enum KeySet {
    InMemory(Box<Table>),
    /// Each batch that is asked about is hashed, and the rows stream past it.
    Spooled(Arc<Spool>, Arc<Keys>),
}

impl KeySet {
    /// Left and right batches have their keys at the same positions.
    pub fn new(rows: &Arc<Spool>, keys: &Arc<Keys>, context: &Context) -> Result<Self> {
        Ok(match Table::load(rows, keys, context.settings().work_mem_bytes, context)? {
            Some(table) => Self::InMemory(Box::new(table)),
            None => Self::Spooled(rows.clone(), keys.clone()),
        })
    }

    /// A flag for each row of `batch`, which is set if the set has its key.
    pub fn contains(&self, batch: &Batch) -> Result<Vector> {
        let mut flags = vec![0_u8; batch.rows];
        match self {
            Self::InMemory(table) => {
                let (found, _) = table.first_matches(&table.keys().of_left(batch), batch.rows);
                found.into_iter().for_each(|row| flags[row as usize] = 1);
            }
            Self::Spooled(spool, keys) => {
                let asked = Table::build(vec![batch.clone()], keys, &Workers::serial(), None)?;
                for block in spool.iter() {
                    backend::check_interrupts()?;
                    let block = block?;
                    for mut row in asked.first_matches(&keys.of_right(&block), block.rows).1 {
                        while let Some(flag @ 0) = flags.get_mut(row as usize) {
                            (*flag, row) = (1, asked.next_match(row));
                        }
                    }
                }
            }
        }
        Ok(Vector::from_vec(flags))
    }
}
