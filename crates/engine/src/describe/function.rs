//! CREATE FUNCTION, and its parts.

use stampede_base::definition::FunctionPart;
use stampede_base::{Oid, Result};
use stampede_binder::{Inputs, canonical_expression, canonical_statement};
use stampede_catalog::{Function, FunctionParameter, Language, Object};

use stampede_syntax::{parse_expression, print, quote_identifier, split_names};
use stampede_types::{Parallel, Volatility};

use super::{Describer, clauses, quoted};
use crate::system::{Routine, parameter_modes, result_type, type_name};

/// The settings whose value is a list of names, each of which is written as a string of its own.
const LIST_SETTINGS: [&str; 2] = ["search_path", "temp_tablespaces"];

impl Describer<'_> {
    pub(super) fn function(&self, oid: Oid, part: FunctionPart) -> Result<Option<String>> {
        let Some(Object::Function(function)) = self.catalog.get(oid) else {
            return Ok(Routine::get(oid).and_then(|routine| built_in(routine, part)));
        };
        match part {
            FunctionPart::Whole => self.create_function(function).map(Some),
            FunctionPart::Arguments | FunctionPart::Identity => {
                self.arguments(function, part == FunctionPart::Arguments).map(Some)
            }
            FunctionPart::Result => Ok(result(function)),
            FunctionPart::Body => self.standard_body(function),
            FunctionPart::Default(number) => {
                let parameter =
                    usize::try_from(number.saturating_sub(1)).ok().and_then(|at| function.parameters.get(at));
                parameter.and_then(|it| it.default.as_ref()).map(|sql| self.expression(sql)).transpose()
            }
        }
    }

    fn create_function(&self, function: &Function) -> Result<String> {
        if function.aggregate.is_some() {
            let message = format!("\"{}\" is an aggregate function", function.name);
            return Err(stampede_base::Error::new(stampede_base::sqlstate::WRONG_OBJECT_TYPE, message));
        }
        let kind = if function.is_procedure { "procedure" } else { "function" };
        let (schema, name) = (self.session.schema_name(function.schema), quote_identifier(&function.name));
        let (schema, arguments) = (quote_identifier(&schema), self.arguments(function, true)?);
        let mut lines =
            vec![format!("CREATE OR REPLACE {} {schema}.{name}({arguments})", kind.to_uppercase())];
        lines.extend(result(function).map(|result| format!(" RETURNS {result}")));
        lines.push(format!(
            " LANGUAGE {}",
            if function.language == Language::Sql { "sql" } else { "plpgsql" }
        ));
        lines.extend(Some(options(function)).filter(|it| !it.is_empty()).map(|it| format!(" {it}")));
        for (name, value) in &function.settings {
            let values = LIST_SETTINGS
                .contains(&&**name)
                .then(|| split_names(value, ','))
                .flatten()
                .unwrap_or_else(|| vec![value.clone()]);
            let values: Vec<_> = values.iter().map(|value| quoted(value)).collect();
            lines.push(format!(" SET {} TO {}", quote_identifier(name), values.join(", ")));
        }
        lines.push(self.standard_body(function)?.unwrap_or_else(|| {
            let mut tag = format!("${kind}");
            while function.source.contains(&tag) {
                tag.push('x');
            }
            format!("AS {tag}${}{tag}$", function.source)
        }));
        Ok(lines.join("\n") + "\n")
    }

    fn arguments(&self, function: &Function, has_defaults: bool) -> Result<String> {
        let parameters = function.parameters.iter().zip(parameter_modes(function)).filter(|it| it.1 != b't');
        let parameters = parameters.map(|(parameter, mode)| {
            let mode = match mode {
                b'b' => Some("INOUT"),
                b'o' => Some("OUT"),
                b'v' => Some("VARIADIC"),
                _ => function.is_procedure.then_some("IN"),
            };
            let default = parameter
                .default
                .as_ref()
                .filter(|_| has_defaults)
                .map(|sql| self.expression(sql))
                .transpose()?;
            Ok(clauses([
                mode.map(Into::into),
                Some(declaration(parameter)),
                default.map(|it| format!("DEFAULT {it}")),
            ]))
        });
        Ok(parameters.collect::<Result<Vec<_>>>()?.join(", "))
    }

    fn standard_body(&self, function: &Function) -> Result<Option<String>> {
        let Some(references) = &function.references else { return Ok(None) };
        let parameters: Vec<_> = function.inputs().map(|input| (input.name.clone(), input.ty)).collect();
        let (source, inputs) =
            (function.source.trim(), Inputs { function: &function.name, parameters: &parameters });
        if let Some(("RETURN", value)) =
            source.split_at_checked(6).map(|it| (it.0.to_uppercase(), it.1)).as_ref().map(|it| (&*it.0, it.1))
        {
            let mut value = parse_expression(value.trim_end_matches(';'))?;
            let parts = canonical_expression(&mut value, function.result, references, inputs, &self.names())?;
            let statement = format!("RETURN {}", print::inline_expression(&value, &parts, self)?);
            return Ok(Some(if source.ends_with(';') {
                format!("BEGIN ATOMIC\n {statement};\nEND")
            } else {
                statement
            }));
        }
        let Ok(parsed) = stampede_syntax::parse(source) else {
            return Ok(Some(format!("BEGIN ATOMIC\n {source}\nEND")));
        };
        let statements = parsed.statements.into_iter().map(|mut parsed| {
            let parts = canonical_statement(&mut parsed.statement, references, inputs, &self.names())?;
            Ok(print::statement(&parsed.statement, &parts, self)? + ";\n")
        });
        Ok(Some(format!("BEGIN ATOMIC\n{}END", statements.collect::<Result<String>>()?)))
    }
}

fn declaration(parameter: &FunctionParameter) -> String {
    let name = (!parameter.name.is_empty()).then(|| quote_identifier(&parameter.name).into());
    clauses([name, Some(parameter.ty.plain_name())])
}

fn result(function: &Function) -> Option<String> {
    if function.returns_table {
        return Some(format!(
            "TABLE({})",
            function.outputs().map(declaration).collect::<Vec<_>>().join(", ")
        ));
    }
    let ty = type_name(result_type(function)).filter(|_| !function.is_procedure)?;
    Some(if function.returns_set { format!("SETOF {ty}") } else { ty })
}

fn options(function: &Function) -> String {
    let words = [
        (function.volatility == Volatility::Immutable, "IMMUTABLE".into()),
        (function.volatility == Volatility::Stable, "STABLE".into()),
        (function.parallel == Parallel::Safe, "PARALLEL SAFE".into()),
        (function.parallel == Parallel::Restricted, "PARALLEL RESTRICTED".into()),
        (function.is_strict, "STRICT".into()),
        (function.is_security_definer, "SECURITY DEFINER".into()),
        (function.is_leakproof, "LEAKPROOF".into()),
        (function.cost != 100.0, format!("COST {}", function.cost)),
        (function.rows > 0.0 && function.rows != 1000.0, format!("ROWS {}", function.rows)),
    ];
    clauses(words.map(|(is_set, words)| is_set.then_some(words)))
}

fn built_in(routine: &Routine, part: FunctionPart) -> Option<String> {
    match part {
        FunctionPart::Arguments | FunctionPart::Identity => {
            let mut types: Vec<_> = routine.arguments.iter().filter_map(|&ty| type_name(ty)).collect();
            if let Some(last) = types.last_mut().filter(|_| routine.function.is_some_and(|it| it.is_variadic))
            {
                last.insert_str(0, "VARIADIC ");
            }
            Some(types.join(", "))
        }
        FunctionPart::Result => {
            let set = if routine.function.is_some_and(|it| it.returns_set()) { "SETOF " } else { "" };
            Some(format!("{set}{}", type_name(routine.result)?))
        }
        _ => None,
    }
}
