//! The sums behind a variance. They are exact, and may pass the limits of a `numeric` on the way to one that doesn't.

use stampede_base::Result;

use super::{Class, Decimal, Exact, Numeric};

#[derive(Clone)]
pub struct Spread {
    count: i64,
    is_finite: bool,
    values: Exact,
    squares: Exact,
    recent: Recent,
}

/// What has yet to be added to the sums, from values of one scale.
#[derive(Clone, Copy, Default)]
struct Recent {
    scale: u16,
    values: i128,
    squares: i128,
}

impl Default for Spread {
    fn default() -> Self {
        let (values, squares) = (Exact::new(0, 0), Exact::new(0, 0));
        Self { count: 0, is_finite: true, values, squares, recent: Recent::default() }
    }
}

impl Spread {
    pub fn count(&self) -> i64 {
        self.count
    }

    #[inline]
    pub fn add_small(&mut self, Decimal { mantissa, scale }: Decimal) {
        let (value, recent) = (i128::from(mantissa), self.recent);
        self.count += 1;
        match recent.squares.checked_add(value * value).filter(|_| scale == recent.scale) {
            Some(squares) => self.recent = Recent { scale, values: recent.values + value, squares },
            None => {
                self.absorb(recent);
                self.recent = Recent { scale, values: value, squares: value * value };
            }
        }
    }

    pub fn add(&mut self, value: &Numeric) {
        if let Some(small) = value.to_decimal() {
            return self.add_small(small);
        }
        self.count += 1;
        match value.finite() {
            Some(value) => self.add_sums(value, &value.mul(value)),
            None => self.is_finite = false,
        }
    }

    pub fn merge(&mut self, other: &Self) {
        self.count += other.count;
        self.is_finite &= other.is_finite;
        self.add_sums(&other.values, &other.squares);
        self.absorb(other.recent);
    }

    /// `degrees_of_freedom` is above zero.
    pub fn variance(mut self, degrees_of_freedom: i64) -> Result<Numeric> {
        self.absorb(self.recent);
        let count = Exact::new(self.count, 0);
        let spread = count.mul(&self.squares).sub(&self.values.mul(&self.values));
        if !self.is_finite {
            return Ok(Numeric::NAN);
        } else if spread.is_zero() {
            return Ok(Numeric::ZERO);
        }
        let divisor = count.mul(&Exact::new(degrees_of_freedom, 0));
        Numeric(Class::Finite(spread)).div(&Numeric(Class::Finite(divisor)))
    }

    fn absorb(&mut self, Recent { scale, values, squares }: Recent) {
        self.add_sums(&Exact::new(values, scale.into()), &Exact::new(squares, 2 * i32::from(scale)));
    }

    fn add_sums(&mut self, values: &Exact, squares: &Exact) {
        (self.values, self.squares) = (self.values.add(values), self.squares.add(squares));
    }
}
