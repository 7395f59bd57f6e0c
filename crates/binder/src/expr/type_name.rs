//! The names of types and collations, as statements and stored text write them.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, SYNTAX_ERROR, UNDEFINED_OBJECT};
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Object, definition_in_name};
use stampede_syntax::ast;
use stampede_types::{Collation, Type};

use crate::Intent;
use crate::binder::Binder;
use crate::stored::{Naming, parts_of};

/// Types that PostgreSQL has built in and Stampede does not, so that naming one is refused as such.
const UNBUILT_TYPES: &str = "box cid circle datemultirange daterange int4multirange int4range int8multirange \
    int8range line lseg nummultirange numrange path polygon regconfig regdictionary tsmultirange tsquery \
    tsrange tstzmultirange tstzrange tsvector xml";

pub fn resolve_type(written: &ast::TypeName) -> Result<Type> {
    type_as(written, definition_in_name(&written.name.name))
}

/// Finds the collation that COLLATE gives a value of type `ty`.
pub fn resolve_collation(name: &ast::QualifiedName, ty: Type) -> Result<Collation> {
    let built_in = || Collation::from_name(&name.name).filter(|_| name.may_be_built_in());
    let Some(collation) = built_in().or_else(|| Collation::find_defined(name.schema(), &name.name)) else {
        return Err(if name.name == "pg_unicode_fast" {
            Error::unsupported(format!("collation \"{}\"", name.name))
        } else {
            Error::new(UNDEFINED_OBJECT, format!("collation \"{name}\" for encoding \"UTF8\" does not exist"))
        });
    };
    if !ty.is_collatable() {
        let message = format!("collations are not supported by type {}", ty.without_modifier());
        return Err(Error::new(DATATYPE_MISMATCH, message));
    }
    Ok(collation)
}

/// `meaning` is the id of the type that the name is known to stand for.
fn type_as(written: &ast::TypeName, meaning: Option<Oid>) -> Result<Type> {
    let name = &written.name;
    let at_name = |error: Error| error.at(name.offset);
    let found = match meaning {
        Some(oid) => Type::from_oid(oid),
        None if name.may_be_built_in()
            && let Some(ty) = Type::lookup(&name.name, &written.modifiers).map_err(at_name)? =>
        {
            Some(ty)
        }
        None => Type::find_defined(name.schema(), &name.name).map_err(at_name)?,
    };
    match found.map(|ty| if written.is_array { ty.array() } else { ty }).filter(|ty| ty.oid().0 != 0) {
        Some(ty) if ty.defined_by().is_some() && !written.modifiers.is_empty() => Err(at_name(Error::new(
            SYNTAX_ERROR,
            format!("type modifier is not allowed for type \"{name}\""),
        ))),
        Some(ty) => Ok(ty),
        None if name.may_be_built_in() && UNBUILT_TYPES.split(' ').any(|unbuilt| unbuilt == name.name) => {
            Err(at_name(Error::unsupported(format!("type {}", name.name))))
        }
        None => {
            let brackets = if written.is_array { "[]" } else { "" };
            Err(at_name(Error::new(UNDEFINED_OBJECT, format!("type \"{name}{brackets}\" does not exist"))))
        }
    }
}

impl Binder<'_> {
    pub fn type_named(&mut self, written: &ast::TypeName) -> Result<Type> {
        let ty = type_as(written, self.meaning_of(&written.name, false))?;
        if let Some(definition) = ty.defined_by() {
            let named = if written.is_array { ty.element() } else { ty };
            self.note_meaning(&written.name, named.oid(), false);
            self.note_used(definition);
            self.has_collations |= !ty.own_collation().is_default();
        }
        Ok(ty)
    }

    /// The type that a call casts to, if its name is a type's. A composite type's name is no function.
    pub(super) fn type_called(&mut self, name: &ast::QualifiedName) -> Option<Type> {
        let written = ast::TypeName { name: name.clone(), modifiers: Vec::new(), is_array: false };
        self.type_named(&written).ok().filter(|ty| !ty.is_record())
    }

    pub fn collation_named(&mut self, name: &ast::QualifiedName, ty: Type) -> Result<Collation> {
        let known = self.meaning_of(name, true).map(|oid| self.resolver.object(oid, Intent::Read));
        if let Some(Object::Collation(defined)) = known.transpose()? {
            return Ok(defined.collation);
        }
        let collation = resolve_collation(name, ty)?;
        if let Some(definition) = collation.defined_by() {
            self.note_meaning(name, definition, true);
            self.note_used(definition);
        }
        Ok(collation)
    }

    /// Notes that the text being stored reads an attribute of a composite type.
    pub fn note_attribute(&mut self, ty: Type, name: &str) {
        if let (Naming::Recording(references), Some(oid)) = (&mut self.naming, ty.base().defined_by())
            && let Ok(object) = self.resolver.object(oid, Intent::Read)
        {
            references.named.insert(oid);
            if let Some(position) = object.columns().iter().position(|it| it.name == name) {
                references.columns.insert((oid, position));
                references.fields.insert((oid, position, name.into()));
            }
        }
    }

    fn meaning_of(&self, name: &ast::QualifiedName, is_collation: bool) -> Option<Oid> {
        definition_in_name(&name.name).or_else(|| {
            let Naming::Recorded(references) = &self.naming else { return None };
            let recorded = if is_collation { &references.collations } else { &references.types };
            recorded.iter().find(|(written, _)| *written == parts_of(name)).map(|&(_, oid)| oid)
        })
    }

    fn note_meaning(&mut self, name: &ast::QualifiedName, oid: Oid, is_collation: bool) {
        if let Naming::Recording(references) = &mut self.naming {
            let recorded = if is_collation { &mut references.collations } else { &mut references.types };
            if !recorded.contains(&(parts_of(name), oid)) {
                recorded.push((parts_of(name), oid));
            }
        }
    }
}
