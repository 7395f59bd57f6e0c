//! The SET list of UPDATE and of ON CONFLICT.

use std::collections::BTreeMap;

use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, GENERATED_ALWAYS, SYNTAX_ERROR};
use stampede_base::{Error, Result};
use stampede_catalog::{Column, Generation};
use stampede_plan::{Assignment, Expr, ExprOp};
use stampede_syntax::ast;
use stampede_types::acl::Privileges;

use super::written::Written;
use crate::binder::Binder;
use crate::clause::Clause;
use crate::expr::Term;
use crate::privileges::Reader;

pub(super) fn generated_always(column: &Column, message: String) -> Error {
    let kind = if column.generated.is_some() {
        "a generated column"
    } else {
        "an identity column defined as GENERATED ALWAYS"
    };
    Error::new(GENERATED_ALWAYS, message).detail(format!("Column \"{}\" is {kind}.", column.name))
}

impl Binder<'_> {
    pub(super) fn assignments(
        &mut self,
        written: &Written,
        listed: &[ast::Assignment],
    ) -> Result<Vec<Assignment>> {
        let (mut assignments, mut parts) = (Vec::new(), BTreeMap::new());
        for assignment in listed {
            for (target, term) in
                self.in_clause(Clause::Update, |binder| binder.assigned_values(assignment))?
            {
                let (position, column) = written.column(target, "update")?;
                self.need_through(written, Privileges::UPDATE, Some(position));
                if !target.path.is_empty() && column.generated.is_none() {
                    let whole = match parts.remove(&position) {
                        Some((_, whole)) => whole,
                        None => self.value_before(written, &target.name)?,
                    };
                    parts.insert(position, (column, self.assign_part(whole, target, term)?));
                    continue;
                }

                let value = match term {
                    None => self.default_of(column)?,
                    Some(_) if column.identity == Some(Generation::Always) || column.generated.is_some() => {
                        return Err(generated_always(
                            column,
                            format!("column \"{}\" can only be updated to DEFAULT", column.name),
                        ));
                    }
                    Some(term) => self.assign_to_column(term, column, "expression")?,
                };
                assignments.push(Assignment { position, value });
            }
        }
        for (position, (column, whole)) in parts {
            assignments.push(Assignment {
                position,
                value: self.assign_to_column(Term::new(whole, 0), column, "expression")?,
            });
        }
        assignments.sort_by_key(|assignment| assignment.position);
        if let Some(pair) = assignments.windows(2).find(|pair| pair[0].position == pair[1].position) {
            let name = &written.table.columns[pair[0].position].name;
            return Err(Error::new(SYNTAX_ERROR, format!("multiple assignments to same column \"{name}\"")));
        }
        Ok(assignments)
    }

    /// The column of which a part is assigned. The rest is only written back, so it needs no right to read.
    fn value_before(&mut self, written: &Written, column: &ast::Ident) -> Result<Expr> {
        let names = [written.alias.clone(), column.name.clone()];
        Ok(self.as_reader(Reader::Nobody, |binder| binder.table_column(&names, column.offset))?.value)
    }

    /// `whole`, with a new value for the part of it that `target` names.
    pub(super) fn assign_part(
        &mut self,
        whole: Expr,
        target: &ast::ColumnTarget,
        value: Option<Term>,
    ) -> Result<Expr> {
        let part =
            if matches!(target.path[0], ast::Accessor::Field(_)) { "a subfield" } else { "an array element" };
        let value =
            value.ok_or_else(|| Error::new(FEATURE_NOT_SUPPORTED, format!("cannot set {part} to DEFAULT")));
        value
            .and_then(|value| self.with_part(whole, &target.name.name, &target.path, value))
            .map_err(|error| error.at(target.name.offset))
    }

    /// A value, or `None` for DEFAULT.
    pub(super) fn value_or_default(&mut self, value: &ast::Expr) -> Result<Option<Term>> {
        (!matches!(value.kind, ast::ExprKind::Default)).then(|| self.expr(value)).transpose()
    }

    fn assigned_values<'w>(
        &mut self,
        assignment: &'w ast::Assignment,
    ) -> Result<Vec<(&'w ast::ColumnTarget, Option<Term>)>> {
        let (targets, query) = match assignment {
            ast::Assignment::Column { target, value } => {
                return Ok(vec![(target, self.value_or_default(value)?)]);
            }
            ast::Assignment::Subquery { targets, query } => (targets, query),
        };
        let (record, types) = self.row_query(query)?;
        if types.len() != targets.len() {
            return Err(Error::new(SYNTAX_ERROR, "number of columns does not match number of values"));
        } else if record.is_volatile() {
            // Each column runs the query for itself, so that it sees the row's newest version after a wait.
            return Err(Error::unsupported("a volatile subquery that sets several columns"));
        }
        let fields = types
            .into_iter()
            .enumerate()
            .map(|(position, ty)| Expr::new(ExprOp::Field(position), [record.clone()], ty));
        Ok(targets
            .iter()
            .zip(fields)
            .map(|(target, field)| (target, Some(Term::new(field, target.name.offset))))
            .collect())
    }
}
