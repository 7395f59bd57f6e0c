//! Asks whether a text is a value of a type, without failing if it is not.

use stampede_base::{Error, Oid, Result};
use stampede_types::{Codec, Record, Type};
use stampede_vector::Vector;

use crate::Call;
use crate::cast::check_domains;
use crate::declare::*;

/// The classes of SQLSTATE that say something about the value: data, constraints, names and limits.
const FAULTS_OF_VALUES: [&str; 5] = ["22", "23", "3F", "42", "54"];

pub(crate) fn declare(registry: &mut Registry) {
    let report = row_of(&["message", "detail", "hint", "sql_error_code"].map(|name| (name, Type::TEXT)));
    scalars! { registry, STABLE;
        "pg_input_is_valid" (TEXT, TEXT) -> BOOL =
            rows(|call, text, ty| fault(call, text, ty).map(|it| it.is_none()));
        "pg_input_error_info" (TEXT, TEXT) -> report = writes(describe);
    }
}

fn type_named(call: &Call, name: &str) -> Result<Type> {
    Type::from_sql_name(name).or_else(|error| {
        let oid = Codec::new(Type::REGTYPE).parse_datum(name, call.formats())?.fixed();
        oid.map(Oid).and_then(Type::from_oid).ok_or(error)
    })
}

fn fault(call: &Call, text: &[u8], type_name: &str) -> Result<Option<Error>> {
    let ty = type_named(call, type_name)?;
    let mut value = Vector::new(ty.layout());
    let parsed = Codec::new(ty).parse(text, call.formats(), &mut value);
    fault_of_value(parsed.and_then(|()| check_domains(ty, &value, call.host)))
}

/// What a check found wrong with its value. Any other failure, such as a cancel, is raised.
pub(crate) fn fault_of_value(outcome: Result<()>) -> Result<Option<Error>> {
    match outcome {
        Err(error) if !FAULTS_OF_VALUES.contains(&&error.code.as_str()[..2]) => Err(error),
        outcome => Ok(outcome.err()),
    }
}

fn describe(call: &Call, text: &[u8], type_name: &str, out: &mut Vec<u8>) -> Result<()> {
    let fields = fault(call, text, type_name)?.map(|it| {
        [Some(it.message.clone()), it.detail.clone(), it.hint.clone(), Some(it.code.as_str().into())]
    });
    Record::write(
        fields.unwrap_or_default().iter().map(|field| (Type::TEXT, field.as_deref().map(str::as_bytes))),
        out,
    )
}
