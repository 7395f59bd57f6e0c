//! Walking plans and expressions: what they hold, and which columns they read and offer.
//!
//! These recurse without checking the stack, since the binder bounds the depth of what it builds.

use stampede_functions::Function;

use crate::{
    BoundTable, ColumnId, ColumnSet, ConflictAction, Distribution, Expr, ExprOp, FrameBound, JoinMethod,
    KeyTest, MergeAction, Node, OnConflict, Operator, Replay, SortKey,
};

/// The body of both `exprs` and `exprs_mut`, so that they cannot disagree.
macro_rules! collect_exprs {
    ($op:expr, $iter:ident $(, $mut:tt)?) => {{
        let mut exprs = Vec::new();
        match $op {
            Operator::Scan(scan) => {
                for condition in scan.access.$iter().flat_map(|access| access.conditions.$iter()) {
                    if let KeyTest::Compare(_, value) | KeyTest::AnyOf(value) | KeyTest::RowBound(_, value) = &$($mut)? condition.test {
                        exprs.push(value);
                    }
                }
                exprs.extend(scan.filter.$iter());
            }
            Operator::Values { rows, .. } => exprs.extend(rows.$iter().flatten()),
            Operator::Filter(list) | Operator::Sort { bound: list, .. } => exprs.extend(list),
            Operator::Compute(columns) => exprs.extend(columns.$iter().map(|(_, expr)| expr)),
            Operator::Expand(expand) => exprs.extend(expand.calls.$iter().flat_map(|call| call.args.$iter())),
            Operator::Join(join) => {
                if let JoinMethod::Hash(keys) | JoinMethod::Merge(keys) | JoinMethod::AnyHash(keys) = &$($mut)? join.method {
                    exprs.extend(keys.$iter().flat_map(|key| [&$($mut)? key.left, &$($mut)? key.right]));
                }
                exprs.extend(join.conditions.$iter());
            }
            Operator::Aggregate(aggregate) => {
                exprs.extend(aggregate.keys.$iter().map(|(_, expr)| expr));
                for call in aggregate.calls.$iter() {
                    exprs.extend(call.args.$iter().chain(call.filter.$iter()));
                    exprs.extend(call.order.$iter().map(|(expr, _)| expr));
                }
            }
            Operator::Window(window) => {
                exprs.extend(window.calls.$iter().flat_map(|call| call.args.$iter().chain(call.filter.$iter())));
                for bound in [&$($mut)? window.frame.start, &$($mut)? window.frame.end] {
                    if let FrameBound::Preceding(offset) | FrameBound::Following(offset) = bound {
                        exprs.push(offset);
                    }
                }
            }
            Operator::Limit { count, offset, .. } => exprs.extend(count.$iter().chain(offset)),
            Operator::LockRows(lock) => {
                for step in lock.replay.$iter() {
                    match step {
                        Replay::Compute(_, value) => exprs.push(value),
                        Replay::Pad { unless, .. } => exprs.extend(unless),
                    }
                }
                exprs.extend(lock.recheck.$iter());
            }
            Operator::Insert(insert) => {
                if let Some(OnConflict { action: ConflictAction::Update { assignments, condition, .. }, .. }) =
                    &$($mut)? insert.on_conflict
                {
                    exprs.extend(assignments.$iter().map(|it| &$($mut)? it.value).chain(condition));
                }
            }
            Operator::Update(update) => {
                exprs.extend(update.assignments.$iter().map(|it| &$($mut)? it.value).chain(update.recheck.$iter()));
            }
            Operator::Delete(delete) => exprs.extend(delete.recheck.$iter()),
            Operator::Merge(merge) => {
                for clause in merge.clauses.$iter() {
                    exprs.extend(clause.conditions.$iter());
                    match &$($mut)? clause.action {
                        MergeAction::Insert(row) => exprs.extend(row),
                        MergeAction::Update(set) => exprs.extend(set.$iter().map(|it| &$($mut)? it.value)),
                        MergeAction::Nothing | MergeAction::Delete => {}
                    }
                }
                exprs.extend(merge.recheck.$iter());
            }
            Operator::CheckOption(option) => exprs.extend(option.checks.$iter().map(|it| &$($mut)? it.condition)),
            Operator::Unique(_)
            | Operator::Append { .. }
            | Operator::With(_)
            | Operator::Recursive { .. }
            | Operator::CteScan { .. }
            | Operator::Redistribute(_)
            | Operator::Gather { .. } => {}
        }
        exprs
    }};
}

impl Operator {
    /// The operator's own expressions, without those stored with a table.
    pub fn exprs(&self) -> Vec<&Expr> {
        collect_exprs!(self, iter)
    }

    pub fn exprs_mut(&mut self) -> Vec<&mut Expr> {
        collect_exprs!(self, iter_mut, mut)
    }

    /// The columns that the operator itself defines.
    pub fn defined_columns(&self) -> Vec<ColumnId> {
        match self {
            Self::Scan(scan) => scan.table.all_columns().collect(),
            Self::Values { columns, .. }
            | Self::Append { columns, .. }
            | Self::Recursive { columns, .. }
            | Self::CteScan { columns, .. } => columns.clone(),
            Self::Compute(columns) => columns.iter().map(|&(id, _)| id).collect(),
            Self::Expand(expand) => {
                expand.calls.iter().map(|call| call.output).chain(expand.ordinality).collect()
            }
            Self::Aggregate(aggregate) => (aggregate.keys.iter().map(|&(id, _)| id))
                .chain(aggregate.sets.as_ref().map(|sets| sets.set_number))
                .chain(aggregate.calls.iter().map(|call| call.output))
                .collect(),
            Self::Window(window) => window.calls.iter().map(|call| call.output).collect(),
            Self::Insert(insert) => match insert.on_conflict.as_ref().map(|conflict| &conflict.action) {
                Some(ConflictAction::Update { existing, .. }) => {
                    insert.target.all_columns().chain(existing.all_columns()).collect()
                }
                _ => insert.target.all_columns().collect(),
            },
            Self::Update(update) => update.target.all_columns().collect(),
            Self::Merge(merge) => merge.target.all_columns().chain([merge.action_name]).collect(),
            _ => Vec::new(),
        }
    }

    /// The columns that the operator itself reads, from its inputs or from outside.
    pub fn read_columns(&self) -> ColumnSet {
        let columns_of = |keys: &[SortKey]| keys.iter().map(|key| key.column).collect::<ColumnSet>();
        let mut read = match self {
            Self::Sort { keys, .. } | Self::Unique(keys) | Self::Limit { ties: keys, .. } => columns_of(keys),
            Self::Redistribute(Distribution::Range(keys)) => columns_of(keys),
            Self::Window(window) => &columns_of(&window.partition) | &columns_of(&window.order),
            Self::Append { sources, .. } | Self::Recursive { sources, .. } => {
                sources.iter().flatten().copied().collect()
            }
            Self::With(cte) => cte.columns.iter().copied().collect(),
            Self::LockRows(lock) => lock.locks.iter().map(|lock| lock.source.row_id).collect(),
            Self::Insert(insert) => insert.values.iter().copied().collect(),
            Self::Update(update) => ColumnSet::from([update.source.row_id]),
            Self::Delete(delete) => ColumnSet::from([delete.source.row_id]),
            Self::Merge(merge) if merge.source.table.file.is_none() => merge.source.all_columns().collect(),
            Self::Merge(merge) => ColumnSet::from([merge.source.row_id]),
            Self::CheckOption(option) => option.table.columns.iter().copied().collect(),
            _ => ColumnSet::new(),
        };
        self.exprs().into_iter().for_each(|expr| expr.collect_columns(&mut read));
        read
    }

    /// Whether the columns of the input at `position` pass through to the operator's parent.
    pub fn passes_on(&self, position: usize) -> bool {
        match self {
            Self::Aggregate(_) | Self::Append { .. } | Self::Recursive { .. } | Self::Insert(_) => false,
            Self::Join(join) if position == 0 => join.kind.offers_left(),
            Self::Join(join) => join.kind.offers_right(),
            Self::With(_) => position == 1,
            _ => true,
        }
    }

    /// Whether the operator changes or locks rows.
    pub fn writes(&self) -> bool {
        matches!(self, Self::LockRows(_)) || self.written_table().is_some()
    }

    /// The table whose rows the operator changes, as the mention that has its rules.
    pub fn written_table(&self) -> Option<&BoundTable> {
        match self {
            Self::Insert(insert) => Some(&insert.target),
            Self::Update(update) => Some(&update.target),
            Self::Delete(delete) => Some(&delete.source),
            Self::Merge(merge) => Some(&merge.target),
            _ => None,
        }
    }

    /// The aggregate, window and set-returning functions that the operator runs.
    pub fn functions(&self) -> Vec<&'static Function> {
        match self {
            Self::Expand(expand) => expand.calls.iter().map(|call| call.routine.function).collect(),
            Self::Aggregate(aggregate) => aggregate.calls.iter().map(|call| call.routine.function).collect(),
            Self::Window(window) => window.calls.iter().map(|call| call.routine.function).collect(),
            _ => Vec::new(),
        }
    }
}

impl Node {
    /// The columns that a parent may ask for.
    pub fn offered_columns(&self) -> ColumnSet {
        let mut offered = ColumnSet::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            offered.extend(node.op.defined_columns());
            let inputs = node.inputs.iter().enumerate();
            pending
                .extend(inputs.filter(|&(position, _)| node.op.passes_on(position)).map(|(_, input)| input));
        }
        offered
    }

    /// The columns that this subtree reads and does not define.
    pub fn outer_columns(&self) -> ColumnSet {
        self.outer_columns_with(ColumnSet::new())
    }

    /// Calls `visit` on each node of this subtree, parents first, and on those of its subqueries.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        for expr in self.op.exprs() {
            expr.walk(&mut |expr| {
                if let ExprOp::Subquery(subquery) = &expr.op {
                    subquery.root.walk(visit);
                }
            });
        }
        self.inputs.iter().for_each(|input| input.walk(visit));
    }

    /// The outer columns, were this subtree to read `read` as well.
    fn outer_columns_with(&self, mut read: ColumnSet) -> ColumnSet {
        let mut defined = Vec::new();
        let mut pending = vec![self];
        while let Some(node) = pending.pop() {
            read.extend(node.op.read_columns());
            defined.extend(node.op.defined_columns());
            pending.extend(&node.inputs);
        }
        for column in defined {
            read.remove(&column);
        }
        read
    }
}

impl Expr {
    /// Calls `visit` on this expression and then on each below it, but not inside a subquery's plan.
    pub fn walk<'a>(&'a self, visit: &mut dyn FnMut(&'a Self)) {
        visit(self);
        self.args.iter().for_each(|arg| arg.walk(visit));
    }

    /// Whether `test` holds for any expression that [`Expr::walk`] visits.
    pub fn contains(&self, test: &dyn Fn(&Self) -> bool) -> bool {
        test(self) || self.args.iter().any(|arg| arg.contains(test))
    }

    /// How many expressions [`Expr::walk`] visits.
    pub fn node_count(&self) -> usize {
        1 + self.args.iter().map(Self::node_count).sum::<usize>()
    }

    pub fn calls_users_function(&self) -> bool {
        self.contains(&|expr| expr.function().is_some_and(|function| function.defined_oid().is_some()))
    }

    pub fn has_subquery(&self) -> bool {
        self.contains(&|expr| matches!(expr.op, ExprOp::Subquery(_)))
    }

    /// Whether it runs a subquery or a user's function.
    pub fn is_dear(&self) -> bool {
        self.has_subquery() || self.calls_users_function()
    }

    /// Whether it has one value for all rows that differ only in `columns`.
    pub fn is_same_for_rows_of(&self, columns: &ColumnSet) -> bool {
        !self.is_volatile() && self.columns().is_disjoint(columns)
    }

    /// The columns that the expression takes from outside itself.
    pub fn columns(&self) -> ColumnSet {
        let mut columns = ColumnSet::new();
        self.collect_columns(&mut columns);
        columns
    }

    pub fn collect_columns(&self, columns: &mut ColumnSet) {
        match &self.op {
            ExprOp::Column(id) => {
                columns.insert(*id);
            }
            ExprOp::Subquery(subquery) => {
                let mut read = subquery.outputs.iter().copied().collect();
                self.args.iter().for_each(|test| test.collect_columns(&mut read));
                columns.extend(subquery.root.outer_columns_with(read));
            }
            op => {
                self.args.iter().for_each(|arg| arg.collect_columns(columns));
                if let ExprOp::Let(bound) = op {
                    columns.remove(bound);
                }
            }
        }
    }
}
