//! The hash table: right rows as one batch, and links that lead from a key to its rows.
//!
//! A slot leads to the first row of each of its keys, and that row to the key's other rows, in order. So keys are
//! compared once for each left row, however many rows match. The table is the same whichever threads built it.

use std::ops::RangeInclusive;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU32};

use stampede_base::cache::preload;
use stampede_base::memory::Budget;
use stampede_base::workers::Workers;
use stampede_base::{Result, backend};
use stampede_vector::{BATCH_ROWS, Batch, Nulls, Values, Vector};

use super::directory::Directory;
use crate::context::Context;
use crate::operators::join::keys::Keys;
use crate::spill::Spool;

/// Ends a list of rows.
pub(super) const END: u32 = u32::MAX;
pub(super) const MAX_ROWS: u64 = 1 << 31;
/// About what a table adds to each row.
pub(super) const ROW_OVERHEAD_BYTES: usize = 32;
/// Fewer rows are not worth a thread.
const MIN_ROWS_PER_THREAD: usize = 16 * BATCH_ROWS;
/// Each thread that links looks at every word, so more than this gain little.
const MAX_LINKING_THREADS: usize = 16;
/// The links and keys of a table with fewer rows stay in a core's cache.
const MIN_ROWS_TO_PRELOAD: usize = 1 << 15;
/// How many links of each list are loaded ahead.
const PRELOADED_LINKS: usize = 6;

pub(crate) struct Table {
    rows: Batch,
    keys: Arc<Keys>,
    directory: Directory,
    /// Of the words, if they are packed keys.
    bounds: Option<RangeInclusive<i64>>,
    slots: Vec<AtomicU32>,
    /// Kept, with `next_key`, only if the directory is not exact.
    words: Vec<u64>,
    next_key: Vec<AtomicU32>,
    /// Empty if no two rows have one key.
    next_row: Vec<AtomicU32>,
    _memory: Option<Budget>,
}

impl Table {
    /// `memory` has what was reserved for the rows and the table.
    pub fn build(
        batches: Vec<Batch>,
        keys: &Arc<Keys>,
        workers: &Workers,
        memory: Option<Budget>,
    ) -> Result<Self> {
        let count: usize = batches.iter().map(|batch| batch.rows).sum();
        let workers = &workers.at_most((count / MIN_ROWS_PER_THREAD).min(MAX_LINKING_THREADS));
        let mut words = Vec::with_capacity(count);
        for batch in &batches {
            backend::check_interrupts()?;
            words.extend(keys.words(&keys.of_right(batch), batch.rows));
        }
        let rows = concatenate(batches, count, workers)?;
        let skipped = if count == 0 { Nulls::default() } else { keys.unmatchable(&keys.of_right(&rows)) };
        let bounds = keys.are_packed().then(|| bounds_of(&words, &skipped)).flatten();
        let (directory, [slots, next_key, next_row]) =
            (Directory::new(count, bounds.as_ref()), Default::default());
        let mut table = Self {
            rows,
            keys: keys.clone(),
            directory,
            bounds,
            slots,
            words,
            next_key,
            next_row,
            _memory: memory,
        };
        if count > 0 {
            table.link(&skipped, workers)?;
        }
        Ok(table)
    }

    /// A table of all the spooled rows, if it fits in `limit_bytes` and the server has that much to spare.
    pub fn load(
        spool: &Spool,
        keys: &Arc<Keys>,
        limit_bytes: usize,
        context: &Context,
    ) -> Result<Option<Self>> {
        let memory = context.execution.resources.memory.operator(limit_bytes);
        let size_bytes = spool.size_bytes() + spool.rows() as usize * ROW_OVERHEAD_BYTES;
        if spool.blocks() <= 1 {
            memory.force_reserve(size_bytes);
        } else if spool.rows() > MAX_ROWS || !memory.try_reserve(size_bytes) {
            return Ok(None);
        }
        let batches =
            spool.iter().map(|batch| backend::check_interrupts().and(batch)).collect::<Result<_>>()?;
        Self::build(batches, keys, &context.workers, Some(memory)).map(Some)
    }

    pub fn rows(&self) -> &Batch {
        &self.rows
    }

    pub fn keys(&self) -> &Keys {
        &self.keys
    }

    pub fn slots(&self) -> usize {
        self.slots.len()
    }

    pub fn has_unique_keys(&self) -> bool {
        self.next_row.is_empty()
    }

    pub fn memory_bytes(&self) -> usize {
        let links = self.slots.len() + self.next_key.len() + self.next_row.len();
        self.rows.memory_bytes()
            + self.directory.memory_bytes()
            + size_of_val(&*self.words)
            + links * size_of::<u32>()
    }

    pub fn bounds(&self) -> Option<&RangeInclusive<i64>> {
        self.bounds.as_ref()
    }

    /// The rows of these key columns that have a match, and a few others.
    pub fn possible_matches(&self, columns: &[&Vector], rows: usize) -> Vec<u32> {
        match columns {
            [Vector { values: Values::Fixed4(values), .. }] if self.keys.are_packed() => {
                self.directory.passing(values.iter().map(|&value| i64::from(value) as u64))
            }
            _ => self.directory.passing(self.keys.words(columns, rows).into_iter()),
        }
    }

    /// The rows of these key columns that have a match, and the first match of each.
    pub fn first_matches(&self, columns: &[&Vector], rows: usize) -> (Vec<u32>, Vec<u32>) {
        let (words, unmatchable) = (self.keys.words(columns, rows), self.keys.unmatchable(columns));
        let mut left = self.directory.passing(words.iter().copied());
        if unmatchable.any() {
            left.retain(|&row| !unmatchable.contains(row as usize));
        }
        // Each pass makes one load for each row, none of which depends on another, so their misses overlap.
        let mut right: Vec<_> =
            left.iter().map(|&row| self.directory.slot_of(words[row as usize]) as u32).collect();
        right.iter_mut().for_each(|slot| *slot = self.slots[*slot as usize].load(Relaxed));
        if self.directory.is_exact() || left.is_empty() {
            return (left, right);
        }
        let (own, mut count) = (self.keys.of_right(&self.rows), 0);
        self.preload_keys(&right, &own);
        let first_words: Vec<_> = right.iter().map(|&row| self.words.get(row as usize).copied()).collect();
        for (position, mut found_word) in first_words.into_iter().enumerate() {
            let (row, mut found) = (left[position] as usize, right[position] as usize);
            while let Some(word) = found_word {
                if word == words[row] && self.keys.are_equal((columns, row), (&own, found)) {
                    (left[count], right[count]) = (row as u32, found as u32);
                    count += 1;
                    break;
                }
                found = self.next_key[found].load(Relaxed) as usize;
                found_word = self.words.get(found).copied();
            }
        }
        left.truncate(count);
        right.truncate(count);
        (left, right)
    }

    /// The next row with the same key, or [`END`].
    #[inline]
    pub fn next_match(&self, row: u32) -> u32 {
        self.next_row.get(row as usize).map_or(END, |next| next.load(Relaxed))
    }

    /// Readies the processor's cache for [`Self::next_match`] from each of `rows`.
    pub fn preload_matches(&self, rows: &[u32]) {
        self.walk_abreast(rows, &self.next_row, &|_| {});
    }

    /// Readies it for comparing the keys in some slots, given the first row of each.
    fn preload_keys(&self, rows: &[u32], columns: &[&Vector]) {
        self.walk_abreast(rows, &self.next_key, &|rows| {
            preload(rows.iter().map(|&row| self.words[row as usize] as u8));
            if !self.keys.are_packed() {
                columns.iter().for_each(|column| column.values.preload(rows));
            }
        });
    }

    /// Follows the lists that start at `rows`, a link of each in turn. Their misses overlap, which those within one
    /// list cannot.
    fn walk_abreast(&self, rows: &[u32], links: &[AtomicU32], visit: &dyn Fn(&[u32])) {
        if links.len() < MIN_ROWS_TO_PRELOAD {
            return;
        }
        let mut rows = rows.to_vec();
        for _ in 0..PRELOADED_LINKS {
            drop_ends(&mut rows);
            visit(&rows);
            rows.iter_mut().for_each(|row| *row = links[*row as usize].load(Relaxed));
        }
    }

    fn link(&mut self, skipped: &Nulls, workers: &Workers) -> Result<()> {
        let ends = |count| (0..count).map(|_| AtomicU32::new(END)).collect::<Vec<_>>();
        self.share_rows(skipped, workers, &|rows| {
            rows.iter().for_each(|&row| self.directory.insert(self.words[row as usize]));
        })?;
        self.slots = ends(self.directory.number_slots());
        let is_exact = self.directory.is_exact();
        self.next_key = ends(if is_exact { 0 } else { self.rows.rows });
        self.next_row = ends(if is_exact && self.slots.len() == self.rows.rows { 0 } else { self.rows.rows });
        let (columns, has_repeats) = (self.keys.of_right(&self.rows), AtomicBool::new(false));
        self.share_rows(skipped, workers, &|rows| {
            let slots = rows.iter().map(|&row| &self.slots[self.directory.slot_of(self.words[row as usize])]);
            let slots: Vec<_> = slots.collect();
            // Loading them all first also lets their misses overlap.
            let firsts: Vec<_> = std::hint::black_box(slots.iter().map(|slot| slot.load(Relaxed)).collect());
            self.preload_keys(&firsts, &columns);
            let repeats =
                rows.iter().zip(slots).rev().filter(|&(&row, slot)| self.put_first(row, slot, &columns));
            if repeats.count() > 0 {
                has_repeats.store(true, Relaxed);
            }
        })?;
        if !has_repeats.into_inner() {
            self.next_row = Vec::new();
        }
        if is_exact {
            self.words = Vec::new();
        }
        Ok(())
    }

    /// Makes `row` the first of its key, and returns whether the key had rows already.
    #[inline]
    fn put_first<'a>(&'a self, row: u32, mut link: &'a AtomicU32, columns: &[&Vector]) -> bool {
        let (at, mut old) = (row as usize, link.load(Relaxed));
        while let Some(next_key) = self.next_key.get(old as usize) {
            let other = old as usize;
            if self.words[other] == self.words[at] && self.keys.are_equal((columns, at), (columns, other)) {
                self.next_key[at].store(next_key.load(Relaxed), Relaxed);
                break;
            }
            (link, old) = (next_key, next_key.load(Relaxed));
        }
        link.store(row, Relaxed);
        if old != END {
            self.next_row[at].store(old, Relaxed);
        }
        old != END
    }

    /// Gives each thread a range of the directory's cells, and the rows that fall in it: some at a time, from the
    /// last to the first.
    fn share_rows(&self, skipped: &Nulls, workers: &Workers, visit: &(dyn Fn(&[u32]) + Sync)) -> Result<()> {
        let share_cells = self.directory.cells().div_ceil(workers.threads());
        workers.for_each(workers.threads(), &|_, share| {
            let mut rows = vec![0; BATCH_ROWS.min(self.words.len())];
            for (chunk, words) in self.words.chunks(BATCH_ROWS).enumerate().rev() {
                backend::check_interrupts()?;
                let mut count = 0;
                for (row, &word) in (chunk * BATCH_ROWS..).zip(words) {
                    let is_own = self.directory.cell_of(word).wrapping_sub(share * share_cells) < share_cells;
                    rows[count] = row as u32;
                    count += usize::from(is_own & !skipped.contains(row));
                }
                visit(&rows[..count]);
            }
            Ok(())
        })
    }
}

/// Has no branch on which rows those are.
fn drop_ends(rows: &mut Vec<u32>) {
    let mut count = 0;
    for position in 0..rows.len() {
        rows[count] = rows[position];
        count += usize::from(rows[position] != END);
    }
    rows.truncate(count);
}

fn bounds_of(words: &[u64], skipped: &Nulls) -> Option<RangeInclusive<i64>> {
    let kept = words.iter().enumerate().filter(|&(row, _)| !skipped.contains(row));
    let widen = |(min, max): (i64, i64), (_, &word)| (min.min(word as i64), max.max(word as i64));
    let (min, max) = kept.fold((i64::MAX, i64::MIN), widen);
    (min <= max).then_some(min..=max)
}

/// Frees each piece of a column as soon as it is copied.
fn concatenate(mut batches: Vec<Batch>, rows: usize, workers: &Workers) -> Result<Batch> {
    if batches.len() <= 1 {
        return Ok(batches.pop().unwrap_or_default());
    }
    let mut columns = vec![Vec::new(); batches[0].columns.len()];
    for batch in batches {
        columns.iter_mut().zip(batch.columns).for_each(|(pieces, piece)| pieces.push(piece));
    }
    let whole = workers.map(columns, |pieces: Vec<Arc<Vector>>| {
        let mut whole = Vector::with_capacity(pieces[0].layout(), rows);
        if let Values::Varying(strings) = &mut whole.values {
            let views = pieces.iter().flat_map(|piece| piece.strings().views());
            strings.reserve(0, views.filter(|view| !view.is_inline()).map(|view| view.size_bytes()).sum());
        }
        for piece in pieces {
            backend::check_interrupts()?;
            whole.extend_from_range(&piece, 0..piece.len());
        }
        Ok(whole)
    })?;
    Ok(Batch::new(whole, rows))
}
