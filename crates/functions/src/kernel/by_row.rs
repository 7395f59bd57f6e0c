//! Lifts any plain function by calling it once per row.
//!
//! The function's own signature says how to read each argument. There is one loop, behind a `dyn` call, so
//! each declaration compiles to little more than its function.

use stampede_base::sqlstate::PROGRAM_LIMIT_EXCEEDED;
use stampede_base::{Error, Result, ceiling};
use stampede_types::Type;
use stampede_vector::{Nulls, Vector};

use super::{Argument, Call, Output, Value};

/// PostgreSQL's limit on one value: a gigabyte, less its header.
const MAX_VALUE_BYTES: usize = (1 << 30) - 5;

/// A cursor over the arguments in one row of a call.
#[derive(Clone, Copy)]
pub(crate) struct Row<'a> {
    pub(crate) call: &'a Call<'a>,
    index: usize,
    position: usize,
}

impl<'a> Row<'a> {
    #[inline]
    pub(crate) fn new(call: &'a Call<'a>, index: usize) -> Self {
        Self { call, index, position: 0 }
    }

    #[inline]
    pub(crate) fn read<T: Argument<'a>>(&mut self) -> T {
        T::read(self)
    }

    /// The next argument, which is not NULL.
    #[inline(always)]
    pub(super) fn next_bytes(&mut self) -> &'a [u8] {
        let arg = self.call.args[self.position];
        self.position += 1;
        arg.values.get(self.index.min(arg.len() - 1))
    }

    /// Visits the arguments that are left and are not NULL.
    #[inline]
    pub(crate) fn try_each_present(self, mut visit: impl FnMut(&Type, &'a [u8]) -> Result<()>) -> Result<()> {
        let mut left = self.call.args.iter().zip(self.call.types).skip(self.position);
        left.try_for_each(|(arg, ty)| {
            arg.get(self.index.min(arg.len() - 1)).map_or(Ok(()), |bytes| visit(ty, bytes))
        })
    }
}

impl<'a> Iterator for Row<'a> {
    type Item = Value<'a>;

    /// Returned through memory, the `Option` is copied in overlapping pieces, which stalls the processor.
    #[inline(always)]
    fn next(&mut self) -> Option<Value<'a>> {
        let (arg, ty) = (self.call.args.get(self.position)?, self.call.types[self.position]);
        self.position += 1;
        Some(Value { ty, bytes: arg.get(self.index.min(arg.len() - 1)) })
    }
}

/// A function whose parameters are all [`Argument`]s.
pub(crate) trait Returning<'a, Arguments> {
    fn push(&self, row: Row<'a>, out: &mut Vector) -> Result<()>;
}

/// A function that takes [`Argument`]s and then a buffer, to which it appends its result.
pub(crate) trait Appending<'a, Arguments> {
    fn append(&self, row: Row<'a>, out: &mut Vec<u8>) -> Result<()>;
}

macro_rules! arities {
    ($(($($argument:ident),+))*) => {$(
        impl<'a, $($argument: Argument<'a>,)+ R: Output, Plain> Returning<'a, ($($argument,)+)> for Plain
        where
            Plain: Fn($($argument),+) -> R,
        {
            #[inline]
            fn push(&self, mut row: Row<'a>, out: &mut Vector) -> Result<()> {
                self($($argument::read(&mut row)),+).push(out)
            }
        }

        impl<'a, $($argument: Argument<'a>,)+ Plain> Appending<'a, ($($argument,)+)> for Plain
        where
            Plain: Fn($($argument,)+ &mut Vec<u8>) -> Result<()>,
        {
            #[inline]
            fn append(&self, mut row: Row<'a>, out: &mut Vec<u8>) -> Result<()> {
                self($($argument::read(&mut row),)+ out)
            }
        }
    )*};
}

arities! { (A) (A, B) (A, B, C) (A, B, C, D) (A, B, C, D, E) (A, B, C, D, E, F) (A, B, C, D, E, F, G) }

/// Lifts a strict function that returns its result.
pub(crate) fn rows<'a, A>(call: &'a Call<'a>, function: impl Returning<'a, A>) -> Result<Vector> {
    each_row(call, &mut |row, out| function.push(row, out))
}

/// Lifts a function that returns its result, and takes `Option`s to see NULLs.
pub(crate) fn rows_with_nulls<'a, A>(call: &'a Call<'a>, function: impl Returning<'a, A>) -> Result<Vector> {
    run(call, &Nulls::default(), &mut |row, out| function.push(row, out))
}

/// Lifts a strict function that appends its result to a buffer, and so allocates nothing per row.
pub(crate) fn writes<'a, A>(call: &'a Call<'a>, function: impl Appending<'a, A>) -> Result<Vector> {
    each_row(call, &mut |row, out| push_appended(&function, row, out))
}

/// Lifts a function that appends its result to a buffer, and takes `Option`s to see NULLs.
pub(crate) fn writes_with_nulls<'a, A>(
    call: &'a Call<'a>,
    function: impl Appending<'a, A>,
) -> Result<Vector> {
    run(call, &Nulls::default(), &mut |row, out| push_appended(&function, row, out))
}

/// A declared function that works a row at a time.
#[derive(Clone, Copy)]
pub struct ByRow {
    /// Takes the row's index, since a [`Row`] would be copied through memory at each call.
    pub(crate) push: for<'a> fn(&'a Call<'a>, usize, &mut Vector) -> Result<()>,
    pub(crate) sees_nulls: bool,
}

impl ByRow {
    pub(crate) fn call(self, call: &Call) -> Result<Vector> {
        let skipped = if self.sees_nulls { Nulls::default() } else { call.nulls() };
        fill(call, &skipped, |index, out| (self.push)(call, index, out))
    }
}

/// The body of a declaration, by its adapter.
macro_rules! body {
    (rows, $function:expr) => {
        $crate::kernel::body!(@by_row push_returned, false, $function)
    };
    (rows_with_nulls, $function:expr) => {
        $crate::kernel::body!(@by_row push_returned, true, $function)
    };
    (writes, $function:expr) => {
        $crate::kernel::body!(@by_row push_appended, false, $function)
    };
    (writes_with_nulls, $function:expr) => {
        $crate::kernel::body!(@by_row push_appended, true, $function)
    };
    ($lift:ident, $function:expr) => {
        $crate::Body::Scalar(|call| $crate::kernel::$lift(call, $function))
    };
    (@by_row $push:ident, $sees_nulls:expr, $function:expr) => {
        $crate::Body::ByRow($crate::kernel::ByRow {
            push: |call, index, out| $crate::kernel::$push(&$function, $crate::kernel::Row::new(call, index), out),
            sees_nulls: $sees_nulls,
        })
    };
}
pub(crate) use body;

/// Pushes the result for one row.
type Step<'a, 's> = &'s mut dyn FnMut(Row<'a>, &mut Vector) -> Result<()>;

/// Runs `step` on each row that has no NULL argument. The other rows give NULL.
pub(crate) fn each_row<'a>(call: &'a Call<'a>, step: Step<'a, '_>) -> Result<Vector> {
    run(call, &call.nulls(), step)
}

fn run<'a>(call: &'a Call<'a>, skipped: &Nulls, step: Step<'a, '_>) -> Result<Vector> {
    fill(call, skipped, |index, out| step(Row::new(call, index), out))
}

#[inline]
fn fill(
    call: &Call,
    skipped: &Nulls,
    mut push: impl FnMut(usize, &mut Vector) -> Result<()>,
) -> Result<Vector> {
    let mut out = Vector::with_capacity(call.result.layout(), call.rows);
    for index in 0..call.rows {
        if skipped.contains(index) {
            out.push_null();
        } else {
            push(index, &mut out)?;
        }
    }
    Ok(out)
}

#[inline]
pub(crate) fn push_returned<'a, A>(
    function: &impl Returning<'a, A>,
    row: Row<'a>,
    out: &mut Vector,
) -> Result<()> {
    function.push(row, out)
}

#[inline]
pub(crate) fn push_appended<'a, A>(
    function: &impl Appending<'a, A>,
    row: Row<'a>,
    out: &mut Vector,
) -> Result<()> {
    out.strings_mut().push_with(|buffer| {
        let start = buffer.len();
        function.append(row, buffer)?;
        check_size(buffer.len() - start)
    })
}

/// A function whose result can be far larger than its arguments calls this before it makes the result.
#[inline]
pub(crate) fn check_size(size_bytes: usize) -> Result<()> {
    if size_bytes > MAX_VALUE_BYTES {
        return Err(Error::new(PROGRAM_LIMIT_EXCEEDED, "requested length too large"));
    }
    ceiling::check_room(size_bytes)
}
