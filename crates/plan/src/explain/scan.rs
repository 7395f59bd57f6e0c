//! Describes the steps that read or write a named relation.

use stampede_base::Result;
use stampede_syntax::quote_identifier;

use super::describe::{Describer, Wording, conjunction};
use super::step::{Step, Value};
use crate::{BoundTable, Command, ConflictAction, Expand, IndexAccess, Insert, KeyTest, Merge, Scan};

impl Describer<'_> {
    pub(super) fn scan(&self, scan: &Scan, wording: &Wording<'_>) -> Result<Step> {
        let mut step = match &scan.access {
            Some(access) => index_scan(&scan.table, access, wording)?,
            None => Step::new("Seq Scan"),
        };
        self.name_table(&mut step, &scan.table);
        Ok(step)
    }

    pub(super) fn function_scan(&self, expand: &Expand, alias: &str, wording: &Wording<'_>) -> Result<Step> {
        let mut step = Step::new("Function Scan");
        match expand.calls.as_slice() {
            [call] => {
                self.name(&mut step, ("Function Name", call.routine.function.name), Some("pg_catalog"), alias)
            }
            _ => self.name(&mut step, ("Function Name", alias), None, alias),
        }
        if self.options.verbose {
            let calls =
                expand.calls.iter().map(|call| wording.text(|it| it.call(call.routine.function, &call.args)));
            step.add("Function Call", Value::Text(calls.collect::<Result<Vec<_>>>()?.join(", ")));
        }
        Ok(step)
    }

    pub(super) fn modify(&self, operation: &'static str, table: &BoundTable) -> Step {
        let mut step = Step { title: operation.into(), ..Step::new("ModifyTable") };
        step.identify("Operation", operation);
        self.name_table(&mut step, table);
        step
    }

    pub(super) fn merge(&self, merge: &Merge) -> Step {
        let operation = match merge.command {
            Command::Insert => "Insert",
            Command::Update => "Update",
            Command::Delete => "Delete",
            _ => "Merge",
        };
        self.modify(operation, &merge.source)
    }

    pub(super) fn insert(&self, insert: &Insert, wording: &Wording<'_>) -> Result<Step> {
        let mut step = self.modify("Insert", &insert.target);
        let Some(conflict) = &insert.on_conflict else { return Ok(step) };
        let (resolution, condition) = match &conflict.action {
            ConflictAction::Nothing => ("NOTHING", None),
            ConflictAction::Update { condition, .. } => ("UPDATE", condition.as_ref()),
        };
        let arbiters =
            conflict.arbiters.iter().map(|&position| insert.target.indexes[position].index.name.clone());
        step.add("Conflict Resolution", Value::Text(resolution.into()));
        step.add("Conflict Arbiter Indexes", Value::List(arbiters.collect()));
        step.add("Conflict Filter", wording.conditions(condition)?);
        Ok(step)
    }

    /// Adds "on schema.name alias" to the title. `name` comes with its label in JSON.
    pub(super) fn name(
        &self,
        step: &mut Step,
        (label, name): (&'static str, &str),
        schema: Option<&str>,
        alias: &str,
    ) {
        step.title.push_str(" on ");
        step.identify(label, name);
        if let Some(schema) = schema.filter(|_| self.options.verbose) {
            step.title.push_str(&format!("{}.", quote_identifier(schema)));
            step.identify("Schema", schema);
        }
        step.title.push_str(&quote_identifier(name));
        if alias != name {
            step.title.push_str(&format!(" {}", quote_identifier(alias)));
        }
        step.identify("Alias", alias);
    }

    fn name_table(&self, step: &mut Step, table: &BoundTable) {
        self.name(step, ("Relation Name", &table.table.name), Some(&table.schema_name), &table.alias);
    }
}

fn index_scan(table: &BoundTable, access: &IndexAccess, wording: &Wording<'_>) -> Result<Step> {
    let index = &table.indexes[access.index];
    let mut step = Step::new(if access.is_index_only { "Index Only Scan" } else { "Index Scan" });
    let backward = if access.is_backward { " Backward" } else { "" };
    step.title.push_str(&format!("{backward} using {}", quote_identifier(&index.index.name)));
    step.identify("Scan Direction", if access.is_backward { "Backward" } else { "Forward" });
    step.identify("Index Name", &index.index.name);
    let conditions = access.conditions.iter().map(|condition| {
        let key = wording.expr(&index.keys[condition.key])?;
        Ok(match &condition.test {
            KeyTest::Compare(comparison, value) => {
                format!("({key} {} {})", comparison.symbol(), wording.expr(value)?)
            }
            KeyTest::AnyOf(array) => format!("({key} = ANY ({}))", wording.expr(array)?),
            KeyTest::RowBound(comparison, row) => {
                let keys = index.keys[condition.key..].iter().take(row.args.len());
                let keys = wording.text(|printer| printer.list("ROW(", keys, ", ", ")"))?;
                format!("({keys} {} {})", comparison.symbol(), wording.expr(row)?)
            }
            KeyTest::IsNull => format!("({key} IS NULL)"),
            KeyTest::IsNotNull => format!("({key} IS NOT NULL)"),
        })
    });
    step.add("Index Cond", conjunction(conditions.collect::<Result<_>>()?));
    Ok(step)
}
