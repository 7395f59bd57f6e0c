//! Calls of functions that users define.

use std::sync::Arc;

use stampede_base::Result;
use stampede_catalog::{Function, Object, function_in_name};
use stampede_functions::{Declaration, choose_defined};
use stampede_plan::{Expr, Routine};
use stampede_syntax::ast;
use stampede_types::Type;

use super::{Applied, Term};
use crate::binder::Binder;
use crate::stored::{Naming, parts_of};
use crate::{Intent, Resolver};

/// A function that takes the arguments of a call.
struct Candidate {
    function: Arc<Function>,
    /// For each argument, the position and the type of the input that takes it.
    positions: Vec<usize>,
    types: Vec<Type>,
}

impl Candidate {
    /// `None` unless the arguments and the defaults give each input one value.
    fn new(function: Arc<Function>, call: &ast::Call) -> Option<Self> {
        let inputs: Vec<_> = function.inputs().collect();
        let mut positions: Vec<usize> = (0..call.args.len() - call.arg_names.len()).collect();
        for name in &call.arg_names {
            let position = inputs.iter().position(|input| input.name == name.name);
            positions.push(position.filter(|position| !positions.contains(position))?);
        }
        let types =
            positions.iter().map(|&position| Some(inputs.get(position)?.ty)).collect::<Option<_>>()?;
        let has_value = |position: usize| positions.contains(&position) || inputs[position].default.is_some();
        (0..inputs.len()).all(has_value).then_some(Self { function, positions, types })
    }
}

/// The names and types of the columns that a function gives in FROM, unless it gives a plain value.
pub fn result_columns(function: &Function, resolver: &dyn Resolver) -> Result<Vec<(String, Type)>> {
    let Some(relation) = function.row_of else {
        let outputs = (1..).zip(function.outputs());
        return Ok(outputs
            .map(|(number, output)| match output.name.as_str() {
                "" => (format!("column{number}"), output.ty),
                name => (name.into(), output.ty),
            })
            .collect());
    };
    Ok(resolver.object(relation, Intent::Read)?.row_type())
}

impl Binder<'_> {
    /// The function that a call means, with a value for each of its inputs. `None` leaves the call to the
    /// built-in functions.
    pub(super) fn defined_function(
        &mut self,
        call: &ast::Call,
        args: &[Term],
    ) -> Result<Option<(Arc<Function>, Applied)>> {
        let functions = self.functions_named(&call.name)?;
        let may_be_built_in = call.name.schema().is_none_or(|schema| schema == "pg_catalog");
        if functions.is_empty() && may_be_built_in {
            return Ok(None);
        }
        let mut candidates = Vec::<Candidate>::new();
        for next in functions.into_iter().filter_map(|function| Candidate::new(function, call)) {
            // A schema hides the like functions of those after it in the search path.
            if candidates
                .iter()
                .all(|it| it.types != next.types || it.function.schema == next.function.schema)
            {
                candidates.push(next);
            }
        }
        let offered: Vec<&[Type]> = candidates.iter().map(|candidate| &*candidate.types).collect();
        let given: Vec<Type> = args.iter().map(|arg| arg.expr.ty).collect();
        let built_in = (may_be_built_in && call.arg_names.is_empty()).then_some(&*call.name.name);
        let Some(chosen) = choose_defined(&call.name, built_in, &offered, &given)? else { return Ok(None) };
        let Candidate { function, positions, .. } = candidates.swap_remove(chosen);

        let args = function.inputs().enumerate().map(|(position, input)| {
            match positions.iter().position(|&taken| taken == position) {
                Some(arg) => self.coerce(args[arg].clone(), input.ty),
                None => self.stored(input.default.as_deref().unwrap_or("NULL"), None, Some(input.ty)),
            }
        });
        let args = args.collect::<Result<Vec<Expr>>>()?;
        let routine = Routine {
            function: declaration_of(&function, self.resolver)?.into_function(),
            collation: self.collation_of(&args)?,
        };
        self.result_columns.insert(routine.function, result_columns(&function, self.resolver)?);
        if let Naming::Recording(references) = &mut self.naming {
            let reference = (parts_of(&call.name), function.oid);
            if !references.functions.contains(&reference) {
                references.functions.push(reference);
            }
        }
        let result = function.result;
        Ok(Some((function, Applied { routine, args, result })))
    }

    fn functions_named(&self, name: &ast::QualifiedName) -> Result<Vec<Arc<Function>>> {
        let oids = match (&self.naming, function_in_name(&name.name)) {
            (_, Some(oid)) => vec![oid],
            (Naming::Recorded(references), _) => {
                let name = parts_of(name);
                references
                    .functions
                    .iter()
                    .filter(|(written, _)| *written == name)
                    .map(|&(_, oid)| oid)
                    .collect()
            }
            _ => return self.resolver.functions(name),
        };
        let function = |oid| match self.resolver.object(oid, Intent::Read) {
            Ok(Object::Function(function)) => Some(Ok(function)),
            other => other.err().map(Err),
        };
        oids.into_iter().filter_map(function).collect()
    }
}

pub(super) fn declaration_of(function: &Function, resolver: &dyn Resolver) -> Result<Declaration> {
    Ok(Declaration {
        recipe: function.aggregate.as_ref().map(|it| super::recipe_of(function, it, resolver)).transpose()?,
        oid: function.oid,
        name: function.name.clone(),
        inputs: function.inputs().map(|input| input.ty).collect(),
        result: function.result,
        returns_set: function.returns_set,
        volatility: function.volatility,
        parallel: function.parallel,
        is_strict: function.is_strict,
        cost: function.cost.ceil() as u32,
    })
}
