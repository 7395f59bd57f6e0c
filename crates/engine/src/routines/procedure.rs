//! CALL, and the COMMIT and ROLLBACK that a procedure or DO may run.
//!
//! They may do so only if nothing but other CALLs and DOs lies between them and a client that is in no transaction
//! block. No plan is then under way that the end of the transaction could harm.

use std::sync::Arc;

use stampede_base::sqlstate::INVALID_TRANSACTION_TERMINATION;
use stampede_base::{Error, Result};
use stampede_catalog::Object;
use stampede_functions::Call;
use stampede_plan::{Command, Plan};
use stampede_syntax::ast::Statement;
use stampede_types::{Collation, Record, datetime};
use stampede_vector::{Batch, Vector};

use super::caller::Caller;
use crate::ResultColumn;
use crate::context::Context;

/// The columns of a CALL's one row, unless its procedure has no outputs.
pub(crate) fn call_columns(context: &Context, plan: &Plan) -> Option<Arc<[ResultColumn]>> {
    let Command::Call(oid) = plan.command else { return None };
    let Object::Function(procedure) = context.session.catalog.get(oid)? else { return None };
    let outputs =
        procedure.parameters.iter().zip(plan.outputs.iter().flatten()).filter(|(it, _)| it.is_output);
    let columns = (1..).zip(outputs).map(|(number, (_, output))| {
        let name = if output.name.is_empty() { format!("column{number}") } else { output.name.clone() };
        ResultColumn::new(name, output.ty)
    });
    Some(columns.collect::<Arc<[_]>>()).filter(|columns| !columns.is_empty())
}

/// Gives the procedure's outputs, if it has any.
pub(crate) fn call_procedure(
    context: &Arc<Context>,
    statement: &Statement,
) -> Result<Option<(Arc<[ResultColumn]>, Batch)>> {
    let (plan, execution) = context.plan(statement)?;
    let Command::Call(oid) = plan.command else { return Err(Error::internal("the statement is no CALL")) };
    let arguments = context.compile(&plan)?.open(execution)?.fetch(1)?.unwrap_or_default();
    let columns = call_columns(context, &plan);
    let result = context.session.routines.with(context, oid, |routine| {
        let procedure = routine.function().clone();
        let given = arguments.columns.iter().zip(plan.outputs.iter().flatten()).zip(&procedure.parameters);
        let (args, types): (Vec<_>, Vec<_>) =
            given.filter(|(_, it)| it.is_input).map(|((value, output), _)| (&**value, output.ty)).unzip();
        let call = Call {
            args: &args,
            types: &types,
            result: procedure.result,
            collation: Collation::Default,
            rows: 1,
            host: &**context,
        };
        routine.call(&Caller::of_procedure(context, &procedure)?, &call)
    })?;
    Ok(columns.map(|columns| {
        let row =
            if columns.len() == 1 { Batch::new([result], 1) } else { fields_of(result.get(0), &columns) };
        (columns, row)
    }))
}

fn fields_of(record: Option<&[u8]>, columns: &[ResultColumn]) -> Batch {
    let values = record.into_iter().flat_map(|bytes| Record::read(bytes).fields().map(|(_, value)| value));
    let values = values.chain(std::iter::repeat(None));
    Batch::new(
        columns.iter().zip(values).map(|(column, value)| Vector::repeat(column.ty.layout(), value, 1)),
        1,
    )
}

/// Ends the transaction, and goes on in a new one.
pub(super) fn end_transaction(context: &Arc<Context>, commits: bool, chains: bool) -> Result<()> {
    let (session, refuse) =
        (&context.session, |message: &str| Err(Error::new(INVALID_TRANSACTION_TERMINATION, message)));
    if !context.nesting.may_end_transaction {
        return refuse("invalid transaction termination");
    } else if session.scope().has_savepoints() {
        return refuse(&format!(
            "cannot {} while a subtransaction is active",
            if commits { "commit" } else { "roll back" }
        ));
    }
    let modes = session.scope().modes();
    if commits {
        crate::reactions::fire_deferred(context, true)?;
        session.commit()?;
    } else {
        session.rollback()?;
    }
    let now = datetime::now();
    session.set_transaction_time(now);
    // `transaction_timeout` counts from here.
    session.activity().status().transaction_start = Some(now);
    if chains {
        session.scope().chain(modes);
    }
    Ok(())
}
