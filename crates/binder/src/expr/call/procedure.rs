//! CALL. Its plan only computes the arguments, since a procedure must run outside any plan to end a transaction.

use std::sync::Arc;

use stampede_base::sqlstate::{UNDEFINED_FUNCTION, WRONG_OBJECT_TYPE};
use stampede_base::{Error, Result};
use stampede_catalog::{Function, FunctionParameter};
use stampede_plan::{Command, Node};
use stampede_syntax::ast;

use crate::binder::{Binder, Relation};
use crate::clause::Clause;
use crate::expr::Term;
use crate::range::Field;

impl Binder<'_> {
    /// The plan has an output for each of the procedure's parameters.
    pub fn procedure_call(&mut self, call: &ast::Call) -> Result<(Command, Relation)> {
        let at_name = |error: Error| error.at(call.name.offset);
        self.in_level(|binder| {
            let args = binder.in_clause(Clause::CallArgument, |binder| binder.exprs(&call.args))?;
            let functions =
                binder.resolver.functions(&call.name)?.iter().map(with_outputs_as_inputs).collect();
            let chosen =
                binder.choose_among(functions, call, &args, false).map_err(|error| match error.code {
                    UNDEFINED_FUNCTION => not_found(call, &args),
                    _ => error,
                });
            let (procedure, values) =
                chosen.map_err(at_name)?.ok_or_else(|| at_name(not_found(call, &args)))?;
            if !procedure.is_procedure {
                let error =
                    Error::new(WRONG_OBJECT_TYPE, format!("{} is not a procedure", described(call, &args)));
                return Err(at_name(error.hint("To call a function, use SELECT.")));
            }
            binder.need_function(procedure.oid);
            let fields = procedure
                .parameters
                .iter()
                .zip(values)
                .map(|(parameter, value)| Field::new(&parameter.name, value));
            Ok((
                Command::Call(procedure.oid),
                Relation { node: Node::single_row(), fields: fields.collect() },
            ))
        })
    }
}

/// A CALL has an argument for each output too.
fn with_outputs_as_inputs(function: &Arc<Function>) -> Arc<Function> {
    let as_input = |it: &FunctionParameter| FunctionParameter {
        is_input: it.is_input || function.is_procedure,
        ..it.clone()
    };
    Arc::new(Function {
        parameters: function.parameters.iter().map(as_input).collect(),
        ..(**function).clone()
    })
}

fn not_found(call: &ast::Call, args: &[Term]) -> Error {
    Error::new(UNDEFINED_FUNCTION, format!("procedure {} does not exist", described(call, args))).hint(
        "No procedure matches the given name and argument types. You might need to add explicit type casts.",
    )
}

pub(in crate::expr) fn is_a_procedure(call: &ast::Call, args: &[Term]) -> Error {
    Error::new(WRONG_OBJECT_TYPE, format!("{} is a procedure", described(call, args)))
        .hint("To call a procedure, use CALL.")
}

fn described(call: &ast::Call, args: &[Term]) -> String {
    format!(
        "{}({})",
        call.name,
        args.iter().map(|arg| arg.expr.ty.plain_name()).collect::<Vec<_>>().join(", ")
    )
}
