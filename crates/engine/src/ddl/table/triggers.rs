//! What ALTER TABLE does to a table's triggers.

use stampede_base::Result;
use stampede_catalog::{Firing, Trigger, Validity};
use stampede_locks::Mode;
use stampede_plan::{ColumnInfo, Expr, Then};
use stampede_syntax::ast::{self, TriggerChoice};
use stampede_syntax::parse_expression;

use super::Editor;
use crate::access::denied;
use crate::ddl::trigger::no_such_trigger;

impl Editor<'_> {
    /// ENABLE TRIGGER and its kin.
    pub(super) fn set_firing(&mut self, choice: &TriggerChoice, written: ast::Firing) -> Result<()> {
        let firing = match written {
            ast::Firing::Enable => Firing::OnOrigin,
            ast::Firing::EnableReplica => Firing::OnReplica,
            ast::Firing::EnableAlways => Firing::Always,
            ast::Firing::Disable => Firing::Never,
        };
        if let TriggerChoice::Named(ast::Ident { name, .. }) = choice {
            let found = self.table.triggers.iter().position(|trigger| trigger.name == *name);
            let at = found.ok_or_else(|| no_such_trigger(name, &self.table.name))?;
            self.table.triggers[at].fires = firing;
            return Ok(());
        }
        self.table.triggers.iter_mut().for_each(|trigger| trigger.fires = firing);
        if matches!(choice, TriggerChoice::User) {
            return Ok(());
        }
        let inbound = self.keys_to_self();
        let checks = self.table.foreign_keys.iter().map(|key| ('c', key));
        let mut keys = checks.chain(inbound.iter().map(|(_, key)| ('a', key)));
        // Whoever could turn a foreign key off could break a promise made to another table's owner.
        if let Some((end, key)) = keys.find(|(_, key)| key.validity != Validity::NotEnforced)
            && !self.ddl.catalog.is_superuser()
        {
            return Err(denied(format!(
                "permission denied: \"RI_ConstraintTrigger_{end}_{}\" is a system trigger",
                key.oid
            )));
        }
        self.table.foreign_keys.iter_mut().for_each(|key| key.checks_fire = firing);
        for (table, key) in inbound {
            self.change_key(table.oid, Mode::ShareUpdateExclusive, &|keys| {
                keys.iter_mut().filter(|it| it.oid == key.oid).for_each(|key| key.actions_fire = firing)
            })?;
        }
        Ok(())
    }

    /// The triggers that name a column, in UPDATE OF or in WHEN.
    pub(super) fn triggers_over(&self, position: usize) -> Result<Vec<Trigger>> {
        let mut found = Vec::new();
        for trigger in &self.table.triggers {
            let text_with = |name| self.condition_with_name(trigger, position, name);
            if trigger.columns.contains(&position) || text_with("a")? != text_with("b")? {
                found.push(trigger.clone());
            }
        }
        Ok(found)
    }

    /// A trigger's stored condition, as it reads once a column is called `name`.
    pub(super) fn condition_with_name(
        &self,
        trigger: &Trigger,
        position: usize,
        name: &str,
    ) -> Result<Option<String>> {
        let Some(sql) = &trigger.condition else { return Ok(None) };
        let mut scope = self.ddl.scope(&self.table)?;
        let (mut condition, versions) = scope.trigger_condition(&parse_expression(sql)?)?;
        let mut columns = scope.into_columns();

        condition.rewrite(&mut |expr| {
            if let Some(version) = versions.iter().find(|it| expr.as_column() == Some(it.columns[position])) {
                let renamed = ColumnInfo {
                    ty: expr.ty,
                    name: Some(name.into()),
                    qualifier: Some(version.alias.clone()),
                };
                *expr = Expr::column(columns.add(renamed), expr.ty);
            }
            Then::Descend
        });
        stampede_plan::sql::stored_qualified(&condition, &columns).map(Some)
    }
}
