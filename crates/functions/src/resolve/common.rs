//! The one type that the branches of a CASE, or the rows of a UNION or VALUES, are all cast to.

use stampede_base::sqlstate::{CANNOT_COERCE, DATATYPE_MISMATCH};
use stampede_base::{Error, Result};
use stampede_types::Type;

use crate::cast;

/// `construct` names the syntax in errors. A modifier survives only if all the types share it, and unknowns
/// alone give text.
pub fn common_type(construct: &str, types: &[Type]) -> Result<Type> {
    let chosen = choose(types).map_err(|(a, b)| {
        let message =
            format!("{construct} types {} and {} cannot be matched", a.plain_name(), b.plain_name());
        Error::new(DATATYPE_MISMATCH, message)
    })?;
    let Some(common) = chosen else { return Ok(Type::TEXT) };
    if let Some(&stray) = types.iter().find(|&&ty| !cast::is_implicit(ty, common)) {
        let (from, to) = (stray.plain_name(), common.plain_name());
        return Err(Error::new(CANNOT_COERCE, format!("{construct} could not convert type {from} to {to}")));
    }
    Ok(if types.iter().all(|&ty| ty == types[0]) { types[0] } else { common })
}

/// Gives `None` if no type is known, and fails with the first two that are of different categories.
pub(super) fn choose(types: &[Type]) -> Result<Option<Type>, (Type, Type)> {
    let is_uniform = types.iter().all(|ty| ty.without_modifier() == types[0].without_modifier());
    let mut known = types
        .iter()
        .map(|&ty| if is_uniform { ty } else { ty.base() }.without_modifier())
        .filter(|&ty| ty != Type::UNKNOWN);
    let Some(mut common) = known.next() else { return Ok(None) };
    for ty in known {
        if ty.category() != common.category() {
            return Err((common, ty));
        }
        if !common.is_preferred() && cast::is_implicit(common, ty) && !cast::is_implicit(ty, common) {
            common = ty;
        }
    }
    Ok(Some(common))
}
