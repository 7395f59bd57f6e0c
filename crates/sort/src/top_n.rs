//! Keeps only what may be among the first N records.
//!
//! Each lane gathers the records that are below the bound. Whenever it has twice N, it sorts them, keeps N and
//! offers the last as the new bound. That is linear whatever order the input is in, and soon most records cost
//! one comparison of words.

use parking_lot::RwLock;

use crate::chunk::{Chunk, Record};
use crate::in_memory::RangeSorter;
use crate::key;
use crate::record::Input;
use crate::tie::TieForm;

pub struct TopN {
    limit: usize,
    /// A key and a tie. At least `limit` of the records pushed so far are no greater.
    bound: RwLock<Option<(Vec<u8>, Option<i64>)>>,
}

/// One lane's records that were below the bound when they came.
#[derive(Default)]
pub struct Candidates {
    pub chunk: Chunk,
    sorter: RangeSorter,
}

impl Candidates {
    pub fn memory_bytes(&self) -> usize {
        self.chunk.memory_bytes() + self.sorter.memory_bytes()
    }

    /// The most that they take while they are being cut down.
    pub fn working_bytes(&self) -> usize {
        3 * self.chunk.size_bytes() + 2 * self.chunk.len() * RangeSorter::ENTRY_BYTES
    }
}

impl TopN {
    pub fn new(limit: u64) -> Self {
        Self { limit: usize::try_from(limit).unwrap_or(usize::MAX).max(1), bound: RwLock::default() }
    }

    pub fn bound(&self) -> Option<Vec<u8>> {
        self.bound.read().as_ref().map(|(key, _)| key.clone())
    }

    pub fn admit(&self, input: &Input, candidates: &mut Candidates) {
        let bound = self.bound.read();
        let first_word = bound.as_ref().map_or(u64::MAX, |(key, _)| key::word(key, 0));
        for (row, key) in input.keys.iter().enumerate().filter(|(_, key)| key::word(key, 0) <= first_word) {
            let tie = input.ties.get(row);
            let is_below =
                |bound: &(Vec<u8>, _)| key::compare(key, &bound.0, 0).then(tie.cmp(&bound.1)).is_lt();
            if bound.as_ref().is_none_or(is_below) {
                candidates.chunk.push(Record { key, tie, payload: input.payload(row) });
            }
        }
        drop(bound);
        if candidates.chunk.len() / 2 >= self.limit {
            self.cut_down(candidates, input.tie_form);
        }
    }

    /// Keeps no more than the first N candidates.
    pub fn cut_down(&self, Candidates { chunk, sorter }: &mut Candidates, tie_form: TieForm) {
        if chunk.len() <= self.limit {
            return;
        }
        sorter.sort_input(&chunk.as_input(tie_form));
        chunk.clear();
        sorter.gather(0..self.limit, tie_form, chunk);
        let Record { key, tie, .. } = chunk.get(self.limit - 1);
        let mut bound = self.bound.write();
        if bound.as_ref().is_none_or(|bound| (key, tie) < (&bound.0, bound.1)) {
            *bound = Some((key.to_vec(), tie));
        }
    }
}
