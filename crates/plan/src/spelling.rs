//! How an expression was written, where binding loses that. Only expressions that will be stored carry this, so
//! that their text comes out as PostgreSQL's does and goes on meaning the same.

use crate::{Expr, ExprOp};

#[derive(Clone, Debug, PartialEq)]
pub enum Spelling {
    /// A call in SQL's own words, such as `TRIM(BOTH FROM x)`.
    Keywords,
    /// A call by another name than its function would print with, such as a cast written `int4(x)`.
    Named(Box<str>),
    /// A call with names or defaults. It has the position of the input that each argument is for, and its name.
    Arguments(Box<[(usize, Option<String>)]>),
    /// A call of a built-in function with VARIADIC before its last argument.
    Variadic,
    /// A call that stands for subscripts of its first argument.
    Subscripts,
    /// A test that had NOT before it, rather than inside it.
    AfterNot,
    /// A test for NULL that said UNKNOWN.
    Unknown,
    /// A literal or a row that takes its type from where it stands.
    Untyped,
    /// A comparison of two rows by this operator. The value is a `Let` for each field, left and right in turn.
    RowOrder(Box<str>),
    /// Whatever columns the relation of this name has when the text is read.
    WholeRow(Box<str>),
}

impl Expr {
    pub fn spelled(self, spelling: Spelling) -> Self {
        let ty = self.ty;
        Self::new(ExprOp::Spelled(spelling), [self], ty)
    }
}
