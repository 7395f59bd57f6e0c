//! A cache of bounded size, keyed by a statement's text.

use foldhash::HashMap;

const MAX_ENTRIES: usize = 128;

/// A longer statement is mostly data, and its plan would be large.
const MAX_TEXT_BYTES: usize = 8 << 10;

/// When it is full, it keeps the half that was used last.
pub(crate) struct Recent<V> {
    entries: HashMap<Box<[u8]>, (V, u64)>,
    uses: u64,
}

impl<V> Default for Recent<V> {
    fn default() -> Self {
        Self { entries: HashMap::default(), uses: 0 }
    }
}

/// Whether a statement is short enough to be cached.
pub(super) fn admits(text: &[u8]) -> bool {
    text.len() <= MAX_TEXT_BYTES
}

impl<V> Recent<V> {
    pub fn get(&mut self, key: &[u8]) -> Option<&V> {
        let (value, last_use) = self.entries.get_mut(key)?;
        self.uses += 1;
        *last_use = self.uses;
        Some(value)
    }

    pub fn insert(&mut self, key: &[u8], value: V) {
        if !admits(key) {
            return;
        }
        if self.entries.len() == MAX_ENTRIES {
            let mut uses: Vec<u64> = self.entries.values().map(|&(_, last_use)| last_use).collect();
            let median = *uses.select_nth_unstable(MAX_ENTRIES / 2).1;
            self.entries.retain(|_, (_, last_use)| *last_use >= median);
        }
        self.uses += 1;
        self.entries.insert(key.into(), (value, self.uses));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_in_use_outlasts_any_number_of_others() {
        let mut cache = Recent::default();
        cache.insert(b"hot", 0);
        for number in 1..1000 {
            cache.insert(number.to_string().as_bytes(), number);
            assert_eq!(cache.get(b"hot"), Some(&0));
            assert!(cache.entries.len() <= MAX_ENTRIES);
        }
    }
}
