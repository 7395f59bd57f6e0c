//! Binds what comes with a write to a table: generated columns, triggers and foreign keys.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::{Firing, ForeignKey, Trigger, Validity};
use stampede_plan::{Assignment, BoundTable, BoundTrigger, Expr, WriteRules};
use stampede_syntax::ast;
use stampede_types::Type;

use crate::binder::Binder;
use crate::clause::Clause;
use crate::privileges::Reader;
use crate::range::Range;
use crate::scope::Level;
use crate::stored::Naming;
use crate::variables::Outside;

impl Binder<'_> {
    pub fn write_rules(&mut self, bound: &BoundTable) -> Result<WriteRules> {
        let (table, mut rules) = (&bound.table, WriteRules::default());
        for (position, column) in table.live_columns().filter(|(_, column)| column.generated.is_some()) {
            let value =
                self.stored(column.default.as_deref().unwrap_or("NULL"), Some(bound), Some(column.ty))?;
            rules.generated.push(Assignment { position, value });
        }
        let referencing = self.resolver.referencing(table.oid);
        if table.triggers.is_empty() && table.foreign_keys.is_empty() && referencing.is_empty() {
            return Ok(rules);
        }
        let is_replica =
            self.resolver.host().setting("session_replication_role")?.as_deref() == Some("replica");
        let is_active = |key: &ForeignKey, firing: Firing| {
            key.validity != Validity::NotEnforced && firing.applies(is_replica)
        };
        rules.foreign_keys =
            table.foreign_keys.iter().filter(|key| is_active(key, key.checks_fire)).cloned().collect();
        for other in referencing {
            let keys = other
                .foreign_keys
                .iter()
                .filter(|key| key.referenced_table == table.oid && is_active(key, key.actions_fire));
            rules.referenced_by.extend(keys.map(|key| (other.oid, key.clone())));
        }
        rules.referenced_by.sort_by_key(|(_, key)| key.oid);
        if !table.triggers.is_empty() {
            let old = self.bare_table(table, "old");
            for trigger in table.triggers.iter().filter(|trigger| trigger.fires.applies(is_replica)) {
                rules.triggers.push(self.trigger(trigger, &old, bound)?);
            }
            rules.old_columns = old.columns;
        }
        // A trigger may write, which no function can while its statement has workers.
        self.forbids_workers |= !rules.triggers.is_empty();
        Ok(rules)
    }

    /// Binds a WHEN clause, in which a row's two versions are `old` and `new`.
    pub fn trigger_condition(
        &mut self,
        condition: &ast::Expr,
        old: &BoundTable,
        new: &BoundTable,
    ) -> Result<Expr> {
        let range = |version: &BoundTable, alias: &str| {
            Range::of_table(&Arc::new(BoundTable { alias: alias.into(), ..version.clone() }))
        };
        let ranges = vec![range(old, "old"), range(new, "new")];
        let level = Level { ranges, clause: Clause::TriggerCondition, ..Level::default() };
        self.apart(vec![level], Naming::Current, Outside::None, |binder| {
            let term = binder.as_reader(Reader::Nobody, |binder| binder.expr(condition))?;
            binder.argument_of("WHEN", term, Type::BOOL)
        })
    }

    fn trigger(&mut self, trigger: &Trigger, old: &BoundTable, new: &BoundTable) -> Result<BoundTrigger> {
        let bind = |sql: &String| self.trigger_condition(&stampede_syntax::parse_expression(sql)?, old, new);
        Ok(BoundTrigger {
            condition: trigger.condition.as_ref().map(bind).transpose()?,
            trigger: trigger.clone(),
        })
    }
}
