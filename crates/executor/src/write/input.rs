//! Feeds a write with the rows of its input, in order.

use std::sync::Arc;

use stampede_base::{Result, backend};
use stampede_vector::Batch;

use crate::context::Context;
use crate::gather::in_order;
use crate::stream::{ANY_ROWS, Operator, Surplus};

/// With `takes_rows_in_turn`, each batch has one row.
#[inline]
pub(super) fn for_each_batch(
    input: &Arc<dyn Operator>,
    takes_rows_in_turn: bool,
    context: &Context,
    mut write: impl FnMut(Batch) -> Result<()>,
) -> Result<()> {
    // A plan that calls a user's volatile function runs in batches of one, so that each call sees the
    // rows written before it. Some inputs, such as a sort, give larger batches all the same.
    let wanted = if context.settings().batch_rows == 1 { 1 } else { ANY_ROWS };
    let at_once = if takes_rows_in_turn { 1 } else { wanted };
    let (mut input, mut surplus) = (in_order(input.clone().open(context)?, context)?, Surplus::default());
    while let Some(batch) = surplus.take(at_once, || input.next(wanted))? {
        backend::check_interrupts()?;
        write(batch)?;
    }
    Ok(())
}
