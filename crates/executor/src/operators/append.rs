//! The rows of several inputs, one after another.

use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::Result;
use stampede_plan::{ColumnId, Node};
use stampede_vector::Batch;

use crate::compile::{Compiler, positions};
use crate::context::Context;
use crate::gather::in_order;
use crate::stream::{Operator, Stream, readers};

struct Append {
    inputs: Vec<Arc<dyn Operator>>,
}

pub(crate) fn compile(
    compiler: &mut Compiler<'_>,
    node: &Node,
    columns: &[ColumnId],
    sources: &[Vec<ColumnId>],
    wanted: &[ColumnId],
) -> Result<Arc<dyn Operator>> {
    let wanted = positions(wanted.iter().copied(), columns)?;
    let inputs = node.inputs.iter().zip(sources).map(|(input, source)| {
        compiler.compile(input, &wanted.iter().map(|&position| source[position]).collect::<Vec<_>>())
    });
    Ok(Arc::new(Append { inputs: inputs.collect::<Result<_>>()? }))
}

impl Operator for Append {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        if context.workers.threads() == 1 {
            return Ok(Box::new(OneByOne {
                append: self,
                opened: 0,
                current: None,
                context: context.clone(),
            }));
        }
        let mut shared = SharedInputs { inputs: Vec::new(), morsels: Vec::new() };
        for (input, operator) in self.inputs.iter().enumerate() {
            let mut readers = readers(operator.clone().open(context)?, context.workers.threads());
            if readers.len() < context.workers.threads() {
                // Too few readers for every thread to hold one: the input becomes a single morsel.
                readers = vec![in_order(readers.swap_remove(0), &context.with_workers(0))?];
                shared.morsels.push((input, None));
            } else {
                shared.morsels.extend((0..readers[0].morsels()).map(|morsel| (input, Some(morsel))));
            }
            shared.inputs.push(Mutex::new(readers));
        }
        Ok(Box::new(AllAtOnce { shared: Arc::new(shared), current: None }))
    }
}

/// Opens each input only when its rows are asked for.
struct OneByOne {
    append: Arc<Append>,
    opened: usize,
    current: Option<Box<dyn Stream>>,
    context: Context,
}

impl Stream for OneByOne {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        loop {
            if let Some(stream) = &mut self.current
                && let Some(batch) = stream.next(wanted)?
            {
                return Ok(Some(batch));
            }
            self.current = None;
            let Some(input) = self.append.inputs.get(self.opened) else { return Ok(None) };
            self.opened += 1;
            self.current = Some(in_order(input.clone().open(&self.context)?, &self.context)?);
        }
    }
}

struct SharedInputs {
    /// For each input, the readers that no fork has taken yet.
    inputs: Vec<Mutex<Vec<Box<dyn Stream>>>>,
    /// An input and its morsel, unless the input is one morsel that is already started.
    morsels: Vec<(usize, Option<usize>)>,
}

/// Offers the morsels of all inputs.
struct AllAtOnce {
    shared: Arc<SharedInputs>,
    current: Option<(usize, Box<dyn Stream>)>,
}

impl Stream for AllAtOnce {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        self.current.as_mut().map_or(Ok(None), |(_, reader)| reader.next(wanted))
    }

    fn morsels(&self) -> usize {
        self.shared.morsels.len()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        let (input, morsel) = self.shared.morsels[morsel];
        let kept = self.current.take().filter(|&(current, _)| current == input).map(|(_, reader)| reader);
        let reader = kept.or_else(|| self.shared.inputs[input].lock().pop());
        let (_, reader) = self.current.insert((input, reader.expect("there is a reader for each thread")));
        morsel.map_or(Ok(()), |morsel| reader.start(morsel))
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Box::new(Self { shared: self.shared.clone(), current: None }))
    }
}
