//! A function that is ready to be called.

use std::sync::Arc;

use stampede_base::sqlstate::FEATURE_NOT_SUPPORTED;
use stampede_base::{Error, Result, backend, ceiling, stack};
use stampede_binder::{Resolver, bind_definition, result_columns, specialized};
use stampede_catalog::{Function, FunctionParameter, Language, References, TriggerEvent};
use stampede_functions::Call;
use stampede_plan::Plan;
use stampede_syntax::ast::Statement;
use stampede_syntax::ast::program::{Program, Variable, VariableType};
use stampede_syntax::{Header, parse_plpgsql, parse_sql_function};
use stampede_types::Type;
use stampede_vector::{Batch, Vector};

use crate::fragment::{Compiled, columns_of, quotation};
use crate::frame::{Frame, Keep};
use crate::slot::Slot;
use crate::trigger::{TriggerSite, VARIABLES};
use crate::variables::Scope;
use crate::{Columns, Engine, resolve_declared};

pub struct Routine {
    definition: Definition,
    /// One for each variable.
    slots: Vec<Slot>,
    /// One for each fragment.
    compiled: Vec<Option<Compiled>>,
    /// For a generic function: a routine for each list of types that it has been called with.
    specializations: Vec<(Vec<Type>, Self)>,
}

/// The part of a routine that no call changes.
pub(crate) struct Definition {
    pub function: Arc<Function>,
    pub program: Program,
    /// What each variable holds at the start of its block.
    pub blanks: Vec<Slot>,
    /// The fields of a result that is a row, if they are declared.
    pub columns: Columns,
    /// For each fragment, its line in an error's context.
    pub quotations: Vec<Option<Arc<str>>>,
}

impl Routine {
    /// Parses the body, and looks up the types of its variables.
    pub fn compile(function: Arc<Function>, resolver: &dyn Resolver) -> Result<Self> {
        let names: Vec<&str> = parameters_of(&function).map(|parameter| &*parameter.name).collect();
        let header = Header {
            name: &function.name,
            parameters: &names,
            has_outputs: function.outputs().next().is_some(),
            returns_set: function.returns_set,
            returns_void: function.result == Type::VOID,
        };
        let program = match function.language {
            Language::Sql => parse_sql_function(&function.source, header),
            Language::PlPgSql => parse_plpgsql(&function.source, header),
        };
        let program = program.map_err(Error::without_offset)?;
        let mut blanks: Vec<_> = parameters_of(&function).map(|parameter| Slot::null(parameter.ty)).collect();
        for variable in &program.variables[blanks.len()..] {
            blanks.push(blank(variable, &blanks, resolver).map_err(Error::without_offset)?);
        }
        let columns = result_columns(&function).into();
        let quotations = program.fragments.iter().map(|it| quotation(it, function.language)).collect();
        let (slots, compiled) = (blanks.clone(), program.fragments.iter().map(|_| None).collect());
        Ok(Self {
            definition: Definition { function, program, blanks, columns, quotations },
            slots,
            compiled,
            specializations: Vec::new(),
        })
    }

    pub fn function(&self) -> &Arc<Function> {
        &self.definition.function
    }

    /// Binds the statements of an SQL function, and checks its result. With `references`, notes what the names
    /// in them mean.
    pub fn check(&self, resolver: &dyn Resolver, mut references: Option<&mut References>) -> Result<()> {
        let definition = &self.definition;
        if definition.function.language != Language::Sql || definition.function.is_generic() {
            return Ok(());
        }
        let mut last: Option<Plan> = None;
        for fragment in &definition.program.fragments {
            let scope =
                Scope { definition, slots: &self.slots, last: fragment.scope, reads: Default::default() };
            let plan = match (&fragment.statement, references.as_deref_mut()) {
                (statement, Some(noted))
                    if statement.is_planned() && !matches!(statement, Statement::Call(_)) =>
                {
                    bind_definition(statement, resolver, Some(&scope), noted).map(Some)
                }
                (_, Some(_)) => Err(Error::unsupported("a utility statement in BEGIN ATOMIC")),
                (statement, None) => {
                    statement.is_planned().then(|| scope.bind(statement, resolver)).transpose()
                }
            };
            last = plan.map_err(Error::without_offset)?;
        }
        let checked = definition.check_result(last.as_ref().and_then(columns_of).as_ref());
        checked.map_err(|error| error.context(format!("SQL function \"{}\"", definition.function.name)))
    }

    /// Runs the function as a trigger. Its statements are kept, so a routine serves one `site` only.
    pub fn fire(
        &mut self,
        engine: &dyn Engine,
        site: &TriggerSite,
        event: TriggerEvent,
        new_and_old: [Option<&Batch>; 2],
    ) -> Result<Option<Batch>> {
        stack::check_depth()?;
        Frame::new(&self.definition, &mut self.slots, &mut self.compiled, engine, 0).fire(
            site,
            event,
            new_and_old,
        )
    }

    /// Runs the function on each row of `call` in turn, and gives all the values that it returned.
    pub fn call(&mut self, engine: &dyn Engine, call: &Call) -> Result<Vector> {
        self.specialized_for(engine, call)?.run(engine, call, None)
    }

    /// Runs a function that returns a set, and passes its values to `keep` a part at a time.
    pub fn call_set(
        &mut self,
        engine: &dyn Engine,
        call: &Call,
        keep: &mut dyn FnMut(Vector) -> Result<()>,
    ) -> Result<()> {
        let rest = self.specialized_for(engine, call)?.run(engine, call, Some(keep))?;
        keep(rest)
    }

    /// Frees the huge values that the last call left in its variables.
    pub fn slim(&mut self) {
        for (slot, blank) in self.slots.iter_mut().zip(&self.definition.blanks) {
            if slot.memory_bytes() > ceiling::MAX_CACHED_VALUE_BYTES {
                *slot = blank.clone();
            }
        }
        self.specializations.iter_mut().for_each(|(_, routine)| routine.slim());
    }

    fn specialized_for(&mut self, engine: &dyn Engine, call: &Call) -> Result<&mut Self> {
        if !self.definition.function.is_generic() {
            return Ok(self);
        }
        let position = match self.specializations.iter().position(|(types, _)| types == call.types) {
            Some(position) => position,
            None => {
                let routine =
                    Self::compile(specialized(&self.definition.function, call.types)?, &*engine.resolver())?;
                self.specializations.push((call.types.to_vec(), routine));
                self.specializations.len() - 1
            }
        };
        Ok(&mut self.specializations[position].1)
    }

    fn run<'a>(&'a mut self, engine: &'a dyn Engine, call: &Call, keep: Option<Keep<'a>>) -> Result<Vector> {
        stack::check_depth()?;
        if self.definition.function.result == Type::RECORD
            && self.definition.function.outputs().next().is_none()
        {
            // The caller's column definition list, if it has one, says what the rows must be.
            let fields = call.result.fields().unwrap_or_default();
            self.definition.columns = fields.iter().map(|field| (field.name.clone(), field.ty)).collect();
        }
        let function = &self.definition.function;
        if function.returns_trigger {
            return Err(Error::new(
                FEATURE_NOT_SUPPORTED,
                "trigger functions can only be called as triggers",
            ));
        }
        let mut frame = Frame::new(&self.definition, &mut self.slots, &mut self.compiled, engine, call.rows);
        frame.keep = keep;
        for row in 0..call.rows {
            backend::check_interrupts()?;
            let arguments = call.args.iter().map(|arg| arg.get(if arg.len() == 1 { 0 } else { row }));
            if !function.is_strict || arguments.clone().all(|argument| argument.is_some()) {
                frame.run(arguments)?;
            } else if !function.returns_set {
                frame.results.push_null();
            }
        }
        Ok(frame.results)
    }
}

impl Definition {
    /// The function's name in an error's context.
    pub fn described(&self) -> String {
        if self.function.oid.0 == 0 { self.function.name.clone() } else { self.function.described() }
    }

    pub fn parameters(&self) -> impl Iterator<Item = &FunctionParameter> {
        parameters_of(&self.function)
    }
}

/// The parameters that are variables. In SQL the outputs are not.
fn parameters_of(function: &Function) -> impl Iterator<Item = &FunctionParameter> {
    let declared = if function.returns_trigger { &VARIABLES[..] } else { &function.parameters };
    declared.iter().filter(|parameter| parameter.is_input || function.language == Language::PlPgSql)
}

/// `earlier` has the variables before this one.
fn blank(variable: &Variable, earlier: &[Slot], resolver: &dyn Resolver) -> Result<Slot> {
    Ok(match &variable.ty {
        VariableType::Implied | VariableType::Alias(_) => Slot::null(Type::BOOL),
        VariableType::Cursor(_) => Slot::null(Type::REFCURSOR),
        VariableType::Like { variable, is_array } => match &earlier[*variable] {
            slot if *is_array => Slot::null(slot.ty().array()),
            other => other.clone(),
        },
        VariableType::Declared(written) => Slot::null(resolve_declared(written, resolver)?),
    })
}
