//! Finds a key's range among the splitters.
//!
//! The splitters form a trie of words. A node steps over the bytes that its splitters share, and finds the
//! key's next word by a table and a short search without branches. Only a key whose word is also a
//! splitter's goes down to a child, so long prefixes and hot values cost one more node, not a slower search.

use std::cmp::Ordering;
use std::hint::select_unpredictable;
use std::ops::Range;

use stampede_vector::ByteRows;

use crate::key::{self, WORD_BYTES};

/// Fewer shared bytes than this are cheaper left in the word than compared on their own.
const MIN_SKIPPED_BYTES: usize = 3;
const SLOTS_PER_WORD: usize = 8;

/// Range `r` holds the keys from splitter `r - 1` up to splitter `r`.
#[derive(Default)]
pub struct Splitters {
    keys: ByteRows,
    /// The root is first.
    nodes: Vec<Node>,
}

#[derive(Default)]
struct Node {
    splitters: Range<usize>,
    /// What the splitters share past the depth at which the node is entered.
    skipped: Vec<u8>,
    /// Where `skipped` ends, and the word begins.
    depth: usize,
    /// The splitters' distinct words, padded for the search. Empty if the splitters are all one key.
    words: Vec<u64>,
    /// For each word the first splitter that has it, and then the end of `splitters`.
    starts: Vec<u16>,
    /// The node of the first word. Those of the others follow it.
    first_child: usize,
    /// For each value of `(word - words[0]) >> shift`, how many words have a lower one.
    slots: Vec<u16>,
    shift: u32,
    /// A power of two that is more than half of the words in any slot.
    first_step: usize,
}

impl Splitters {
    /// The most ranges that there may be.
    pub const MAX_RANGES: usize = 1 << 14;

    /// `keys` are ascending, and may repeat.
    pub fn new(keys: ByteRows) -> Self {
        let mut entrances = Vec::from_iter((!keys.is_empty()).then_some((0..keys.len(), 0)));
        let mut nodes = Vec::new();
        while let Some((splitters, depth)) = entrances.get(nodes.len()).cloned() {
            let node = Node::new(&keys, splitters, depth, entrances.len());
            let children = node.starts.windows(2).map(|pair| usize::from(pair[0])..usize::from(pair[1]));
            entrances.extend(children.map(|splitters| (splitters, node.depth + WORD_BYTES)));
            nodes.push(node);
        }
        Self { keys, nodes }
    }

    pub fn ranges(&self) -> usize {
        self.keys.len() + 1
    }

    /// How many leading bytes all keys of a range are known to share.
    pub fn shared_bytes(&self, range: usize) -> usize {
        if range == 0 || range == self.keys.len() {
            return 0;
        }
        key::shared_bytes(self.keys.get(range - 1), self.keys.get(range), 0)
    }

    /// Finds the range of each of `keys`. There must be a splitter.
    #[inline(always)]
    pub fn classify<'a>(&self, keys: impl Iterator<Item = &'a [u8]>, ranges: &mut [u16]) {
        let root = &self.nodes[0];
        for (row, (range, key)) in ranges.iter_mut().zip(keys).enumerate() {
            let mut step = root.route(key, row);
            *range = loop {
                match step {
                    Route::Range(range) => break range as u16,
                    Route::Child(node) => step = self.nodes[node].route(key, row),
                }
            };
        }
    }
}

enum Route {
    Range(usize),
    Child(usize),
}

impl Node {
    fn new(keys: &ByteRows, splitters: Range<usize>, entered_depth: usize, first_child: usize) -> Self {
        let (first, last) = (keys.get(splitters.start), keys.get(splitters.end - 1));
        let entered_depth = entered_depth.min(first.len());
        let shared_bytes = key::shared_bytes(first, last, entered_depth);
        let is_one_key = shared_bytes == first.len();
        let is_skipping = is_one_key || shared_bytes >= entered_depth + MIN_SKIPPED_BYTES;
        let depth = if is_skipping { shared_bytes } else { entered_depth };
        let skipped = first[entered_depth..depth].to_vec();
        let mut node = Self { splitters: splitters.clone(), skipped, depth, first_child, ..Self::default() };
        if !is_one_key {
            for splitter in splitters.clone() {
                let word = key::word(keys.get(splitter), depth);
                if node.words.last() != Some(&word) {
                    node.words.push(word);
                    node.starts.push(splitter as u16);
                }
            }
            node.starts.push(splitters.end as u16);
            node.index_words();
        }
        node
    }

    fn index_words(&mut self) {
        let (count, lowest) = (self.words.len(), self.words[0]);
        let spread = self.words[count - 1] - lowest;
        let slot_bits = (count * SLOTS_PER_WORD).ilog2() + 1;
        self.shift = (u64::BITS - spread.leading_zeros()).saturating_sub(slot_bits);
        self.slots = vec![0; (spread >> self.shift) as usize + 1];
        for word in &self.words {
            self.slots[((word - lowest) >> self.shift) as usize] += 1;
        }
        self.first_step = 1 << self.slots.iter().fold(1, |most, &words| most.max(words)).ilog2();
        let mut below = 0;
        for slot in &mut self.slots {
            below += std::mem::replace(slot, below);
        }
        self.words.resize(count + 2 * self.first_step, u64::MAX);
    }

    /// A key that equals splitters belongs to any range beside them, and `salt` picks one: that spreads a
    /// hot key even in a sort without ties.
    #[inline(always)]
    fn route(&self, key: &[u8], salt: usize) -> Route {
        if !self.skipped.is_empty() {
            let part = key.get(self.depth - self.skipped.len()..self.depth.min(key.len()));
            match key::compare(&self.skipped, part.unwrap_or_default(), 0) {
                Ordering::Greater => return Route::Range(self.splitters.start),
                Ordering::Less => return Route::Range(self.splitters.end),
                Ordering::Equal => {}
            }
        }
        if self.words.is_empty() {
            let choice = ((key::scramble(salt as u64) >> 32) * (self.splitters.len() as u64 + 1)) >> 32;
            return Route::Range(self.splitters.start + choice as usize);
        }
        let word = key::word(key, self.depth);
        let position = self.words_below(word);
        if self.words[position] == word && position + 1 < self.starts.len() {
            Route::Child(self.first_child + position)
        } else {
            Route::Range(self.starts[position].into())
        }
    }

    #[inline(always)]
    fn words_below(&self, word: u64) -> usize {
        let slot = (word.saturating_sub(self.words[0]) >> self.shift) as usize;
        let mut position = usize::from(self.slots[slot.min(self.slots.len() - 1)]);
        let mut step = self.first_step;
        while step > 0 {
            position =
                select_unpredictable(self.words[position + step - 1] < word, position + step, position);
            step /= 2;
        }
        position
    }
}
