//! Calls of functions that users define.

use std::sync::Arc;

use stampede_base::{Error, Result};
use stampede_catalog::{Function, FunctionParameter, Object, function_in_name};
use stampede_functions::{Declaration, choose_defined, resolve_polymorphic};
use stampede_plan::{Expr, ExprOp, Routine};
use stampede_syntax::ast;
use stampede_types::{Polymorphic, Type};

use crate::binder::Binder;
use crate::expr::{Applied, Term};
use crate::stored::{Naming, parts_of};
use crate::{Intent, Resolver};

/// A function that takes the arguments of a call.
struct Candidate {
    function: Arc<Function>,
    /// For each argument, the position and the type of the input that takes it.
    positions: Vec<usize>,
    types: Vec<Type>,
    /// Its last input is given as separate arguments.
    is_spread: bool,
}

impl Candidate {
    /// `None` unless the arguments and the defaults give each input one value.
    fn new(function: Arc<Function>, call: &ast::Call) -> Option<Self> {
        let inputs: Vec<_> = function.inputs().collect();
        if function.is_variadic
            && !call.variadic
            && call.arg_names.is_empty()
            && call.args.len() >= inputs.len()
        {
            let last = inputs.len() - 1;
            let positions: Vec<_> = (0..call.args.len()).map(|position| position.min(last)).collect();
            let types = positions
                .iter()
                .map(|&at| if at == last { element_of(inputs[at].ty) } else { inputs[at].ty })
                .collect();
            return Some(Self { function, positions, types, is_spread: true });
        }
        let mut positions: Vec<usize> = (0..call.args.len() - call.arg_names.len()).collect();
        for name in &call.arg_names {
            let position = inputs.iter().position(|input| input.name == name.name);
            positions.push(position.filter(|position| !positions.contains(position))?);
        }
        let types =
            positions.iter().map(|&position| Some(inputs.get(position)?.ty)).collect::<Option<_>>()?;
        let has_value = |position: usize| positions.contains(&position) || inputs[position].default.is_some();
        (0..inputs.len()).all(has_value).then_some(Self { function, positions, types, is_spread: false })
    }
}

/// The names and types of the columns that a function gives in FROM, unless it gives a plain value.
pub fn result_columns(function: &Function) -> Vec<(String, Type)> {
    if let Some(fields) = function.result.fields() {
        return fields.iter().map(|field| (field.name.clone(), field.ty)).collect();
    }
    let column = |(number, output): (usize, &FunctionParameter)| match output.name.as_str() {
        "" => (format!("column{number}"), output.ty),
        name => (name.into(), output.ty),
    };
    (1..).zip(function.outputs()).map(column).collect()
}

/// The function with the types that it has when its inputs are of the `given` types.
pub fn specialized(generic: &Arc<Function>, given: &[Type]) -> Result<Arc<Function>> {
    if !generic.is_generic() {
        return Ok(generic.clone());
    }
    let (mut function, declared) =
        ((**generic).clone(), generic.inputs().map(|input| input.ty).collect::<Vec<_>>());
    let states = function
        .aggregate
        .iter_mut()
        .flat_map(|it| [&mut it.plain.state].into_iter().chain(it.moving.as_mut().map(|it| &mut it.0.state)));
    for ty in function.parameters.iter_mut().map(|it| &mut it.ty).chain([&mut function.result]).chain(states)
    {
        if ty.polymorphic().is_some() {
            *ty = resolve_polymorphic(&declared, given, *ty)?;
        }
    }
    for (input, &given) in function.parameters.iter_mut().filter(|it| it.is_input).zip(given) {
        if input.ty == Type::RECORD && given.is_record() {
            input.ty = given;
        }
    }
    Ok(Arc::new(function))
}

impl Binder<'_> {
    /// The function that a call means, with a value for each of its inputs. `None` leaves the call to the
    /// built-in functions.
    pub fn defined_function(
        &mut self,
        call: &ast::Call,
        args: &[Term],
    ) -> Result<Option<(Arc<Function>, Applied)>> {
        let functions = self.functions_named(&call.name)?;
        let may_be_built_in = call.name.may_be_built_in();
        if functions.is_empty() && may_be_built_in {
            return Ok(None);
        }
        let Some((function, values)) = self.choose_among(functions, call, args, may_be_built_in)? else {
            return Ok(None);
        };
        if function.is_procedure {
            return Err(super::procedure::is_a_procedure(call, args));
        }
        let routine = Routine {
            function: declaration_of(&function, self.resolver)?.into_function(),
            collation: self.collation_of(&values)?,
        };
        self.result_columns.insert(routine.function, result_columns(&function));
        self.need_function(function.oid);
        if let Naming::Recording(references) = &mut self.naming {
            let reference = (parts_of(&call.name), function.oid);
            if !references.functions.contains(&reference) {
                references.functions.push(reference);
            }
        }
        let result = match function.outputs().count() {
            2.. => Type::row_of_columns(&result_columns(&function)),
            _ => function.result,
        };
        Ok(Some((function, Applied { routine, args: values, result })))
    }

    /// The function that best takes `args`, with a value for each of its inputs, unless a built-in one does.
    pub(in crate::expr) fn choose_among(
        &mut self,
        functions: Vec<Arc<Function>>,
        call: &ast::Call,
        args: &[Term],
        may_be_built_in: bool,
    ) -> Result<Option<(Arc<Function>, Vec<Expr>)>> {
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
        let exact: Vec<_> = candidates.iter().filter(|it| !it.is_spread).map(|it| it.types.clone()).collect();
        candidates.retain(|it| !it.is_spread || !exact.contains(&it.types));
        let offered: Vec<&[Type]> = candidates.iter().map(|candidate| &*candidate.types).collect();
        let given: Vec<Type> = args.iter().map(|arg| arg.expr.ty).collect();
        let built_in = (may_be_built_in && call.arg_names.is_empty()).then_some(&*call.name.name);
        let Some(chosen) = choose_defined(&call.name, built_in, &offered, &given)? else { return Ok(None) };
        self.inputs_of(candidates.swap_remove(chosen), args).map(Some)
    }

    /// The function as this call specialises it, and a value for each of its inputs.
    fn inputs_of(&mut self, chosen: Candidate, args: &[Term]) -> Result<(Arc<Function>, Vec<Expr>)> {
        let Candidate { function, positions, types, is_spread } = chosen;
        let (mut terms, count) = (Vec::new(), function.inputs().count());
        for (position, input) in function.inputs().enumerate() {
            terms.push(match positions.iter().position(|&taken| taken == position) {
                Some(first) if is_spread && position + 1 == count => {
                    let element = resolve_polymorphic(
                        &types,
                        &args.iter().map(|arg| arg.expr.ty).collect::<Vec<_>>(),
                        types[first],
                    )?;
                    if element.is_array {
                        let message = format!("could not find array type for data type {element}");
                        return Err(Error::new(stampede_base::sqlstate::UNDEFINED_OBJECT, message));
                    }
                    let elements = args[first..]
                        .iter()
                        .map(|arg| self.coerce(arg.clone(), element))
                        .collect::<Result<Vec<_>>>()?;
                    Term::new(Expr::new(ExprOp::Array, elements, element.array()), args[first].offset)
                }
                Some(arg) => args[arg].clone(),
                None => match (input.default.as_deref().unwrap_or("NULL"), input.ty.polymorphic()) {
                    ("NULL", Some(_)) => Term::new(Expr::null(Type::UNKNOWN), 0),
                    (sql, polymorphic) => {
                        Term::new(self.stored(sql, None, polymorphic.is_none().then_some(input.ty))?, 0)
                    }
                },
            });
        }
        let function = specialized(&function, &terms.iter().map(|term| term.expr.ty).collect::<Vec<_>>())?;
        let values = terms
            .into_iter()
            .zip(function.inputs())
            .map(|(term, input)| self.coerce(term, input.ty))
            .collect::<Result<_>>()?;
        Ok((function, values))
    }

    pub(in crate::expr) fn functions_named(&self, name: &ast::QualifiedName) -> Result<Vec<Arc<Function>>> {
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

pub(in crate::expr) fn declaration_of(function: &Function, resolver: &dyn Resolver) -> Result<Declaration> {
    Ok(Declaration {
        recipe: function
            .aggregate
            .as_ref()
            .map(|it| crate::expr::recipe_of(function, it, resolver))
            .transpose()?,
        oid: function.oid,
        name: function.name.clone(),
        inputs: function.inputs().map(|input| input.ty).collect(),
        result: function.result,
        returns_set: function.returns_set,
        is_variadic: function.is_variadic,
        volatility: function.volatility,
        parallel: if function.changes_session() {
            stampede_types::Parallel::Unsafe
        } else {
            function.parallel
        },
        is_strict: function.is_strict,
        cost: function.cost.ceil() as u32,
    })
}

/// The type of each argument that a VARIADIC parameter takes.
fn element_of(array: Type) -> Type {
    match array.polymorphic() {
        Some(Polymorphic::Array) => Polymorphic::Element.to_type(),
        Some(_) => Polymorphic::Compatible.to_type(),
        None => array.element(),
    }
}
