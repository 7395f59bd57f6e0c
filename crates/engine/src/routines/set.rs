//! The set that a function returns. It is kept until it is read, on disk once it outgrows `work_mem`.

use stampede_base::{Oid, Result};
use stampede_executor::{Spool, Unspooling};
use stampede_functions::{Call, Host, RowStream};
use stampede_vector::{Batch, Vector};

use super::caller::Caller;
use crate::context::Context;

pub(crate) fn call_set(context: &Context, function: Oid, call: &Call) -> Result<Box<dyn RowStream>> {
    let mut spool = Spool::new(context.spill_space());
    let mut keep = |values: Vector| {
        let rows = values.len();
        spool.push(Batch::new([values], rows))
    };
    context.session.routines.with(context, function, |routine| {
        routine.call_set(&Caller::new(context, routine.function())?, call, &mut keep)
    })?;
    Ok(Box::new(KeptSet(Unspooling::new(spool))))
}

struct KeptSet(Unspooling);

impl RowStream for KeptSet {
    fn next(&mut self, max_rows: usize, _: &dyn Host) -> Result<Option<Vector>> {
        let batch = self.0.next(max_rows)?;
        Ok(batch.and_then(|mut batch| batch.columns.pop()).map(std::sync::Arc::unwrap_or_clone))
    }

    fn remaining_rows(&self) -> Option<u64> {
        Some(self.0.remaining_rows())
    }
}
