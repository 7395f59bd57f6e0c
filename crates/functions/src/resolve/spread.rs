//! `f(a, VARIADIC array)`, for a built-in function: the array's elements are the remaining arguments.

use std::sync::LazyLock;

use stampede_base::sqlstate::DATATYPE_MISMATCH;
use stampede_base::{Error, Result};
use stampede_types::{Array, Type};
use stampede_vector::Vector;

use super::{Resolved, instantiate, resolve_function};
use crate::kernel::Row;
use crate::{Body, Call, Function, Kernel, Parameter, overloads};

macro_rules! kernels {
    ($($name:literal)*) => { &[$(($name, |call| spread(call, $name))),*] };
}

const KERNELS: &[(&str, Kernel)] = kernels! {
    "concat" "concat_ws" "format" "num_nulls" "num_nonnulls" "json_build_array" "jsonb_build_array"
    "json_build_object" "jsonb_build_object" "json_extract_path" "jsonb_extract_path" "json_extract_path_text"
    "jsonb_extract_path_text"
};

/// A twin of each variadic function, which takes an array last.
static TWINS: LazyLock<Vec<Function>> = LazyLock::new(|| {
    let twin = |&(name, kernel): &(&str, Kernel)| {
        let original = variadic(name)?;
        let mut parameters = original.parameters.clone();
        if let Some(Parameter::Is(last)) = parameters.last_mut() {
            *last = last.array();
        }
        Some(Function {
            parameters,
            is_variadic: false,
            body: Body::Scalar(kernel),
            choose_attempt: None,
            ..*original
        })
    };
    KERNELS.iter().filter_map(twin).collect()
});

fn variadic(name: &str) -> Option<&'static Function> {
    overloads(name).iter().find(|function| function.is_variadic)
}

/// As in PostgreSQL, the word means nothing to a function that is not variadic.
pub fn resolve_spread(name: &str, arguments: &[Type]) -> Result<Resolved> {
    let Some(twin) =
        TWINS.iter().find(|twin| twin.name == name && super::candidates::accepts(twin, arguments))
    else {
        return resolve_function(name, arguments);
    };
    let resolved = instantiate(twin, arguments)?;
    match resolved.arguments.last() {
        Some(last) if last.is_array => Ok(resolved),
        _ => Err(Error::new(DATATYPE_MISMATCH, "VARIADIC argument must be an array")),
    }
}

fn spread(call: &Call, name: &str) -> Result<Vector> {
    let function = variadic(name).ok_or_else(|| Error::internal(format!("{name} is not variadic")))?;
    let mut out = Vector::with_capacity(call.result.layout(), call.rows);
    for index in 0..call.rows {
        let mut values: Vec<_> = Row::new(call, index).map(|value| (value.ty, value.bytes)).collect();
        match values.pop() {
            Some((ty, Some(array))) => {
                values.extend(
                    Array::read(array).iter().map(|element| (ty.element().without_modifier(), element)),
                );
            }
            _ if name == "format" => {}
            _ => {
                out.push_null();
                continue;
            }
        }
        let types: Vec<_> = values.iter().map(|value| value.0).collect();
        let args: Vec<_> = values.iter().map(|(ty, bytes)| Vector::repeat(ty.layout(), *bytes, 1)).collect();
        let args: Vec<_> = args.iter().collect();
        out.push(function.call(&Call { args: &args, types: &types, rows: 1, ..*call })?.get(0));
    }
    Ok(out)
}
