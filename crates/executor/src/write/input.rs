//! Feeds a write with the rows of its input, in order.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_vector::Batch;

use crate::context::Context;
use crate::gather::in_order;
use crate::stream::{ANY_ROWS, Operator, Surplus};

/// Bounds on a gathered batch.
const GATHERED_ROWS: usize = 16_384;
const GATHERED_BYTES: usize = 1 << 20;

/// How many rows a write takes at a time.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Portion {
    OneRow,
    AsGiven,
    /// Several batches as one, so that more of their index entries share a leaf.
    Gathered,
}

impl Portion {
    pub fn unless_in_turn(self, takes_rows_in_turn: bool) -> Self {
        if takes_rows_in_turn { Self::OneRow } else { self }
    }
}

#[inline]
pub(super) fn for_each_batch(
    input: &Arc<dyn Operator>,
    portion: Portion,
    context: &Context,
    mut write: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    // A plan that calls a user's volatile function runs in batches of one, so that each call sees the
    // rows written before it. Some inputs, such as a sort, give larger batches all the same.
    let wanted = if context.settings().batch_rows == 1 { 1 } else { ANY_ROWS };
    let at_once = if portion == Portion::OneRow { 1 } else { wanted };
    let (mut input, mut surplus) = (in_order(input.clone().open(context)?, context)?, Surplus::default());
    let gathers = portion == Portion::Gathered && at_once > 1;
    while let Some(mut batch) = surplus.take(at_once, || input.next(wanted))? {
        backend::check_interrupts()?;
        while gathers && (2..GATHERED_ROWS).contains(&batch.rows) && batch.memory_bytes() < GATHERED_BYTES {
            match input.next(wanted)? {
                Some(more) => batch.append(&more),
                None => return write(batch),
            }
        }
        write(batch)?;
    }
    Ok(())
}
