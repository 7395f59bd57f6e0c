//! Calls of the functions that users define, and DO.
//!
//! The interpreter is `stampede_plpgsql`. This decides what the statements inside a call may see and do:
//!
//! | function | each statement sees | may write |
//! | --- | --- | --- |
//! | volatile | a new snapshot, with all the transaction's changes so far | yes |
//! | stable or immutable | the snapshot of the statement that called it | no |
//! | any, while that statement has workers | likewise | no, nor change a sequence or a setting |

mod caller;
mod nesting;
mod pool;
mod procedure;
mod set;
mod utility;

use std::sync::Arc;

pub(crate) use nesting::{Nesting, TablesInUse};
pub(crate) use pool::Routines;
pub(crate) use procedure::{call_columns, call_procedure};
pub(crate) use set::call_set;
use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Function, Language, TriggerEvent};
use stampede_functions::Call;
use stampede_plpgsql::{Routine, TriggerSite};
use stampede_types::{Collation, Type};
use stampede_vector::{Batch, Vector};

use self::caller::Caller;
use crate::access::Securable;
use crate::context::Context;
use crate::reactions::Transient;

pub(crate) fn call(context: &Context, function: Oid, call: &Call) -> Result<Vector> {
    context
        .session
        .routines
        .with(context, function, |routine| routine.call(&Caller::new(context, routine.function())?, call))
}

/// `transient` has the trigger's transition tables.
pub(crate) fn fire_trigger(
    context: &Context,
    site: &TriggerSite,
    event: TriggerEvent,
    new_and_old: [Option<&Batch>; 2],
    transient: Option<Arc<[Transient]>>,
) -> Result<Option<Batch>> {
    context.session.routines.with_copy_for(site.trigger.oid, context, site.trigger.function, |routine| {
        routine.fire(
            &Caller::with_transient(context, routine.function(), transient)?,
            site,
            event,
            new_and_old,
        )
    })
}

pub(crate) fn run_block(context: &Context, language: Option<&str>, source: &str) -> Result<()> {
    if language.map(language_named).transpose()? == Some(Language::Sql) {
        return Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "language \"sql\" does not support inline code execution",
        ));
    }
    context.session.catalog.require_language(Language::PlPgSql)?;
    let function = Arc::new(Function::new("inline_code_block", Language::PlPgSql, source));
    let caller = Caller::of_procedure(context, &function)?;
    let call = Call {
        args: &[],
        types: &[],
        result: Type::VOID,
        collation: Collation::Default,
        rows: 1,
        host: context,
    };
    Routine::compile(function, &context.names())?.call(&caller, &call).map(drop)
}

pub(crate) fn language_named(name: &str) -> Result<Language> {
    match &*Securable::language_named(name)?.name {
        "sql" => Ok(Language::Sql),
        "plpgsql" => Ok(Language::PlPgSql),
        _ => Err(Error::unsupported(format!("language \"{name}\""))),
    }
}
