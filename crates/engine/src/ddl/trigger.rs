//! CREATE, ALTER and DROP TRIGGER.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_catalog::{
    Column, Deferral, Firing, Function, Object, Table, Trigger, TriggerEvent, TriggerTiming,
};
use stampede_locks::Mode;

use stampede_syntax::ast::{self, TriggerAction, TriggerDefinition, TriggerStatement};
use stampede_types::acl::Privileges;

use super::{Ddl, missing, notify};
use crate::schema::{is_system_catalog, not_supported_for};

impl Ddl<'_> {
    pub(super) fn trigger_statement(&self, statement: &TriggerStatement) -> Result<()> {
        let (name, is_create) = (&statement.name.name, matches!(statement.action, TriggerAction::Create(_)));
        let mode = if is_create { Mode::ShareRowExclusive } else { Mode::AccessExclusive };
        let if_exists = matches!(statement.action, TriggerAction::Drop { if_exists: true });
        let check = |it: &Object| {
            if is_create {
                self.catalog.require(it, Privileges::TRIGGER)
            } else {
                self.catalog.require_owner(it)
            }
        };
        let Some(mut relation) = self.catalog.lock_checked(&statement.table, mode, &check)? else {
            return missing(self.catalog.missing_relation(&statement.table), if_exists);
        };
        let mut table = table_for_triggers(&relation)?;
        let found = table.triggers.iter().position(|trigger| trigger.name == *name);
        let taken = |name: &str| {
            Error::new(
                DUPLICATE_OBJECT,
                format!("trigger \"{name}\" for relation \"{}\" already exists", relation.name()),
            )
        };
        match (&statement.action, found) {
            (TriggerAction::Create(definition), _) => {
                let trigger = self.new_trigger(name, definition, &table)?;
                match found.map(|at| &mut table.triggers[at]) {
                    None => table.triggers.push(trigger),
                    Some(old) if definition.or_replace && old.deferral.is_none() => {
                        *old = Trigger { oid: old.oid, ..trigger }
                    }
                    Some(_) => return Err(taken(name)),
                }
            }
            (TriggerAction::Rename(to), Some(_))
                if table.triggers.iter().any(|it| it.name == to.name && it.name != *name) =>
            {
                return Err(taken(&to.name));
            }
            (TriggerAction::Rename(to), Some(at)) => table.triggers[at].name.clone_from(&to.name),
            (TriggerAction::Drop { .. }, Some(at)) => drop(table.triggers.remove(at)),
            (_, None) if if_exists => {
                notify(format!(
                    "trigger \"{name}\" for relation \"{}\" does not exist, skipping",
                    statement.table
                ));
                return Ok(());
            }
            (_, None) => return Err(no_such_trigger(name, &table.name)),
        }
        table.triggers.sort_by(|a, b| a.name.cmp(&b.name));
        match &mut relation {
            Object::View(view) => Arc::make_mut(view).triggers = table.triggers,
            other => *other = Object::Table(Arc::new(table)),
        }
        self.catalog.put(relation);
        Ok(())
    }

    fn new_trigger(&self, name: &str, written: &TriggerDefinition, table: &Table) -> Result<Trigger> {
        let constraint = written.constraint.as_ref();
        let from = constraint
            .and_then(|it| it.from.as_ref())
            .map(|name| self.catalog.lock_relation(name, Mode::AccessShare));
        let mut trigger = Trigger {
            oid: self.catalog.new_oid()?,
            name: name.into(),
            timing: timing_of(written.timing),
            events: written.events.iter().map(|&event| event_of(event)).collect(),
            columns: Vec::new(),
            for_each_row: written.for_each_row,
            condition: None,
            function: stampede_base::Oid(0),
            arguments: written.arguments.clone(),
            old_table: None,
            new_table: None,
            deferral: constraint.map(|it| Deferral::new(it.deferrable, it.initially_deferred)),
            referenced_table: from.transpose()?.map(|table| table.oid()),
            fires: Firing::default(),
        };
        check_kind(&trigger, written, table)?;
        written
            .transitions
            .iter()
            .try_for_each(|transition| add_transition(&mut trigger, transition, written, table))?;
        trigger.condition =
            written.condition.as_ref().map(|it| self.trigger_condition(it, &trigger, table)).transpose()?;
        trigger.function = self.trigger_function(&written.function)?.oid;
        for ast::Ident { name, .. } in &written.columns {
            let position = table.find_column(name)?;
            if trigger.columns.contains(&position) {
                return Err(Column::listed_twice(name));
            }
            trigger.columns.push(position);
        }
        if self.hold_all(trigger.mentions())? && !self.catalog.is_temporary(table.oid) {
            return Err(Error::unsupported("a lasting trigger that depends on a temporary object"));
        }
        Ok(trigger)
    }

    fn trigger_function(&self, name: &ast::QualifiedName) -> Result<Arc<Function>> {
        match self
            .catalog
            .find_functions(name)?
            .into_iter()
            .find(|function| function.inputs().next().is_none())
        {
            Some(function) if function.returns_trigger => self
                .catalog
                .require(&Object::Function(function.clone()), Privileges::EXECUTE)
                .map(|()| function),
            Some(_) => Err(Error::new(
                INVALID_OBJECT_DEFINITION,
                format!("function {name} must return type trigger"),
            )),
            None if name.name.starts_with("tsvector_update_trigger")
                || name.name == "suppress_redundant_updates_trigger" =>
            {
                Err(Error::unsupported(format!("function {name}")))
            }
            None => Err(Error::new(UNDEFINED_FUNCTION, format!("function {name}() does not exist"))),
        }
    }

    /// The text to store.
    fn trigger_condition(&self, written: &ast::Expr, trigger: &Trigger, table: &Table) -> Result<String> {
        let mut scope = self.scope(table)?;
        let (condition, [old, new]) = scope.trigger_condition(written)?;
        let read = condition.columns();
        let (reads_old, reads_new) =
            (old.columns.iter().any(|it| read.contains(it)), new.columns.iter().any(|it| read.contains(it)));
        let reads_generated = table
            .columns
            .iter()
            .zip(&new.columns)
            .any(|(column, id)| column.generated.is_some() && read.contains(id));
        let (kind, what) = if !trigger.for_each_row && !read.is_empty() {
            ("statement", "column values")
        } else if reads_old && trigger.events.contains(&TriggerEvent::Insert) {
            ("INSERT", "OLD values")
        } else if reads_new && trigger.events.contains(&TriggerEvent::Delete) {
            ("DELETE", "NEW values")
        } else if reads_generated && trigger.timing == TriggerTiming::Before {
            ("BEFORE", "NEW generated columns")
        } else {
            return stampede_plan::sql::stored_qualified(&condition, scope.columns());
        };
        Err(Error::new(
            INVALID_OBJECT_DEFINITION,
            format!("{kind} trigger's WHEN condition cannot reference {what}"),
        ))
    }
}

pub(super) fn no_such_trigger(name: &str, table: &str) -> Error {
    Error::new(UNDEFINED_OBJECT, format!("trigger \"{name}\" for table \"{table}\" does not exist"))
}

/// A view's has no file.
fn table_for_triggers(relation: &Object) -> Result<Table> {
    match relation {
        Object::Table(table) if table.file.is_none() => Err(is_system_catalog(&table.name)),
        Object::Table(table) if table.materialized.is_none() => Ok((**table).clone()),
        Object::View(view) => Ok(view.as_table()),
        other => {
            Err(Error::new(WRONG_OBJECT_TYPE, format!("relation \"{}\" cannot have triggers", other.name()))
                .detail(not_supported_for(other)))
        }
    }
}

fn check_kind(trigger: &Trigger, written: &TriggerDefinition, table: &Table) -> Result<()> {
    let (is_view, is_instead) = (table.file.is_none(), trigger.timing == TriggerTiming::InsteadOf);
    let truncates = trigger.events.contains(&TriggerEvent::Truncate);
    let unfit = [
        (!is_view && is_instead, "Tables cannot have INSTEAD OF triggers."),
        (
            is_view && !is_instead && trigger.for_each_row,
            "Views cannot have row-level BEFORE or AFTER triggers.",
        ),
        (is_view && truncates, "Views cannot have TRUNCATE triggers."),
    ];
    first_fault(unfit).map_or(Ok(()), |detail| Err(wrong_relation(table, detail)))?;
    let unsupported = [
        (truncates && trigger.for_each_row, "TRUNCATE FOR EACH ROW triggers are not supported"),
        (is_instead && !trigger.for_each_row, "INSTEAD OF triggers must be FOR EACH ROW"),
        (is_instead && written.condition.is_some(), "INSTEAD OF triggers cannot have WHEN conditions"),
        (is_instead && !written.columns.is_empty(), "INSTEAD OF triggers cannot have column lists"),
    ];
    first_fault(unsupported).map_or(Ok(()), |message| Err(Error::new(FEATURE_NOT_SUPPORTED, message)))
}

fn add_transition(
    trigger: &mut Trigger,
    transition: &ast::Transition,
    written: &TriggerDefinition,
    table: &Table,
) -> Result<()> {
    let invalid = |message: &str| Err(Error::new(INVALID_OBJECT_DEFINITION, message));
    if !transition.is_table {
        return Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "ROW variable naming in the REFERENCING clause is not supported",
        )
        .hint("Use OLD TABLE or NEW TABLE for naming transition tables."));
    } else if table.file.is_none() {
        return Err(wrong_relation(table, "Triggers on views cannot have transition tables."));
    } else if trigger.timing != TriggerTiming::After {
        return invalid("transition table name can only be specified for an AFTER trigger");
    }
    let unsupported = [
        (
            trigger.events.contains(&TriggerEvent::Truncate),
            "TRUNCATE triggers with transition tables are not supported",
        ),
        (
            trigger.events.len() > 1,
            "transition tables cannot be specified for triggers with more than one event",
        ),
        (!written.columns.is_empty(), "transition tables cannot be specified for triggers with column lists"),
    ];
    first_fault(unsupported).map_or(Ok(()), |message| Err(Error::new(FEATURE_NOT_SUPPORTED, message)))?;
    let (slot, version, lacking, having) = match transition.is_new {
        true => (&mut trigger.new_table, "NEW", TriggerEvent::Delete, "an INSERT"),
        false => (&mut trigger.old_table, "OLD", TriggerEvent::Insert, "a DELETE"),
    };
    if trigger.events.contains(&lacking) {
        invalid(&format!("{version} TABLE can only be specified for {having} or UPDATE trigger"))
    } else if slot.replace(transition.name.name.clone()).is_some() {
        invalid(&format!("{version} TABLE cannot be specified multiple times"))
    } else if trigger.old_table == trigger.new_table {
        invalid("OLD TABLE name and NEW TABLE name cannot be the same")
    } else {
        Ok(())
    }
}

fn first_fault<const N: usize>(faults: [(bool, &str); N]) -> Option<&str> {
    faults.into_iter().find(|&(is_present, _)| is_present).map(|(_, fault)| fault)
}

fn wrong_relation(table: &Table, detail: &str) -> Error {
    let kind = if table.file.is_none() { "view" } else { "table" };
    Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is a {kind}", table.name)).detail(detail)
}

fn timing_of(written: ast::TriggerTiming) -> TriggerTiming {
    match written {
        ast::TriggerTiming::Before => TriggerTiming::Before,
        ast::TriggerTiming::After => TriggerTiming::After,
        ast::TriggerTiming::InsteadOf => TriggerTiming::InsteadOf,
    }
}

fn event_of(written: ast::TriggerEvent) -> TriggerEvent {
    match written {
        ast::TriggerEvent::Insert => TriggerEvent::Insert,
        ast::TriggerEvent::Delete => TriggerEvent::Delete,
        ast::TriggerEvent::Update => TriggerEvent::Update,
        ast::TriggerEvent::Truncate => TriggerEvent::Truncate,
    }
}
