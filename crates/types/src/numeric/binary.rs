//! `numeric` on the wire: a count, a weight, a sign and a scale, then digits in base 10,000.

use dashu_int::UBig;
use smallvec::SmallVec;
use stampede_base::sqlstate::INVALID_BINARY_REPRESENTATION;
use stampede_base::{Error, Result};

use super::{Class, Exact, MAX_SCALE, Numeric};
use crate::reader::Reader;

const POSITIVE: u16 = 0;
const NEGATIVE: u16 = 0x4000;
const NAN: u16 = 0xC000;
const INFINITY: u16 = 0xD000;
const NEG_INFINITY: u16 = 0xF000;
const BASE: u16 = 10_000;

/// What PostgreSQL puts in the scale field of an infinity.
const INFINITY_SCALE: u16 = 32;

impl Numeric {
    pub(crate) fn send(&self, out: &mut Vec<u8>) {
        let mut groups = SmallVec::<[u16; 12]>::new();
        let (weight, sign, scale) = match &self.0 {
            Class::NaN => (0, NAN, 0),
            Class::Infinity => (0, INFINITY, INFINITY_SCALE),
            Class::NegInfinity => (0, NEG_INFINITY, INFINITY_SCALE),
            Class::Finite(value) => {
                let mut rest = value.rounded((value.scale + 3) / 4 * 4).magnitude();
                while !rest.is_zero() {
                    let group = &rest % BASE;
                    rest /= BASE;
                    if group != 0 || !groups.is_empty() {
                        groups.push(group);
                    }
                }
                let sign = if value.is_negative() { NEGATIVE } else { POSITIVE };
                (value.weight() as u16, sign, value.scale as u16)
            }
        };
        let words = [groups.len() as u16, weight, sign, scale].into_iter().chain(groups.into_iter().rev());
        out.extend(words.flat_map(u16::to_be_bytes));
    }

    pub(crate) fn receive(input: &mut Reader) -> Result<Self> {
        let invalid = |what| {
            Error::new(INVALID_BINARY_REPRESENTATION, format!("invalid {what} in external \"numeric\" value"))
        };
        let mut word = || input.array().map(u16::from_be_bytes);
        let (count, weight, sign, scale) = (word()?, word()? as i16, word()?, i32::from(word()?));
        if scale > MAX_SCALE {
            return Err(invalid("scale"));
        }
        let mut magnitude = UBig::ZERO;
        for _ in 0..count {
            magnitude = magnitude * BASE
                + Some(word()?).filter(|&group| group < BASE).ok_or_else(|| invalid("digit"))?;
        }
        let value = Exact::new(magnitude, 4 * (i32::from(count) - 1 - i32::from(weight))).truncated(scale);
        match sign {
            POSITIVE => Self::checked(value),
            NEGATIVE => Self::checked(value.neg()),
            NAN => Ok(Self::NAN),
            INFINITY | NEG_INFINITY => Ok(Self::infinity(sign == NEG_INFINITY)),
            _ => Err(invalid("sign")),
        }
    }
}
