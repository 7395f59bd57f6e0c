//! ON CONFLICT.

use std::sync::Arc;

use stampede_base::sqlstate::{
    INVALID_COLUMN_REFERENCE, OBJECT_NOT_IN_PREREQUISITE_STATE, SYNTAX_ERROR, UNDEFINED_OBJECT,
    WRONG_OBJECT_TYPE,
};
use stampede_base::{Error, Result};
use stampede_catalog::Table;
use stampede_plan::{BoundIndex, BoundTable, ColumnId, ConflictAction, Expr, OnConflict};
use stampede_syntax::ast::{self, ConflictTarget};
use stampede_types::acl::Privileges;

use super::written::Written;
use crate::binder::Binder;
use crate::clause::Clause;
use crate::range::Range;
use crate::stored::Naming;

impl Binder<'_> {
    /// `proposed` has a column for each of the table's.
    pub(super) fn on_conflict(
        &mut self,
        clause: &ast::OnConflict,
        written: &Written,
        target: &Arc<BoundTable>,
        proposed: &[ColumnId],
    ) -> Result<OnConflict> {
        self.level().ranges = vec![self.seen(written, target)?.0];
        let arbiters = self.arbiters(clause.target.as_ref(), target)?;
        if arbiters.iter().any(|&position| target.indexes[position].index.deferral.is_deferrable()) {
            let message = "ON CONFLICT does not support deferrable unique constraints/exclusion constraints as arbiters";
            return Err(Error::new(OBJECT_NOT_IN_PREREQUISITE_STATE, message));
        }
        if let Some(ConflictTarget::Constraint(_)) = clause.target {
            // Whether there is a conflict tells what the key's columns hold.
            for key in arbiters.iter().flat_map(|&position| &target.indexes[position].index.keys) {
                self.need_through(written, Privileges::SELECT, key.column());
            }
        }
        let ast::ConflictAction::Update { assignments, filter } = &clause.action else {
            return Ok(OnConflict { arbiters, action: ConflictAction::Nothing });
        };
        if clause.target.is_none() {
            return Err(Error::new(
                SYNTAX_ERROR,
                "ON CONFLICT DO UPDATE requires inference specification or constraint name",
            )
            .hint("For example, ON CONFLICT (column_name).")
            .at(clause.offset));
        }
        let existing = self.source_table(&target.table, &target.alias)?;
        let proposed = Arc::new(BoundTable { columns: proposed.to_vec(), ..(**target).clone() });
        let excluded = Range::new(Some("excluded".into()), self.seen(written, &proposed)?.0.fields);
        self.level().ranges = vec![self.seen(written, &existing)?.0, excluded];
        let assignments = self.assignments(written, assignments)?;
        let condition = filter.as_ref().map(|filter| self.condition_in(Clause::Where, filter, "WHERE"));
        Ok(OnConflict {
            arbiters,
            action: ConflictAction::Update { existing, assignments, condition: condition.transpose()? },
        })
    }

    /// The positions of the unique indexes that the clause means.
    fn arbiters(&mut self, written: Option<&ConflictTarget>, table: &BoundTable) -> Result<Vec<usize>> {
        let those_where = |test: &dyn Fn(&BoundIndex) -> bool| -> Vec<usize> {
            let indexes = table.indexes.iter().enumerate();
            indexes
                .filter(|(_, bound)| bound.index.is_unique && test(bound))
                .map(|(position, _)| position)
                .collect()
        };
        let (arbiters, error) = match written {
            None => return Ok(those_where(&|_| true)),
            Some(ConflictTarget::Constraint(ast::Ident { name, .. })) => (
                those_where(&|bound| bound.index.constraint.is_some() && bound.index.name == *name),
                no_arbiter_named(name, &table.table),
            ),
            Some(ConflictTarget::Index { keys, predicate }) => {
                if keys.iter().any(|key| key.descending.is_some() || key.nulls_first.is_some()) {
                    let message = "ASC/DESC and NULLS FIRST/LAST are not allowed in ON CONFLICT clause";
                    return Err(Error::new(INVALID_COLUMN_REFERENCE, message));
                }
                let keys = keys.iter().map(|key| Ok(self.index_key(key)?.0)).collect::<Result<Vec<_>>>()?;
                let given =
                    predicate.as_ref().map(|it| self.condition_in(Clause::IndexPredicate, it, "WHERE"));
                let given = given.transpose()?.unwrap_or(Expr::boolean(true));
                let fits = |bound: &BoundIndex| {
                    is_subset(&keys, &bound.keys)
                        && is_subset(&bound.keys, &keys)
                        && bound
                            .predicate
                            .as_ref()
                            .is_none_or(|required| self.resolver.implies(&given, required))
                };
                let message =
                    "there is no unique or exclusion constraint matching the ON CONFLICT specification";
                (those_where(&fits), Error::new(INVALID_COLUMN_REFERENCE, message))
            }
        };
        // A dump makes functions before indexes. It puts one after a key only if it names that key.
        if let Some(ConflictTarget::Constraint(_)) = written {
            arbiters.iter().for_each(|&position| self.note_used(table.indexes[position].index.oid));
        } else if matches!(self.naming, Naming::Recording(_)) {
            return Ok(arbiters);
        }
        if arbiters.is_empty() { Err(error) } else { Ok(arbiters) }
    }
}

fn no_arbiter_named(name: &str, table: &Table) -> Error {
    let is_other_kind = table.checks.iter().any(|check| check.name == name)
        || table.foreign_keys.iter().any(|key| key.name == name)
        || table.live_columns().any(|(at, column)| column.not_null && table.not_null_name(at) == name);
    if is_other_kind {
        return Error::new(WRONG_OBJECT_TYPE, "constraint in ON CONFLICT clause has no associated index");
    }
    Error::new(UNDEFINED_OBJECT, format!("constraint \"{name}\" for table \"{}\" does not exist", table.name))
}

fn is_subset(some: &[Expr], all: &[Expr]) -> bool {
    some.iter().all(|expr| all.iter().any(|other| other.means_the_same(expr)))
}
