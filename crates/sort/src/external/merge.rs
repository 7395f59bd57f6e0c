//! Merges runs with a tree of losers, on offset-value codes.
//!
//! Each entrant's code says how its key differs from the key that last beat it: after how many words, and
//! with which word. Along the path of the last winner all codes refer to that winner, so comparing two codes
//! as integers compares their keys, and the loser's code stays true. Keys are read only when codes are equal.
//!
//! The end of the range is an entrant too. When it wins, the range is over.

use std::hint::select_unpredictable;

use stampede_base::Result;
use stampede_vector::copy_short;

use super::fences::Cut;
use super::files::{Files, Position, Run};
use super::run_reader::RunReader;
use crate::key::{self, WORD_BYTES};
use crate::record::Stored;

/// The most that is read from a run at once.
const MAX_BUFFER_BYTES: usize = 64 << 10;
/// What a merge takes for each run, besides its buffer.
pub const RUN_OVERHEAD_BYTES: usize = size_of::<RunReader>() + 2 * size_of::<Entrant>();

/// From the top: how far the shared words fall short of a maximum (32 bits), the next word (64), and the leaf
/// (32). It is never negative.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Entrant(i128);

impl Entrant {
    const ENDED: Self = Self(i128::MAX);
    /// More than any key has.
    const MAX_WORDS: usize = 1 << 30;

    #[inline(always)]
    fn new(leaf: usize, shared_words: usize, word: u64) -> Self {
        Self(((Self::MAX_WORDS - shared_words) as i128) << 96 | i128::from(word) << 32 | leaf as i128)
    }

    /// For `key`, which follows `base`.
    fn after(leaf: usize, base: &[u8], key: &[u8]) -> Self {
        let found = key::difference(base, key, 0);
        Self::new(leaf, found.depth / WORD_BYTES, found.right)
    }

    #[inline(always)]
    fn leaf(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline(always)]
    fn shared_words(self) -> usize {
        Self::MAX_WORDS - (self.0 >> 96) as usize
    }
}

pub struct Merge {
    leaves: Leaves,
    /// The loser at each inner node. Node `n` has children `2n` and `2n + 1`, and the leaves follow the last.
    losers: Vec<Entrant>,
    winner: Entrant,
    /// Whether the winner has been returned, so that its run must move on.
    is_taken: bool,
    /// Starts with the last key returned, which is `key_bytes` long.
    key: Vec<u8>,
    key_bytes: usize,
}

/// A leaf for each run, then one for the end of the range.
struct Leaves {
    readers: Vec<RunReader>,
    end_key: Vec<u8>,
    end_block: Position,
}

impl Merge {
    pub fn new(runs: &[Run], memory_bytes: usize) -> Self {
        let buffer_bytes = (memory_bytes / runs.len().max(1)).saturating_sub(RUN_OVERHEAD_BYTES);
        let reader = |run: &Run| RunReader::new(run.clone(), buffer_bytes.min(MAX_BUFFER_BYTES));
        Self {
            leaves: Leaves { readers: runs.iter().map(reader).collect(), end_key: Vec::new(), end_block: 0 },
            losers: vec![Entrant::ENDED; runs.len() + 1],
            winner: Entrant::ENDED,
            is_taken: false,
            key: Vec::new(),
            key_bytes: 0,
        }
    }

    pub fn memory_bytes(&self) -> usize {
        self.leaves.readers.iter().map(RunReader::memory_bytes).sum::<usize>() + size_of_val(&*self.losers)
    }

    /// Goes to the records from `start` up to `end`. `bracket` gives the blocks among which a run, by its
    /// number, reaches `start`.
    pub fn open(
        &mut self,
        files: &Files,
        start: Option<Cut>,
        end: Option<Cut>,
        bracket: impl Fn(usize, &Run, Cut) -> Run,
    ) -> Result<()> {
        (self.winner, self.is_taken) = (Entrant::ENDED, false);
        let base = start.map_or(&[][..], |start| start.key);
        base.clone_into(&mut self.key);
        self.key_bytes = base.len();
        let mut entrants = Vec::with_capacity(self.losers.len());
        for (leaf, reader) in self.leaves.readers.iter_mut().enumerate() {
            let shared_words = match start {
                Some(start) => reader.seek(files, bracket(leaf, reader.run(), start), start)?,
                None => reader.enter_block(files, reader.run().start).map(|_| Some(0))?,
            };
            let entrant = |words| Entrant::new(leaf, words, key::word(reader.key_after(words), 0));
            entrants.push(shared_words.map_or(Entrant::ENDED, entrant));
        }
        entrants.push(end.map_or(Entrant::ENDED, |end| {
            end.key.clone_into(&mut self.leaves.end_key);
            self.leaves.end_block = end.block;
            Entrant::after(self.leaves.readers.len(), base, end.key)
        }));
        self.winner = self.play_subtree(1, &entrants);
        Ok(())
    }

    /// The next record, and how many words its key shares with the one before.
    #[inline(always)]
    pub fn next(&mut self, files: &Files) -> Result<Option<(usize, Stored<'_>)>> {
        if self.is_taken {
            self.replace_winner(files)?;
        }
        let reader = self.leaves.readers.get(self.winner.leaf());
        self.is_taken = reader.is_some();
        let Some(reader) = reader else { return Ok(None) };

        // What the head leaves out, it shares with every key since its run's last, and so with the latest.
        let (suffix, start) = (reader.suffix(), reader.shared_words() * WORD_BYTES);
        if !suffix.is_empty() {
            self.key_bytes = start + suffix.len();
            if self.key.len() < self.key_bytes {
                self.key.resize(self.key_bytes, 0);
            }
            copy_short(&mut self.key[start..self.key_bytes], suffix);
        }
        let record = Stored { key: &self.key[..self.key_bytes], payload: reader.payload() };
        Ok(Some((self.winner.shared_words(), record)))
    }

    #[inline(always)]
    fn replace_winner(&mut self, files: &Files) -> Result<()> {
        let leaf = self.winner.leaf();
        let reader = &mut self.leaves.readers[leaf];
        let mut rising = if reader.step() {
            Entrant::new(leaf, reader.shared_words(), key::word(reader.suffix(), 0))
        } else if reader.next_block(files)? {
            Entrant::after(leaf, &self.key[..self.key_bytes], reader.suffix())
        } else {
            Entrant::ENDED
        };
        let losers = &mut self.losers[..];
        let mut node = (losers.len() + leaf) / 2;
        while node > 0 {
            (rising, losers[node]) = self.leaves.play(rising, losers[node]);
            node /= 2;
        }
        self.winner = rising;
        Ok(())
    }

    fn play_subtree(&mut self, node: usize, entrants: &[Entrant]) -> Entrant {
        if let Some(leaf) = node.checked_sub(entrants.len()) {
            return entrants[leaf];
        }
        let (left, right) =
            (self.play_subtree(2 * node, entrants), self.play_subtree(2 * node + 1, entrants));
        let winner;
        (winner, self.losers[node]) = self.leaves.play(left, right);
        winner
    }
}

impl Leaves {
    /// Returns the winner and the loser.
    #[inline(always)]
    fn play(&self, a: Entrant, b: Entrant) -> (Entrant, Entrant) {
        if (a.0 ^ b.0) >> 32 == 0 {
            return self.play_by_keys(a, b);
        }
        // Arithmetic, because a selection of 128 bits is compiled to a branch that cannot be predicted.
        let excess = a.0.wrapping_sub(b.0);
        let shortfall = excess & excess >> 127;
        (Entrant(b.0.wrapping_add(shortfall)), Entrant(a.0.wrapping_sub(shortfall)))
    }

    #[cold]
    fn play_by_keys(&self, a: Entrant, b: Entrant) -> (Entrant, Entrant) {
        if a == Entrant::ENDED {
            return (a, b);
        }
        let words = a.shared_words();
        let ((a_rest, a_rank), (b_rest, b_rank)) = (self.rest(a.leaf(), words), self.rest(b.leaf(), words));
        let found = key::difference(a_rest, b_rest, if a_rest.is_empty() { 0 } else { WORD_BYTES });
        let (winner, loser) =
            select_unpredictable((found.left, a_rank) < (found.right, b_rank), (a, b), (b, a));
        (winner, Entrant::new(loser.leaf(), words + found.depth / WORD_BYTES, found.left.max(found.right)))
    }

    /// A leaf's key after `words`, and its rank among equal keys. The end comes just before its own block.
    #[inline(always)]
    fn rest(&self, leaf: usize, words: usize) -> (&[u8], Position) {
        match self.readers.get(leaf) {
            Some(reader) => (reader.key_after(words), 2 * reader.block() + 1),
            None => (self.end_key.get(words * WORD_BYTES..).unwrap_or_default(), 2 * self.end_block),
        }
    }
}
