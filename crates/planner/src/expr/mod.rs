//! Building, simplifying and reasoning about expressions.

mod construct;
mod fold;
mod implication;
mod logic;
mod prefix;
mod properties;
mod restriction;

pub(crate) use construct::{any_of, cast, compare, is_not_null, renamed};
pub(crate) use fold::Folder;
pub(crate) use implication::{implies, rejects_nulls};
pub(crate) use logic::{conjuncts, negate};
pub(crate) use properties::{
    as_equality, as_exact_equality, built_in_name, has_parameter, is_false, is_leakproof, is_leakproof_in,
    is_repeatable, is_same_value, is_tested_once, may_fail, plain, reads, unwidened,
};
pub(crate) use restriction::{Restriction, restrictions};
