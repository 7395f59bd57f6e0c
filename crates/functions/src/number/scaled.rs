//! A column of numerics as plain integers at one scale, which is what nearly every real column is.

use std::borrow::Cow;

use stampede_types::Type;
use stampede_types::numeric::{Decimal, PACKED_NAN, POWERS_OF_TEN};
use stampede_vector::{Strings, Values, Vector};

use crate::kernel::zip_slices;

/// Each value is its mantissa over `10^scale`. The mantissa of a NULL is arbitrary.
pub(crate) struct Scaled<'a> {
    pub(crate) mantissas: Cow<'a, [i64]>,
    pub(crate) scale: u16,
}

impl<'a> Scaled<'a> {
    /// `None` if a value is too large or not finite, or the display scales differ.
    pub(crate) fn read(column: &'a Vector, ty: Type) -> Option<Self> {
        if let Some(scale) = ty.packed_scale() {
            let packed = column.fixed::<i64>();
            let has_nan = packed.iter().fold(false, |found, &value| found | (value == PACKED_NAN));
            return (!has_nan).then_some(Self { mantissas: Cow::Borrowed(packed), scale: scale as u16 });
        }
        let views = column.strings().views();
        let scale = Decimal::from_view(&views[(0..views.len()).find(|&row| !column.is_null(row))?])?.scale;
        let (mantissas, is_uniform) = Decimal::mantissas_at(scale, views);
        let is_odd = |row: usize| Decimal::from_view(&views[row]).is_none_or(|it| it.scale != scale);
        (is_uniform || (0..views.len()).all(|row| column.is_null(row) || !is_odd(row)))
            .then_some(Self { mantissas: Cow::Owned(mantissas), scale })
    }

    /// Applies an operator that works on operands of equal scale. `None` if it fails on any row.
    #[inline]
    pub(super) fn aligned(self, other: Self, operator: impl Fn(i64, i64) -> Option<i64>) -> Option<Self> {
        let scale = self.scale.max(other.scale);
        self.rescaled(scale)?.combined(&other.rescaled(scale)?, scale, operator)
    }

    pub(super) fn times(self, other: Self) -> Option<Self> {
        let scale =
            Some(self.scale + other.scale).filter(|&scale| usize::from(scale) < 2 * POWERS_OF_TEN.len())?;
        self.combined(&other, scale, i64::checked_mul)
    }

    /// The general form.
    pub(crate) fn to_values(&self) -> Values {
        let views = self.mantissas.iter().map(|&mantissa| Decimal { mantissa, scale: self.scale }.to_view());
        Values::Varying(Strings::from_inline(views))
    }

    fn rescaled(self, scale: u16) -> Option<Self> {
        if scale == self.scale {
            return Some(self);
        }
        let factor = std::slice::from_ref(POWERS_OF_TEN.get(usize::from(scale - self.scale))?);
        self.combined(&Scaled { mantissas: Cow::Borrowed(factor), scale: 0 }, scale, i64::checked_mul)
    }

    #[inline]
    fn combined(
        &self,
        other: &Scaled,
        scale: u16,
        operator: impl Fn(i64, i64) -> Option<i64>,
    ) -> Option<Self> {
        let mut failed = false;
        let mantissas = zip_slices(&self.mantissas, &other.mantissas, |a, b| {
            let result = operator(a, b);
            failed |= result.is_none();
            result.unwrap_or(0)
        });
        (!failed).then_some(Self { mantissas: Cow::Owned(mantissas), scale })
    }
}
