//! The commonest casts, on one value.

use stampede_types::{Kind, Type};
use stampede_vector::Datum;

use super::defined;
use super::routes::Route;
use crate::kernel::{Attempt, Value};
use crate::{cast_on_words, is_word, word_of};

pub(super) fn choose_attempt(types: &[Type], to: Type) -> Option<Attempt> {
    let &[from] = types else { return None };
    if to == Type::TEXT && prints(from) {
        return Some(|mut row, out| {
            let value = row.next()?;
            out.strings_mut().push_with(|text| value.print(row.call.formats(), text)).ok()
        });
    }
    Some(|mut row, out| {
        let value = row.next()?;
        small_number(value.ty, value.bytes?, row.call.result).map(|number| out.push(number.bytes()))
    })
}

/// Whether the cast to `text` gives the printed form.
pub(crate) fn prints(from: Type) -> bool {
    let from = from.base();
    from == Type::TEXT
        || Route::direct(from, Type::TEXT).or_else(|| defined::by_user(from, Type::TEXT)).is_none()
}

/// Casts a small number to another type of number. `None` leaves the cast, or its error, to the general way.
#[inline]
pub fn small_number(from: Type, value: &[u8], to: Type) -> Option<Datum> {
    if is_word(from) && is_word(to) {
        let word = cast_on_words(from, to)?(word_of(value)?, 0)?;
        return Some(Datum::from_bytes(&word.to_le_bytes()[..to.layout().width_bytes()?]));
    } else if to.kind != Kind::Numeric || to.is_array || to.holds_domain() {
        return None;
    }
    let small = Value { ty: from, bytes: Some(value) }.to_decimal()?;
    Some(match to.precision_and_scale() {
        None => Datum::from_bytes(&small.to_bytes()),
        Some((precision, _)) => Datum::from_fixed(small.to_packed(precision, to.packed_scale()?)?),
    })
}
