//! Bound expressions and plans.
//!
//! One tree serves from binding to execution. The binder builds a plan that is right but naive, the planner
//! rewrites it into a fast one, and the executor can run either.
//!
//! Every value that flows through a plan has a [`ColumnId`], unique in its statement. A node offers all the
//! columns that it or its inputs define, and its parent takes those that it needs, so there are no
//! projection lists to keep in step. A column that no input of a node offers is an *outer* column: it belongs
//! to the current row of an enclosing subquery expression or nested loop.

mod actual;
mod arrangement;
mod column;
mod effects;
pub mod explain;
mod expr;
mod modify;
mod needs;
mod node;
mod rewrite;
mod rules;
mod scan;
mod spelling;
pub mod sql;
mod statement;
mod summarize;
mod traverse;

pub use actual::{Actual, Actuals, Fact};
pub use arrangement::Distribution;
pub use column::{ColumnId, ColumnInfo, ColumnSet, Columns};
pub use effects::Effects;
pub use expr::{Expr, ExprOp, Routine, Subquery, SubqueryKind, Subscript};
pub use modify::{
    Assignment, CheckOption, ConflictAction, Delete, Insert, LockRows, Merge, MergeAction, MergeClause,
    OnConflict, Replay, RowLock, RowLockMode, Update, WaitPolicy,
};
pub use needs::{Needs, RelationNeed};
pub use node::{
    Cte, CteId, Estimate, Expand, Join, JoinKey, JoinKind, JoinMethod, Node, Operator, SetCall, SortKey,
};
pub use rewrite::{Then, substitute};
pub use rules::{BoundTrigger, WriteRules};
pub use scan::{BoundCheck, BoundIndex, BoundTable, IndexAccess, KeyCondition, KeyTest, Scan};
pub use spelling::Spelling;
pub use stampede_syntax::ast::{FrameExclusion, FrameUnit, Quantifier};
pub use statement::{Command, Output, Plan};
pub use summarize::{Aggregate, AggregateCall, Frame, FrameBound, GroupingSets, Window, WindowCall};
