//! Which enum, row type or domain a [`Type`] is, and the numbers that stand for it.

use serde::{Deserialize, Serialize};
use stampede_base::Oid;

use crate::{Kind, Type};

/// The bits of an object's id. Those above them are flags.
const ID_MASK: u32 = (1 << 29) - 1;

/// Added to a defined type's id, it gives the id of the type's array.
const ARRAY: u32 = 1 << 29;

/// What the id in a member's tag names.
const COMPOSITE: u32 = 1 << 30;
const ENUM: u32 = 2 << 30;
const SHAPE: u32 = 3 << 30;

/// The domain's own values are arrays. With [`ARRAY`], the type is an array of those.
const OVER_ARRAY: u32 = 1 << 30;

/// Zero for a built-in type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Identity {
    /// The enum, the composite type or relation, or the shape of an anonymous row, as in a tag.
    defined: u32,
    /// The outermost domain.
    domain: u32,
}

impl Identity {
    pub(crate) const BUILT_IN: Self = Self { defined: 0, domain: 0 };

    pub fn is_built_in(&self) -> bool {
        *self == Self::BUILT_IN
    }
}

impl Type {
    /// No object that can be a type has a higher id.
    pub const MAX_DEFINED_OID: Oid = Oid(ID_MASK);

    pub const fn of_enum(oid: Oid) -> Self {
        Self::ENUM.identified(ENUM | oid.0, 0)
    }

    /// A composite type, or the row type of a table or view, which has the relation's own id.
    pub const fn of_composite(oid: Oid) -> Self {
        Self::RECORD.identified(COMPOSITE | oid.0, 0)
    }

    /// A domain has its base type's kind and modifier, so whatever only moves values can overlook it.
    pub const fn of_domain(oid: Oid, base: Self) -> Self {
        base.identified(base.identity.defined, if base.is_array { OVER_ARRAY | oid.0 } else { oid.0 })
    }

    pub(super) const fn of_shape(number: u32) -> Self {
        Self::RECORD.identified(SHAPE | number, 0)
    }

    /// One of the pseudo-types that a function's parameter may have, by its id in `pg_type`.
    pub(crate) const fn of_polymorphic(oid: u32) -> Self {
        Self::ANY_ELEMENT.identified(if oid == Self::ANY_ELEMENT.oid().0 { 0 } else { oid }, 0)
    }

    pub const fn array(self) -> Self {
        let Identity { defined, domain } = self.identity;
        let domain = if domain & OVER_ARRAY == 0 { domain } else { domain | ARRAY };
        Self { is_array: true, ..self.identified(defined, domain) }
    }

    pub const fn element(self) -> Self {
        let Identity { defined, domain } = self.identity;
        match domain & !ID_MASK {
            0 => Self { is_array: false, ..self },
            OVER_ARRAY => Self { is_array: false, ..self.identified(defined, 0) },
            _ => self.identified(defined, domain & !ARRAY),
        }
    }

    /// An array of a domain is not itself one.
    pub const fn is_domain(self) -> bool {
        let domain = self.identity.domain;
        domain != 0 && if self.is_array { domain & !ID_MASK == OVER_ARRAY } else { true }
    }

    /// Whether SQL takes this for an array type, which a domain over one is not.
    pub const fn is_array_type(self) -> bool {
        self.is_array && !self.is_domain()
    }

    /// The type under all of a domain's layers. Any other type is its own base.
    pub const fn base(self) -> Self {
        if self.is_domain() { self.identified(self.identity.defined, 0) } else { self }
    }

    /// Like [`Type::base`], but an array of a domain also becomes the array of its base, if there is one.
    pub const fn without_domain(self) -> Self {
        if self.identity.domain & ARRAY == 0 { self.identified(self.identity.defined, 0) } else { self }
    }

    /// Whether its values are rows, of a named type or not.
    pub const fn is_record(self) -> bool {
        matches!(self.kind, Kind::Record) && !self.is_array
    }

    /// Whether it is, or is an array of, what PostgreSQL calls `record`.
    pub const fn is_anonymous_record(self) -> bool {
        matches!(self.kind, Kind::Record) && self.identity.defined & !ID_MASK != COMPOSITE
    }

    /// The catalog object that defines this type, or its elements' type.
    pub const fn defined_by(self) -> Option<Oid> {
        match self.identity {
            Identity { domain: domain @ 1.., .. } => Some(Oid(domain & ID_MASK)),
            Identity { defined: defined @ COMPOSITE..SHAPE, .. } => Some(Oid(defined & ID_MASK)),
            _ => None,
        }
    }

    pub(super) const fn shape(self) -> Option<u32> {
        if self.identity.defined >= SHAPE { Some(self.identity.defined & ID_MASK) } else { None }
    }

    pub const fn oid(self) -> Oid {
        match self.defined_by() {
            Some(oid) => Oid(if self.is_array_type() { oid.0 | ARRAY } else { oid.0 }),
            None if matches!(self.identity.defined, 1..COMPOSITE) => Oid(self.identity.defined),
            None => self.built_in_oid(),
        }
    }

    pub fn from_oid(oid: Oid) -> Option<Self> {
        Self::from_built_in_oid(oid).or_else(|| {
            let ty = super::lookup::definition_of(Oid(oid.0 & !ARRAY))?.ty;
            Some(if oid.0 & ARRAY == 0 { ty } else { ty.array() })
        })
    }

    /// What an array or a record stores to tell its members' type. Domains are left out.
    #[inline]
    pub(crate) const fn tag(self) -> u32 {
        match self.identity.defined {
            0 => self.built_in_oid().0,
            defined if self.is_array => defined | ARRAY,
            defined => defined,
        }
    }

    /// Like the tag, but the same for all types whose values compare with each other.
    pub(crate) const fn order_tag(self) -> u32 {
        if matches!(self.kind, Kind::Record) { self.built_in_oid().0 } else { self.tag() }
    }

    #[inline]
    pub(crate) fn from_tag(tag: u32) -> Option<Self> {
        let kind = match tag & SHAPE {
            0 => return Self::from_built_in_oid(Oid(tag)),
            ENUM => Kind::Enum,
            _ => Kind::Record,
        };
        Some(Self { is_array: tag & ARRAY != 0, ..Self::of(kind).identified(tag & !ARRAY, 0) })
    }

    /// Whether a member that was stored as `stored` can be read as a value of this type.
    pub fn is_stored_as(self, stored: Self) -> bool {
        self.order_tag() == stored.order_tag()
    }

    const fn identified(self, defined: u32, domain: u32) -> Self {
        Self { identity: Identity { defined, domain }, ..self }
    }
}
