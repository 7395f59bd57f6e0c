//! The frame of an operator that turns each batch into at most one other, and remembers nothing.

use std::sync::Arc;

use stampede_base::{Error, Result, backend};
use stampede_vector::Batch;

use crate::context::Context;
use crate::stream::{ANY_ROWS, Operator, Stream, Surplus};

/// A transform that may make long values is tried on this many rows, and then given as many as add the size below.
const TRIAL_ROWS: usize = 16;
const MAX_ADDED_BYTES: usize = 1 << 20;

pub(crate) trait Transform: Send + Sync {
    /// The result may have no rows. It may also end before a row that fails, whose error is then left in `failure`.
    fn apply(&self, batch: Batch, context: &Context, failure: &mut Option<Error>) -> Result<Batch>;

    fn may_make_long_values(&self) -> bool {
        false
    }
}

pub(crate) struct Stage {
    pub input: Arc<dyn Operator>,
    pub transform: Box<dyn Transform>,
    /// Whether the transform may be applied to more rows than are wanted.
    pub reads_ahead: bool,
}

impl Operator for Stage {
    fn open(self: Arc<Self>, context: &Context) -> Result<Box<dyn Stream>> {
        let input = self.input.clone().open(context)?;
        Ok(StageStream::boxed(self, input, context))
    }
}

struct StageStream {
    stage: Arc<Stage>,
    input: Box<dyn Stream>,
    surplus: Surplus,
    /// Present if the transform may make long values.
    max_rows: Option<usize>,
    /// That of the row after those that were given.
    failure: Option<Error>,
    context: Context,
}

impl StageStream {
    fn boxed(stage: Arc<Stage>, input: Box<dyn Stream>, context: &Context) -> Box<dyn Stream> {
        let max_rows = stage.transform.may_make_long_values().then_some(TRIAL_ROWS);
        Box::new(Self {
            stage,
            input,
            surplus: Surplus::default(),
            max_rows,
            failure: None,
            context: context.clone(),
        })
    }

    fn apply(&mut self, batch: Batch) -> Result<Batch> {
        let Some(max_rows) = &mut self.max_rows else {
            return self.stage.transform.apply(batch, &self.context, &mut self.failure);
        };
        let (rows, input_bytes) = (batch.rows, batch.memory_bytes());
        let output = self.stage.transform.apply(batch, &self.context, &mut self.failure)?;
        let added_bytes = output.memory_bytes().saturating_sub(input_bytes);
        *max_rows = (MAX_ADDED_BYTES * rows / added_bytes.max(1)).max(1);
        Ok(output)
    }
}

impl Stream for StageStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let (mut asked, allowed) = (wanted, if self.stage.reads_ahead { ANY_ROWS } else { wanted });
        while self.failure.is_none()
            && let Some(batch) = self
                .surplus
                .take(allowed.min(self.max_rows.unwrap_or(ANY_ROWS)), || self.input.next(asked))?
        {
            let batch = self.apply(batch)?;
            if batch.rows > 0 {
                return Ok(Some(batch));
            }
            backend::check_interrupts()?;
            asked = asked.saturating_mul(2).min(allowed);
        }
        self.failure.take().map_or(Ok(None), Err)
    }

    fn morsels(&self) -> usize {
        self.input.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.input.start(morsel)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        Some(Self::boxed(self.stage.clone(), self.input.fork()?, &self.context))
    }
}
