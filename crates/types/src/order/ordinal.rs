//! Fixed-width values as unsigned numbers of the same width and in the same order.

use bytemuck::Pod;

use crate::datetime::Interval;

pub(super) trait Ordinal: Pod {
    /// Equal values have the same rank.
    fn rank(self) -> u128;
    fn from_rank(rank: u128) -> Self;

    #[inline]
    fn rank_of(value: &[u8]) -> u128 {
        bytemuck::pod_read_unaligned::<Self>(value).rank()
    }
}

/// Evaluates an expression with `$T` naming the Rust type of a `Fixed` form.
macro_rules! with_ordinal {
    ($fixed:expr, $T:ident => $body:expr) => {
        with_ordinal!(@match $fixed, $T, $body, U8 u8, I16 i16, I32 i32, U32 u32, I64 i64, U64 u64, F32 f32,
            F64 f64, Uuid [u8; 16], Interval crate::datetime::Interval)
    };
    (@match $fixed:expr, $T:ident, $body:expr, $($form:ident $rust:ty),*) => {
        match $fixed {
            $(super::Fixed::$form => {
                type $T = $rust;
                $body
            })*
        }
    };
}
pub(super) use with_ordinal;

macro_rules! integers {
    ($($int:ty as $unsigned:ty),*) => {$(
        impl Ordinal for $int {
            #[inline]
            fn rank(self) -> u128 {
                ((self ^ Self::MIN) as $unsigned).into()
            }

            #[inline]
            fn from_rank(rank: u128) -> Self {
                rank as Self ^ Self::MIN
            }
        }
    )*};
}
integers!(u8 as u8, i16 as u16, i32 as u32, u32 as u32, i64 as u64, u64 as u64, i128 as u128);

macro_rules! floats {
    ($($float:ty as $int:ty),*) => {$(
        impl Ordinal for $float {
            #[inline]
            fn rank(self) -> u128 {
                // Adding zero turns -0 into 0. A negative's other bits count up as it goes down.
                let bits = if self.is_nan() { <$int>::MAX } else { (self + 0.0).to_bits() as $int };
                (if bits < 0 { bits ^ <$int>::MAX } else { bits }).rank()
            }

            #[inline]
            fn from_rank(rank: u128) -> Self {
                match <$int>::from_rank(rank) {
                    <$int>::MAX => Self::NAN,
                    bits @ 0.. => Self::from_bits(bits.cast_unsigned()),
                    bits => Self::from_bits((bits ^ <$int>::MAX).cast_unsigned()),
                }
            }
        }
    )*};
}
floats!(f32 as i32, f64 as i64);

impl Ordinal for [u8; 16] {
    #[inline]
    fn rank(self) -> u128 {
        u128::from_be_bytes(self)
    }

    #[inline]
    fn from_rank(rank: u128) -> Self {
        rank.to_be_bytes()
    }
}

impl Ordinal for Interval {
    #[inline]
    fn rank(self) -> u128 {
        self.length_micros().rank()
    }

    fn from_rank(rank: u128) -> Self {
        Self::from_length(i128::from_rank(rank))
    }
}
