//! One value on its own: a constant, a parameter or a bound.

use bytemuck::Pod;
use smallvec::SmallVec;

use crate::{Layout, Vector};

/// The bytes that a vector would hold for the value, or NULL. Equality compares bytes, unlike SQL's.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Datum(Option<SmallVec<[u8; 16]>>);

impl Datum {
    pub const NULL: Self = Self(None);

    #[inline]
    pub fn from_fixed<T: Pod>(value: T) -> Self {
        Self::from_bytes(bytemuck::bytes_of(&value))
    }

    #[inline]
    pub fn from_bool(value: bool) -> Self {
        Self::from_fixed(u8::from(value))
    }

    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(Some(SmallVec::from_slice(bytes)))
    }

    #[inline]
    pub fn is_null(&self) -> bool {
        self.0.is_none()
    }

    #[inline]
    pub fn bytes(&self) -> Option<&[u8]> {
        self.0.as_deref()
    }

    #[inline]
    pub fn fixed<T: Pod>(&self) -> Option<T> {
        self.bytes().map(bytemuck::pod_read_unaligned)
    }

    /// A vector of one row.
    pub fn to_vector(&self, layout: Layout) -> Vector {
        Vector::repeat(layout, self.bytes(), 1)
    }
}

impl From<Option<&[u8]>> for Datum {
    #[inline]
    fn from(value: Option<&[u8]>) -> Self {
        value.map_or(Self::NULL, Self::from_bytes)
    }
}
