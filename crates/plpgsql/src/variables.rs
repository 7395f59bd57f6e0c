//! Shows variables to the binder, each as a parameter of the plan.

use std::cell::RefCell;

use stampede_base::Result;
use stampede_binder::{Resolver, Variables, bind_body};
use stampede_catalog::Language;
use stampede_plan::{Expr, ExprOp, Plan};
use stampede_syntax::ast::Statement;
use stampede_syntax::ast::program::{Conflict, Target, VariableId};
use stampede_types::Type;

use crate::routine::Definition;
use crate::slot::Slot;

/// What one parameter takes its value from, and the type that it had when the plan was made.
pub(crate) struct Read {
    pub source: Target,
    pub ty: Type,
}

/// The variables that one fragment can see.
pub(crate) struct Scope<'a> {
    pub definition: &'a Definition,
    pub slots: &'a [Slot],
    pub last: Option<VariableId>,
    pub reads: RefCell<Vec<Read>>,
}

impl Scope<'_> {
    pub fn bind(&self, statement: &Statement, resolver: &dyn Resolver) -> Result<Plan> {
        let plan = bind_body(statement, resolver, self, self.definition.function.references.as_ref())?;
        Ok(Plan { parameters: self.reads.borrow().iter().map(|read| read.ty).collect(), ..plan })
    }

    fn parameter(&self, source: Target) -> Result<Expr> {
        let name = &self.definition.program.variables[source.variable].name;
        let ty = self.slots[source.variable].read(name, source.field.as_deref())?.ty;
        let mut reads = self.reads.borrow_mut();
        let known = reads
            .iter()
            .position(|it| it.source.variable == source.variable && it.source.field == source.field);
        let number = known.unwrap_or_else(|| {
            reads.push(Read { source, ty });
            reads.len() - 1
        });
        Ok(Expr::new(ExprOp::Parameter(number), [], ty))
    }
}

impl Variables for Scope<'_> {
    fn named(&self, names: &[String]) -> Result<Option<Expr>> {
        let found = self.definition.program.find_target(self.last, names);
        let found =
            found.filter(|it| it.field.is_none() || matches!(self.slots[it.variable], Slot::Record(_)));
        found.map(|source| self.parameter(source)).transpose()
    }

    fn numbered(&self, variable: usize) -> Result<Option<Expr>> {
        let exists = variable < self.definition.parameters().count();
        exists.then(|| self.parameter(Target { variable, field: None })).transpose()
    }

    fn fields(&self, names: &[String]) -> Result<Option<Vec<(String, Expr)>>> {
        let found = self.definition.program.find_target(self.last, names);
        let Some(Target { variable, field: None }) = found else { return Ok(None) };
        let Slot::Record(record) = &self.slots[variable] else { return Ok(None) };
        let field = |(name, _): &(String, Type)| {
            Ok((name.clone(), self.parameter(Target { variable, field: Some(name.clone()) })?))
        };
        record
            .columns(&self.definition.program.variables[variable].name)?
            .iter()
            .map(field)
            .collect::<Result<_>>()
            .map(Some)
    }

    fn yield_to_columns(&self) -> bool {
        self.definition.function.language == Language::Sql
            || self.definition.program.conflict == Conflict::UseColumn
    }

    fn hide_columns(&self) -> bool {
        self.definition.program.conflict == Conflict::UseVariable
    }
}

/// The types of the values after USING, which EXECUTE's statement knows only by number.
pub(crate) struct Numbered(pub Vec<Type>);

impl Variables for Numbered {
    fn named(&self, _: &[String]) -> Result<Option<Expr>> {
        Ok(None)
    }

    fn numbered(&self, position: usize) -> Result<Option<Expr>> {
        Ok(self.0.get(position).map(|&ty| Expr::new(ExprOp::Parameter(position), [], ty)))
    }
}
