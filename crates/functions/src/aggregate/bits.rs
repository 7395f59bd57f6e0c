//! `bit_and`, `bit_or` and `bit_xor` of bit strings.

use stampede_base::Result;
use stampede_vector::Vector;

use super::fold::{Fold, Targets};
use crate::declare::*;
use crate::kernel::Output;
use crate::text::bits::{and, or, xor};

pub(super) fn declare(registry: &mut Registry) {
    registry.aggregate(&["bit_and"], &[BIT], BIT, |_| Bitwise(and).start());
    registry.aggregate(&["bit_or"], &[BIT], BIT, |_| Bitwise(or).start());
    registry.aggregate(&["bit_xor"], &[BIT], BIT, |_| Bitwise(xor).start());
}

struct Bitwise(fn(&[u8], &[u8]) -> Result<Vec<u8>>);

impl Bitwise {
    fn add(&self, state: &mut Option<Vec<u8>>, bits: &[u8]) -> Result<()> {
        *state = Some(state.as_ref().map_or_else(|| Ok(bits.to_vec()), |so_far| self.0(so_far, bits))?);
        Ok(())
    }
}

impl Fold for Bitwise {
    type State = Option<Vec<u8>>;

    fn update(&self, targets: Targets<Self>, args: &[&Vector]) -> Result<()> {
        targets.each_value(args[0], |state, bits| self.add(state, bits))
    }

    fn merge(&self, state: &mut Self::State, later: &Self::State) -> Result<()> {
        later.iter().try_for_each(|bits| self.add(state, bits))
    }

    fn finish(&self, state: &Self::State, out: &mut Vector) -> Result<()> {
        state.as_deref().push(out)
    }

    fn heap_bytes(state: &Self::State) -> usize {
        state.as_ref().map_or(0, Vec::capacity)
    }
}
