//! WITH RECURSIVE: gives a seed's rows, then runs a step over the last round's rows until it gives none.

use std::sync::Arc;

use hashbrown::HashTable;
use stampede_base::memory::Budget;
use stampede_base::{Result, backend};
use stampede_plan::{ColumnId, CteId, Node};
use stampede_types::{KeyCodec, SortOrder};
use stampede_vector::{Batch, ByteRows};
use xxhash_rust::xxh3::xxh3_64;

use super::CommonRows;
use super::chain::{Chain, SingleRows};
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::scope::Binding;
use crate::spill::Spool;
use crate::stream::{Operator, Stream};

struct Recursive {
    id: CteId,
    seed: Arc<dyn Operator>,
    step: Arc<dyn Operator>,
    /// The step again, if it has that form.
    chain: Option<Arc<Chain>>,
    /// Present for UNION without ALL.
    codec: Option<KeyCodec>,
    outputs: Vec<usize>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    (id, is_distinct): (CteId, bool),
    (columns, sources): (&[ColumnId], &[Vec<ColumnId>]),
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let keys = columns.iter().map(|&column| (compiler.type_of(column), SortOrder::default()));
    let chain = Chain::compile(compiler, id, &node.inputs[1], &sources[1])?.filter(|_| !is_distinct);
    Ok(Arc::new(Recursive {
        id,
        chain: chain.map(Arc::new),
        codec: is_distinct.then(|| KeyCodec::new(keys)),
        seed: compiler.compile(&node.inputs[0], &sources[0])?,
        step: compiler.compile(&node.inputs[1], &sources[1])?,
        outputs: positions(wanted.iter().copied(), columns)?,
    }))
}

impl Operator for Recursive {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        Ok(Box::new(Rounds {
            current: in_order(self.seed.clone().open(context)?, context)?,
            found: context.spool(),
            single_rows: None,
            seen: SeenRows {
                keys: ByteRows::default(),
                numbers: HashTable::new(),
                memory: context.work_budget(),
            },
            context: context.with_memory_of_runs(),
            recursive: self,
        }))
    }
}

struct Rounds {
    recursive: Arc<Recursive>,
    context: Context,
    current: Box<dyn Stream>,
    /// The rows of the current round.
    found: Spool,
    /// Takes over for good after a round of one row.
    single_rows: Option<SingleRows>,
    seen: SeenRows,
}

impl Stream for Rounds {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let Recursive { id, step, chain, codec, outputs, .. } = &*self.recursive;
        loop {
            backend::check_interrupts()?;
            if let Some(rows) = &mut self.single_rows {
                return Ok(rows
                    .next(wanted, &self.context)?
                    .map(|batch| batch.project(outputs.iter().copied())));
            }
            let Some(mut batch) = self.current.next(wanted)? else {
                if self.found.rows() == 0 {
                    return Ok(None);
                } else if let (1, Some(chain)) = (self.found.rows(), chain) {
                    self.single_rows = Some(SingleRows::after(self.found.block(0)?, chain.clone())?);
                    continue;
                }
                let next = Spool::new(self.found.space().clone());
                let found = std::mem::replace(&mut self.found, next);
                let context = self.context.within(Binding::Round(*id, CommonRows::finished(found)));
                self.current = in_order(step.clone().open(&context)?, &context)?;
                continue;
            };
            if let Some(codec) = codec {
                batch = self.seen.keep_new(batch, codec);
            }
            if batch.rows > 0 {
                let output = batch.project(outputs.iter().copied());
                self.found.push(batch)?;
                return Ok(Some(output));
            }
        }
    }
}

/// Any later round may repeat any row, so these stay in memory, as in PostgreSQL. Other operators spill sooner
/// for it.
struct SeenRows {
    keys: ByteRows,
    numbers: HashTable<usize>,
    memory: Budget,
}

impl SeenRows {
    fn keep_new(&mut self, batch: Batch, codec: &KeyCodec) -> Batch {
        let Self { keys, numbers, memory } = self;
        let (mut encoded, mut new_rows) = (ByteRows::default(), Vec::new());
        codec.encode(&batch.columns, &mut encoded);
        for row in 0..batch.rows {
            let key = if batch.columns.is_empty() { &[] } else { encoded.get(row) };
            let hash = xxh3_64(key);
            if numbers.find(hash, |&number| keys.get(number) == key).is_none() {
                numbers.insert_unique(hash, keys.len(), |&number| xxh3_64(keys.get(number)));
                keys.push(key);
                new_rows.push(row as u32);
            }
        }
        memory.force_reserve(
            (keys.memory_bytes() + numbers.allocation_size()).saturating_sub(memory.used_bytes()),
        );
        batch.filter(&new_rows)
    }
}
