//! CREATE and DROP CAST.

use std::sync::Arc;

use stampede_base::sqlstate::{
    DUPLICATE_OBJECT, INSUFFICIENT_PRIVILEGE, INVALID_OBJECT_DEFINITION, UNDEFINED_OBJECT, WRONG_OBJECT_TYPE,
};
use stampede_base::{Error, Result};
use stampede_binder::resolve_type;
use stampede_catalog::{CastContext, CastMethod, Column, Function, Namespace, Object, UserCast};
use stampede_functions::cast::{self, Cast, Context};
use stampede_syntax::ast::{CreateCast, DropBehavior, TypeName};
use stampede_types::Type;

use crate::ddl::table::check_storable;
use crate::ddl::{Ddl, missing};

impl Ddl<'_> {
    pub(super) fn create_cast(&self, create: &CreateCast) -> Result<()> {
        let (source, target) = (cast_type(&create.source, "source")?, cast_type(&create.target, "target")?);
        self.check_owns_either(source, target)?;
        let method = match &create.function {
            Some(written) => {
                let function = self.lock_function(written, |_, _| Ok(()))?;
                check_function(&function, source, target).map(|()| CastMethod::Function(function.oid))?
            }
            None => CastMethod::ThroughText,
        };
        let name = UserCast::name_of(source, target);
        if source == target {
            return Err(invalid("source data type and target data type are the same"));
        } else if source.is_domain() || target.is_domain() {
            return Err(Error::unsupported("a cast from or to a domain"));
        } else if cast::is_built_in(source, target)
            || self.catalog.claim_name(Namespace::Casts, &name)?.is_some()
        {
            return Err(Error::new(
                DUPLICATE_OBJECT,
                format!("cast from type {source} to type {target} already exists"),
            ));
        }
        let context = match (create.is_implicit, create.is_assignment) {
            (true, _) => CastContext::Implicit,
            (_, true) => CastContext::Assignment,
            _ => CastContext::Explicit,
        };
        let cast = Object::Cast(Arc::new(UserCast {
            oid: self.catalog.new_oid()?,
            name,
            source,
            target,
            method,
            context,
        }));
        if self.hold_all(cast.mentions())? {
            return Err(Error::unsupported("a cast that depends on a temporary object"));
        }
        self.catalog.put(cast);
        Ok(())
    }

    fn check_owns_either(&self, source: Type, target: Type) -> Result<()> {
        let mut definitions =
            [source, target].into_iter().filter_map(|ty| self.catalog.get(ty.defined_by()?));
        if self.catalog.is_superuser() || definitions.any(|it| self.catalog.require_owner(&it).is_ok()) {
            return Ok(());
        }
        Err(Error::new(INSUFFICIENT_PRIVILEGE, format!("must be owner of type {source} or type {target}")))
    }

    pub(super) fn drop_cast(
        &self,
        types: [&TypeName; 2],
        if_exists: bool,
        behavior: DropBehavior,
    ) -> Result<()> {
        let (source, target) = match types.map(resolve_type) {
            [Ok(source), Ok(target)] => (source, target),
            [Err(error), _] | [_, Err(error)] => return missing(error, if_exists),
        };
        match self.catalog.find(Namespace::Casts, &UserCast::name_of(source, target)) {
            Some(cast) => {
                self.check_owns_either(source, target).and_then(|()| self.drop_all(&[cast], behavior))
            }
            None => {
                let message = format!("cast from type {source} to type {target} does not exist");
                missing(Error::new(UNDEFINED_OBJECT, message), if_exists)
            }
        }
    }
}

fn cast_type(written: &TypeName, side: &str) -> Result<Type> {
    let ty = resolve_type(written)?.without_modifier();
    let pseudo = |_| Error::new(WRONG_OBJECT_TYPE, format!("{side} data type {ty} is a pseudo-type"));
    check_storable(&Column::new("", ty)).map(|()| ty).map_err(pseudo)
}

fn check_function(function: &Function, source: Type, target: Type) -> Result<()> {
    let shares_bytes = |from, to| cast::find(from, to, Context::Explicit) == Some(Cast::Relabel);
    match function.inputs().collect::<Vec<_>>()[..] {
        [] | [_, _, _, _, ..] => Err(invalid("cast function must take one to three arguments")),
        [input, ..] if !shares_bytes(source, input.ty) => {
            Err(invalid("argument of cast function must match or be binary-coercible from source data type"))
        }
        _ if !shares_bytes(function.result, target) => Err(invalid(
            "return data type of cast function must match or be binary-coercible to target data type",
        )),
        _ if function.returns_set => Err(invalid("cast function must not return a set")),
        _ if function.is_procedure || function.aggregate.is_some() => {
            Err(invalid("cast function must be a normal function"))
        }
        [_] => Ok(()),
        _ => Err(Error::unsupported("a cast function that takes a type's modifier")),
    }
}

fn invalid(message: &str) -> Error {
    Error::new(INVALID_OBJECT_DEFINITION, message)
}
