//! Runs a function as a trigger. NEW, OLD and the `TG_` variables are its parameters.

use std::sync::{Arc, LazyLock};

use stampede_base::sqlstate::{DATATYPE_MISMATCH, FUNCTION_EXECUTED_NO_RETURN_STATEMENT};
use stampede_base::{Error, Result};
use stampede_catalog::{FunctionParameter, Table, Trigger, TriggerEvent, TriggerTiming};
use stampede_syntax::ast::program::{FragmentId, VariableId};
use stampede_types::{Array, Dimension, Type};
use stampede_vector::Batch;

use crate::Columns;
use crate::frame::Frame;
use crate::slot::Slot;
use crate::value::Value;

/// NEW and OLD, which are the first variables.
const VERSIONS: usize = 2;

/// In the order in which [`TriggerSite::new`] makes their values.
pub(crate) static VARIABLES: LazyLock<[FunctionParameter; 12]> = LazyLock::new(|| {
    let variables = [
        ("new", Type::RECORD),
        ("old", Type::RECORD),
        ("tg_name", Type::NAME),
        ("tg_when", Type::TEXT),
        ("tg_level", Type::TEXT),
        ("tg_op", Type::TEXT),
        ("tg_relid", Type::OID),
        ("tg_relname", Type::NAME),
        ("tg_table_name", Type::NAME),
        ("tg_table_schema", Type::NAME),
        ("tg_nargs", Type::INT4),
        ("tg_argv", Type::TEXT.array()),
    ];
    variables.map(|(name, ty)| FunctionParameter {
        name: name.into(),
        ty,
        is_input: true,
        is_output: false,
        default: None,
    })
});

/// A trigger of one table, and what all of its firings share.
pub struct TriggerSite {
    pub table: Arc<Table>,
    pub trigger: Trigger,
    columns: Columns,
    /// For each of the trigger's events, the values of the `TG_` variables.
    variables: Vec<(TriggerEvent, Vec<Value>)>,
}

impl TriggerSite {
    pub fn new(table: Arc<Table>, trigger: Trigger, schema_name: &str) -> Result<Self> {
        let columns = table.live_columns().map(|(_, column)| (column.name.clone(), column.ty)).collect();
        let (mut array, dimension) =
            (Vec::new(), Dimension { len: trigger.arguments.len() as i32, lower: 0 });
        let elements = trigger.arguments.iter().map(|argument| Some(argument.as_bytes()));
        Array::write(Type::TEXT, Some(&[dimension]), elements, &mut array)?;
        let level = if trigger.for_each_row { "ROW" } else { "STATEMENT" };
        let (oid, count) = (table.oid.0.to_le_bytes(), dimension.len.to_le_bytes());
        let place = [&oid[..], table.name.as_bytes(), table.name.as_bytes(), schema_name.as_bytes(), &count];
        let variables = trigger.events.iter().map(|&event| {
            let texts = [&*trigger.name, trigger.timing.name(), level, event.name()].map(str::as_bytes);
            let values =
                texts.into_iter().chain(place).map(Some).chain([(dimension.len > 0).then_some(&*array)]);
            (
                event,
                VARIABLES[VERSIONS..]
                    .iter()
                    .zip(values)
                    .map(|(it, bytes)| Value::new(it.ty, bytes))
                    .collect(),
            )
        });
        Ok(Self { variables: variables.collect(), table, trigger, columns })
    }

    /// The row that the function returned, with all of the table's columns.
    fn row_of(&self, returned: &Value) -> Result<Option<Batch>> {
        let mismatch = |detail: String| {
            Error::new(
                DATATYPE_MISMATCH,
                "returned row structure does not match the structure of the triggering table",
            )
            .detail(detail)
        };
        if returned.bytes().is_some() && !returned.ty.is_record() {
            let message = "cannot return non-composite value from function returning composite type";
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        let Some(fields) = returned.fields() else { return Ok(None) };
        if let (given, wanted) = (fields.len(), self.columns.len())
            && given != wanted
        {
            return Err(mismatch(format!(
                "Number of returned columns ({given}) does not match expected column count ({wanted})."
            )));
        }
        let fitted = (1..).zip(fields).zip(&*self.columns).map(|((number, field), (name, ty))| {
            if !field.ty.is_stored_as(*ty) {
                return Err(mismatch(format!(
                    "Returned type {} does not match expected type {ty} in column \"{name}\" (position {number}).",
                    field.ty
                )));
            }
            Ok(Value { ty: *ty, data: field.fitted(*ty)? })
        });
        Ok(Some(self.row_with(&fitted.collect::<Result<Vec<_>>>()?)))
    }

    /// `fields` has a value of the right type for each column that has not been dropped.
    fn row_with(&self, fields: &[Value]) -> Batch {
        let mut fields = fields.iter().map(|field| field.data.clone());
        let columns = self.table.columns.iter().map(|column| {
            (!column.is_dropped)
                .then(|| fields.next())
                .flatten()
                .unwrap_or_else(|| Value::new(column.ty, None).data)
        });
        Batch { columns: columns.collect(), rows: 1 }
    }
}

impl Frame<'_> {
    /// NEW or OLD, if this is a trigger and the fragment is that name alone.
    pub fn version_named_by(&self, id: FragmentId) -> Option<VariableId> {
        self.lone_variable(id)
            .filter(|&variable| self.definition.function.returns_trigger && variable < VERSIONS)
    }

    /// Each of `versions`, the new and the old, is one whole row. Gives the row that a BEFORE or INSTEAD OF trigger
    /// returns.
    pub fn fire(
        &mut self,
        site: &TriggerSite,
        event: TriggerEvent,
        versions: [Option<&Batch>; VERSIONS],
    ) -> Result<Option<Batch>> {
        let TriggerSite { table, trigger, .. } = site;
        for (slot, row) in self.slots.iter_mut().zip(versions) {
            if slot.ty() != Type::of_composite(table.oid) {
                *slot = Slot::null_row(Type::of_composite(table.oid), site.columns.clone());
            }
            match (slot, row) {
                (Slot::Record(record), Some(row)) => {
                    record.share(table.live_columns().map(|(position, _)| &row.columns[position]))
                }
                (Slot::Record(record), None) => record.clear(),
                (Slot::Scalar(_), _) => {}
            }
        }
        let (_, values) = (site.variables.iter().find(|(own, _)| *own == event))
            .ok_or_else(|| Error::internal("a trigger is fired for an event that is not its own"))?;
        for (slot, wanted) in self.slots[VERSIONS..].iter_mut().zip(values) {
            match slot {
                // A value that is shared is never changed where it lies.
                Slot::Scalar(held) if !Arc::ptr_eq(&held.data, &wanted.data) => held.clone_from(wanted),
                _ => {}
            }
        }
        self.note_rows(0);
        self.steps(&self.definition.program.steps)?;
        let is_row_wanted = trigger.for_each_row && trigger.timing != TriggerTiming::After;
        if let Some(Slot::Record(record)) = self.returned_version.map(|variable| &self.slots[variable]) {
            return Ok(record.fields().filter(|_| is_row_wanted).map(|fields| site.row_with(fields)));
        }
        let Some(returned) = self.returned.take() else {
            let message = "control reached end of trigger procedure without RETURN";
            return Err(
                self.place(Error::new(FUNCTION_EXECUTED_NO_RETURN_STATEMENT, message), format_args!(""))
            );
        };
        if !is_row_wanted {
            return Ok(None);
        }
        site.row_of(&returned).map_err(|error| self.place(error, format_args!(" during function exit")))
    }
}
