//! An open-addressing map from 64-bit words to group numbers. Nothing is ever removed.

/// Stands for the group of a key that is not there.
pub(in super::super) const ABSENT: u32 = u32::MAX;

const FIRST_SLOTS: usize = 64;
/// Up to this size, room is cheaper than collisions.
const SPARSE_SLOTS: usize = 1024;
/// 2^64 divided by the golden ratio. It spreads consecutive words evenly, so small domains hardly collide.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    word: u64,
    group: u32,
}

const EMPTY: Slot = Slot { word: 0, group: ABSENT };

#[derive(Default)]
pub(super) struct WordIndex {
    /// None, or a power of two.
    slots: Vec<Slot>,
    len: usize,
}

impl WordIndex {
    /// Fills `groups` for the words that are in their first slot, and `missed` with the other rows. It has no
    /// branch to guess, so its cache misses overlap, and they warm the slots for the rows that were missed.
    pub fn find_at_once(&mut self, words: &[u64], groups: &mut Vec<u32>, missed: &mut Vec<u32>) {
        if self.slots.is_empty() {
            self.slots = vec![EMPTY; FIRST_SLOTS];
        }
        groups.resize(words.len(), ABSENT);
        missed.resize(words.len(), 0);
        let (slots, shift, mut misses) = (self.slots.as_slice(), self.shift(), 0);
        let missed_rows = missed.as_mut_slice();
        for (row, (&word, group)) in words.iter().zip(groups.iter_mut()).enumerate() {
            let slot = slots[home(word, shift)];
            *group = slot.group;
            missed_rows[misses] = row as u32;
            misses += usize::from((slot.word != word) | (slot.group == ABSENT));
        }
        missed.truncate(misses);
    }

    /// The group of `word`. If it has none, it is given `new_group`, which may be [`ABSENT`].
    #[inline]
    pub fn find_or_insert(&mut self, word: u64, new_group: u32) -> u32 {
        let position = self.position_of(word);
        let slot = &mut self.slots[position];
        if slot.group != ABSENT || new_group == ABSENT {
            return slot.group;
        }
        *slot = Slot { word, group: new_group };
        self.len += 1;
        if self.len * 2 > self.slots.len()
            || (self.slots.len() < SPARSE_SLOTS && self.len * 8 > self.slots.len())
        {
            self.grow_to(self.slots.len() * 2);
        }
        new_group
    }

    /// Makes room for `words` in all, so that the index need not grow step by step.
    pub fn reserve(&mut self, words: usize) {
        let slots = (words * 2).next_power_of_two().max(FIRST_SLOTS);
        if slots > self.slots.len() {
            self.grow_to(slots);
        }
    }

    /// Forgets the words, and keeps the memory.
    pub fn clear(&mut self) {
        self.slots.fill(EMPTY);
        self.len = 0;
    }

    pub fn memory_bytes(&self) -> usize {
        self.slots.capacity() * size_of::<Slot>()
    }

    /// The slot that holds `word`, or the empty one where it belongs. Growing steps break up clusters.
    #[inline]
    fn position_of(&self, word: u64) -> usize {
        let (mut position, mut step) = (home(word, self.shift()), 0);
        while self.slots[position].group != ABSENT && self.slots[position].word != word {
            step += 1;
            position = (position + step) & (self.slots.len() - 1);
        }
        position
    }

    #[cold]
    fn grow_to(&mut self, slots: usize) {
        for slot in std::mem::replace(&mut self.slots, vec![EMPTY; slots]) {
            if slot.group != ABSENT {
                let position = self.position_of(slot.word);
                self.slots[position] = slot;
            }
        }
    }

    #[inline]
    fn shift(&self) -> u32 {
        u64::BITS - self.slots.len().trailing_zeros()
    }
}

#[inline]
fn home(word: u64, shift: u32) -> usize {
    (word.wrapping_mul(SPREAD) >> shift) as usize
}
