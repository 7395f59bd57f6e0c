//! The small case of `numeric`, for hot loops. Nothing here allocates, and `None` means "use `Numeric`".

use std::cmp::Ordering;

use stampede_vector::View;

use super::{MAX_SCALE, POWERS_OF_TEN};

/// `mantissa / 10^scale`, shown with `scale` digits after the point.
#[derive(Clone, Copy, Debug, Default)]
pub struct Decimal {
    pub mantissa: i64,
    pub scale: u16,
}

impl Decimal {
    /// No other form of `numeric` has this length.
    pub(crate) const SIZE_BYTES: usize = 10;

    #[inline]
    pub fn from_view(view: &View) -> Option<Self> {
        let padded = view.padded().filter(|_| view.size_bytes() == Self::SIZE_BYTES)?;
        Self::from_bytes(&padded[..Self::SIZE_BYTES])
    }

    /// The mantissas, and whether every view is a decimal of this scale. The mantissa of any other is arbitrary.
    pub fn mantissas_at(scale: u16, views: &[View]) -> (Vec<i64>, bool) {
        // A view's two words are the length, the mantissa and the scale, so neither loop needs a branch.
        const LOW_HALF: u64 = u32::MAX as u64;
        let words: &[[u64; 2]] = bytemuck::cast_slice(views);
        let odd_bits = words.iter().fold(0, |bits, [head, tail]| {
            bits | ((head & LOW_HALF) ^ Self::SIZE_BYTES as u64) | ((tail >> 32) ^ u64::from(scale))
        });
        (words.iter().map(|[head, tail]| (head >> 32 | tail << 32).cast_signed()).collect(), odd_bits == 0)
    }

    #[inline]
    pub fn from_bytes(value: &[u8]) -> Option<Self> {
        let [mantissa @ .., low, high] = <[u8; Self::SIZE_BYTES]>::try_from(value).ok()?;
        Some(Self { mantissa: i64::from_le_bytes(mantissa), scale: u16::from_le_bytes([low, high]) })
    }

    #[inline]
    pub fn to_bytes(self) -> [u8; Self::SIZE_BYTES] {
        let mut bytes = [0; Self::SIZE_BYTES];
        bytes[..8].copy_from_slice(&self.mantissa.to_le_bytes());
        bytes[8..].copy_from_slice(&self.scale.to_le_bytes());
        bytes
    }

    #[inline]
    pub fn to_view(self) -> View {
        let mut padded = [0; View::INLINE_BYTES];
        padded[..Self::SIZE_BYTES].copy_from_slice(&self.to_bytes());
        View::inline(padded, Self::SIZE_BYTES)
    }

    #[inline]
    pub fn checked_add(self, other: Self) -> Option<Self> {
        let (left, right, scale) = self.aligned(other)?;
        Some(Self { mantissa: left.checked_add(right)?, scale })
    }

    #[inline]
    pub fn checked_sub(self, other: Self) -> Option<Self> {
        let (left, right, scale) = self.aligned(other)?;
        Some(Self { mantissa: left.checked_sub(right)?, scale })
    }

    #[inline]
    pub fn checked_mul(self, other: Self) -> Option<Self> {
        let scale = self.scale.checked_add(other.scale).filter(|&scale| i32::from(scale) <= MAX_SCALE)?;
        Some(Self { mantissa: self.mantissa.checked_mul(other.mantissa)?, scale })
    }

    /// Halves round away from zero.
    #[inline]
    pub fn rescaled(self, scale: u16) -> Option<Self> {
        let factor = *POWERS_OF_TEN.get(usize::from(scale.abs_diff(self.scale)))?;
        let mantissa = if scale >= self.scale {
            self.mantissa.checked_mul(factor)?
        } else {
            self.mantissa / factor + self.mantissa % factor * 2 / factor
        };
        Some(Self { mantissa, scale })
    }

    /// The packed form, if the value fits `numeric(precision, scale)`.
    #[inline]
    pub fn to_packed(self, precision: i32, scale: u32) -> Option<i64> {
        let mantissa = self.rescaled(scale as u16)?.mantissa;
        (mantissa.unsigned_abs() < *POWERS_OF_TEN.get(precision as usize)? as u64).then_some(mantissa)
    }

    #[inline]
    pub fn compare(self, other: Self) -> Ordering {
        match self.aligned(other) {
            Some((left, right, _)) => left.cmp(&right),
            // Only the one with the smaller scale grows. If that overflows, it has the larger magnitude.
            None if self.scale < other.scale && self.mantissa != 0 => self.mantissa.cmp(&0),
            None if self.scale < other.scale || other.mantissa != 0 => 0.cmp(&other.mantissa),
            None => self.mantissa.cmp(&0),
        }
    }

    /// The same value without zeros at the end of its fraction.
    #[inline]
    pub(crate) fn trimmed(mut self) -> Self {
        while self.scale > 0 && self.mantissa % 10 == 0 {
            self = Self { mantissa: self.mantissa / 10, scale: self.scale - 1 };
        }
        self
    }

    /// Reads `[-]digits[.digits]` of up to 18 digits, and nothing else.
    #[inline]
    pub fn parse(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        if unsigned.len() > 19 {
            return None;
        }
        let (mut magnitude, mut point) = (0_u64, None);
        for (position, &byte) in unsigned.iter().enumerate() {
            match byte {
                b'0'..=b'9' => magnitude = magnitude * 10 + u64::from(byte - b'0'),
                b'.' if point.is_none() => point = Some(position),
                _ => return None,
            }
        }
        if !(1..=18).contains(&(unsigned.len() - usize::from(point.is_some()))) {
            return None;
        }
        let mantissa = if unsigned.len() < text.len() { -(magnitude as i64) } else { magnitude as i64 };
        Some(Self { mantissa, scale: point.map_or(0, |point| unsigned.len() - point - 1) as u16 })
    }

    #[inline]
    pub fn print(self, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.mantissa.unsigned_abs());
        super::text::print_digits(self.mantissa < 0, digits.as_bytes(), self.scale.into(), out);
    }

    #[inline]
    fn aligned(self, other: Self) -> Option<(i64, i64, u16)> {
        if self.scale == other.scale {
            return Some((self.mantissa, other.mantissa, self.scale));
        }
        let scale = self.scale.max(other.scale);
        Some((self.rescaled(scale)?.mantissa, other.rescaled(scale)?.mantissa, scale))
    }
}
