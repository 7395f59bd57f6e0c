//! Works out what a function's polymorphic parameters stand for in one call.

use smallvec::SmallVec;
use stampede_base::sqlstate::{DATATYPE_MISMATCH, UNDEFINED_OBJECT};
use stampede_base::{Error, Result};
use stampede_types::{Kind, Type};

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
            let mut bind = |ty: Type| are_alike(*element.get_or_insert(ty), ty).then_some(());
            let array = ty.base().as_array();
            match function.parameter(position) {
                Parameter::Is(_) | Parameter::Any => {}
                _ if ty == Type::UNKNOWN => {}
                Parameter::AnyElement => bind(ty)?,
                Parameter::AnyNonArray if !ty.is_array => bind(ty)?,
                Parameter::AnyArray if array.is_array => bind(element_of(ty))?,
                Parameter::AnyCompatible => compatible.push(ty),
                Parameter::AnyCompatibleArray if array.is_array => compatible.push(element_of(ty)),
                Parameter::AnyEnum if ty.kind == Kind::Enum && !ty.is_array => bind(ty.base())?,
                Parameter::AnyCompatibleNonArray if !ty.is_array => compatible.push(ty),
                Parameter::AnyNonArray
                | Parameter::AnyArray
                | Parameter::AnyEnum
                | Parameter::AnyCompatibleNonArray
                | Parameter::AnyCompatibleArray => return None,
            }
        }
        if function.parameters.contains(&Parameter::AnyEnum) && element.is_none() {
            return None;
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
            Parameter::Any | Parameter::AnyElement | Parameter::AnyEnum | Parameter::AnyNonArray => element(),
            Parameter::AnyArray => array_of(element()?),
            Parameter::AnyCompatibleNonArray | Parameter::AnyCompatible => Ok(compatible),
            Parameter::AnyCompatibleArray => array_of(compatible),
        }
    }
}

/// SQL has one type, `record`, for all anonymous rows.
fn are_alike(one: Type, other: Type) -> bool {
    one == other || one.is_anonymous_record() && other.is_anonymous_record() && one.is_array == other.is_array
}

fn element_of(array: Type) -> Type {
    array.as_array().base_element().without_modifier()
}

fn array_of(element: Type) -> Result<Type> {
    if element.is_array_type() || element.array().oid().0 == 0 {
        let message = format!("could not find array type for data type {}", element.plain_name());
        return Err(Error::new(UNDEFINED_OBJECT, message));
    }
    Ok(element.array())
}
