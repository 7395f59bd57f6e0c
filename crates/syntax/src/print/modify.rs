//! INSERT, UPDATE and DELETE.

use stampede_base::{Error, Result};

use super::{STEP, Writer};
use crate::ast::*;

impl Writer<'_> {
    pub(super) fn statement(&mut self, statement: &Statement) -> Result<()> {
        let outer = self.indent;
        let (filter, returning) = match statement {
            Statement::Query(query) => return self.query(query),
            Statement::Insert(insert) => {
                self.open_write(&insert.with, " INSERT INTO ", &insert.table, " AS ")?;
                self.inserted(insert)?;
                insert.on_conflict.iter().try_for_each(|clause| self.on_conflict(clause))?;
                (&None, &insert.returning)
            }
            Statement::Update(update) => {
                self.open_write(&update.with, " UPDATE ", &update.table, " ")?;
                self.assignments(&update.assignments)?;
                self.items(" FROM ", &update.from)?;
                (&update.filter, &update.returning)
            }
            Statement::Delete(delete) => {
                self.open_write(&delete.with, " DELETE FROM ", &delete.table, " ")?;
                self.items(" USING ", &delete.using)?;
                (&delete.filter, &delete.returning)
            }
            _ => return Err(Error::internal("a statement of this kind is never stored")),
        };
        self.filter(filter)?;
        self.returning(returning)?;
        self.indent = outer;
        Ok(())
    }

    fn open_write(
        &mut self,
        with: &Option<With>,
        verb: &str,
        table: &TableRef,
        before_alias: &str,
    ) -> Result<()> {
        with.iter().try_for_each(|with| self.with(with))?;
        self.indent += STEP;
        self.opening(verb);
        self.dotted(table.name.qualifiers.iter().chain([&table.name.name]));
        if let Some(alias) = &table.alias {
            self.push(before_alias);
            self.name(&alias.name.name);
        }
        Ok(())
    }

    fn inserted(&mut self, insert: &Insert) -> Result<()> {
        self.push(" ");
        if !insert.columns.is_empty() {
            self.enclosed(true, |writer| writer.each(&insert.columns, ", ", Self::column_target))?;
            self.push(" ");
        }
        self.push(match insert.overriding {
            Some(Overriding::SystemValue) => "OVERRIDING SYSTEM VALUE ",
            Some(Overriding::UserValue) => "OVERRIDING USER VALUE ",
            None => "",
        });
        match &insert.source {
            None => self.push("DEFAULT VALUES"),
            Some(query @ Query { body: QueryBody::Values(rows), .. }) if query.is_bare() => match &rows[..] {
                [row] => {
                    self.clause(2, "VALUES ");
                    self.list("(", row, ")")?;
                }
                _ => {
                    self.push("VALUES ");
                    self.rows(rows)?;
                }
            },
            Some(query) => self.query(query)?,
        }
        Ok(())
    }

    fn on_conflict(&mut self, clause: &OnConflict) -> Result<()> {
        self.push(" ON CONFLICT");
        match &clause.target {
            Some(ConflictTarget::Index { keys, predicate }) => {
                self.enclosed(true, |writer| writer.each(keys, ", ", Self::arbiter_key))?;
                self.filter(predicate)?;
            }
            Some(ConflictTarget::Constraint(name)) => {
                self.push(" ON CONSTRAINT ");
                self.name(&name.name);
            }
            None => {}
        }
        let ConflictAction::Update { assignments, filter } = &clause.action else {
            self.push(" DO NOTHING");
            return Ok(());
        };
        self.push(" DO UPDATE");
        self.assignments(assignments).and_then(|()| self.filter(filter))
    }

    fn arbiter_key(&mut self, key: &IndexKey) -> Result<()> {
        let expr = self.parts.resolve(&key.expr);
        let is_bare =
            matches!(&expr.kind, ExprKind::Column(names) if names.len() == 1) || super::looks_like_call(expr);
        self.enclosed(!is_bare, |writer| writer.expr(expr))?;
        key.collation.iter().for_each(|it| self.push(&format!(" COLLATE {}", self.lexicon.collation(it))));
        Ok(())
    }

    fn assignments(&mut self, assignments: &[Assignment]) -> Result<()> {
        self.push(" SET ");
        self.each(assignments, ", ", |writer, assignment| match assignment {
            Assignment::Column { target, value } => {
                writer.column_target(target)?;
                writer.list(" = ", std::slice::from_ref(value), "")
            }
            Assignment::Subquery { targets, query } => {
                writer.enclosed(true, |writer| writer.each(targets, ", ", Self::column_target))?;
                writer.subquery(" = (", query, ")")
            }
        })
    }

    fn column_target(&mut self, target: &ColumnTarget) -> Result<()> {
        self.name(&target.name.name);
        self.path(&target.path)
    }

    fn returning(&mut self, returning: &Returning) -> Result<()> {
        if returning.targets.is_empty() {
            return Ok(());
        }
        self.clause(1, " RETURNING");
        let aliases = [("OLD", &returning.old_alias), ("NEW", &returning.new_alias)].into_iter();
        let aliases = aliases.filter_map(|(age, alias)| {
            Some(format!("{age} AS {}", crate::quote_identifier(&alias.as_ref()?.name)))
        });
        let aliases = aliases.collect::<Vec<_>>().join(", ");
        self.push_if(!aliases.is_empty(), &format!(" WITH ({aliases})"));
        self.targets(&returning.targets)
    }
}
