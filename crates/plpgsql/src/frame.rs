//! The state of a call, and the steps that decide what runs next.

use std::sync::Arc;

use stampede_base::sqlstate::{CASE_NOT_FOUND, FUNCTION_EXECUTED_NO_RETURN_STATEMENT};
use stampede_base::{Error, Result, stack};
use stampede_catalog::Language;
use stampede_functions::Host;
use stampede_functions::cast::check_domains;
use stampede_syntax::ast::program::{Action, Block, Branch, Depth, Step, VariableId};
use stampede_types::Type;
use stampede_vector::Vector;

use crate::Engine;
use crate::fragment::Compiled;
use crate::routine::Definition;
use crate::slot::Slot;
use crate::value::Value;

/// Takes over a part of a set.
pub(crate) type Keep<'a> = &'a mut dyn FnMut(Vector) -> Result<()>;

pub(crate) struct Frame<'a> {
    pub definition: &'a Definition,
    pub slots: &'a mut [Slot],
    pub compiled: &'a mut [Option<Compiled>],
    pub engine: &'a dyn Engine,
    pub host: Arc<dyn Host>,
    /// Something that may change a setting has run since `host` was taken.
    pub is_host_stale: bool,
    /// As of then, or of the last statement. An expression that reads no table need not look again.
    pub catalog_version: u64,
    /// What has been returned so far.
    pub results: Vector,
    pub keep: Option<Keep<'a>>,
    /// The value of RETURN, which is converted only once every block has been left.
    pub returned: Option<Value>,
    /// Stands in for that when a trigger returns NEW or OLD, which are then never made into one value.
    pub returned_version: Option<VariableId>,
    pub row_count: u64,
    /// The error whose handler is running.
    pub handled: Option<Error>,
    /// The error on its way up says already where in this function it arose.
    pub is_error_placed: bool,
    found: VariableId,
}

/// How a step ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Flow {
    Next,
    Exit(Depth),
    Continue(Depth),
    Return,
}

impl<'a> Frame<'a> {
    pub fn new(
        definition: &'a Definition,
        slots: &'a mut [Slot],
        compiled: &'a mut [Option<Compiled>],
        engine: &'a dyn Engine,
        calls: usize,
    ) -> Self {
        Self {
            definition,
            slots,
            compiled,
            engine,
            host: engine.host(),
            is_host_stale: false,
            catalog_version: engine.catalog_version(),
            results: Vector::with_capacity(definition.function.result.layout(), calls),
            returned: None,
            returned_version: None,
            keep: None,
            row_count: 0,
            handled: None,
            is_error_placed: false,
            found: definition.parameters().count(),
        }
    }

    /// One call, which adds to `results`.
    pub fn run<'v>(&mut self, mut arguments: impl Iterator<Item = Option<&'v [u8]>>) -> Result<()> {
        for (slot, parameter) in self.slots.iter_mut().zip(self.definition.parameters()) {
            let bytes = if parameter.is_input { arguments.next().flatten() } else { None };
            match slot {
                Slot::Scalar(value) => value.set(bytes),
                Slot::Record(_) => {
                    *slot = Slot::null(parameter.ty);
                    if let (Slot::Record(record), Some(_)) = (slot, bytes) {
                        record.set_value(&Value::new(parameter.ty, bytes), &*self.host)?;
                    }
                }
            }
        }
        self.note_rows(0);
        let function = &self.definition.function;
        let flow = self.steps(&self.definition.program.steps)?;
        if let Some(value) = self.returned.take() {
            let place = "while casting return value to function's return type";
            self.emit(value).map_err(|error| self.place(error, format_args!(" {place}")))
        } else if function.returns_set || flow == Flow::Return && function.language == Language::Sql {
            Ok(())
        } else if function.result == Type::VOID {
            self.results.push((function.language != Language::Sql).then_some(&[0]));
            Ok(())
        } else if function.outputs().next().is_some() {
            self.emit_outputs()
        } else {
            let message = "control reached end of function without RETURN";
            Err(self.place(Error::new(FUNCTION_EXECUTED_NO_RETURN_STATEMENT, message), format_args!("")))
        }
    }

    /// Sets ROW_COUNT and FOUND.
    pub fn note_rows(&mut self, rows: u64) {
        self.row_count = rows;
        self.set_found(rows > 0);
    }

    pub fn set_found(&mut self, is_found: bool) {
        if let Some(Slot::Scalar(found)) = self.slots.get_mut(self.found) {
            found.set(Some(&[u8::from(is_found)]));
        }
    }

    pub fn steps(&mut self, steps: &[Step]) -> Result<Flow> {
        for step in steps {
            let outcome = self.act(&step.action);
            if self.is_host_stale {
                self.renew_host();
            }
            match outcome {
                Ok(Flow::Next) => {}
                Ok(flow) => return Ok(flow),
                Err(error) if self.definition.function.language == Language::Sql => {
                    let name = &self.definition.function.name;
                    return Err(
                        error.context(format_args!("SQL function \"{name}\" statement {}", step.line))
                    );
                }
                Err(error) => {
                    return Err(
                        self.place(error, format_args!(" line {} at {}", step.line, step.action.name()))
                    );
                }
            }
        }
        Ok(Flow::Next)
    }

    pub fn renew_host(&mut self) {
        (self.host, self.is_host_stale) = (self.engine.host(), false);
        self.catalog_version = self.engine.catalog_version();
    }

    fn act(&mut self, action: &Action) -> Result<Flow> {
        match action {
            Action::Block(block) => return self.block(block),
            Action::Loop { depth, rounds, body } => return self.repeat(*depth, rounds, body),
            Action::If { branches, otherwise } => {
                let body = self.choose(branches)?;
                return self.steps(body.unwrap_or(otherwise));
            }
            Action::Case { subject, branches, otherwise } => {
                if let Some((variable, value)) = *subject {
                    self.slots[variable] = Slot::Scalar(self.evaluate(value)?);
                }
                let missing = || {
                    Error::new(CASE_NOT_FOUND, "case not found").hint("CASE statement is missing ELSE part.")
                };
                let body = self.choose(branches)?.or(otherwise.as_deref()).ok_or_else(missing)?;
                return self.steps(body);
            }
            Action::Jump { to, continues, condition } => {
                if condition.map_or(Ok(true), |condition| self.holds(condition))? {
                    return Ok(if *continues { Flow::Continue(*to) } else { Flow::Exit(*to) });
                }
            }
            Action::Return(value) => {
                self.returned_version = value.and_then(|value| self.version_named_by(value));
                let value = value.filter(|_| self.returned_version.is_none());
                self.returned = value.map(|value| self.evaluate(value)).transpose()?;
                return Ok(Flow::Return);
            }
            Action::Yield(statement) => return self.yield_rows(*statement).map(|()| Flow::Return),
            Action::ReturnNext(None) => self.emit_outputs()?,
            Action::ReturnNext(Some(value)) => self.return_next(*value)?,
            Action::ReturnQuery(source) => self.return_query(source)?,
            Action::Assign { target, element, value } => self.assignment(target, element.as_ref(), *value)?,
            Action::Perform(statement) => self.perform(*statement).map(|rows| self.note_rows(rows))?,
            Action::Run { source, into, is_strict } => self.run_statement(source, into, *is_strict)?,
            Action::Call(id) => {
                self.is_host_stale = true;
                self.call_procedure(&self.definition.program.fragments[*id])
                    .map_err(|error| self.quote(*id, error))?
            }
            Action::Open(opening) => self.open_cursor(opening)?,
            Action::Fetch { cursor, direction, count, into } => {
                self.fetch(*cursor, *direction, *count, into).map(|rows| self.note_rows(rows))?
            }
            Action::Close(cursor) => self.engine.close_cursor(self.cursor_name(*cursor)?)?,
            Action::Raise(raise) => self.raise(raise)?,
            Action::RaiseAgain => return Err(self.raise_again()),
            Action::Assert { condition, message } => self.assert(*condition, *message)?,
            Action::GetDiagnostics { is_stacked, items } => self.get_diagnostics(*is_stacked, items)?,
        }
        Ok(Flow::Next)
    }

    fn choose<'b>(&mut self, branches: &'b [Branch]) -> Result<Option<&'b [Step]>> {
        stack::check_depth()?;
        for branch in branches {
            if self.holds(branch.condition)? {
                return Ok(Some(&branch.body));
            }
        }
        Ok(None)
    }

    fn block(&mut self, block: &Block) -> Result<Flow> {
        stack::check_depth()?;
        for id in block.variables.clone() {
            self.slots[id].clone_from(&self.definition.blanks[id]);
            let variable = &self.definition.program.variables[id];
            if let Some(default) = variable.default {
                let place = "during statement block local variable initialization";
                self.assign_expression(id, None, default)
                    .map_err(|error| self.place(error, format_args!(" line {} {place}", variable.line)))?;
            } else if let ty = self.slots[id].ty()
                && ty.is_domain()
            {
                check_domains(ty, &Value::new(ty, None).data, &*self.host)?;
            }
        }
        let flow = if block.handlers.is_empty() { self.steps(&block.body)? } else { self.guarded(block)? };
        Ok(if flow == Flow::Exit(block.depth) { Flow::Next } else { flow })
    }
}
