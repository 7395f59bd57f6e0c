//! Set-returning functions, in FROM and in the select list.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use stampede_base::{Result, backend};
use stampede_eval::{Environment, Projection};
use stampede_functions::{Call, RowStream, Series};
use stampede_plan::{self as plan, ColumnId, Node, Routine};
use stampede_types::Type;
use stampede_vector::{Batch, Vector};

use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::stream::{Operator, Stream, Surplus};

/// The batches in a morsel of a series.
const MORSEL_BATCHES: u64 = 16;

struct Expand {
    input: Arc<dyn Operator>,
    /// Whether the input is exactly one row.
    expands_one_row: bool,
    /// Whether the arguments for a row must wait until the rows before it have been expanded.
    takes_rows_in_turn: bool,
    calls: Vec<SetCall>,
    outputs: Vec<Output>,
}

struct SetCall {
    routine: Routine,
    args: Projection,
    types: Vec<Type>,
    result: Type,
}

#[derive(Clone, Copy)]
enum Output {
    Input(usize),
    Call(usize),
    Ordinality,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    spec: &plan::Expand,
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let (input, columns) = compiler.compile_below(node, wanted)?;
    let calls = spec.calls.iter().map(|call| {
        let args = Projection::compile(&call.args, &columns, compiler)?;
        let types = call.args.iter().map(|arg| arg.ty).collect();
        Ok(SetCall { routine: call.routine, args, types, result: compiler.type_of(call.output) })
    });
    let outputs = wanted.iter().map(|&id| match spec.calls.iter().position(|call| call.output == id) {
        Some(call) => Ok(Output::Call(call)),
        None if spec.ordinality == Some(id) => Ok(Output::Ordinality),
        None => Ok(Output::Input(positions([id], &columns)?[0])),
    });
    Ok(Arc::new(Expand {
        input,
        expands_one_row: matches!(&node.inputs[0].op, plan::Operator::Values { rows, .. } if rows.len() == 1),
        takes_rows_in_turn: (spec.calls.iter().flat_map(|call| &call.args)).any(|arg| arg.is_volatile()),
        calls: calls.collect::<Result<_>>()?,
        outputs: outputs.collect::<Result<_>>()?,
    }))
}

/// Values of the functions, on their way out.
struct Expansion {
    /// One for each call.
    values: Vec<Vector>,
    /// For each output row, its input row and its number among that row's.
    sources: Vec<u32>,
    ordinals: Vec<u64>,
}

impl Expand {
    fn assemble(&self, input: &Batch, Expansion { values, sources, ordinals }: Expansion) -> Batch {
        let values = Batch::new(values, sources.len());
        let ordinals = Arc::new(Vector::from_vec(ordinals));
        let column = |output: &Output| match *output {
            Output::Call(call) => values.columns[call].clone(),
            Output::Input(position) => Arc::new(input.columns[position].take(&sources)),
            Output::Ordinality => ordinals.clone(),
        };
        Batch { columns: self.outputs.iter().map(column).collect(), rows: values.rows }
    }

    fn arguments(&self, input: &Batch, context: &Context) -> Result<Vec<Batch>> {
        self.calls.iter().map(|call| call.args.evaluate(input, context)).collect()
    }
}

impl Operator for Expand {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let mut stream = ExpandStream::new(self.clone(), self.input.clone().open(context)?, context);
        if self.expands_one_row
            && stream.next_input(1)?
            && stream.open_next_row()?
            && let [function] = stream.functions.as_slice()
            && let Some(series) = function.as_series()
        {
            let batch_rows = context.settings().batch_rows as u64;
            return Ok(Box::new(SeriesStream {
                expand: self,
                row: stream.batch,
                series,
                batch_rows,
                rows: 0..0,
            }));
        }
        Ok(Box::new(stream))
    }
}

struct ExpandStream {
    expand: Arc<Expand>,
    input: Box<dyn Stream>,
    surplus: Surplus,
    batch: Batch,
    /// For each call, those of all of `batch`. Empty if they are computed a row at a time.
    arguments: Vec<Batch>,
    /// The last of these is being expanded.
    opened_rows: usize,
    /// One for each call, or none between input rows.
    functions: Vec<Box<dyn RowStream>>,
    given_rows: u64,
    context: Context,
}

impl ExpandStream {
    fn new(expand: Arc<Expand>, input: Box<dyn Stream>, context: &Context) -> Self {
        let (surplus, batch, arguments, functions) = Default::default();
        let context = context.clone();
        Self { expand, input, surplus, batch, arguments, opened_rows: 0, functions, given_rows: 0, context }
    }

    /// An argument that fails is computed again in its turn, which a LIMIT may never reach.
    fn next_input(&mut self, max_rows: usize) -> Result<bool> {
        let batch_rows = self.context.settings().batch_rows;
        let Some(batch) = self.surplus.take(max_rows, || self.input.next(batch_rows))? else {
            return Ok(false);
        };
        let at_once = !self.expand.takes_rows_in_turn && batch.rows > 1;
        let arguments = at_once.then(|| self.expand.arguments(&batch, &self.context).ok()).flatten();
        (self.batch, self.arguments, self.opened_rows) = (batch, arguments.unwrap_or_default(), 0);
        Ok(true)
    }

    fn open_next_row(&mut self) -> Result<bool> {
        let mut row = self.opened_rows;
        if row == self.batch.rows {
            return Ok(false);
        }
        let own;
        let mut arguments = &self.arguments;
        if arguments.is_empty() {
            own = self.expand.arguments(&self.batch.slice(row..row + 1), &self.context)?;
            (arguments, row) = (&own, 0);
        }
        for (call, args) in self.expand.calls.iter().zip(arguments) {
            let (Routine { function, collation }, rows, host) =
                (call.routine, args.rows, self.context.host());
            let args: SmallVec<[&Vector; 4]> = args.columns.iter().map(Arc::as_ref).collect();
            let call = Call { args: &args, types: &call.types, result: call.result, collation, rows, host };
            self.functions.push(function.open(&call, row)?);
        }
        (self.opened_rows, self.given_rows) = (self.opened_rows + 1, 0);
        Ok(true)
    }

    /// Adds values of the open row, up to `max_rows` in all. Functions that end first are padded with NULLs.
    fn add_values(&mut self, out: &mut Expansion, max_rows: usize) -> Result<()> {
        for (function, column) in self.functions.iter_mut().zip(&mut out.values) {
            while column.len() < max_rows
                && let Some(more) = function.next(max_rows - column.len(), self.context.host())?
            {
                column.extend_from_range(&more, 0..more.len());
            }
        }
        let rows = out.values.iter().map(Vector::len).max().unwrap_or(0);
        out.values.iter_mut().for_each(|column| column.push_repeated(None, rows - column.len()));
        let added = rows - out.sources.len();
        out.sources.resize(rows, self.opened_rows as u32 - 1);
        out.ordinals.extend((self.given_rows + 1..).take(added));
        self.given_rows += added as u64;
        if rows < max_rows {
            self.functions.clear();
        }
        Ok(())
    }
}

impl Stream for ExpandStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let max_rows = wanted.min(self.context.settings().batch_rows);
        let values = self.expand.calls.iter().map(|call| Vector::new(call.result.layout())).collect();
        let mut out = Expansion { values, sources: Vec::new(), ordinals: Vec::new() };
        while out.sources.len() < max_rows {
            backend::check_interrupts()?;
            if !self.functions.is_empty() || self.open_next_row()? {
                self.add_values(&mut out, max_rows)?;
            } else if !out.sources.is_empty() || !self.next_input(max_rows)? {
                break;
            }
        }
        Ok((!out.sources.is_empty()).then(|| self.expand.assemble(&self.batch, out)))
    }

    fn morsels(&self) -> usize {
        self.input.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.input.start(morsel)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self::new(self.expand.clone(), self.input.fork()?, &self.context)))
    }
}

/// One series of integers. Any part of it can be made on its own, so it is read in parallel like a table.
#[derive(Clone)]
struct SeriesStream {
    expand: Arc<Expand>,
    row: Batch,
    series: Series,
    batch_rows: u64,
    rows: Range<u64>,
}

impl SeriesStream {
    /// Grows for an enormous series, so that there are never more morsels than a sort can number.
    fn morsel_rows(&self) -> u64 {
        (self.batch_rows * MORSEL_BATCHES).max(self.series.rows() >> 20)
    }
}

impl Stream for SeriesStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let first = self.rows.start;
        let rows = (self.rows.end - first).min(self.batch_rows).min(wanted as u64);
        self.rows.start += rows;
        let has_ordinals = self.expand.outputs.iter().any(|output| matches!(output, Output::Ordinality));
        let expansion = Expansion {
            values: vec![self.series.slice(first..first + rows)],
            sources: vec![0; rows as usize],
            ordinals: if has_ordinals { (first + 1..first + rows + 1).collect() } else { Vec::new() },
        };
        Ok((rows > 0).then(|| self.expand.assemble(&self.row, expansion)))
    }

    fn morsels(&self) -> usize {
        self.series.rows().div_ceil(self.morsel_rows()) as usize
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        let first = morsel as u64 * self.morsel_rows();
        self.rows = first..first.saturating_add(self.morsel_rows()).min(self.series.rows());
        Ok(())
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(self.clone()))
    }
}
