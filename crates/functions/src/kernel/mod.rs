//! Kernels, and the adapters that make one from a plain function over values.
//!
//! [`Function::call`](crate::Function::call) settles the easy cases, so a kernel may assume that there is a
//! row, that no single value of a strict function is NULL, and that some argument has a value for each row,
//! unless the function is volatile.

mod by_row;
mod single;
mod tight;
mod value;
pub(crate) mod word;

use stampede_base::Result;
use stampede_types::datetime::TimeZone;
use stampede_types::{Collation, Formats, Type};
use stampede_vector::{Nulls, Values, Vector};

pub use by_row::ByRow;
pub(crate) use by_row::{
    Row, body, check_size, each_row, push_appended, push_returned, rows, rows_with_nulls, writes,
    writes_with_nulls,
};
pub use single::RowFunction;
pub(crate) use single::{Attempt, ChooseAttempt};
pub(crate) use tight::{Fault, Number, checked, map, try_map, zip, zip_slices};
pub(crate) use value::{Argument, Output, Rest, Value};

use crate::Host;

pub type Kernel = fn(&Call) -> Result<Vector>;

#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// An argument of length 1 stands for that value in every row.
    pub args: &'a [&'a Vector],
    pub types: &'a [Type],
    pub result: Type,
    pub collation: Collation,
    pub rows: usize,
    pub host: &'a dyn Host,
}

impl<'a> Call<'a> {
    pub(crate) fn formats(&self) -> &'a Formats {
        self.host.formats()
    }

    pub(crate) fn zone(&self) -> &'a TimeZone {
        &self.formats().time_zone
    }

    /// The value of an argument that is the same in every row.
    pub(crate) fn single(&self, position: usize) -> Option<&'a [u8]> {
        let arg = self.args[position];
        if arg.len() == 1 { arg.get(0) } else { None }
    }

    /// The rows in which an argument of a strict function is NULL.
    #[inline]
    pub(crate) fn nulls(&self) -> Nulls {
        let mut nulls = Nulls::default();
        self.args.iter().filter(|arg| arg.nulls.any()).for_each(|arg| nulls.union(&arg.nulls));
        nulls
    }

    /// A strict function's result, from values that were computed without regard to NULLs.
    #[inline]
    pub(crate) fn strict(&self, values: Values) -> Vector {
        Vector { values, nulls: self.nulls() }
    }
}

/// The adapter for a function that is written over whole vectors already.
pub(crate) fn batch(call: &Call, kernel: impl FnOnce(&Call) -> Result<Vector>) -> Result<Vector> {
    kernel(call)
}
