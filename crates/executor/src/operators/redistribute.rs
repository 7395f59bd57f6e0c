//! The Redistribute node, which brings equal keys to one thread.
//!
//! By range, it cuts sorted morsels anew, so that no run of equal keys straddles two. By hash, the join or
//! aggregate above fills the partitions itself, since it knows the keys and may reduce the rows on their way.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::Result;
use stampede_base::workers::Workers;
use stampede_plan::{ColumnId, Distribution, Node};
use stampede_vector::{Batch, ByteRows};

use crate::compile::Compiler;
use crate::context::Context;
use crate::gather::in_order;
use crate::measure::Meter;
use crate::operators::runs::RunKeys;
use crate::spill::{SpillSpace, Spool};
use crate::stream::{Operator, Stream, consume};

struct ByRange {
    input: Arc<dyn Operator>,
    keys: Arc<RunKeys>,
    meter: Meter,
}

impl Operator for ByRange {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let input = self.input.clone().open(context)?;
        if input.morsels() == 1 || context.workers.threads() == 1 {
            return in_order(input, context);
        }
        let space = context.spill_space(context.settings().work_mem_bytes);
        let runs = by_run(input, &self.keys, &context.workers, &space)?;
        self.meter.record_space(space.budget().peak_bytes(), space.disk_bytes());
        Ok(runs)
    }
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    distribution: &Distribution,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let Distribution::Range(keys) = distribution else { return compiler.compile(&node.inputs[0], wanted) };
    // The operator above reads the keys too.
    let (input, keys) = (compiler.compile(&node.inputs[0], wanted)?, RunKeys::new(compiler, keys, wanted)?);
    Ok(Arc::new(ByRange { input, keys, meter: compiler.meter(node) }))
}

/// A morsel of the input, cut where its first run of equal keys ends.
struct Cut {
    morsel: usize,
    head: Spool,
    rest: Spool,
    first_key: Vec<u8>,
    last_key: Vec<u8>,
}

impl Cut {
    fn push(&mut self, batch: Batch, keys: &RunKeys) -> Result<()> {
        let mut encoded = ByteRows::default();
        let mut head_rows = 0;
        if self.rest.rows() > 0 {
            keys.encode(&batch.slice(batch.rows - 1..batch.rows), &mut encoded);
        } else {
            keys.encode(&batch, &mut encoded);
            if self.head.rows() == 0 {
                self.first_key = encoded.get(0).to_vec();
            }
            head_rows = encoded.iter().take_while(|&key| key == self.first_key).count();
        }
        self.last_key = encoded.get(encoded.len() - 1).to_vec();
        self.head.push(batch.slice(0..head_rows))?;
        self.rest.push(batch.slice(head_rows..batch.rows))
    }

    fn seal(&mut self) -> Result<()> {
        self.head.seal().and_then(|()| self.rest.seal())
    }
}

/// Reads all of `input`, and offers its rows again in morsels of whole runs.
fn by_run(
    input: Box<dyn Stream>,
    keys: &RunKeys,
    workers: &Workers,
    space: &Arc<SpillSpace>,
) -> Result<Box<dyn Stream>> {
    let seats = consume(
        input,
        workers,
        || Ok(Vec::<Cut>::new()),
        |cuts, place, batch| {
            if place.first_row == 0 {
                cuts.last_mut().map(Cut::seal).transpose()?;
                let (head, rest) = (Spool::new(space.clone()), Spool::new(space.clone()));
                cuts.push(Cut {
                    morsel: place.morsel,
                    head,
                    rest,
                    first_key: Vec::new(),
                    last_key: Vec::new(),
                });
            }
            cuts.last_mut().map_or(Ok(()), |cut| cut.push(batch, keys))
        },
    )?;
    let mut cuts: Vec<_> = seats.into_iter().flatten().collect();
    cuts.sort_unstable_by_key(|cut| cut.morsel);

    let (mut segments, mut last_key) = (Vec::<VecDeque<Spool>>::new(), Vec::new());
    for cut in cuts {
        match segments.last_mut() {
            Some(segment) if cut.first_key == last_key => segment.push_back(cut.head),
            _ => segments.push([cut.head].into()),
        }
        if cut.rest.rows() > 0 {
            segments.push([cut.rest].into());
        }
        last_key = cut.last_key;
    }
    Ok(Box::new(Segments {
        all: segments.into_iter().map(Mutex::new).collect(),
        spools: VecDeque::new(),
        next_block: 0,
    }))
}

struct Segments {
    all: Arc<[Mutex<VecDeque<Spool>>]>,
    /// What is left of the current one.
    spools: VecDeque<Spool>,
    next_block: usize,
}

impl Stream for Segments {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        while let Some(spool) = self.spools.front() {
            if self.next_block < spool.blocks() {
                self.next_block += 1;
                return spool.block(self.next_block - 1).map(Some);
            }
            self.spools.pop_front();
            self.next_block = 0;
        }
        Ok(None)
    }

    fn morsels(&self) -> usize {
        self.all.len()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.spools.append(&mut self.all[morsel].lock());
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self { all: self.all.clone(), spools: VecDeque::new(), next_block: 0 }))
    }
}
