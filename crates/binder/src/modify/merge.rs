//! MERGE: an outer join of the source and the table, and a choice among the clauses for each of its rows.

use std::sync::Arc;

use stampede_base::sqlstate::{DUPLICATE_ALIAS, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_catalog::TriggerEvent;
use stampede_plan::{
    BoundTable, ColumnId, Command, Expr, JoinKind, Merge, MergeAction, MergeClause, Node, Operator,
};
use stampede_syntax::ast::{self, FromItem, MergeCase};
use stampede_types::Type;

use super::Versions;
use super::insert::Destination;
use super::written::Written;
use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::query::Source;

impl Binder<'_> {
    pub fn merge(&mut self, merge: &ast::Merge) -> Result<Relation> {
        check_form(merge)?;
        let events: Vec<_> = merge.clauses.iter().filter_map(|clause| event_of(&clause.action)).collect();
        let written = self.written(&merge.table, &events, true)?;
        if matches!(&merge.source, FromItem::Table(it) if it.visible_name() == written.alias) {
            return Err(Error::new(
                DUPLICATE_ALIAS,
                format!("name \"{}\" specified more than once", written.alias),
            )
            .detail("The name is used both as MERGE target table and data source."));
        }
        let source = self.source_table(&written.table, &written.alias)?;
        let existing = self.existing_rows(&written, source.clone())?;
        let mut given =
            self.hiding_ranges(1, |binder| binder.from(None, std::slice::from_ref(&merge.source), &[]))?;
        let joined = self.condition_in(Clause::JoinCondition, &merge.condition, "JOIN/ON")?;

        let has_case = |case| merge.clauses.iter().any(|clause| clause.case == case);
        let takes_unmatched_targets = has_case(MergeCase::NotMatchedBySource);
        let presence = takes_unmatched_targets.then(|| self.columns.add_computed(Type::BOOL));
        given.node = given.node.compute(Vec::from_iter(presence.map(|id| (id, Expr::boolean(true)))));
        let clauses = merge.clauses.iter().map(|clause| {
            let mut bound = self.merge_clause(&written, clause)?;
            bound.conditions.splice(..0, tests_of(clause.case, source.row_id, presence));
            Ok(bound)
        });
        let clauses = clauses.collect::<Result<_>>()?;
        let kind = match (has_case(MergeCase::NotMatchedByTarget), takes_unmatched_targets) {
            (true, true) => JoinKind::Full,
            (true, false) => JoinKind::Left,
            (false, true) => JoinKind::Right,
            (false, false) => JoinKind::Inner,
        };
        let recheck = [existing.conditions.clone(), joined.clone().into_conjuncts()].concat();
        let Source { node, .. } = given.join(kind, existing, joined.into_conjuncts());
        let (target, action_name) = (self.new_rows(&written)?, self.columns.add_computed(Type::TEXT));
        let spec = Merge {
            command: Command::Merge,
            source: source.clone(),
            target: target.clone(),
            clauses,
            recheck,
            takes_unmatched_targets,
            action_name,
        };
        let node = self.checking_options(node.then(Operator::Merge(Box::new(spec))), &written, &target)?;
        self.level().merge_action = Some(action_name);
        self.returning(node, &merge.returning, &written, Versions::Merged { old: &source, new: &target })
    }

    /// The one action of an INSERT, UPDATE or DELETE on a view with triggers, for each row of `input`.
    pub(super) fn instead(
        &mut self,
        input: Node,
        [source, target]: [&Arc<BoundTable>; 2],
        action: MergeAction,
    ) -> Node {
        let command = match action {
            MergeAction::Insert(_) => Command::Insert,
            MergeAction::Update(_) => Command::Update,
            _ => Command::Delete,
        };
        input.then(Operator::Merge(Box::new(Merge {
            command,
            source: source.clone(),
            target: target.clone(),
            clauses: vec![MergeClause { conditions: Vec::new(), action }],
            recheck: Vec::new(),
            takes_unmatched_targets: false,
            action_name: self.columns.add_computed(Type::TEXT),
        })))
    }

    pub fn merge_action(&mut self) -> Result<Expr> {
        let in_returning = self.levels.iter().rev().filter(|level| level.clause == Clause::Returning);
        in_returning
            .filter_map(|level| level.merge_action)
            .map(|id| Expr::column(id, Type::TEXT))
            .next()
            .ok_or_else(|| {
                Error::new(
                    SYNTAX_ERROR,
                    "MERGE_ACTION() can only be used in the RETURNING list of a MERGE command",
                )
            })
    }

    /// A clause sees only the sides of the join that its rows have. The level's first range is the table.
    fn merge_clause(&mut self, written: &Written, clause: &ast::MergeClause) -> Result<MergeClause> {
        let level = self.level();
        let all = level.ranges.clone();
        let hidden = match clause.case {
            MergeCase::Matched => 0,
            MergeCase::NotMatchedByTarget => 1,
            MergeCase::NotMatchedBySource => {
                level.ranges.rotate_left(1);
                all.len() - 1
            }
        };
        let bound = self.hiding_ranges(hidden, |binder| {
            let condition =
                clause.condition.as_ref().map(|it| binder.condition_in(Clause::MergeCondition, it, "WHEN"));
            let conditions = Vec::from_iter(condition.transpose()?);
            let action = match &clause.action {
                ast::MergeAction::Nothing => MergeAction::Nothing,
                ast::MergeAction::Delete => MergeAction::Delete,
                ast::MergeAction::Update(assignments) => {
                    MergeAction::Update(binder.assignments(written, assignments)?)
                }
                ast::MergeAction::Insert { columns, overriding, values } => {
                    let destination = Destination { written, columns, overriding: *overriding };
                    destination.check_columns()?;
                    let listed = binder.in_clause(Clause::Values, |binder| binder.listed_values(values))?;
                    MergeAction::Insert(binder.full_row(&destination, listed)?)
                }
            };
            Ok(MergeClause { conditions, action })
        });
        self.level().ranges = all;
        bound
    }
}

/// What tells the rows of a case. `presence` is NULL where there is no source row, if that can be.
fn tests_of(case: MergeCase, row_id: ColumnId, presence: Option<ColumnId>) -> impl Iterator<Item = Expr> {
    let is_there = |column: Expr, is_there: bool| {
        let is_null = column.tested_for_null();
        if is_there { is_null.negated() } else { is_null }
    };
    let source =
        presence.map(|id| is_there(Expr::column(id, Type::BOOL), case != MergeCase::NotMatchedBySource));
    [is_there(Expr::column(row_id, Type::TID), case != MergeCase::NotMatchedByTarget)]
        .into_iter()
        .chain(source)
}

fn event_of(action: &ast::MergeAction) -> Option<TriggerEvent> {
    match action {
        ast::MergeAction::Nothing => None,
        ast::MergeAction::Insert { .. } => Some(TriggerEvent::Insert),
        ast::MergeAction::Update(_) => Some(TriggerEvent::Update),
        ast::MergeAction::Delete => Some(TriggerEvent::Delete),
    }
}

fn check_form(merge: &ast::Merge) -> Result<()> {
    if merge.with.as_ref().is_some_and(|with| with.recursive) {
        return Err(Error::new(SYNTAX_ERROR, "WITH RECURSIVE is not supported for MERGE statement"));
    }
    let mut is_exhausted = [false; 3];
    for clause in &merge.clauses {
        if std::mem::replace(&mut is_exhausted[clause.case as usize], clause.condition.is_none()) {
            return Err(Error::new(
                SYNTAX_ERROR,
                "unreachable WHEN clause specified after unconditional WHEN clause",
            ));
        }
    }
    Ok(())
}
