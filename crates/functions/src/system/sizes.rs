//! Sizes on disk, and sizes in words.

use stampede_base::sqlstate::INVALID_PARAMETER_VALUE;
use stampede_base::{Error, Oid, Result};
use stampede_types::numeric::Numeric;

use crate::declare::*;
use crate::kernel::Value;
use crate::{DatabaseRef, Given, Host};

/// Each is 1,024 of the one before.
const UNITS: [&str; 6] = ["bytes", "kB", "MB", "GB", "TB", "PB"];

/// A size is shown in the first unit that keeps it below this.
const MAX_SHOWN: i64 = 10 * 1024;

pub(super) fn declare(registry: &mut Registry) {
    scalars! { registry, VOLATILE;
        "pg_relation_size" | "pg_table_size" (REGCLASS) -> INT8 =
            rows(|host: &dyn Host, relation| host.relation_size_bytes(relation));
        "pg_relation_size" (REGCLASS, TEXT) -> INT8 = rows(fork_size);
        "pg_indexes_size" (REGCLASS) -> INT8 = rows(|host: &dyn Host, table| host.indexes_size_bytes(table));
        "pg_total_relation_size" (REGCLASS) -> INT8 = rows(total_size);
        "pg_tablespace_size" (NAME) -> INT8 =
            rows(|host: &dyn Host, name| host.tablespace_size_bytes(Given::Name(name)));
        "pg_tablespace_size" (OID) -> INT8 =
            rows(|host: &dyn Host, oid| host.tablespace_size_bytes(Given::Oid(oid)));
        "pg_database_size" (NAME) -> INT8 =
            rows(|host: &dyn Host, name| host.database_size_bytes(DatabaseRef::Name(name)));
        "pg_database_size" (OID) -> INT8 =
            rows(|host: &dyn Host, oid| host.database_size_bytes(DatabaseRef::Oid(oid)));
    }
    scalars! { registry, STABLE;
        "pg_column_size" (ANY) -> INT4 = rows(value_size);
    }
    scalars! { registry, IMMUTABLE;
        "pg_size_pretty" (INT8) -> TEXT = rows(|size: i64| pretty(size.into()));
        "pg_size_pretty" (NUMERIC) -> TEXT = rows(pretty);
        "pg_size_bytes" (TEXT) -> INT8 = rows(parse_size);
    }
}

/// A relation is one file, so PostgreSQL's other forks are empty.
fn fork_size(host: &dyn Host, relation: Oid, fork: &str) -> Result<Option<u64>> {
    let size = host.relation_size_bytes(relation)?;
    match fork {
        "main" => Ok(size),
        "fsm" | "vm" | "init" => Ok(size.map(|_| 0)),
        _ => Err(Error::new(INVALID_PARAMETER_VALUE, "invalid fork name")
            .hint("Valid fork names are \"main\", \"fsm\", \"vm\", and \"init\".")),
    }
}

/// A value of varying length counts PostgreSQL's header of four bytes.
fn value_size(value: Value) -> i32 {
    match value.ty.typlen() {
        fixed @ 1.. => fixed.into(),
        _ => value.bytes.map_or(0, |bytes| bytes.len() as i32 + 4),
    }
}

fn total_size(host: &dyn Host, table: Oid) -> Result<Option<u64>> {
    let indexes = host.indexes_size_bytes(table)?.unwrap_or(0);
    Ok(host.relation_size_bytes(table)?.map(|own| own + indexes))
}

fn unit_bytes(position: usize) -> Numeric {
    (1_i64 << (10 * position)).into()
}

fn pretty(size: Numeric) -> Result<String> {
    let (mut shown, mut position) = (size.clone(), 0);
    while shown.abs() >= MAX_SHOWN.into() && position + 1 < UNITS.len() {
        position += 1;
        shown = size.div_to_scale(&unit_bytes(position), 0)?;
    }
    Ok(format!("{shown} {}", UNITS[position]))
}

fn parse_size(text: &str) -> Result<i64> {
    let invalid = || Error::new(INVALID_PARAMETER_VALUE, format!("invalid size: \"{text}\""));
    let (number, unit) = split_number(text.trim());
    let number = Numeric::parse(number.as_bytes()).map_err(|_| invalid())?;
    let position = match unit.trim_start() {
        "" | "b" | "B" => 0,
        unit => UNITS.iter().position(|known| known.eq_ignore_ascii_case(unit)).ok_or_else(|| {
            let hint = "Valid units are \"bytes\", \"B\", \"kB\", \"MB\", \"GB\", \"TB\", and \"PB\".";
            invalid().detail(format!("Invalid size unit: \"{unit}\".")).hint(hint)
        })?,
    };
    number.mul(&unit_bytes(position))?.to_int("bigint")
}

/// An `e` belongs to the number only if an exponent follows it.
fn split_number(text: &str) -> (&str, &str) {
    let is_numeral = |character: char| character.is_ascii_digit() || "+-.".contains(character);
    let mut rest = text.trim_start_matches(is_numeral);
    if let Some(exponent) = rest.strip_prefix(['e', 'E']).filter(|exponent| exponent.starts_with(is_numeral))
    {
        rest = exponent.trim_start_matches(is_numeral);
    }
    text.split_at(text.len() - rest.len())
}
