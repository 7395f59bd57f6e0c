//! Casts to the types that users define, and the casts that users define.

use std::sync::LazyLock;

use stampede_base::sqlstate::CANNOT_COERCE;
use stampede_base::{Error, Result, stack};
use stampede_types::{Array, Coercion, DefinedCast, Record, Type, apply_modifier};
use stampede_vector::Vector;

use super::routes::{Method, Route};
use super::{Cast, Context, kernels};
use crate::declare::{ANY, STABLE};
use crate::kernel::writes;
use crate::{Body, Call, Function, Host, Kernel};

/// By whether the cast is explicit. They run users' expressions, and see NULLs, which a domain may refuse.
static CHECKED: LazyLock<[Function; 2]> = LazyLock::new(|| {
    let kernels: [Kernel; 2] = [
        |call| convert_and_check(call, Coercion::Assignment),
        |call| convert_and_check(call, Coercion::Explicit),
    ];
    let traits = STABLE.parallel_restricted().called_on_null();
    kernels.map(|kernel| traits.function("cast", vec![ANY], ANY, Body::Scalar(kernel)))
});

impl Cast {
    /// A cast that then enforces the domains in its result, even from a type to itself.
    pub fn checked(context: Context) -> Self {
        Self::Convert(&CHECKED[usize::from(context == Context::Explicit)])
    }
}

fn convert_and_check(call: &Call, coercion: Coercion) -> Result<Vector> {
    let converted = match call.args[0] {
        lone if lone.len() == 1 && lone.is_null(0) => Vector::repeat(call.result.layout(), None, 1),
        _ => super::run(call, coercion)?,
    };
    check_domains(call.result, &converted, call.host)?;
    Ok(converted)
}

/// Enforces the constraints of each domain in `ty`, however deep in arrays and rows.
pub fn check_domains(ty: Type, values: &Vector, host: &dyn Host) -> Result<()> {
    stack::check_depth()?;
    let check_members = |ty: Type, members: &mut dyn Iterator<Item = Option<&[u8]>>| {
        let mut values = Vector::new(ty.without_modifier().layout());
        members.for_each(|member| values.push(member));
        check_domains(ty.without_modifier(), &values, host)
    };
    if values.is_empty() || !ty.holds_domain() {
        Ok(())
    } else if ty.is_domain() {
        check_domains(if ty.is_array { ty.base_element().array() } else { ty.base() }, values, host)?;
        host.check_domain(ty, values)
    } else if ty.is_array {
        check_members(ty.element(), &mut values.iter().flatten().flat_map(|array| Array::read(array).iter()))
    } else {
        let fields = ty.fields().unwrap_or_default();
        fields.iter().enumerate().filter(|(_, field)| field.ty.holds_domain()).try_for_each(
            |(position, field)| {
                let field_of = |row| Record::read(row).fields().nth(position)?.1;
                check_members(field.ty, &mut values.iter().flatten().map(field_of))
            },
        )
    }
}

/// Any row is a `record`, and a `record` becomes a composite type field by field.
pub(super) fn between_rows(from: Type, to: Type) -> Option<Route> {
    let method = if to.is_anonymous_record() {
        Method::Relabel
    } else if from.is_anonymous_record() {
        Method::Run(to_composite)
    } else {
        return None;
    };
    Some(Route { context: Context::Implicit, method, is_stable: false })
}

pub fn cannot_cast_row(to: Type, detail: impl Into<String>) -> Error {
    Error::new(CANNOT_COERCE, format!("cannot cast type record to {}", to.base())).detail(detail.into())
}

pub fn check_field_count(to: Type, given: usize, wanted: usize) -> Result<()> {
    let amount = if given < wanted { "few" } else { "many" };
    if given == wanted {
        Ok(())
    } else {
        Err(cannot_cast_row(to, format!("Input has too {amount} columns.")))
    }
}

fn to_composite(call: &Call) -> Result<Vector> {
    let fields = call.result.fields().unwrap_or_default();
    writes(call, |row: &[u8], out: &mut Vec<u8>| {
        let row = Record::read(row);
        check_field_count(call.result, row.len(), fields.len())?;
        row.fields().zip(&*fields).zip(1..).try_for_each(|(((from, value), field), number)| {
            if Route::between(from, field.ty).is_none() {
                let detail =
                    format!("Cannot cast type {from} to {} in column {number}.", field.ty.plain_name());
                return Err(cannot_cast_row(call.result, detail));
            }
            let converted =
                value.map(|_| super::convert(call, &Vector::repeat(from.layout(), value, 1), from, field.ty));
            let converted = converted.transpose()?;
            Record::write([(field.ty, converted.as_ref().and_then(|it| it.get(0)))].into_iter(), out)
        })
    })
}

pub(super) fn by_user(from: Type, to: Type) -> Option<Route> {
    let cast = DefinedCast::between(from, to)?;
    let context = match (cast.is_implicit, cast.is_assignment) {
        (true, _) => Context::Implicit,
        (_, true) => Context::Assignment,
        _ => Context::Explicit,
    };
    Some(Route { context, method: Method::Defined(run_users_cast), is_stable: true })
}

fn run_users_cast(call: &Call) -> Result<Vector> {
    let (from, plain) = (call.types[0], call.types[0].without_modifier());
    match DefinedCast::between(from, call.result).and_then(|cast| cast.function) {
        Some(function) => {
            let values = apply_modifier(call.args[0], from, plain, Coercion::Assignment)?;
            call.host.call_function(function, &Call { args: &[&values], types: &[plain], ..*call })
        }
        None => {
            let text = kernels::print(&Call { result: Type::TEXT, ..*call })?;
            kernels::parse(&Call { args: &[&text], types: &[Type::TEXT], ..*call })
        }
    }
}
