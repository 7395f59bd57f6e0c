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
mod set;
mod utility;

use std::sync::Arc;

pub(crate) use nesting::{Nesting, TablesInUse};
pub(crate) use pool::Routines;
pub(crate) use set::call_set;
use stampede_base::sqlstate::{FEATURE_NOT_SUPPORTED, UNDEFINED_OBJECT};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Function, Language};
use stampede_functions::Call;
use stampede_plpgsql::Routine;
use stampede_types::{Collation, Type};
use stampede_vector::Vector;

use self::caller::Caller;
use crate::context::Context;

pub(crate) fn call(context: &Context, function: Oid, call: &Call) -> Result<Vector> {
    context.session.routines.with(context, function, |routine| {
        let caller = Caller::new(context, routine.function())?;
        routine.call(&caller, call)
    })
}

pub(crate) fn run_block(context: &Context, language: Option<&str>, source: &str) -> Result<()> {
    if language.map(language_named).transpose()? == Some(Language::Sql) {
        return Err(Error::new(
            FEATURE_NOT_SUPPORTED,
            "language \"sql\" does not support inline code execution",
        ));
    }
    let function = Arc::new(Function::new("inline_code_block", Language::PlPgSql, source));
    let caller = Caller::new(context, &function)?;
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
    match name {
        "sql" => Ok(Language::Sql),
        "plpgsql" => Ok(Language::PlPgSql),
        "c" | "internal" => Err(Error::unsupported(format!("language \"{name}\""))),
        _ => Err(Error::new(UNDEFINED_OBJECT, format!("language \"{name}\" does not exist"))),
    }
}
