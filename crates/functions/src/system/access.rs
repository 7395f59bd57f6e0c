//! Roles and privileges, and the functions that reach beyond the session: notifications and reloads.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Oid, Pid, Result};
use stampede_types::acl::{AclItem, Privileges};
use stampede_types::{Array, Kind, Record, Type};
use stampede_vector::Vector;

use crate::declare::*;
use crate::kernel::{Kernel, Rest, Value, rows};
use crate::set::Listed;
use crate::{Body, Call, Host, Parameter, RowStream, array};

/// What functions and operators ask of a session about who may do what.
pub trait Access {
    fn session_user(&self) -> String;

    /// `None` for an object that was given by number and does not exist.
    fn answer(&self, inquiry: &Inquiry) -> Result<Option<bool>>;

    /// The privileges that an object has before any grant. `class` is a letter, as `acldefault` takes it.
    fn default_acl(&self, class: u8, owner: Oid) -> Result<Vec<AclItem>>;

    /// Whether the current role may see a column of a table or, with no position, all of it.
    fn may_read(&self, table: Oid, position: Option<usize>) -> bool;

    fn check_may_signal(&self, target: Pid, terminates: bool) -> Result<()>;

    fn reload_configuration(&self) -> Result<()>;

    fn notify(&self, channel: &str, payload: &str) -> Result<()>;

    fn channels(&self) -> Vec<String>;

    /// The share of the queue of notifications that is taken.
    fn queue_usage(&self) -> f64;
}

/// A call of `has_table_privilege` or one of its kin.
pub struct Inquiry<'a> {
    pub subject: Subject,
    /// `None` for the current role.
    pub role: Option<Given<'a>>,
    pub object: Given<'a>,
    pub column: Option<Given<'a>>,
    /// Any of these, which commas separate, will do.
    pub privileges: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Subject {
    Table,
    Sequence,
    Column,
    AnyColumn,
    Database,
    Function,
    Language,
    Schema,
    Tablespace,
    Type,
    Role,
}

#[derive(Clone, Copy)]
pub enum Given<'a> {
    Name(&'a str),
    Oid(Oid),
    Number(i16),
}

impl<'a> Given<'a> {
    fn of(value: Value<'a>) -> Option<Self> {
        let bytes = value.bytes?;
        Some(match value.ty.kind {
            Kind::Int2 => Self::Number(bytemuck::pod_read_unaligned(bytes)),
            Kind::Name | Kind::Text | Kind::Varchar | Kind::Bpchar => Self::Name(str::from_utf8(bytes).ok()?),
            _ => Self::Oid(Oid(bytemuck::pod_read_unaligned(bytes))),
        })
    }
}

const ACLITEM: Parameter = Parameter::Is(Type::ACLITEM);
const ACL: Parameter = Parameter::Is(Type::ACLITEM.array());

pub(super) fn declare(registry: &mut Registry) {
    declare_inquiries(registry);
    let privilege = row_of(&[
        ("grantor", Type::OID),
        ("grantee", Type::OID),
        ("privilege_type", Type::TEXT),
        ("is_grantable", Type::BOOL),
    ]);
    registry.set("aclexplode", &[ACL], privilege, STABLE, |mut row| explode(row.read()));
    registry.set("pg_listening_channels", &[], TEXT, STABLE.parallel_restricted(), |mut row| {
        channels(row.read())
    });
    scalars! { registry, IMMUTABLE;
        "=" | "aclitemeq" (ACLITEM, ACLITEM) -> BOOL = rows(|left: [u8; 16], right: [u8; 16]| left == right);
        "@>" | "aclcontains" (ACL, ACLITEM) -> BOOL = rows(contains);
        "makeaclitem" (OID, OID, TEXT, BOOL) -> ACLITEM = rows(make_item);
    }
    scalars! { registry, STABLE;
        "acldefault" (CHAR, OID) -> ACL = rows(default_acl);
        "session_user" () -> NAME = rows(|host: &dyn Host| host.access().map(|it| it.session_user()));
    }
    scalars! { registry, VOLATILE.parallel_restricted();
        "pg_reload_conf" () -> BOOL =
            rows(|host: &dyn Host| host.access()?.reload_configuration().map(|()| true));
        "pg_notification_queue_usage" () -> FLOAT8 =
            rows(|host: &dyn Host| host.access().map(|it| it.queue_usage()));
    }
    scalars! { registry, VOLATILE.parallel_unsafe().called_on_null();
        "pg_notify" (TEXT, TEXT) -> VOID = rows_with_nulls(notify);
    }
}

fn declare_inquiries(registry: &mut Registry) {
    let inquiries: [(&str, Kernel); 11] = [
        ("has_table_privilege", |call| inquire(call, Subject::Table)),
        ("has_sequence_privilege", |call| inquire(call, Subject::Sequence)),
        ("has_column_privilege", |call| inquire(call, Subject::Column)),
        ("has_any_column_privilege", |call| inquire(call, Subject::AnyColumn)),
        ("has_database_privilege", |call| inquire(call, Subject::Database)),
        ("has_function_privilege", |call| inquire(call, Subject::Function)),
        ("has_language_privilege", |call| inquire(call, Subject::Language)),
        ("has_schema_privilege", |call| inquire(call, Subject::Schema)),
        ("has_tablespace_privilege", |call| inquire(call, Subject::Tablespace)),
        ("has_type_privilege", |call| inquire(call, Subject::Type)),
        ("pg_has_role", |call| inquire(call, Subject::Role)),
    ];
    for (name, kernel) in inquiries {
        let by_name = if name == "pg_has_role" { NAME } else { TEXT };
        let columns: &[_] = if name == "has_column_privilege" { &[Some(TEXT), Some(INT2)] } else { &[None] };
        for role in [Some(NAME), Some(OID), None] {
            for (object, &column) in
                [by_name, OID].into_iter().flat_map(|it| columns.iter().map(move |at| (it, at)))
            {
                let parameters: Vec<_> =
                    [role, Some(object), column, Some(TEXT)].into_iter().flatten().collect();
                registry.add(&[name], &parameters, BOOL, STABLE, Body::Scalar(kernel));
            }
        }
    }
}

fn inquire(call: &Call, subject: Subject) -> Result<Vector> {
    rows(call, |arguments: Rest| {
        let given = arguments.map(Given::of).collect::<Option<Vec<_>>>().unwrap_or_default();
        let [given @ .., Given::Name(privileges)] = &given[..] else { return Ok(None) };
        let mut given = given.iter().copied().rev();
        let column = if subject == Subject::Column { given.next() } else { None };
        let Some(object) = given.next() else { return Ok(None) };
        call.host.access()?.answer(&Inquiry { subject, role: given.next(), object, column, privileges })
    })
}

fn contains(acl: Array, wanted: [u8; 16]) -> bool {
    let wanted = AclItem::read(&wanted);
    acl.iter().flatten().map(AclItem::read).any(|item| {
        (item.grantee, item.grantor) == (wanted.grantee, wanted.grantor)
            && item.privileges.contains(wanted.privileges)
            && item.grantable.contains(wanted.grantable)
    })
}

fn explode(acl: Array) -> Result<Box<dyn RowStream>> {
    let mut rows = Vector::new(Type::RECORD.layout());
    for item in acl.iter().flatten().map(AclItem::read) {
        for (privilege, name) in item.privileges.iter() {
            let fields: [(_, &[u8]); 4] = [
                (Type::OID, &item.grantor.0.to_le_bytes()),
                (Type::OID, &item.grantee.0.to_le_bytes()),
                (Type::TEXT, name.as_bytes()),
                (Type::BOOL, &[item.grantable.contains(privilege).into()]),
            ];
            rows.strings_mut().push_with(|out| {
                Record::write(fields.into_iter().map(|(ty, value)| (ty, Some(value))), out)
            })?;
        }
    }
    Ok(Listed::stream(rows))
}

fn make_item(grantee: Oid, grantor: Oid, names: &str, is_grantable: bool) -> Result<[u8; 16]> {
    let privileges = names.split(',').map(str::trim).try_fold(Privileges::NONE, |all, name| {
        Privileges::named(name).map(|one| all | one).ok_or_else(|| unrecognized_privilege(name))
    })?;
    let grantable = if is_grantable { privileges } else { Privileges::NONE };
    Ok(AclItem { grantee, grantor, privileges, grantable }.to_bytes())
}

pub fn unrecognized_privilege(name: &str) -> Error {
    Error::new(INVALID_PARAMETER_VALUE, format!("unrecognized privilege type: \"{name}\""))
}

fn default_acl(host: &dyn Host, class: u8, owner: Oid) -> Result<Vec<u8>> {
    let items: Vec<_> =
        host.access()?.default_acl(class, owner)?.into_iter().map(AclItem::to_bytes).collect();
    array::list(Type::ACLITEM, items.iter().map(|item| Some(&item[..])))
}

fn channels(host: &dyn Host) -> Result<Box<dyn RowStream>> {
    let mut names = Vector::new(Type::TEXT.layout());
    host.access()?.channels().iter().for_each(|name| names.push(Some(name.as_bytes())));
    Ok(Listed::stream(names))
}

fn notify(host: &dyn Host, channel: Option<&str>, payload: Option<&str>) -> Result<()> {
    host.access()?.notify(channel.unwrap_or_default(), payload.unwrap_or_default())
}
