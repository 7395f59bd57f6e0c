//! CALL inside a body, which hands the procedure's outputs back to the variables that were its arguments.

use stampede_base::sqlstate::SYNTAX_ERROR;
use stampede_base::{Error, Result};
use stampede_binder::Intent;
use stampede_catalog::Object;
use stampede_plan::{Command, ExprOp, Operator, Plan};
use stampede_syntax::ast::program::{Fragment, Target};

use crate::frame::Frame;
use crate::value::Value;

impl Frame<'_> {
    pub fn call_procedure(&mut self, fragment: &Fragment) -> Result<()> {
        let ((plan, values), sources) = self.bind_once(fragment, &fragment.statement)?;
        let targets = self.output_targets(&plan, &sources)?;
        let mut rows = self.engine.run_utility(&fragment.statement, Some((plan, values)))?;
        let (Some(columns), Some(row)) = (rows.columns.clone(), (rows.fetch)(1)?) else { return Ok(()) };
        let mut outputs = targets.into_iter().zip(Value::row_of(&columns, &row, 0));
        outputs.try_for_each(|(target, value)| self.assign(target.variable, target.field.as_deref(), value))
    }

    /// `sources` has the variable of each of the plan's parameters.
    fn output_targets<'s>(&self, plan: &Plan, sources: &'s [Target]) -> Result<Vec<&'s Target>> {
        let (Command::Call(oid), Operator::Compute(arguments)) = (plan.command, &plan.root.op) else {
            return Ok(Vec::new());
        };
        let Object::Function(procedure) = self.engine.resolver().object(oid, Intent::Read)? else {
            return Ok(Vec::new());
        };
        let outputs = procedure.parameters.iter().zip(arguments).filter(|(parameter, _)| parameter.is_output);
        let targets = outputs.map(|(parameter, (_, argument))| match argument.without_implicit_casts().op {
            ExprOp::Parameter(number) if !self.definition.program.variables[sources[number].variable].is_constant => Ok(&sources[number]),
            _ => Err(Error::new(
                SYNTAX_ERROR,
                format!("procedure parameter \"{}\" is an output parameter but corresponding argument is not writable", parameter.name),
            )),
        });
        targets.collect()
    }
}
