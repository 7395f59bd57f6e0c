//! CREATE TRIGGER.

use stampede_base::{Oid, Result};
use stampede_catalog::{Deferral, Object, Trigger, TriggerEvent};
use stampede_syntax::quote_identifier;
use stampede_types::Kind;

use super::{Describer, clauses, column_list, quoted};

impl Describer<'_> {
    pub(super) fn trigger(&self, oid: Oid) -> Option<Result<String>> {
        let table = self.catalog.holder_of(oid)?;
        Some(self.create_trigger(table.triggers().iter().find(|trigger| trigger.oid == oid)?, table))
    }

    fn create_trigger(&self, trigger: &Trigger, table: &Object) -> Result<String> {
        use TriggerEvent::*;
        let events =
            [Insert, Delete, Update, Truncate].into_iter().filter(|event| trigger.events.contains(event));
        let events = events.map(|event| match event {
            Update if !trigger.columns.is_empty() => {
                format!("UPDATE OF {}", column_list(table.columns(), trigger.columns.iter().copied()))
            }
            _ => event.name().into(),
        });
        let transition = |age, name: &Option<String>| {
            name.as_ref().map(|name| format!("{age} TABLE AS {}", quote_identifier(name)))
        };
        let arguments: Vec<_> = trigger.arguments.iter().map(|argument| quoted(argument)).collect();
        Ok(clauses([
            Some(
                if trigger.deferral.is_some() { "CREATE CONSTRAINT TRIGGER" } else { "CREATE TRIGGER" }
                    .into(),
            ),
            Some(format!("{} {}", quote_identifier(&trigger.name), trigger.timing.name())),
            Some(format!("{} ON {}", events.collect::<Vec<_>>().join(" OR "), self.relation_name(table))),
            trigger.referenced_table.map(|other| format!("FROM {}", self.name_of(Kind::Regclass, other))),
            trigger.deferral.map(|deferral| match deferral {
                Deferral::NotDeferrable => "NOT DEFERRABLE INITIALLY IMMEDIATE".into(),
                Deferral::InitiallyImmediate => "DEFERRABLE INITIALLY IMMEDIATE".into(),
                Deferral::InitiallyDeferred => "DEFERRABLE INITIALLY DEFERRED".into(),
            }),
            (trigger.old_table.is_some() || trigger.new_table.is_some()).then(|| "REFERENCING".into()),
            transition("OLD", &trigger.old_table),
            transition("NEW", &trigger.new_table),
            Some(if trigger.for_each_row { "FOR EACH ROW" } else { "FOR EACH STATEMENT" }.into()),
            trigger
                .condition
                .as_ref()
                .map(|sql| self.expression(sql).map(|it| format!("WHEN ({it})")))
                .transpose()?,
            Some(format!(
                "EXECUTE FUNCTION {}({})",
                self.function_name(trigger.function),
                arguments.join(", ")
            )),
        ]))
    }
}
