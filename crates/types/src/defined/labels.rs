//! The labels of an enum, and the values that stand for them.
//!
//! A value is a short string of bytes from 1 to 255 that sorts in the enum's order, and never changes. None
//! ends in a 1, so there is room for another before each of them.

use serde::{Deserialize, Serialize};

const LOWEST: u8 = 1;
const MIDDLE: u8 = 128;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Labels {
    /// Each value and its label, in order.
    entries: Vec<(Vec<u8>, String)>,
}

impl Labels {
    pub fn new(labels: Vec<String>) -> Self {
        const DIGITS: usize = 250;
        let width = labels.len().max(1).ilog(DIGITS) + 1;
        let value = |position: usize| {
            (0..width).rev().map(|place| LOWEST + 1 + (position / DIGITS.pow(place) % DIGITS) as u8).collect()
        };
        Self { entries: labels.into_iter().enumerate().map(|(at, label)| (value(at), label)).collect() }
    }

    /// Each value and its label, in order.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (&[u8], &str)> + ExactSizeIterator {
        self.entries.iter().map(|(value, label)| (&**value, &**label))
    }

    pub fn position(&self, label: &str) -> Option<usize> {
        self.entries.iter().position(|entry| entry.1 == label)
    }

    pub fn label_of(&self, value: &[u8]) -> Option<&str> {
        let position = self.entries.binary_search_by(|entry| entry.0.as_slice().cmp(value)).ok()?;
        Some(&self.entries[position].1)
    }

    pub fn insert(&mut self, position: usize, label: String) {
        let value_at = |position: usize| self.entries.get(position).map(|entry| &*entry.0);
        let value =
            between(position.checked_sub(1).and_then(value_at).unwrap_or_default(), value_at(position));
        self.entries.insert(position, (value, label));
    }

    pub fn rename(&mut self, position: usize, label: String) {
        self.entries[position].1 = label;
    }
}

/// A value above `low`, and below `high` if there is one.
fn between(low: &[u8], mut high: Option<&[u8]>) -> Vec<u8> {
    let mut value = Vec::new();
    loop {
        let floor = low.get(value.len()).copied();
        let (digit, ceiling) =
            (floor.unwrap_or(LOWEST), high.and_then(|high| high.get(value.len()).copied()));
        let last = match ceiling {
            Some(ceiling) if ceiling - digit > 1 => digit.midpoint(ceiling),
            None if floor.is_none() => MIDDLE,
            None if digit < u8::MAX => digit + 1,
            _ => {
                high = high.filter(|_| ceiling == Some(digit));
                value.push(digit);
                continue;
            }
        };
        value.push(last);
        return value;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_keep_the_order_of_labels_wherever_they_are_added() {
        let mut rng = fastrand::Rng::with_seed(1);
        for count in [0, 3, 249, 250, 600] {
            let mut labels = Labels::new(vec![String::new(); count]);
            for len in count..count + 600 {
                labels.insert([0, len.min(1), len, rng.usize(..=len)][rng.usize(..4)], String::new());
            }
            assert!(labels.entries.is_sorted_by(|a, b| a.0 < b.0));
            assert!(labels.iter().all(|(value, _)| !value.contains(&0)));
        }
    }
}
