//! PostgreSQL's operator classes, by name. Each that is accepted compares as its column's type does.

use stampede_base::sqlstate::{DATATYPE_MISMATCH, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_catalog::AccessMethod;
use stampede_types::{Kind, Type};

pub(super) fn check(name: &str, method: AccessMethod, ty: Type) -> Result<()> {
    let stem = match name {
        "text_pattern_ops" | "varchar_pattern_ops" | "bpchar_pattern_ops" => {
            name.strip_suffix("_pattern_ops")
        }
        _ => name.strip_suffix("_ops"),
    };
    let family = |name| match name {
        "varchar" => "text",
        "cidr" => "inet",
        other => other,
    };
    let column = family(ty.kind.name());
    let accepts = match stem.map(family) {
        Some("array") => ty.is_array,
        Some("enum") => !ty.is_array && ty.kind == Kind::Enum,
        Some("record") => !ty.is_array && ty.is_record(),
        // PostgreSQL takes this, and the index then ignores trailing blanks.
        Some("bpchar") if column == "text" && !ty.is_array => {
            return Err(Error::unsupported(format!(
                "operator class \"{name}\" on type {}",
                ty.without_modifier()
            )));
        }
        Some(class) if Kind::ALL.iter().any(|kind| kind.name() == class) => !ty.is_array && class == column,
        _ => {
            let message =
                format!("operator class \"{name}\" does not exist for access method \"{}\"", method.name());
            return Err(Error::new(UNDEFINED_OBJECT, message));
        }
    };
    let message = || format!("operator class \"{name}\" does not accept data type {}", ty.without_modifier());
    if accepts { Ok(()) } else { Err(Error::new(DATATYPE_MISMATCH, message())) }
}
