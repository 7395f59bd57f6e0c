//! The pseudo-types that stand for whatever type a call gives a function.

use crate::Type;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Polymorphic {
    Element,
    Array,
    NonArray,
    Enum,
    Compatible,
    CompatibleArray,
    CompatibleNonArray,
}

const ALL: [(Polymorphic, &str, u32); 7] = [
    (Polymorphic::Element, "anyelement", 2283),
    (Polymorphic::Array, "anyarray", 2277),
    (Polymorphic::NonArray, "anynonarray", 2776),
    (Polymorphic::Enum, "anyenum", 3500),
    (Polymorphic::Compatible, "anycompatible", 5077),
    (Polymorphic::CompatibleArray, "anycompatiblearray", 5078),
    (Polymorphic::CompatibleNonArray, "anycompatiblenonarray", 5079),
];

impl Polymorphic {
    pub fn all() -> impl Iterator<Item = Self> {
        ALL.iter().map(|entry| entry.0)
    }

    pub const fn name(self) -> &'static str {
        ALL[self as usize].1
    }

    pub const fn to_type(self) -> Type {
        match self {
            Self::Enum => Type::ENUM,
            _ => Type::of_polymorphic(ALL[self as usize].2),
        }
    }

    /// Whether its arguments are cast to a common type. Those of the other family must agree as they are.
    pub const fn is_compatible(self) -> bool {
        matches!(self, Self::Compatible | Self::CompatibleArray | Self::CompatibleNonArray)
    }
}

impl Type {
    pub fn polymorphic(self) -> Option<Polymorphic> {
        Polymorphic::all().find(|polymorphic| polymorphic.to_type() == self)
    }
}
