//! CREATE FUNCTION.

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_catalog::{
    Function, FunctionParameter, Language, Namespace, Object, PG_CATALOG_SCHEMA, References,
};
use stampede_functions::Host;
use stampede_locks::Mode;
use stampede_plpgsql::Routine;
use stampede_syntax::ast::{self, ParameterMode, Persistence};
use stampede_types::{Polymorphic, Type};

use crate::ddl::Ddl;
use crate::routines::language_named;

const MAX_INPUTS: usize = 100;
const DEFAULT_SET_ROWS: f32 = 1000.0;

impl Ddl<'_> {
    pub(in crate::ddl) fn create_function(&self, create: &ast::CreateFunction) -> Result<()> {
        let (language, source) = body_of(create)?;

        let mut function = Function {
            returns_set: create.returns_set,
            is_procedure: create.is_procedure,
            returns_table: create.parameters.iter().any(|it| it.mode == ParameterMode::Table),
            rows: if create.returns_set { DEFAULT_SET_ROWS } else { 0.0 },
            references: create.standard_body.as_ref().map(|_| References::default()),
            ..self.in_schema(&create.name, Function::new(&create.name.name, language, source))?
        };
        self.catalog.require_language(language)?;
        self.set_options(&mut function, &create.options)?;
        self.set_parameters(&mut function, &create.parameters)?;
        self.set_result(&mut function, create)?;
        self.put_new(function, create.or_replace)
    }

    /// Gives `function` the schema that `name` means, and its owner.
    pub(super) fn in_schema(&self, name: &ast::QualifiedName, function: Function) -> Result<Function> {
        self.catalog.check_database_of(name)?;
        let schema = self.schema_for(name, Persistence::Permanent)?;
        if schema.oid() == PG_CATALOG_SCHEMA {
            return Err(Error::unsupported("creating a function in pg_catalog"));
        }
        Ok(Function {
            schema: schema.oid(),
            owner: self.catalog.role().oid,
            is_temporary: schema.is_temporary(),
            ..function
        })
    }

    pub(super) fn set_parameters(
        &self,
        function: &mut Function,
        parameters: &[ast::FunctionParameter],
    ) -> Result<()> {
        for written in parameters {
            function.parameters.push(self.parameter(written, function).map_err(|it| it.at(written.offset))?);
            function.is_variadic |= written.mode == ParameterMode::Variadic;
        }
        function.signature = function.unique_name();
        Ok(())
    }

    pub(super) fn put_new(&self, mut function: Function, or_replace: bool) -> Result<()> {
        let bearer = self.catalog.claim_name(Namespace::Functions(function.schema), &function.signature)?;
        bearer.iter().filter(|_| or_replace).try_for_each(|old| self.catalog.require_owner(old))?;
        function.oid = match self.catalog.lock_found(bearer, Mode::AccessExclusive)? {
            Some(Object::Function(old)) if or_replace => {
                self.catalog.require_owner(&Object::Function(old.clone()))?;
                function.owner = old.owner;
                check_replaces(&old, &function).map(|()| old.oid)?
            }
            None if self
                .catalog
                .claim_name(Namespace::Functions(function.schema), &function.signature)?
                .is_none() =>
            {
                self.catalog.new_oid()?
            }
            _ => {
                let message =
                    format!("function \"{}\" already exists with same argument types", function.name);
                return Err(Error::new(DUPLICATE_FUNCTION, message));
            }
        };
        self.put_checked(function)
    }

    /// A body in a string may call the function itself, so that is put first.
    fn put_checked(&self, mut function: Function) -> Result<()> {
        let compile = |function: &Function| Routine::compile(Arc::new(function.clone()), &self.names);
        if function.references.is_some() {
            compile(&function)?.check(&self.names, function.references.as_mut())?;
        }
        let object = Object::Function(Arc::new(function.clone()));
        if self.hold_all(object.mentions())? && !function.is_temporary {
            return Err(Error::unsupported("a lasting function that depends on a temporary object"));
        }
        self.catalog.put(object);
        let checks_bodies = self.context.setting("check_function_bodies")?.as_deref() != Some("off");
        if checks_bodies && function.aggregate.is_none() && function.references.is_none() {
            self.context
                .session
                .with_settings(&function.settings, || compile(&function)?.check(&self.names, None))?;
        }
        Ok(())
    }

    /// `function` has the parameters before this one.
    fn parameter(&self, written: &ast::FunctionParameter, function: &Function) -> Result<FunctionParameter> {
        let (name, ty) = (written.name.clone().unwrap_or_default(), self.parameter_type(&written.ty)?);
        let is_input =
            matches!(written.mode, ParameterMode::In | ParameterMode::InOut | ParameterMode::Variadic);
        let is_output = !matches!(written.mode, ParameterMode::In | ParameterMode::Variadic);
        // In SQL an input and an output may share a name, since only the input is a variable.
        let clashes = |other: &FunctionParameter| {
            let are_alike = is_input && other.is_input || is_output && other.is_output;
            !name.is_empty() && other.name == name && (are_alike || function.language == Language::PlPgSql)
        };
        let is_array = ty.is_array_type()
            || matches!(ty.polymorphic(), Some(Polymorphic::Array | Polymorphic::CompatibleArray));
        if is_input && function.is_variadic {
            return Err(invalid("VARIADIC parameter must be the last input parameter"));
        } else if written.mode == ParameterMode::Variadic && !is_array {
            return Err(invalid("VARIADIC parameter must be an array"));
        } else if is_input
            && ty == Type::RECORD
            && function.language == Language::Sql
            && function.aggregate.is_none()
        {
            return Err(invalid("SQL functions cannot have arguments of type record"));
        } else if function.parameters.iter().any(clashes) {
            return Err(invalid(format!("parameter name \"{name}\" used more than once")));
        } else if function.inputs().count() == MAX_INPUTS && is_input {
            let message = format!("functions cannot have more than {MAX_INPUTS} arguments");
            return Err(Error::new(TOO_MANY_ARGUMENTS, message));
        } else if function.outputs().count() == stampede_catalog::Table::MAX_COLUMNS && is_output {
            return Err(Error::new(
                TOO_MANY_COLUMNS,
                "functions cannot have more than 1600 output parameters",
            ));
        }
        let default = match &written.default {
            Some(_) if !is_input => return Err(invalid("only input parameters can have default values")),
            Some(expr) => Some(stampede_binder::default_text(expr, ty, &self.names)?),
            None if is_input && function.inputs().any(|input| input.default.is_some()) => {
                return Err(invalid(
                    "input parameters after one with a default value must also have defaults",
                ));
            }
            None if function.is_procedure && function.inputs().any(|input| input.default.is_some()) => {
                return Err(invalid("procedure OUT parameters cannot appear after one with a default value"));
            }
            None => None,
        };
        Ok(FunctionParameter { name, ty, is_input, is_output, default })
    }

    fn set_result(&self, function: &mut Function, create: &ast::CreateFunction) -> Result<()> {
        let of_outputs = match function.outputs().collect::<Vec<_>>()[..] {
            [] => None,
            [only] => Some(only.ty),
            _ => Some(Type::RECORD),
        };
        if matches!(&create.result, Some(ast::DeclaredType::Named(ty)) if ty.name.name == "trigger" && !ty.is_array)
        {
            (function.returns_trigger, function.result) = (true, Type::RECORD);
            return check_trigger_function(function);
        }
        let declared = create.result.as_ref().map(|written| self.declared(written)).transpose()?;
        function.result = match (declared, of_outputs) {
            (None, None) if function.is_procedure => Type::VOID,
            (None, None) => return Err(invalid("function result type must be specified")),

            (Some(Type::UNKNOWN), None) => {
                return Err(invalid("functions cannot return type unknown"));
            }
            (Some(ty), None) | (None, Some(ty)) => ty,
            (Some(ty), Some(required)) if ty == required => ty,
            (Some(_), Some(required)) => {
                return Err(invalid(format!(
                    "function result type must be {} because of OUT parameters",
                    required.plain_name()
                )));
            }
        };
        check_polymorphism(function)
    }
}

fn check_trigger_function(function: &Function) -> Result<()> {
    if function.language == Language::Sql {
        return Err(invalid("SQL functions cannot return type trigger"));
    } else if !function.parameters.is_empty() {
        return Err(invalid("trigger functions cannot have declared arguments")
            .hint("The arguments of the trigger can be accessed through TG_NARGS and TG_ARGV instead."));
    }
    Ok(())
}

/// A call must be able to tell each polymorphic output from its inputs.
fn check_polymorphism(function: &Function) -> Result<()> {
    let given: Vec<_> = function
        .inputs()
        .filter_map(|input| input.ty.polymorphic())
        .map(Polymorphic::is_compatible)
        .collect();
    if !given.is_empty() && function.references.is_some() {
        return Err(invalid("SQL function with unquoted function body cannot have polymorphic arguments"));
    }
    let mut outputs =
        function.outputs().map(|output| output.ty).chain([function.result]).filter_map(Type::polymorphic);
    let Some(unknown) = outputs.find(|output| !given.contains(&output.is_compatible())) else {
        return Ok(());
    };
    let family = if unknown.is_compatible() {
        "anycompatible, anycompatiblearray, anycompatiblenonarray, anycompatiblerange, or anycompatiblemultirange"
    } else {
        "anyelement, anyarray, anynonarray, anyenum, anyrange, or anymultirange"
    };
    Err(invalid("cannot determine result data type")
        .detail(format!("A result of type {} requires at least one input of type {family}.", unknown.name())))
}

fn body_of(create: &ast::CreateFunction) -> Result<(Language, &str)> {
    let language = create.options.language.as_deref().map(language_named).transpose()?;
    match (&create.source, &create.standard_body, language) {
        (Some(_), Some(_), _) => Err(invalid("duplicate function body specified")),
        (None, Some(body), None | Some(Language::Sql)) => Ok((Language::Sql, body)),
        (None, Some(_), _) => Err(invalid("inline SQL function body only valid for language SQL")),
        (_, None, None) => Err(invalid("no language specified")),
        (None, None, _) => Err(invalid("no function body specified")),
        (Some(source), None, Some(language)) => Ok((language, source)),
    }
}

/// Stored calls rely on the old function's result, and on the names and defaults of its inputs.
fn check_replaces(old: &Function, new: &Function) -> Result<()> {
    let kind_of = |it: &Function| match it.aggregate {
        Some(_) => "an aggregate function",
        None if it.is_procedure => "a procedure",
        None => "a function",
    };
    if kind_of(old) != kind_of(new) {
        return Err(Error::new(WRONG_OBJECT_TYPE, "cannot change routine kind").detail(format!(
            "\"{}\" is {}.",
            old.name,
            kind_of(old)
        )));
    }
    let inputs = || old.inputs().zip(new.inputs());
    let columns =
        |function: &Function| function.outputs().map(|it| (it.name.clone(), it.ty)).collect::<Vec<_>>();
    let new_result = || invalid("cannot change return type of existing function");
    let result_of = |it: &Function| (it.result, it.returns_set, it.returns_trigger);
    let error = if result_of(old) != result_of(new) {
        new_result()
    } else if old.result == Type::RECORD && columns(old) != columns(new) {
        new_result().detail("Row type defined by OUT parameters is different.")
    } else if let Some((old, _)) = inputs().find(|(old, new)| !old.name.is_empty() && old.name != new.name) {
        invalid(format!("cannot change name of input parameter \"{}\"", old.name))
    } else if inputs().any(|(old, new)| old.default.is_some() && new.default.is_none()) {
        invalid("cannot remove parameter defaults from existing function")
    } else {
        return Ok(());
    };
    Err(error.hint(format!("Use DROP FUNCTION {} first.", old.described())))
}

pub(super) fn invalid(message: impl Into<String>) -> Error {
    Error::new(INVALID_FUNCTION_DEFINITION, message)
}
