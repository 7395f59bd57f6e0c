//! Works out what a function's polymorphic parameters stand for in one call.

use smallvec::SmallVec;
use stampede_base::sqlstate::{DATATYPE_MISMATCH, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_types::Type;

use super::common;
use crate::{Function, Parameter, cast};

#[derive(Default)]
pub(super) struct Bindings {
    /// What `anyelement` is. `None` if only unknowns were passed for it.
    element: Option<Type>,
    /// What `anycompatible` is.
    compatible: Option<Type>,
}

impl Bindings {
    /// `None` if the arguments disagree.
    pub(super) fn infer(function: &Function, arguments: &[Type]) -> Option<Self> {
        let mut element = None;
        let mut compatible = SmallVec::<[Type; 4]>::new();
        for (position, ty) in arguments.iter().map(|ty| ty.without_modifier()).enumerate() {
            let mut bind = |ty| (*element.get_or_insert(ty) == ty).then_some(());
            let array = ty.as_array();
            match function.parameter(position) {
                Parameter::Is(_) | Parameter::Any => {}
                _ if ty == Type::UNKNOWN => {}
                Parameter::AnyElement => bind(ty)?,
                Parameter::AnyNonArray if !ty.is_array => bind(ty)?,
                Parameter::AnyArray if array.is_array => bind(array.element())?,
                Parameter::AnyCompatible => compatible.push(ty),
                Parameter::AnyCompatibleArray if array.is_array => compatible.push(array.element()),
                Parameter::AnyNonArray | Parameter::AnyArray | Parameter::AnyCompatibleArray => return None,
            }
        }
        let common = common::choose(&compatible).ok()?;
        let all_reach_it =
            common.is_none_or(|common| compatible.iter().all(|&ty| cast::is_implicit(ty, common)));
        all_reach_it.then_some(Self { element, compatible: common })
    }

    pub(super) fn type_of(&self, parameter: Parameter) -> Result<Type> {
        let compatible = self.compatible.unwrap_or(Type::TEXT);
        let element = || {
            let message = "could not determine polymorphic type because input has type unknown";
            self.element.ok_or_else(|| Error::new(DATATYPE_MISMATCH, message))
        };
        match parameter {
            Parameter::Is(ty) => Ok(ty),
            Parameter::Any | Parameter::AnyElement | Parameter::AnyNonArray => element(),
            Parameter::AnyArray => array_of(element()?),
            Parameter::AnyCompatible => Ok(compatible),
            Parameter::AnyCompatibleArray => array_of(compatible),
        }
    }
}

fn array_of(element: Type) -> Result<Type> {
    if element.is_array || element.array().oid().0 == 0 {
        let message = format!("could not find array type for data type {}", element.plain_name());
        return Err(Error::new(UNDEFINED_OBJECT, message));
    }
    Ok(element.array())
}
