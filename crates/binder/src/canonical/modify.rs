//! INSERT, UPDATE and DELETE, in the body of a function. The written relation is the first item of their scope.

use stampede_base::{Error, Result};
use stampede_syntax::ast::{
    self, Assignment, ConflictAction, ConflictTarget, ExprKind, FromItem, QueryBody, Statement,
};
use stampede_types::Type;

use super::query::Labels;
use super::{Item, Output, Rewriter, Scope, Slot, ident};

impl Rewriter<'_> {
    pub(super) fn statement(&mut self, statement: &mut Statement) -> Result<Vec<Output>> {
        let returning = match statement {
            Statement::Query(query) => return self.settled_query(query, Labels::OWN),
            Statement::Insert(insert) => {
                self.open_write(&mut insert.with, &mut insert.table, &mut [])?;
                self.inserted(insert)?;
                insert.on_conflict.iter_mut().try_for_each(|clause| self.on_conflict(clause))?;
                &mut insert.returning
            }
            Statement::Update(update) => {
                self.open_write(&mut update.with, &mut update.table, &mut update.from)?;
                self.assignments(&mut update.assignments)?;
                self.condition(&mut update.filter)?;
                &mut update.returning
            }
            Statement::Delete(delete) => {
                self.open_write(&mut delete.with, &mut delete.table, &mut delete.using)?;
                self.condition(&mut delete.filter)?;
                &mut delete.returning
            }
            _ => return Err(Error::internal("a statement of this kind is never stored")),
        };
        for (default, alias) in [("old", &returning.old_alias), ("new", &returning.new_alias)] {
            self.add_version(alias.as_ref().map_or(default, |alias| &alias.name));
        }
        let outputs = self.targets(&mut returning.targets, Labels::OWN)?;
        self.scopes.pop();
        Ok(outputs)
    }

    fn open_write(
        &mut self,
        with: &mut Option<ast::With>,
        table: &mut ast::TableRef,
        from: &mut [FromItem],
    ) -> Result<()> {
        self.scopes.push(Scope::default());
        self.plan_names(&[&[FromItem::Table(table.clone())], &*from].concat(), with.as_ref())?;
        self.with(with)?;
        self.table(&mut table.name, &mut table.alias)?;
        table.alias.iter_mut().for_each(|alias| alias.columns.clear());
        from.iter_mut().try_for_each(|item| self.item(item))
    }

    /// The columns are always listed.
    fn inserted(&mut self, insert: &mut ast::Insert) -> Result<()> {
        let Some(source) = &mut insert.source else { return Ok(()) };
        let mut types =
            insert.columns.iter_mut().map(|target| self.target(target)).collect::<Result<Vec<_>>>()?;
        let (all, is_bare) = (self.scope().items[0].columns.clone(), source.is_bare());
        if types.is_empty() {
            types.extend(all.iter().map(|slot| slot.ty));
        }
        self.scope().first_visible = 1;
        let width = match &mut source.body {
            QueryBody::Values(rows) if is_bare => {
                for row in rows.iter_mut() {
                    *row = self.without_stars(std::mem::take(row))?;
                    row.iter_mut().zip(&types).try_for_each(|(value, &ty)| self.assigned(value, ty))?;
                }
                rows.first().map_or(0, Vec::len)
            }
            _ => self.query(source, Labels { names: &[], are_visible: false })?.len(),
        };
        self.scope().first_visible = 0;
        if insert.columns.is_empty() {
            let names = all.iter().take(width).filter_map(|slot| slot.shown.last());
            insert
                .columns
                .extend(names.map(|name| ast::ColumnTarget { name: ident(name), path: Vec::new() }));
        }
        Ok(())
    }

    fn on_conflict(&mut self, clause: &mut ast::OnConflict) -> Result<()> {
        if let Some(ConflictTarget::Index { keys, predicate }) = &mut clause.target {
            self.scope().qualifies_columns = false;
            keys.iter_mut().try_for_each(|key| self.expr(&mut key.expr).map(drop))?;
            self.condition(predicate)?;
            self.scope().qualifies_columns = true;
        }
        let ConflictAction::Update { assignments, filter } = &mut clause.action else { return Ok(()) };
        self.add_version("excluded");
        self.assignments(assignments).and_then(|()| self.condition(filter))
    }

    fn assignments(&mut self, assignments: &mut [Assignment]) -> Result<()> {
        assignments.iter_mut().try_for_each(|assignment| match assignment {
            Assignment::Column { target, value } => {
                let ty = self.target(target)?;
                self.assigned(value, ty)
            }
            Assignment::Subquery { targets, query } => {
                targets.iter_mut().try_for_each(|target| self.target(target).map(drop))?;
                self.inner_query(query).map(drop)
            }
        })
    }

    /// Gives a written column its present name. The type is unknown for a part of a column.
    fn target(&mut self, target: &mut ast::ColumnTarget) -> Result<Type> {
        let Some(slot) = self.scope().items[0].column(&target.name.name).cloned() else {
            return Ok(Type::UNKNOWN);
        };
        target.name.name = slot.shown.last().cloned().unwrap_or_default();
        for subscript in target.path.iter_mut().flat_map(ast::Accessor::subscripts_mut) {
            self.open_expr(subscript)?;
        }
        Ok(if target.path.is_empty() { slot.ty } else { Type::UNKNOWN })
    }

    fn assigned(&mut self, value: &mut ast::Expr, ty: Type) -> Result<()> {
        match value.kind {
            ExprKind::Default => Ok(()),
            _ if ty == Type::UNKNOWN => self.open_expr(value).map(drop),
            _ => self.expr_as(value, ty.base()).map(drop),
        }
    }

    fn condition(&mut self, condition: &mut Option<ast::Expr>) -> Result<()> {
        condition.iter_mut().try_for_each(|condition| self.expr_as(condition, Type::BOOL).map(drop))
    }

    /// Lets the written relation's columns be named under `name` too.
    fn add_version(&mut self, name: &str) {
        let items = &mut self.scope().items;
        let slot =
            |slot: &Slot| Slot { shown: [&[name.to_owned()], &slot.shown[1..]].concat(), ..slot.clone() };
        let item = Item::new(Some(name.into()), name.into(), items[0].columns.iter().map(slot).collect());
        items.push(Item { row_type: items[0].row_type, offers_columns: false, ..item });
    }
}
