//! Set-returning functions, in FROM and in the select list.

use std::ops::Range;
use std::sync::Arc;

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
        calls: calls.collect::<Result<_>>()?,
        outputs: outputs.collect::<Result<_>>()?,
    }))
}

impl Expand {
    /// The output rows for `values`, which come after `earlier_rows` others for the same input row.
    fn assemble(&self, input: &Batch, values: &Batch, earlier_rows: u64) -> Batch {
        let column = |output: &Output| match *output {
            Output::Call(call) => values.columns[call].clone(),
            Output::Input(position) => {
                let column = &input.columns[position];
                Arc::new(Vector::repeat(column.layout(), column.get(0), values.rows))
            }
            Output::Ordinality => {
                Arc::new(Vector::from_vec((earlier_rows + 1..).take(values.rows).collect()))
            }
        };
        Batch { columns: self.outputs.iter().map(column).collect(), rows: values.rows }
    }
}

impl Operator for Expand {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let mut stream = ExpandStream::new(self.clone(), self.input.clone().open(context)?, context);
        if self.expands_one_row
            && stream.next_input_row()?
            && let [function] = stream.functions.as_slice()
            && let Some(series) = function.as_series()
        {
            let batch_rows = context.settings().batch_rows as u64;
            return Ok(Box::new(SeriesStream {
                expand: self,
                row: stream.row,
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
    /// The input row that is being expanded.
    row: Batch,
    /// One for each call, or none between input rows.
    functions: Vec<Box<dyn RowStream>>,
    given_rows: u64,
    context: Context,
}

impl ExpandStream {
    fn new(expand: Arc<Expand>, input: Box<dyn Stream>, context: &Context) -> Self {
        let (surplus, row, functions) = Default::default();
        Self { expand, input, surplus, row, functions, given_rows: 0, context: context.clone() }
    }

    fn next_input_row(&mut self) -> Result<bool> {
        let batch_rows = self.context.settings().batch_rows;
        let Some(row) = self.surplus.take(1, || self.input.next(batch_rows))? else { return Ok(false) };
        for call in &self.expand.calls {
            let args = call.args.evaluate(&row, &self.context)?;
            let args: Vec<&Vector> = args.columns.iter().map(Arc::as_ref).collect();
            let Routine { function, collation } = call.routine;
            let host = self.context.host();
            let call =
                Call { args: &args, types: &call.types, result: call.result, collation, rows: 1, host };
            self.functions.push(function.open(&call, 0)?);
        }
        (self.row, self.given_rows) = (row, 0);
        Ok(true)
    }

    /// The next `max_rows` values of each function. Those that end first are padded with NULLs.
    fn next_values(&mut self, max_rows: usize) -> Result<Batch> {
        let mut columns = Vec::with_capacity(self.functions.len());
        for (function, call) in self.functions.iter_mut().zip(&self.expand.calls) {
            let mut column = Vector::new(call.result.layout());
            while column.len() < max_rows
                && let Some(more) = function.next(max_rows - column.len(), self.context.host())?
            {
                column.extend_from_range(&more, 0..more.len());
            }
            columns.push(column);
        }
        let rows = columns.iter().map(Vector::len).max().unwrap_or(0);
        columns.iter_mut().for_each(|column| column.push_repeated(None, rows - column.len()));
        Ok(Batch::new(columns, rows))
    }
}

impl Stream for ExpandStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let max_rows = wanted.min(self.context.settings().batch_rows);
        let mut batch = Batch::default();
        while batch.rows < max_rows && (!self.functions.is_empty() || self.next_input_row()?) {
            backend::check_interrupts()?;
            let values = self.next_values(max_rows - batch.rows)?;
            if batch.rows + values.rows < max_rows {
                self.functions.clear();
            }
            batch.append(&self.expand.assemble(&self.row, &values, self.given_rows));
            self.given_rows += values.rows as u64;
        }
        Ok((batch.rows > 0).then_some(batch))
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
        let values = Batch::new([self.series.slice(first..first + rows)], rows as usize);
        Ok((rows > 0).then(|| self.expand.assemble(&self.row, &values, first)))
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
