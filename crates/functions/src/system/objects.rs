//! The names of types and relations, and questions about values of any type.

use stampede_base::sqlstate::{INVALID_NAME, INVALID_SCHEMA_NAME, UNDEFINED_OBJECT, UNDEFINED_TABLE};
use stampede_base::{Oid, Result, SqlState};
use stampede_types::{Codec, Encoding, Kind, Type};

use crate::Call;
use crate::declare::*;
use crate::kernel::{Rest, Value};

const NO_SUCH_RELATION: &[SqlState] = &[UNDEFINED_TABLE, INVALID_SCHEMA_NAME, INVALID_NAME];

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE;
        "to_regclass" (TEXT) -> REGCLASS = rows(|call, name| unless_missing(call, name, NO_SUCH_RELATION));
        "to_regtype" (TEXT) -> REGTYPE = rows(|call, name| unless_missing(call, name, &[UNDEFINED_OBJECT]));
        "pg_get_serial_sequence" (TEXT, TEXT) -> TEXT = rows(serial_sequence);
        "pg_get_userbyid" (OID) -> NAME = rows(role_name);
        "pg_table_is_visible" (OID) -> BOOL = rows(|call: &Call, relation: Oid| call.host.is_visible(relation));
        "pg_get_indexdef" (OID) -> TEXT = rows(|call: &Call, index: Oid| call.host.index_definition(index));
        "pg_get_expr" (TEXT, OID) -> TEXT = rows(expression_text);
        "pg_get_expr" (TEXT, OID, BOOL) -> TEXT =
            rows(|call, stored, table, _is_pretty: bool| expression_text(call, stored, table));
        "pg_encoding_to_char" (INT4) -> NAME = rows(encoding_name);
    }
    scalars! { registry, STABLE.called_on_null();
        "pg_typeof" (ANY) -> REGTYPE = rows_with_nulls(|value: Value| value.ty.oid().0);
        "format_type" (OID, INT4) -> TEXT =
            rows_with_nulls(|oid: Option<_>, modifier| Some(format_type(oid?, modifier)));
    }
    scalars! { registry, IMMUTABLE.called_on_null().variadic();
        "num_nulls" (ANY) -> INT4 =
            rows_with_nulls(|values: Rest| values.filter(|value| value.bytes.is_none()).count() as i32);
        "num_nonnulls" (ANY) -> INT4 =
            rows_with_nulls(|values: Rest| values.filter_map(|value| value.bytes).count() as i32);
    }
}

fn look_up(call: &Call, ty: Type, name: &str) -> Result<u32> {
    Ok(Codec::new(ty).parse_datum(name, call.formats())?.fixed().unwrap_or_default())
}

/// Gives NULL where a cast would fail with one of the `missing` errors.
fn unless_missing(call: &Call, name: &str, missing: &[SqlState]) -> Result<Option<u32>> {
    match look_up(call, call.result, name) {
        Err(error) if missing.contains(&error.code) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn serial_sequence(call: &Call, table: &str, column: &str) -> Result<Option<String>> {
    call.host.serial_sequence(Oid(look_up(call, Type::REGCLASS, table)?), column)
}

fn role_name(call: &Call, role: Oid) -> Result<String> {
    Ok(call.host.role_name(role)?.unwrap_or_else(|| format!("unknown (OID={role})")))
}

fn encoding_name(_: &Call, id: i32) -> Result<String> {
    Ok(Encoding::all().find(|encoding| encoding.id() == id).map_or("", Encoding::name).into())
}

fn expression_text(call: &Call, stored: &str, _table: Oid) -> Result<String> {
    call.host.expression_text(stored)
}

/// A NULL modifier asks for the type's general name, which for `char(n)` is not how it is declared.
fn format_type(oid: Oid, modifier: Option<i32>) -> String {
    match (Type::from_oid(oid), modifier) {
        (None, _) => if oid.0 == 0 { "-" } else { "???" }.into(),
        (Some(ty), None) => ty.plain_name(),
        (Some(ty), Some(..0)) if ty.kind == Kind::Bpchar => {
            if ty.is_array { "bpchar[]" } else { "bpchar" }.into()
        }
        (Some(ty), Some(modifier)) => Type { modifier: modifier.max(Type::NO_MODIFIER), ..ty }.to_string(),
    }
}
