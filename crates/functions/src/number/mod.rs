//! Arithmetic and mathematics.

mod bucket;
mod float;
mod integer;
mod money;
mod numeric;
mod random;
mod scaled;
mod special;
mod transcendental;

pub use random::Random;
pub(crate) use random::split_mix;
pub(crate) use scaled::Scaled;

pub(crate) use self::float::{Float, add as add_floats};
use crate::Parameter;
use crate::declare::Registry;

pub(crate) fn declare(registry: &mut Registry) {
    integer::declare(registry);
    float::declare(registry);
    money::declare(registry);
    special::declare(registry);
    transcendental::declare(registry);
    numeric::declare(registry);
    bucket::declare(registry);
    random::declare(registry);
}

/// The operand types of an operator whose result is `wide`: both of that type, or one of them narrower.
fn operand_pairs(wide: Parameter, narrower: &[Parameter]) -> impl Iterator<Item = (Parameter, Parameter)> {
    [(wide, wide)]
        .into_iter()
        .chain(narrower.iter().flat_map(move |&narrow| [(wide, narrow), (narrow, wide)]))
}
