//! CREATE AGGREGATE.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_binder::{recipe_of, step_of};
use stampede_catalog::{Accumulation, Aggregate, Function, Language, Support};
use stampede_functions::cast::{self, Cast};
use stampede_functions::{Step, choose_defined};
use stampede_syntax::ast::{self, AggregateOption, FunctionOptions};
use stampede_types::{Polymorphic, Type, Volatility};

use super::create::invalid;
use crate::ddl::Ddl;

/// Functions are looked up with these in place of polymorphic types, as next to none is overloaded on them.
const STAND_INS: [(Polymorphic, Type); 6] = [
    (Polymorphic::Element, Type::TID),
    (Polymorphic::NonArray, Type::TID),
    (Polymorphic::Array, Type::TID.array()),
    (Polymorphic::Compatible, Type::LSN),
    (Polymorphic::CompatibleNonArray, Type::LSN),
    (Polymorphic::CompatibleArray, Type::LSN.array()),
];

/// The options of one form. Those of the moving one start with "m".
#[derive(Clone, Copy)]
struct Options<'a> {
    all: &'a [(ast::Ident, AggregateOption)],
    prefix: &'static str,
}

impl<'a> Options<'a> {
    fn get(self, role: &str) -> Option<&'a AggregateOption> {
        let has_role = |name: &str| name.trim_end_matches('1').strip_prefix(self.prefix) == Some(role);
        self.all.iter().rfind(|(name, _)| has_role(&name.name)).map(|(_, value)| value)
    }

    fn text(self, role: &str) -> Option<&'a str> {
        if let AggregateOption::Text(text) = self.get(role)? { Some(text) } else { None }
    }

    fn missing(self, role: &str) -> Error {
        let reason = if self.prefix.is_empty() { "" } else { " when mstype is specified" };
        invalid(format!("aggregate {}{role} must be specified{reason}", self.prefix))
    }
}

impl Ddl<'_> {
    pub(in crate::ddl) fn create_aggregate(&self, create: &ast::CreateAggregate) -> Result<()> {
        let blank = Function::new(&create.name.name, Language::Sql, "");
        let mut function =
            Function { volatility: Volatility::Immutable, cost: 1.0, ..self.in_schema(&create.name, blank)? };
        self.set_parameters(&mut function, &create.parameters)?;
        if function.outputs().next().is_some() {
            return Err(Error::new(FEATURE_NOT_SUPPORTED, "aggregates cannot have output arguments"));
        }
        let [options, of_moving] = ["", "m"].map(|prefix| Options { all: &create.options, prefix });
        let parallel = options.text("parallel").map(str::to_ascii_lowercase);
        self.set_options(&mut function, &FunctionOptions { parallel, ..FunctionOptions::default() })?;
        let inputs: Vec<_> = function.inputs().map(|input| input.ty).collect();
        let (plain, result) = self.accumulation(options, &inputs)?;
        let combine = self.transition(options, "combinefunc", &[plain.state; 2])?.map(|(support, _)| support);
        let moving = self.moving_form(of_moving, &inputs, result)?;
        let aggregate = Aggregate { plain, combine, moving };
        if !function.is_generic() {
            recipe_of(&function, &aggregate, &self.names)?;
        }
        self.put_new(Function { result, aggregate: Some(aggregate), ..function }, create.or_replace)
    }

    /// Also gives the type of the result.
    fn accumulation(&self, options: Options<'_>, inputs: &[Type]) -> Result<(Accumulation, Type)> {
        let Some(AggregateOption::Type(state)) = options.get("stype") else {
            return Err(options.missing("stype"));
        };
        let state = self.parameter_type(state)?;
        if state.polymorphic().is_some() && inputs.iter().all(|input| input.polymorphic().is_none()) {
            return Err(invalid("cannot determine transition data type"));
        }
        let types = [&[state], inputs].concat();
        let (transition, step) =
            self.transition(options, "sfunc", &types)?.ok_or_else(|| options.missing("sfunc"))?;
        let initial = options.text("initcond").map(String::from);
        if step.function.is_strict
            && initial.is_none()
            && !inputs.first().is_some_and(|&first| is_stored_as(first, state))
        {
            return Err(invalid(
                "must not omit initial value when transition function is strict and transition type is not \
                 compatible with input type",
            ));
        }
        let finish_takes_arguments =
            options.text("finalfunc_extra").is_some_and(|it| !["false", "off", "0"].contains(&it));
        let finish =
            self.support(options, "finalfunc", if finish_takes_arguments { &types } else { &types[..1] })?;
        if finish_takes_arguments && finish.as_ref().is_some_and(|(_, step)| step.function.is_strict) {
            return Err(invalid("final function with extra arguments must not be declared STRICT"));
        }
        let (finish, result) = finish.map_or((None, state), |(support, step)| (Some(support), step.result));
        Ok((Accumulation { state, initial, transition, finish, finish_takes_arguments }, result))
    }

    fn moving_form(
        &self,
        options: Options<'_>,
        inputs: &[Type],
        result: Type,
    ) -> Result<Option<(Accumulation, Support)>> {
        if options.get("stype").is_none() {
            let stray = ["sfunc", "invfunc", "finalfunc", "initcond"]
                .into_iter()
                .find(|role| options.get(role).is_some());
            return stray.map_or(Ok(None), |role| {
                Err(invalid(format!("aggregate m{role} must not be specified without mstype")))
            });
        }
        let (form, own_result) = self.accumulation(options, inputs)?;
        let types = [&[form.state], inputs].concat();
        let (inverse, step) =
            self.transition(options, "invfunc", &types)?.ok_or_else(|| options.missing("invfunc"))?;
        let forward = self.transition(options, "sfunc", &types)?;
        if forward.is_some_and(|(_, forward)| forward.function.is_strict != step.function.is_strict) {
            return Err(invalid(
                "strictness of aggregate's forward and inverse transition functions must match",
            ));
        } else if own_result != result {
            return Err(invalid(format!(
                "moving-aggregate implementation returns type {own_result}, but plain implementation returns type {result}"
            )));
        }
        Ok(Some((form, inverse)))
    }

    /// A function that gives a state, of the first of `types`.
    fn transition(
        &self,
        options: Options<'_>,
        role: &str,
        types: &[Type],
    ) -> Result<Option<(Support, Step)>> {
        let found = self.support(options, role, types)?;
        if let Some((_, step)) =
            found.as_ref().filter(|(_, step)| stand_in(step.result) != stand_in(types[0]))
        {
            let kind = match role {
                "combinefunc" => "combine",
                "invfunc" => "inverse transition",
                _ => "transition",
            };
            let message =
                format!("return type of {kind} function {} is not {}", step.function.name, types[0]);
            return Err(Error::new(DATATYPE_MISMATCH, message));
        }
        Ok(found)
    }

    /// The function that the option `role` names, which takes `types` as they are.
    fn support(&self, options: Options<'_>, role: &str, types: &[Type]) -> Result<Option<(Support, Step)>> {
        let Some(AggregateOption::Function(name)) = options.get(role) else { return Ok(None) };
        let (declared, types) = (types, &types.iter().map(|&ty| stand_in(ty)).collect::<Vec<_>>());
        let mut defined = self.catalog.find_functions(name)?;
        defined.retain(|function| function.inputs().count() == types.len());
        let inputs: Vec<Vec<_>> =
            defined.iter().map(|it| it.inputs().map(|input| input.ty).collect()).collect();
        let built_in = name.schema().is_none_or(|schema| schema == "pg_catalog").then_some(&*name.name);
        let signature_of =
            |types: &[Type]| Function::signature_of(&name.name, types.iter().copied()).replace(',', ", ");
        let missing =
            |_| Error::new(UNDEFINED_FUNCTION, format!("function {} does not exist", signature_of(declared)));
        let chosen =
            choose_defined(name, built_in, &inputs.iter().map(Vec::as_slice).collect::<Vec<_>>(), types);
        let support = match chosen.map_err(missing)? {
            Some(position) => Support::Defined(defined[position].oid),
            None => Support::BuiltIn(name.name.clone()),
        };
        let mut step = step_of(&support, types, &self.names)?;
        if declared != types
            && let Some((polymorphic, _)) = STAND_INS.iter().find(|(_, ty)| *ty == step.result)
        {
            step.result = polymorphic.to_type();
        }
        let signature = signature_of(&step.types);
        let (code, problem) = match step.function {
            function if function.returns_set() => (DATATYPE_MISMATCH, "returns a set"),
            function if !function.is_scalar() => (UNDEFINED_FUNCTION, "does not exist"),
            _ if types.iter().zip(&step.types).all(|(&from, &to)| is_stored_as(from, to)) => {
                return Ok(Some((support, step)));
            }
            _ => (DATATYPE_MISMATCH, "requires run-time type coercion"),
        };
        Err(Error::new(code, format!("function {signature} {problem}")))
    }
}

fn stand_in(ty: Type) -> Type {
    STAND_INS.iter().find(|(polymorphic, _)| ty.polymorphic() == Some(*polymorphic)).map_or(ty, |&(_, ty)| ty)
}

fn is_stored_as(from: Type, to: Type) -> bool {
    from == to || cast::find(from, to, cast::Context::Implicit) == Some(Cast::Relabel)
}
