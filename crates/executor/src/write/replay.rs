//! Brings the rest of a joined row up to date, once its locked rows have their newest values.

use std::sync::Arc;

use stampede_base::Result;
use stampede_eval::{Predicate, Projection};
use stampede_plan::{self as plan, ColumnId};
use stampede_vector::{Batch, Layout, Vector};

use crate::compile::Compiler;
use crate::context::Context;

pub(super) struct Replay(Vec<Step>);

/// Columns are positions in the row.
enum Step {
    Compute(usize, Projection),
    Pad { unless: Predicate, columns: Vec<(usize, Layout)> },
}

impl Replay {
    /// The row has the columns `input`. What nobody reads is not among them, and needs no new value.
    pub fn compile(compiler: &mut Compiler<'_>, steps: &[plan::Replay], input: &[ColumnId]) -> Result<Self> {
        let mut compiled = Vec::new();
        for step in steps {
            match step {
                plan::Replay::Compute(column, value) => {
                    if let Some(position) = input.iter().position(|id| id == column) {
                        compiled
                            .push(Step::Compute(position, Projection::compile([value], input, compiler)?));
                    }
                }
                plan::Replay::Pad { unless, columns } => {
                    let present = input.iter().enumerate().filter(|(_, id)| columns.contains(id));
                    let columns =
                        present.map(|(position, &id)| (position, compiler.type_of(id).layout())).collect();
                    compiled
                        .push(Step::Pad { unless: Predicate::compile(unless, input, compiler)?, columns });
                }
            }
        }
        Ok(Self(compiled))
    }

    pub fn apply(&self, row: &mut Batch, context: &Context) -> Result<()> {
        for step in &self.0 {
            match step {
                Step::Compute(position, value) => {
                    row.columns[*position] = value.evaluate(row, context)?.columns.remove(0)
                }
                Step::Pad { unless, columns } if unless.select(row, context)?.is_empty() => {
                    for &(position, layout) in columns {
                        row.columns[position] = Arc::new(Vector::repeat(layout, None, 1));
                    }
                }
                Step::Pad { .. } => {}
            }
        }
        Ok(())
    }
}
