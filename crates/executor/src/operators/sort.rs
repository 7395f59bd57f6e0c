//! ORDER BY: workers push their morsels into one sort, and its key ranges become the new morsels.
//!
//! A key column that decodes exactly is not carried a second time. Rows with equal keys keep the order of the
//! input, so the result does not depend on threads or memory.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::Scalar;
use stampede_plan::{ColumnId, Expr, Fact, Node, Operator as Op, SortKey};
use stampede_sort::{Chunk, RangeReader, RangeSize, SortMethod, SortOptions, Sorted, Sorter, Ties};
use stampede_types::KeyCodec;
use stampede_vector::{Batch, ByteRows, Layout, pack_rows, unpack_rows};

use super::scan::Narrowing;
use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::handles::orders_as_integer;
use crate::measure::Meter;
use crate::stream::{Operator, Place, Stream, consume};

struct Sort {
    input: Arc<dyn Operator>,
    codec: KeyCodec,
    /// Positions in the input.
    keys: Vec<usize>,
    carried: Vec<usize>,
    carried_layouts: Vec<Layout>,
    /// How many of the leading keys are decoded.
    decoded_keys: usize,
    /// Positions among the decoded keys followed by the carried columns.
    outputs: Vec<usize>,
    /// The LIMIT and the OFFSET above.
    bound: Vec<Scalar>,
    /// The first key, if a scan below can skip the pages that the bound rules out.
    narrowed: Option<SortKey>,
    meter: Meter,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    keys: &[SortKey],
    bound: &[Expr],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let key_columns: Vec<_> = keys.iter().map(|key| key.column).collect();
    let needed = key_columns.iter().chain(wanted).copied().collect();
    let (input, columns) = compiler.compile_input(&node.inputs[0], &needed)?;
    let exact_key = |column: ColumnId| {
        key_columns
            .iter()
            .position(|&key| key == column)
            .filter(|_| KeyCodec::is_exact(compiler.type_of(column)))
    };
    let decoded_keys = wanted.iter().filter_map(|&column| exact_key(column)).max().map_or(0, |last| last + 1);
    let carried: Vec<_> = columns
        .iter()
        .copied()
        .filter(|&column| wanted.contains(&column) && exact_key(column).is_none())
        .collect();
    let output = |&column: &ColumnId| match exact_key(column) {
        Some(key) => Ok(key),
        None => Ok(decoded_keys + positions([column], &carried)?[0]),
    };
    Ok(Arc::new(Sort {
        input,
        codec: KeyCodec::new(keys.iter().map(|key| (compiler.type_of(key.column), key.order))),
        outputs: wanted.iter().map(output).collect::<Result<_>>()?,
        carried_layouts: carried.iter().map(|&column| compiler.type_of(column).layout()).collect(),
        carried: positions(carried.iter().copied(), &columns)?,
        keys: positions(key_columns.iter().copied(), &columns)?,
        decoded_keys,
        bound: bound.iter().map(|count| Scalar::compile(count, compiler)).collect::<Result<_>>()?,
        narrowed: keys.first().copied().filter(|key| can_narrow(&node.inputs[0], key)),
        meter: compiler.meter(node),
    }))
}

/// Whether the key comes straight from a sequential scan, and leaving rows out on the way changes nothing else.
/// Pages' bounds say nothing of NULLs, so those must sort last or not occur.
fn can_narrow(mut input: &Node, key: &SortKey) -> bool {
    loop {
        if input.op.exprs().iter().any(|expr| expr.is_volatile()) {
            return false;
        }
        match &input.op {
            Op::Filter(_) | Op::Compute(_) | Op::Gather { .. } => input = &input.inputs[0],
            Op::Scan(scan) => {
                let column =
                    scan.table.position_of(key.column).map(|position| &scan.table.table.columns[position]);
                return column.is_some_and(|it| {
                    orders_as_integer(it.ty) && (it.is_never_null() || !key.order.nulls_first)
                });
            }
            _ => return false,
        }
    }
}

impl Operator for Sort {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let limit = self.limit(context)?;
        let narrowing =
            self.narrowed.filter(|_| limit.is_some()).map(|key| Arc::new(Narrowing::new(key.column)));
        let input = match &narrowing {
            Some(narrowing) => self.input.clone().open(&context.with_narrowing(narrowing))?,
            None => self.input.clone().open(context)?,
        };
        let options = context.sort_options(context.settings().work_mem_bytes);
        let seats = options.seats.min(input.morsels()).max(1);
        let sorter = Sorter::new(SortOptions { limit, seats, ..options });
        let morsels = input.morsels();
        let loader = Loader { sort: &self, sorter: &sorter, narrowing: narrowing.as_deref(), morsels };
        consume(
            input,
            &context.workers,
            || Ok(Default::default()),
            |seat, place, it| loader.push(seat, place, it),
        )?;
        // A worker's range waits in Gather's queue, where it takes more room than it did in a run.
        let range_size = RangeSize::Buffered(context.settings().tuple_queue_bytes / 4 * 3);
        let sorted = sorter.finish(&context.workers, range_size)?;
        self.report(&sorted);
        Ok(Box::new(SortedStream { sort: self, reader: sorted.reader(), sorted: Arc::new(sorted) }))
    }
}

impl Sort {
    /// The sum of the counts. A NULL may be LIMIT's, and then every row is wanted.
    fn limit(&self, context: &Context) -> Result<Option<u64>> {
        let mut total = Some(0_u64).filter(|_| !self.bound.is_empty());
        for count in &self.bound {
            let count =
                count.evaluate(context)?.datum(0).fixed::<i64>().and_then(|it| u64::try_from(it).ok());
            total = total.zip(count).and_then(|(total, count)| total.checked_add(count));
        }
        Ok(total)
    }

    fn report(&self, sorted: &Sorted) {
        let stats = sorted.stats();
        let (space, size_bytes) = match stats.method {
            SortMethod::External => ("Disk", stats.disk_bytes),
            SortMethod::InMemory | SortMethod::TopN => ("Memory", stats.memory_bytes as u64),
        };
        self.meter.record("Sort Method", Fact::Text(stats.method.name()));
        self.meter.record("Sort Space Used", Fact::Bytes(size_bytes));
        self.meter.record("Sort Space Type", Fact::Text(space));
    }

    fn unpack(&self, chunk: &Chunk) -> Result<Batch> {
        let mut columns = self.codec.new_vectors();
        columns.truncate(self.decoded_keys);
        if !columns.is_empty() {
            self.codec.decode(chunk.keys.iter(), &mut columns)?;
        }
        if !self.carried.is_empty() {
            columns.extend(unpack_rows(&self.carried_layouts, &chunk.payloads));
        }
        Ok(Batch::new(columns, chunk.len()).project(self.outputs.iter().copied()))
    }
}

/// Turns batches into the sort's records.
struct Loader<'a> {
    sort: &'a Sort,
    sorter: &'a Sorter,
    narrowing: Option<&'a Narrowing>,
    morsels: usize,
}

/// One thread's buffers.
#[derive(Default)]
struct Records {
    keys: ByteRows,
    payloads: ByteRows,
}

impl Loader<'_> {
    fn push(&self, Records { keys, payloads }: &mut Records, place: Place, mut batch: Batch) -> Result<()> {
        self.encode_keys(&batch, keys);
        if let Some(bound) = self.sorter.bound() {
            self.narrow(&bound)?;
            let within = (0..).zip(keys.iter()).filter(|(_, key)| *key <= &bound[..]);
            batch = batch.filter(&within.map(|(row, _)| row).collect::<Vec<_>>());
            if batch.rows < keys.len() {
                self.encode_keys(&batch, keys);
            }
        }
        if self.sort.carried.is_empty() {
            // Rows with equal keys are alike in every column that comes out.
            return self.sorter.push(place.seat, keys, Ties::None, None);
        }
        let carried: Vec<_> = self.sort.carried.iter().map(|&position| &*batch.columns[position]).collect();
        payloads.clear();
        pack_rows(&carried, batch.rows, payloads);
        self.sorter.push(place.seat, keys, Ties::From(place.position(self.morsels)), Some(payloads))
    }

    fn encode_keys(&self, batch: &Batch, keys: &mut ByteRows) {
        let columns: Vec<_> = self.sort.keys.iter().map(|&position| &*batch.columns[position]).collect();
        keys.clear();
        self.sort.codec.encode(&columns, keys);
    }

    fn narrow(&self, bound: &[u8]) -> Result<()> {
        let (Some(narrowing), Some(key)) = (self.narrowing, self.sort.narrowed) else { return Ok(()) };
        let first = &mut self.sort.codec.new_vectors()[..1];
        self.sort.codec.decode([bound].into_iter(), first)?;
        match first[0].get(0) {
            Some(value) if key.order.descending => narrowing.at_least(value),
            Some(value) => narrowing.at_most(value),
            None => {}
        }
        Ok(())
    }
}

struct SortedStream {
    sort: Arc<Sort>,
    /// Shared by the forks, so its count is theirs.
    sorted: Arc<Sorted>,
    reader: RangeReader,
}

impl Stream for SortedStream {
    fn next(&mut self, _: usize) -> Result<Option<Batch>> {
        self.reader.next_chunk()?.map(|chunk| self.sort.unpack(chunk)).transpose()
    }

    fn morsels(&self) -> usize {
        self.sorted.ranges()
    }

    fn start(&mut self, range: usize) -> Result<()> {
        self.reader.open(range)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        let has_room = Arc::strong_count(&self.sorted) < self.sorted.max_readers();
        let fork =
            || Self { sort: self.sort.clone(), sorted: self.sorted.clone(), reader: self.sorted.reader() };
        has_room.then(|| Box::new(fork()) as _)
    }
}
