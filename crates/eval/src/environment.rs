//! What an expression may read besides its input.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_functions::Host;
use stampede_plan::ColumnId;
use stampede_vector::{Batch, Vector};

pub trait Environment: Sync {
    fn host(&self) -> &dyn Host;

    /// A vector of one row.
    fn parameter(&self, number: usize) -> Result<&Arc<Vector>> {
        Err(Error::internal(format!("parameter ${} has no value", number + 1)))
    }

    /// A column of an enclosing query's current row, as a vector of one row.
    fn outer(&self, column: ColumnId) -> Result<Arc<Vector>> {
        Err(Error::internal(format!("{column:?} has no value")))
    }

    /// The value of a subquery expression for each row of `arguments`, or one value for all of them.
    fn subquery(&self, number: usize, _arguments: &Batch) -> Result<Arc<Vector>> {
        Err(Error::internal(format!("subquery {number} cannot run here")))
    }
}

/// For expressions that read nothing but their input.
pub struct Standalone<'a>(pub &'a dyn Host);

impl Environment for Standalone<'_> {
    fn host(&self) -> &dyn Host {
        self.0
    }
}
