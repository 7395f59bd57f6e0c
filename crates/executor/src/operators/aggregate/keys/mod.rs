//! Numbers distinct keys in the order that they are met, under SQL's equality.
//!
//! Every key is indexed by one word. While all keys are small, the word is the key itself. From the first that
//! is not, the word is a hash, and matches are checked a column at a time. A key whose word belongs to another
//! moves on to the next word. While small keys only ascend, as in a table loaded in order, no index is kept.

mod equality;
mod index;
mod packing;

use std::sync::Arc;

use stampede_types::{Type, hash_column};
use stampede_vector::{Batch, Vector};

pub(super) use self::index::ABSENT;
use self::index::WordIndex;
use self::packing::Packing;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum NewKeys {
    Add,
    /// Their group is [`ABSENT`].
    Refuse,
}

pub(super) struct KeyTable {
    types: Arc<[Type]>,
    /// Each group's key, as it was first met.
    keys: Batch,
    index: WordIndex,
    packing: Option<Packing>,
    /// The last word, as long as they have only ascended. The index is empty until then.
    highest_word: Option<u64>,
}

/// What a search found. It is kept between batches for its memory.
#[derive(Default)]
pub(super) struct Found {
    /// Each row's group.
    pub groups: Vec<u32>,
    /// The row that started each new group.
    pub first_rows: Vec<u32>,
    words: Vec<u64>,
    missed: Vec<u32>,
}

impl KeyTable {
    /// With no columns there is one group from the start.
    pub fn new(types: &Arc<[Type]>) -> Self {
        let mut keys = Batch::new(types.iter().map(|ty| Vector::new(ty.layout())), 0);
        keys.rows = usize::from(types.is_empty());
        let packing = Packing::of(types);
        Self { types: types.clone(), keys, index: WordIndex::default(), packing, highest_word: Some(0) }
    }

    pub fn keys(&self) -> &Batch {
        &self.keys
    }

    pub fn reserve(&mut self, groups: usize) {
        self.index.reserve(groups);
    }

    /// Takes the keys out, and leaves the table empty.
    pub fn take_keys(&mut self) -> Batch {
        self.index.clear();
        self.highest_word = Some(0);
        std::mem::replace(&mut self.keys, Self::new(&self.types).keys)
    }

    pub fn memory_bytes(&self) -> usize {
        self.keys.memory_bytes() + self.index.memory_bytes()
    }

    pub fn search(&mut self, keys: &Batch, new_keys: NewKeys, found: &mut Found) {
        found.first_rows.clear();
        found.words.clear();
        found.words.resize(keys.rows, 0);
        if self.types.is_empty() {
            return found.groups = vec![0; keys.rows];
        } else if let Some(packing) = &self.packing {
            if packing.pack(keys, &mut found.words) {
                return self.search_packed(keys, new_keys, found);
            }
            found.words.fill(0);
            self.index_by_hash();
        }
        mix_hashes(&self.types, keys, &mut found.words);
        self.search_hashes(keys, new_keys, found);
    }

    fn search_packed(&mut self, keys: &Batch, new_keys: NewKeys, found: &mut Found) {
        match self.highest_word {
            Some(highest)
                if new_keys == NewKeys::Add
                    && found.words.first() >= Some(&highest)
                    && found.words.is_sorted() =>
            {
                return self.number_runs(keys, highest, found);
            }
            Some(_) => self.index_by_word(),
            None => {}
        }
        self.search_words(keys, new_keys, found);
    }

    /// The words ascend from `last_word` on, so each change starts a group.
    fn number_runs(&mut self, keys: &Batch, mut last_word: u64, found: &mut Found) {
        let Found { groups, first_rows, words, .. } = found;
        groups.resize(words.len(), 0);
        first_rows.resize(words.len(), 0);
        let (known, mut added) = (self.keys.rows, 0);
        for (row, (&word, group)) in words.iter().zip(groups).enumerate() {
            first_rows[added] = row as u32;
            added += usize::from((word != last_word) | (known + added == 0));
            (*group, last_word) = ((known + added - 1) as u32, word);
        }
        first_rows.truncate(added);
        self.highest_word = Some(last_word);
        self.store(keys, first_rows);
    }

    #[cold]
    fn index_by_word(&mut self) {
        self.highest_word = None;
        let mut words = vec![0; self.keys.rows];
        let is_packed = self.packing.as_ref().is_some_and(|packing| packing.pack(&self.keys, &mut words));
        debug_assert!(is_packed, "each of these keys has been packed before");
        self.index.reserve(words.len());
        (0..).zip(words).for_each(|(group, word)| _ = self.index.find_or_insert(word, group));
    }

    fn search_words(&mut self, keys: &Batch, new_keys: NewKeys, found: &mut Found) {
        let Found { groups, first_rows, words, missed } = found;
        self.index.find_at_once(words, groups, missed);
        for &row in &*missed {
            let next_group = (self.keys.rows + first_rows.len()) as u32;
            let offered = if new_keys == NewKeys::Add { next_group } else { ABSENT };
            groups[row as usize] = self.index.find_or_insert(words[row as usize], offered);
            if groups[row as usize] == next_group {
                first_rows.push(row);
            }
        }
        self.store(keys, first_rows);
    }

    fn store(&mut self, keys: &Batch, first_rows: &[u32]) {
        if !first_rows.is_empty() {
            for (stored, column) in self.keys.columns.iter_mut().zip(&keys.columns) {
                Arc::make_mut(stored).extend_from_rows(column, first_rows);
            }
            self.keys.rows += first_rows.len();
        }
    }

    fn search_hashes(&mut self, keys: &Batch, new_keys: NewKeys, found: &mut Found) {
        let mut collided = self.search_and_check(keys, new_keys, found);
        while !collided.is_empty() {
            collided.iter().for_each(|&row| found.words[row as usize] = next_word(found.words[row as usize]));
            let words = collided.iter().map(|&row| found.words[row as usize]).collect();
            let mut retry = Found { words, ..Found::default() };
            let again = self.search_and_check(&keys.take(&collided), new_keys, &mut retry);
            collided.iter().zip(retry.groups).for_each(|(&row, group)| found.groups[row as usize] = group);
            found.first_rows.extend(retry.first_rows.iter().map(|&row| collided[row as usize]));
            collided = again.iter().map(|&row| collided[row as usize]).collect();
        }
    }

    /// Returns the rows whose word belongs to another key.
    fn search_and_check(&mut self, keys: &Batch, new_keys: NewKeys, found: &mut Found) -> Vec<u32> {
        self.search_words(keys, new_keys, found);
        let mut collided = Vec::new();
        for (&ty, (column, stored)) in self.types.iter().zip(keys.columns.iter().zip(&self.keys.columns)) {
            equality::find_differences(ty, column, stored, &found.groups, &mut collided);
        }
        collided.sort_unstable();
        collided.dedup();
        collided
    }

    #[cold]
    fn index_by_hash(&mut self) {
        self.packing = None;
        self.index.clear();
        self.index.reserve(self.keys.rows);
        for (group, mut word) in (0..).zip(hashes(&self.types, &self.keys)) {
            while self.index.find_or_insert(word, group) != group {
                word = next_word(word);
            }
        }
    }
}

/// The hash of each row's key, which is its leading columns.
pub(super) fn hashes(types: &[Type], rows: &Batch) -> Vec<u64> {
    let mut hashes = vec![0; rows.rows];
    mix_hashes(types, rows, &mut hashes);
    hashes
}

fn mix_hashes(types: &[Type], rows: &Batch, hashes: &mut [u64]) {
    types.iter().zip(&rows.columns).for_each(|(&ty, column)| hash_column(ty, column, hashes));
}

fn next_word(word: u64) -> u64 {
    word.wrapping_add(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_with_one_hash_stay_apart() {
        let mut table = KeyTable::new(&Arc::from([Type::FLOAT8]));
        let keys = Batch::new([Vector::from_vec(vec![1.0, 0.0, 1.0, 3.0, -0.0, 3.0])], 6);
        for first_rows in [vec![0, 1, 3], Vec::new()] {
            let mut found = Found { words: vec![7; 6], ..Found::default() };
            table.search_hashes(&keys, NewKeys::Add, &mut found);
            assert_eq!((found.groups, found.first_rows), (vec![0, 1, 0, 2, 1, 2], first_rows));
        }
    }
}
