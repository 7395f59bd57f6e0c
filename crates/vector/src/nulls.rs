//! Which rows of a vector are NULL.

/// A bitmap with a set bit for each NULL. Rows past its last word are not NULL, so a vector without NULLs
/// allocates nothing, and appending a value never touches it.
#[derive(Clone, Debug, Default)]
pub struct Nulls {
    words: Vec<u64>,
}

impl Nulls {
    #[inline]
    pub fn any(&self) -> bool {
        !self.words.is_empty()
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        self.words.get(row / 64).is_some_and(|word| word >> (row % 64) & 1 != 0)
    }

    #[inline]
    pub fn insert(&mut self, row: usize) {
        if self.words.len() <= row / 64 {
            self.words.resize(row / 64 + 1, 0);
        }
        self.words[row / 64] |= 1 << (row % 64);
    }

    pub fn union(&mut self, other: &Self) {
        if self.words.len() < other.words.len() {
            self.words.resize(other.words.len(), 0);
        }
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word |= other);
    }

    pub fn count(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The NULL rows, ascending.
    pub fn rows(&self) -> impl Iterator<Item = usize> + '_ {
        self.words.iter().enumerate().flat_map(|(position, &word)| {
            let without_lowest = |&bits: &u64| Some(bits & (bits - 1)).filter(|&rest| rest != 0);
            std::iter::successors(Some(word).filter(|&bits| bits != 0), without_lowest)
                .map(move |bits| position * 64 + bits.trailing_zeros() as usize)
        })
    }

    #[inline]
    pub fn clear(&mut self) {
        self.words.clear();
    }
}

impl FromIterator<usize> for Nulls {
    fn from_iter<I: IntoIterator<Item = usize>>(rows: I) -> Self {
        let mut nulls = Self::default();
        rows.into_iter().for_each(|row| nulls.insert(row));
        nulls
    }
}
