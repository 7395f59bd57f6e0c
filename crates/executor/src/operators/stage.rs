//! The frame of an operator that turns each batch into at most one other, and remembers nothing.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_vector::Batch;

use crate::context::Context;
use crate::stream::{ANY_ROWS, Operator, Stream, Surplus};

pub(crate) trait Transform: Send + Sync {
    /// The result may have no rows.
    fn apply(&self, batch: Batch, context: &Context) -> Result<Batch>;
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
        Ok(Box::new(StageStream {
            stage: self,
            input,
            surplus: Surplus::default(),
            context: context.clone(),
        }))
    }
}

struct StageStream {
    stage: Arc<Stage>,
    input: Box<dyn Stream>,
    surplus: Surplus,
    context: Context,
}

impl Stream for StageStream {
    fn next(&mut self, wanted: usize) -> Result<Option<Batch>> {
        let (mut asked, allowed) = (wanted, if self.stage.reads_ahead { ANY_ROWS } else { wanted });
        while let Some(batch) = self.surplus.take(allowed, || self.input.next(asked))? {
            let batch = self.stage.transform.apply(batch, &self.context)?;
            if batch.rows > 0 {
                return Ok(Some(batch));
            }
            backend::check_interrupts()?;
            asked = asked.saturating_mul(2).min(allowed);
        }
        Ok(None)
    }

    fn morsels(&self) -> usize {
        self.input.morsels()
    }

    fn start(&mut self, morsel: usize) -> Result<()> {
        self.input.start(morsel)
    }

    fn fork(&self) -> Option<Box<dyn Stream>> {
        let (stage, context) = (self.stage.clone(), self.context.clone());
        Some(Box::new(Self { stage, input: self.input.fork()?, surplus: Surplus::default(), context }))
    }
}
