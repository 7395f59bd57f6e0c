//! Ranges of keys. Every kind of bound becomes a plain place, so that searches need only one comparison.

use std::ops::Bound;

use crate::entry::Place;

/// The entries from `low` up to, but not including, `high`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Range {
    pub(crate) low: Place,
    pub(crate) high: Option<Place>,
}

impl Range {
    /// A bound is a key or a prefix of keys. It includes or excludes every key that starts with it.
    pub fn new(low: Bound<&[u8]>, high: Bound<&[u8]>) -> Self {
        let low = match low {
            Bound::Unbounded => Some(Place::new()),
            Bound::Included(prefix) => Some(Place::from_slice(prefix)),
            Bound::Excluded(prefix) => after(prefix),
        };
        let high = match high {
            Bound::Unbounded => None,
            Bound::Included(prefix) => after(prefix),
            Bound::Excluded(prefix) => Some(Place::from_slice(prefix)),
        };
        match low {
            Some(low) => Self { low, high },
            None => Self { low: Place::new(), high: Some(Place::new()) },
        }
    }

    pub fn all() -> Self {
        Self { low: Place::new(), high: None }
    }

    /// The keys that start with `prefix`.
    pub fn prefix(prefix: &[u8]) -> Self {
        Self { low: Place::from_slice(prefix), high: after(prefix) }
    }

    pub fn is_empty(&self) -> bool {
        self.high.as_ref().is_some_and(|high| *high <= self.low)
    }

    pub(crate) fn clear(&mut self) {
        self.high = Some(Place::new());
    }
}

/// The first place past all that start with `prefix`, if there is one.
pub(crate) fn after(prefix: &[u8]) -> Option<Place> {
    let last = prefix.iter().rposition(|&byte| byte != u8::MAX)?;
    let mut place = Place::from_slice(&prefix[..=last]);
    place[last] += 1;
    Some(place)
}
