//! A whole statement's plan.

use stampede_base::Oid;
use stampede_types::{Collation, Type};

use crate::{ColumnId, Columns, Node};

#[derive(Clone, Debug)]
pub struct Plan {
    pub command: Command,
    /// The number of its rows is the count in the command's tag.
    pub root: Node,
    /// The select list or the RETURNING list. A write without RETURNING has none, and sends no rows.
    pub outputs: Option<Vec<Output>>,
    pub columns: Columns,
    pub parameters: Vec<Type>,
    /// A function that is PARALLEL UNSAFE was inlined, and so no longer shows.
    pub forbids_workers: bool,
    pub needs: crate::Needs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Command {
    Select,
    Insert,
    Update,
    Delete,
    Merge,
    /// The outputs are the arguments of this procedure.
    Call(Oid),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Output {
    pub name: String,
    pub column: ColumnId,
    pub ty: Type,
    pub collation: Collation,
    /// The table and the column's position in it, for a plain column.
    pub origin: Option<(Oid, usize)>,
}

impl Plan {
    pub fn output_columns(&self) -> Vec<ColumnId> {
        self.outputs.iter().flatten().map(|output| output.column).collect()
    }
}
