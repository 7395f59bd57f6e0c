//! `has_table_privilege` and its kin, and `pg_has_role`.

use stampede_base::sqlstate::*;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{AclClass, Catalog, Column, Object};
use stampede_functions::{Given, Inquiry, Subject, unrecognized_privilege};
use stampede_types::acl::{PUBLIC, Privileges};
use stampede_types::{Codec, Type};

use super::{Authority, Securable};
use crate::context::Context;
use crate::schema::{no_such_schema, role_named};

const GRANT_OPTION: &str = " WITH GRANT OPTION";

pub(crate) fn answer(context: &Context, inquiry: &Inquiry) -> Result<Option<bool>> {
    let session = &context.session.catalog;
    let authority = match inquiry.role {
        None => session.authority(),
        Some(Given::Name("public")) if inquiry.subject != Subject::Role => session.authority_of(PUBLIC),
        Some(role) => session.authority_of(oid_of(context, Subject::Role, role)?),
    };
    let oid = oid_of(context, inquiry.subject, inquiry.object)?;
    let catalog = match inquiry.subject {
        Subject::Role => return has_role(context, &authority, oid, inquiry.privileges).map(Some),
        Subject::Database | Subject::Tablespace => session.shared(),
        _ => session.current(),
    };
    let wanted = wanted(inquiry.privileges, class_of(inquiry.subject).all_privileges())?;
    let Some(object) = securable(&catalog, inquiry.subject, oid)? else { return Ok(None) };
    let mut acl = object.acl(&catalog).into_owned();
    let columns = catalog.grants(object.oid).into_iter().flat_map(|grants| &grants.columns);
    if let Some(column) = inquiry.column {
        let Some(position) = position_of(catalog.get(oid), column)? else { return Ok(None) };
        acl.extend(columns.filter(|&(&at, _)| at == position).flat_map(|(_, acl)| acl));
    } else if inquiry.subject == Subject::AnyColumn {
        acl.extend(columns.flat_map(|(_, acl)| acl));
    }
    let held = authority.privileges(&object, &catalog) | authority.granted_by(&acl);
    Ok(Some(held.intersects(wanted.0) || authority.grantable(object.owner, &acl).intersects(wanted.1)))
}

fn class_of(subject: Subject) -> AclClass {
    match subject {
        Subject::Sequence => AclClass::Sequence,
        Subject::Column | Subject::AnyColumn => AclClass::Column,
        Subject::Database => AclClass::Database,
        Subject::Function => AclClass::Function,
        Subject::Language => AclClass::Language,
        Subject::Schema => AclClass::Schema,
        Subject::Type => AclClass::Type,
        Subject::Tablespace => AclClass::Tablespace,
        Subject::Table | Subject::Role => AclClass::Table,
    }
}

/// The privileges that are asked about, and the grant options.
fn wanted(list: &str, known: Privileges) -> Result<(Privileges, Privileges)> {
    list.split(',').map(str::trim).try_fold(
        (Privileges::NONE, Privileges::NONE),
        |(plain, options), written| {
            let upper = written.to_ascii_uppercase();
            let privilege = Privileges::named(upper.strip_suffix(GRANT_OPTION).unwrap_or(&upper));
            match privilege.filter(|&it| known.contains(it)).ok_or_else(|| unrecognized_privilege(written))? {
                it if upper.ends_with(GRANT_OPTION) => Ok((plain, options | it)),
                it => Ok((plain | it, options)),
            }
        },
    )
}

fn oid_of(context: &Context, subject: Subject, given: Given) -> Result<Oid> {
    let name = match given {
        Given::Name(name) => name,
        Given::Oid(oid) => return Ok(oid),
        Given::Number(_) => return Ok(Oid(0)),
    };
    let catalog = &context.session.catalog;
    let parsed =
        |ty| Ok(Oid(Codec::new(ty).parse_datum(name, &context.formats)?.fixed().unwrap_or_default()));

    match subject {
        Subject::Table | Subject::Sequence | Subject::Column | Subject::AnyColumn => parsed(Type::REGCLASS),
        Subject::Function => parsed(Type::REGPROCEDURE),
        Subject::Type => parsed(Type::REGTYPE),
        Subject::Role => role_named(&catalog.shared(), name).map(|role| role.oid),
        Subject::Schema => catalog.find_schema(name).ok_or_else(|| no_such_schema(name)),
        Subject::Database => catalog.database_named(name).map(|it| it.oid()),
        Subject::Language => Securable::language_named(name).map(|it| it.oid),
        Subject::Tablespace => catalog.tablespace_named(name).map(|it| it.oid()),
    }
}

fn securable(catalog: &Catalog, subject: Subject, oid: Oid) -> Result<Option<Securable<'_>>> {
    let open_to_all = |class| Some(Securable::built_in(Oid(0), class, ""));
    let object = catalog.get(catalog.index(oid).map_or(oid, |index| index.table));
    Ok(match (subject, object.and_then(Securable::of)) {
        (Subject::Language, _) => Securable::languages().find(|language| language.oid == oid),
        (Subject::Function, None) => {
            Securable::built_in_with(oid).filter(|it| it.class == AclClass::Function)
        }
        (Subject::Type, _) => Type::from_oid(oid).and_then(|ty| {
            let defined = ty.defined_by().and_then(|oid| Securable::of(catalog.get(oid)?));
            defined.filter(|it| it.class == AclClass::Type).or_else(|| open_to_all(AclClass::Type))
        }),
        (Subject::Sequence, Some(it)) if it.class == AclClass::Table => {
            return Err(Error::new(WRONG_OBJECT_TYPE, format!("\"{}\" is not a sequence", it.name)));
        }
        (Subject::Table | Subject::Column | Subject::AnyColumn, found) => {
            found.filter(|it| matches!(it.class, AclClass::Table | AclClass::Sequence))
        }
        (_, found) => found.filter(|it| it.class == class_of(subject)),
    })
}

fn position_of(relation: Option<&Object>, column: Given) -> Result<Option<usize>> {
    let (columns, relation) = relation.map(|it| (it.columns(), it.name())).unwrap_or_default();
    let position = match column {
        Given::Name(name) if Column::is_system_name(name) => return Ok(Some(usize::MAX)),
        Given::Number(-6..=-1) => return Ok(Some(usize::MAX)),
        Given::Name(name) => Some(Column::find(columns, name, relation)?),
        Given::Number(number) => usize::try_from(i32::from(number) - 1).ok(),
        Given::Oid(_) => None,
    };
    Ok(position.filter(|&at| columns.get(at).is_some_and(|it| !it.is_dropped)))
}

fn has_role(context: &Context, authority: &Authority, role: Oid, list: &str) -> Result<bool> {
    let (catalog, member) = (&context.session.catalog, authority.role.oid);
    let is_member = || catalog.shared().roles_of(member, catalog.database().oid, |_| true).contains(&role);
    list.split(',').map(str::trim).try_fold(false, |any, written| {
        let upper = written.to_ascii_uppercase();
        let plain = upper.strip_suffix(GRANT_OPTION).or(upper.strip_suffix(" WITH ADMIN OPTION"));
        Ok(any
            | match plain.unwrap_or(&upper) {
                "USAGE" | "MEMBER" | "SET" if plain.is_some() => catalog.is_admin(member, role),
                "USAGE" => authority.acts_for(role),
                "MEMBER" => authority.is_superuser() || is_member(),
                "SET" => catalog.may_become(member, role),
                _ => return Err(unrecognized_privilege(written)),
            })
    })
}
