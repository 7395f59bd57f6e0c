//! The names of types and relations, and questions about values of any type.

use stampede_base::sqlstate::{
    AMBIGUOUS_FUNCTION, INVALID_NAME, INVALID_SCHEMA_NAME, INVALID_TEXT_REPRESENTATION, UNDEFINED_FUNCTION,
    UNDEFINED_OBJECT, UNDEFINED_TABLE,
};
use stampede_base::{Oid, Result, SqlState};
use stampede_types::{Array, Codec, Encoding, Kind, Type};

use crate::declare::*;
use crate::kernel::{Rest, Value};
use crate::{Call, Host};

const NO_SUCH_OBJECT: [SqlState; 7] = [
    INVALID_TEXT_REPRESENTATION,
    UNDEFINED_TABLE,
    UNDEFINED_OBJECT,
    UNDEFINED_FUNCTION,
    AMBIGUOUS_FUNCTION,
    INVALID_SCHEMA_NAME,
    INVALID_NAME,
];

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, STABLE;
        "to_regclass" (TEXT) -> REGCLASS = rows(to_object);
        "to_regtype" (TEXT) -> REGTYPE = rows(to_object);
        "pg_get_serial_sequence" (TEXT, TEXT) -> TEXT = rows(serial_sequence);
        "pg_get_userbyid" (OID) -> NAME = rows(role_name);
        "to_regproc" (TEXT) -> REGPROC = rows(to_object);
        "to_regprocedure" (TEXT) -> REGPROCEDURE = rows(to_object);
        "to_regoper" (TEXT) -> REGOPER = rows(to_object);
        "to_regoperator" (TEXT) -> REGOPERATOR = rows(to_object);
        "to_regnamespace" (TEXT) -> REGNAMESPACE = rows(to_object);
        "to_regrole" (TEXT) -> REGROLE = rows(to_object);
        "to_regcollation" (TEXT) -> REGCOLLATION = rows(to_object);
        "pg_table_is_visible" | "pg_type_is_visible" | "pg_function_is_visible" | "pg_operator_is_visible"
            | "pg_opclass_is_visible" | "pg_opfamily_is_visible" | "pg_collation_is_visible" | "pg_conversion_is_visible"
            | "pg_statistics_obj_is_visible" | "pg_ts_config_is_visible" | "pg_ts_dict_is_visible"
            | "pg_ts_parser_is_visible" | "pg_ts_template_is_visible" (OID) -> BOOL =
            rows(|host: &dyn Host, object| host.is_visible(object));
        "pg_relation_is_publishable" (REGCLASS) -> BOOL = rows(|_: Oid| false);
        // No other session's temporary schema is in the catalog that this one sees.
        "pg_is_other_temp_schema" (OID) -> BOOL = rows(|_: Oid| false);
        "pg_tablespace_location" (OID) -> TEXT = rows(|host: &dyn Host, oid| host.tablespace_location(oid));
        "pg_relation_is_updatable" (REGCLASS, BOOL) -> INT4 =
            rows(|host: &dyn Host, relation, counts_triggers| host.writes_taken_by(relation, None, counts_triggers));
        "pg_column_is_updatable" (REGCLASS, INT2, BOOL) -> BOOL = rows(is_updatable);
        "oidvectortypes" (OID_VECTOR) -> TEXT = rows(type_names);
        "pg_char_to_encoding" (NAME) -> INT4 =
            rows(|name: &str| Encoding::from_name(name).map_or(-1, Encoding::id));
        "name_byte" (NAME, INT4) -> CHAR = rows(name_byte);
        "pg_encoding_to_char" (INT4) -> NAME = rows(encoding_name);
    }
    scalars! { registry, STABLE.called_on_null();
        "pg_typeof" (ANY) -> REGTYPE = rows_with_nulls(|value: Value| value.ty.oid().0);
        "format_type" (OID, INT4) -> TEXT =
            rows_with_nulls(|call, oid: Option<_>, modifier| Some(format_type(call, oid?, modifier)));
    }
    scalars! { registry, IMMUTABLE.called_on_null().variadic();
        "num_nulls" (ANY) -> INT4 =
            rows_with_nulls(|values: Rest| values.filter(|value| value.bytes.is_none()).count() as i32);
        "num_nonnulls" (ANY) -> INT4 =
            rows_with_nulls(|values: Rest| values.filter_map(|value| value.bytes).count() as i32);
    }
}

pub(super) fn look_up(call: &Call, ty: Type, name: &str) -> Result<u32> {
    Ok(Codec::new(ty).parse_datum(name, call.formats())?.fixed().unwrap_or_default())
}

/// Gives NULL where a cast would fail to find the object.
fn to_object(call: &Call, name: &str) -> Result<Option<u32>> {
    match look_up(call, call.result, name) {
        Err(error) if NO_SUCH_OBJECT.contains(&error.code) => Ok(None),
        outcome => outcome.map(Some),
    }
}

fn serial_sequence(call: &Call, table: &str, column: &str) -> Result<Option<String>> {
    call.host.serial_sequence(Oid(look_up(call, Type::REGCLASS, table)?), column)
}

fn role_name(call: &Call, role: Oid) -> Result<String> {
    Ok(call.host.role_name(role)?.unwrap_or_else(|| format!("unknown (OID={role})")))
}

fn encoding_name(id: i32) -> &'static str {
    Encoding::all().find(|encoding| encoding.id() == id).map_or("", Encoding::name)
}

fn is_updatable(host: &dyn Host, relation: Oid, number: i16, counts_triggers: bool) -> Result<bool> {
    let Ok(position) = usize::try_from(i32::from(number) - 1) else { return Ok(false) };
    Ok(host.writes_taken_by(relation, Some(position), counts_triggers)? & 4 != 0)
}

fn type_names(call: &Call, types: Array) -> String {
    let oids = types.iter().flatten().map(|oid| Oid(bytemuck::pod_read_unaligned(oid)));
    oids.map(|oid| format_type(call, oid, None)).collect::<Vec<_>>().join(", ")
}

/// A NULL modifier asks for the type's general name, which for `char(n)` is not how it is declared.
fn format_type(call: &Call, oid: Oid, modifier: Option<i32>) -> String {
    let general = || call.formats().relations.as_ref()?.name_of(Kind::Regtype, oid);
    match (Type::from_oid(oid), modifier) {
        (None, _) => general().unwrap_or_else(|| if oid.0 == 0 { "-" } else { "???" }.into()),
        (Some(ty), Some(modifier)) if ty.defined_by().is_none() => {
            Type { modifier: modifier.max(Type::NO_MODIFIER), ..ty }.declared_name()
        }
        (Some(ty), _) => ty.plain_name(),
    }
}

/// What a subscript takes from a `name`, which is 64 bytes padded with zeros.
fn name_byte(name: &[u8], position: i32) -> Option<u8> {
    let position = usize::try_from(position).ok().filter(|&position| position < 64)?;
    Some(name.get(position).copied().unwrap_or(0))
}
