//! Compares two columns whose values are held alike. Either may be a single value.

use std::cmp::Ordering;

use bytemuck::Pod;
use stampede_types::numeric::Decimal;
use stampede_types::scalar::{char_count, trim_blanks};
use stampede_types::{Kind, Type, comparator};
use stampede_vector::{Layout, Vector, View};

use super::Comparison;
use crate::kernel::zip_slices;

/// All six comparisons come down to `=` and `<`, by swapping the operands and negating the answer.
#[derive(Clone, Copy)]
struct Test<'a> {
    left: &'a Vector,
    right: &'a Vector,
    is_equality: bool,
    is_negated: bool,
}

/// Gives a byte for each row. Those for NULLs are arbitrary.
pub(super) fn compare(comparison: Comparison, types: [Type; 2], left: &Vector, right: &Vector) -> Vec<u8> {
    use Comparison::*;
    let (left, right) = if matches!(comparison, Gt | Le) { (right, left) } else { (left, right) };
    let test = Test {
        left,
        right,
        is_equality: matches!(comparison, Eq | Ne),
        is_negated: matches!(comparison, Ne | Ge | Le),
    };
    let [ty, _] = types;
    match ty.kind {
        _ if ty.is_array => test.by_comparator(ty),
        Kind::Bool | Kind::Char => test.ordered::<u8>(),
        Kind::Int2 => test.ordered::<i16>(),
        Kind::Int4 | Kind::Date => test.ordered::<i32>(),
        Kind::Oid | Kind::Xid => test.ordered::<u32>(),
        Kind::Int8 | Kind::Time | Kind::Timestamp | Kind::Timestamptz | Kind::Tid => test.ordered::<i64>(),
        Kind::Numeric if ty.packed_scale().is_some() => test.ordered::<i64>(),
        Kind::Numeric if !left.nulls.any() && !right.nulls.any() => test.decimals(ty),
        Kind::Float4 => test.floats::<f32>(f32::is_nan),
        Kind::Float8 => test.floats::<f64>(f64::is_nan),
        Kind::Text | Kind::Name | Kind::Bytea if test.is_equality => test.identical(),
        Kind::Bpchar if test.is_equality => test.equal_but_for_blanks(types),
        _ => test.by_comparator(ty),
    }
}

impl Test<'_> {
    fn ordered<T: Pod + Ord>(self) -> Vec<u8> {
        self.fixed(|a: T, b| a == b, |a, b| a < b)
    }

    /// NaN equals itself, and is above every other value.
    fn floats<T: Pod + PartialOrd>(self, is_nan: impl Fn(T) -> bool) -> Vec<u8> {
        self.fixed(|a: T, b| (a == b) | (is_nan(a) & is_nan(b)), |a, b| (a < b) | (!is_nan(a) & is_nan(b)))
    }

    #[inline]
    fn fixed<T: Pod>(self, equal: impl Fn(T, T) -> bool, less: impl Fn(T, T) -> bool) -> Vec<u8> {
        let (left, right, is_negated) = (self.left.fixed(), self.right.fixed(), self.is_negated);
        if self.is_equality {
            zip_slices(left, right, |a, b| u8::from(equal(a, b) ^ is_negated))
        } else {
            zip_slices(left, right, |a, b| u8::from(less(a, b) ^ is_negated))
        }
    }

    /// A small numeric lies in its view.
    fn decimals(self, ty: Type) -> Vec<u8> {
        let mut are_small = true;
        let answers = zip_slices(self.left.strings().views(), self.right.strings().views(), |left, right| {
            let pair = Decimal::from_view(&left).zip(Decimal::from_view(&right));
            are_small &= pair.is_some();
            self.answer(pair.is_some_and(|(left, right)| self.holds(left.compare(right))))
        });
        if are_small { answers } else { self.by_comparator(ty) }
    }

    /// Short strings are equal when their views are, and long ones differ if the heads of their views do.
    fn identical(self) -> Vec<u8> {
        let (column, other) =
            if self.left.len() == 1 { (self.right, self.left) } else { (self.left, self.right) };
        let (column, other) = (column.strings(), other.strings());
        let bits = |view: View| bytemuck::cast::<View, u128>(view);
        if let &[short] = other.views()
            && short.is_inline()
        {
            return column.views().iter().map(|&view| self.answer(bits(view) == bits(short))).collect();
        }
        let last = other.len() - 1;
        let is_equal = |row: usize, view: View, other_view: View| match view.is_inline() {
            true => bits(view) == bits(other_view),
            false => view.head() == other_view.head() && column.get(row) == other.get(row.min(last)),
        };
        let rows = column.views().iter().enumerate();
        rows.map(|(row, &view)| self.answer(is_equal(row, view, other.views()[row.min(last)]))).collect()
    }

    /// Values that are padded to one length are equal only if their bytes are.
    fn equal_but_for_blanks(self, types: [Type; 2]) -> Vec<u8> {
        let (column, single, ty) = match self.left.len() {
            1 => (self.right, self.left, types[1]),
            _ => (self.left, self.right, types[0]),
        };
        match ty.max_chars() {
            Some(_) if types[0] == types[1] => self.identical(),
            Some(chars) if single.len() < column.len() => {
                let mut padded = trim_blanks(single.values.get(0)).to_vec();
                padded.resize(padded.len() + chars.saturating_sub(char_count(&padded)), b' ');
                let padded = Vector::repeat(Layout::Varying, Some(&padded), 1);
                Test { left: column, right: &padded, ..self }.identical()
            }
            _ => self.by_comparator(ty),
        }
    }

    fn by_comparator(self, ty: Type) -> Vec<u8> {
        let (order, left_last, right_last) = (comparator(ty), self.left.len() - 1, self.right.len() - 1);
        let holds = |row: usize| {
            Some(self.holds(order(self.left.get(row.min(left_last))?, self.right.get(row.min(right_last))?)))
        };
        (0..=left_last.max(right_last)).map(|row| self.answer(holds(row) == Some(true))).collect()
    }

    #[inline]
    fn holds(self, ordering: Ordering) -> bool {
        if self.is_equality { ordering.is_eq() } else { ordering.is_lt() }
    }

    #[inline]
    fn answer(self, holds: bool) -> u8 {
        u8::from(holds ^ self.is_negated)
    }
}
