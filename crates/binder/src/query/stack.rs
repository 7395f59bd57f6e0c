//! A plan under construction, onto which computed columns are put as they are needed.

use stampede_base::Result;
use stampede_plan::{ColumnId, ColumnSet, Expr, Node, Operator, SortKey};
use stampede_types::SortOrder;

use crate::binder::{Binder, id_of};

pub(crate) struct Stack {
    node: Node,
    offered: ColumnSet,
    /// Every column computed so far. Those from `placed` on are not in the plan yet.
    computed: Vec<(ColumnId, Expr)>,
    placed: usize,
}

impl Stack {
    pub fn new(node: Node) -> Self {
        Self { offered: node.offered_columns(), node, computed: Vec::new(), placed: 0 }
    }

    /// A column that holds `expr`. An outer column is copied, as only expressions may read those.
    pub fn column(&mut self, binder: &mut Binder<'_>, expr: &Expr) -> Result<Expr> {
        match expr.as_column() {
            Some(id) if self.offered.contains(&id) || self.is_pending(id) => Ok(expr.clone()),
            _ => match self.computed.iter().find(|(_, known)| known == expr) {
                Some(&(id, _)) => Ok(Expr::column(id, expr.ty)),
                None => self.new_column(binder, expr),
            },
        }
    }

    /// A column that holds `expr`, computed again if it is volatile.
    pub fn own_column(&mut self, binder: &mut Binder<'_>, expr: &Expr) -> Result<Expr> {
        if expr.is_volatile() { self.new_column(binder, expr) } else { self.column(binder, expr) }
    }

    pub fn sort_keys(&mut self, binder: &mut Binder<'_>, keys: &[(Expr, SortOrder)]) -> Result<Vec<SortKey>> {
        let mut sort_keys: Vec<SortKey> = Vec::new();
        for (expr, order) in keys {
            let column = id_of(&self.column(binder, expr)?);
            if sort_keys.iter().all(|earlier| earlier.column != column) {
                sort_keys.push(SortKey { column, order: *order });
            }
        }
        Ok(sort_keys)
    }

    pub fn push(&mut self, op: Operator) {
        self.place_computed();
        self.offered.extend(op.defined_columns());
        self.wrap(|node| node.then(op));
    }

    pub fn sort(&mut self, keys: Vec<SortKey>) {
        if !keys.is_empty() {
            self.push(Operator::Sort { keys, bound: Vec::new() });
        }
    }

    /// From here on expressions are computed afresh, as the rows below may change.
    pub fn forget_computed(&mut self) {
        self.place_computed();
        (self.computed, self.placed) = (Vec::new(), 0);
    }

    pub fn finish(mut self) -> Node {
        self.place_computed();
        self.node
    }

    fn is_pending(&self, column: ColumnId) -> bool {
        self.computed[self.placed..].iter().any(|&(id, _)| id == column)
    }

    fn new_column(&mut self, binder: &mut Binder<'_>, expr: &Expr) -> Result<Expr> {
        let column = binder.computed_column(expr.ty, [expr])?;
        self.computed.push((id_of(&column), expr.clone()));
        Ok(column)
    }

    fn place_computed(&mut self) {
        let pending = self.computed[self.placed..].to_vec();
        self.placed = self.computed.len();
        self.offered.extend(pending.iter().map(|&(id, _)| id));
        self.wrap(|node| node.compute(pending));
    }

    fn wrap(&mut self, wrap: impl FnOnce(Node) -> Node) {
        self.node = wrap(std::mem::replace(&mut self.node, Node::single_row()));
    }
}
