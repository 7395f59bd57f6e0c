//! ALTER FUNCTION and DROP FUNCTION, and what they share with CREATE FUNCTION.

mod aggregate;
mod create;

use std::sync::Arc;

use stampede_base::sqlstate::*;
use stampede_base::{Error, Result};
use stampede_catalog::{Function, Namespace, Object};
use stampede_locks::Mode;
use stampede_plpgsql::resolve_declared;
use stampede_syntax::ast::{
    self, DeclaredType, FunctionAction, FunctionOptions, FunctionSignature, RoutineKind,
};
use stampede_types::{Kind, Parallel, Type, Volatility};

use super::place::check_movable;
use super::{Ddl, missing};
use crate::access::denied;
use crate::schema::SessionCatalog;
use crate::settings::{self, Access};

impl Ddl<'_> {
    pub(super) fn alter_function(&self, alter: &ast::AlterFunction) -> Result<()> {
        let old = self.lock_function(&alter.function, SessionCatalog::require_owner)?;
        let mut function = (*old).clone();
        let is_named = is_named_by(&function, alter.kind)
            || alter.kind == RoutineKind::Function && function.aggregate.is_some();
        match &alter.action {
            _ if !is_named => return Err(wrong_kind(&function, alter.kind)),
            FunctionAction::Set(_) if function.aggregate.is_some() => {
                return Err(wrong_kind(&function, RoutineKind::Function));
            }
            FunctionAction::Set(options) => self.set_options(&mut function, options)?,
            FunctionAction::SetOwner(role) => {
                function.owner = self.approve_owner(&Object::Function(old.clone()), role)?
            }
            FunctionAction::Rename(name) => {
                self.hold_schema(&self.catalog.schema_name(old.schema))?;
                function.name.clone_from(&name.name);
                function.signature = function.unique_name();
            }
            FunctionAction::SetSchema(name) => {
                let schema = self.hold_schema(&name.name)?;
                check_movable(function.is_temporary, &schema)?;
                function.schema = schema.oid();
            }
        }
        let bearer = self.catalog.claim_name(Namespace::Functions(function.schema), &function.signature)?;
        if bearer.is_some_and(|bearer| bearer.oid() != function.oid) {
            let (signature, schema) =
                (function.described().replace(',', ", "), self.catalog.schema_name(function.schema));
            let message = format!("function {signature} already exists in schema \"{schema}\"");
            return Err(Error::new(DUPLICATE_FUNCTION, message));
        }
        self.catalog.put(Object::Function(Arc::new(function)));
        Ok(())
    }

    pub(super) fn drop_functions(&self, drop: &ast::DropFunctions) -> Result<()> {
        let mut targets = Vec::new();
        for written in &drop.functions {
            match self.lock_function(written, SessionCatalog::require_dropper) {
                Ok(function) if !is_named_by(&function, drop.kind) => {
                    let hint = function
                        .aggregate
                        .as_ref()
                        .map(|_| "Use DROP AGGREGATE to drop aggregate functions.");
                    return Err(hint.into_iter().fold(wrong_kind(&function, drop.kind), Error::hint));
                }
                Ok(function) => targets.push(Object::Function(function)),
                Err(error) if error.code == UNDEFINED_FUNCTION && drop.if_exists => {
                    let types: Vec<_> = written.inputs.iter().flatten().map(as_written).collect();
                    missing(no_such_function(written, &types.join(",")), true)?;
                }
                Err(error) if [INVALID_SCHEMA_NAME, UNDEFINED_OBJECT].contains(&error.code) => {
                    missing(error, drop.if_exists)?;
                }
                Err(error) => return Err(error),
            }
        }
        self.drop_all(&targets, drop.behavior)
    }

    pub(super) fn lock_function(
        &self,
        written: &FunctionSignature,
        check: fn(&SessionCatalog, &Object) -> Result<()>,
    ) -> Result<Arc<Function>> {
        loop {
            let found = self.find_function(written)?;
            check(self.catalog, &Object::Function(found.clone()))?;
            let locked = self.catalog.lock(&Object::Function(found.clone()), Mode::AccessExclusive)?;
            if matches!(locked, Some(Object::Function(it)) if Arc::ptr_eq(&it, &found)) {
                return Ok(found);
            }
        }
    }

    fn set_options(&self, function: &mut Function, options: &FunctionOptions) -> Result<()> {
        let ast::FunctionOptions { volatility, parallel, is_strict, is_leakproof, cost, rows, .. } = options;
        let has_promises = volatility.is_some()
            || parallel.is_some()
            || is_strict.or(*is_leakproof).is_some()
            || cost.or(*rows).is_some();
        if function.is_procedure && has_promises {
            return Err(Error::new(
                stampede_base::sqlstate::INVALID_FUNCTION_DEFINITION,
                "invalid attribute in procedure definition",
            ));
        } else if options.is_leakproof == Some(true) && !self.catalog.is_superuser() {
            return Err(denied("only superuser can define a leakproof function"));
        }
        options
            .settings
            .iter()
            .try_for_each(|change| self.change_settings(&mut function.settings, change))?;
        if function
            .settings
            .iter()
            .any(|(name, _)| settings::find(name).is_some_and(|it| it.access == Access::Session))
        {
            return Err(Error::unsupported("a function that sets the role or a transaction's modes"));
        }
        set_traits(function, options)
    }

    /// Takes no lock.
    pub(super) fn find_function(&self, written: &FunctionSignature) -> Result<Arc<Function>> {
        let name = &written.name;
        let mut functions = self.catalog.find_functions(name)?;
        let not_found = if let Some(inputs) = &written.inputs {
            let types = inputs.iter().map(|input| self.parameter_type(input)).collect::<Result<Vec<_>>>()?;
            // A procedure may also be named by the types of all its parameters.
            functions.retain(|function| {
                let all = || function.parameters.iter().map(|it| it.ty).eq(types.iter().copied());
                function.inputs().map(|input| input.ty).eq(types.iter().copied())
                    || function.is_procedure && all()
            });
            no_such_function(written, &types.iter().map(|ty| ty.plain_name()).collect::<Vec<_>>().join(", "))
        } else if functions.iter().any(|function| function.signature != functions[0].signature) {
            return Err(not_unique(name));
        } else {
            Error::new(UNDEFINED_FUNCTION, format!("could not find a function named \"{name}\""))
        };
        functions.into_iter().next().ok_or(not_found)
    }

    /// A function ignores the modifiers of its types.
    pub(super) fn declared(&self, written: &DeclaredType) -> Result<Type> {
        if let DeclaredType::Named(ty) = written
            && let name = &ty.name.name
            && (["any", "anyrange", "anymultirange", "anycompatiblerange", "anycompatiblemultirange"]
                .contains(&&**name)
                || ["trigger", "event_trigger", "cstring", "internal"].contains(&&**name))
            && self.catalog.find_relation(&ty.name)?.is_none()
        {
            return Err(Error::unsupported(format!("a function with type {name}")));
        }
        resolve_declared(written, &self.names).map(Type::without_modifier).map_err(Error::without_offset)
    }

    fn parameter_type(&self, written: &DeclaredType) -> Result<Type> {
        match self.declared(written)? {
            ty if matches!(ty.kind, Kind::Void | Kind::Unknown) => {
                Err(Error::unsupported(format!("a parameter of type {ty}")))
            }
            ty => Ok(ty),
        }
    }
}

fn set_traits(function: &mut Function, options: &FunctionOptions) -> Result<()> {
    let invalid = |message: &str| Err(Error::new(INVALID_PARAMETER_VALUE, message));
    if options.cost.is_some_and(|cost| cost <= 0.0) {
        return invalid("COST must be positive");
    } else if options.rows.is_some_and(|rows| rows <= 0.0) {
        return invalid("ROWS must be positive");
    } else if options.rows.is_some() && !function.returns_set {
        return invalid("ROWS is not applicable when function does not return a set");
    }
    function.volatility = match options.volatility.as_deref() {
        None => function.volatility,
        Some("immutable") => Volatility::Immutable,
        Some("stable") => Volatility::Stable,
        Some(_) => Volatility::Volatile,
    };
    function.parallel = match options.parallel.as_deref() {
        None => function.parallel,
        Some("safe") => Parallel::Safe,
        Some("restricted") => Parallel::Restricted,
        Some("unsafe") => Parallel::Unsafe,
        Some(_) => {
            return Err(Error::new(
                SYNTAX_ERROR,
                "parameter \"parallel\" must be SAFE, RESTRICTED, or UNSAFE",
            ));
        }
    };
    function.is_leakproof = options.is_leakproof.unwrap_or(function.is_leakproof);
    function.is_security_definer = options.is_security_definer.unwrap_or(function.is_security_definer);
    function.is_strict = options.is_strict.unwrap_or(function.is_strict);
    // The stored form has no infinity.
    function.cost = options.cost.unwrap_or(function.cost).min(f32::MAX);
    function.rows = options.rows.unwrap_or(function.rows).min(f32::MAX);
    Ok(())
}

fn is_named_by(function: &Function, kind: RoutineKind) -> bool {
    match kind {
        RoutineKind::Function => !function.is_procedure && function.aggregate.is_none(),
        RoutineKind::Aggregate => function.aggregate.is_some(),
        RoutineKind::Procedure => function.is_procedure,
        RoutineKind::Routine => true,
    }
}

fn wrong_kind(function: &Function, expected: RoutineKind) -> Error {
    let described = function.described().replace(',', ", ");
    let message = match expected {
        RoutineKind::Aggregate => format!("function {described} is not an aggregate"),
        RoutineKind::Procedure => format!("{described} is not a procedure"),
        _ if function.is_procedure => format!("{described} is not a function"),
        _ => format!("\"{}\" is an aggregate function", function.name),
    };
    Error::new(WRONG_OBJECT_TYPE, message)
}

fn no_such_function(written: &FunctionSignature, types: &str) -> Error {
    Error::new(UNDEFINED_FUNCTION, format!("function {}({types}) does not exist", written.name))
}

fn as_written(ty: &DeclaredType) -> String {
    match ty {
        DeclaredType::Named(ty) => format!("{}{}", ty.name, if ty.is_array { "[]" } else { "" }),
        DeclaredType::OfColumn { table, column, .. } => format!("{table}.{column}%TYPE"),
        DeclaredType::RowOf(table) => format!("{table}%ROWTYPE"),
    }
}

pub(super) fn not_unique(name: &stampede_syntax::ast::QualifiedName) -> Error {
    Error::new(AMBIGUOUS_FUNCTION, format!("function name \"{name}\" is not unique"))
        .hint("Specify the argument list to select the function unambiguously.")
}
