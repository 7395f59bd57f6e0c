//! The addresses of an index's buckets, learnt from lookups.
//!
//! Threads read and write slots with no lock. A slot that mixes two writes is one more wrong hint.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use stampede_base::{PageNo, Result};
use stampede_btree::{Cursor, Found, Hint, Tree};

use crate::key::hash_of;

const MIN_SLOTS_PER_PAGE: u64 = 3;
/// Enough for an index of 100 GB. In a larger one, some lookups descend the tree.
const MAX_SLOT_BITS: usize = 23;
/// How many lookups before its turn a bucket's header is asked for, and then its entries.
const HEADER_DISTANCE: usize = 8;
const ENTRIES_DISTANCE: usize = 4;

#[derive(Default)]
pub struct Directory {
    /// By their number of slots, as a power of two. Only the one that suits the file's size is in use.
    tables: [OnceLock<Box<[Slot]>>; MAX_SLOT_BITS + 1],
}

#[derive(Default)]
struct Slot {
    bucket: AtomicU32,
    lowest_hash: AtomicU32,
    highest_hash: AtomicU32,
}

impl Directory {
    /// As [`Cursor::next`], for a cursor over one stored key.
    #[inline]
    pub fn next(&self, tree: Tree, cursor: &mut Cursor, limit: usize, out: &mut Found) -> Result<bool> {
        if cursor.is_finished() {
            return Ok(false);
        }
        let (slots, before) = (self.slots(tree), out.len());
        match slots.hint(cursor) {
            Some(hint) if cursor.read_at(tree, hint, limit, out)? => return Ok(out.len() > before),
            _ if tree.page_count() > 1 => slots.learn(tree, cursor.floor())?,
            _ => {}
        }
        cursor.next(tree, limit, out)
    }

    /// Readies the processor's cache for later lookups. `ahead` gives the one that is some distance on.
    #[inline]
    pub fn prefetch<'a>(&self, tree: Tree, ahead: impl Fn(usize) -> Option<&'a Cursor>) {
        let slots = self.slots(tree);
        if let Some(hint) = ahead(HEADER_DISTANCE).and_then(|cursor| slots.hint(cursor)) {
            tree.prefetch_header(hint);
        }
        if let Some(hint) = ahead(ENTRIES_DISTANCE).and_then(|cursor| slots.hint(cursor)) {
            tree.prefetch_entries(hint);
        }
    }

    #[inline]
    fn slots(&self, tree: Tree) -> Slots<'_> {
        let wanted = (u64::from(tree.page_count()) * MIN_SLOTS_PER_PAGE).next_power_of_two();
        let bits = (wanted.ilog2() as usize).min(MAX_SLOT_BITS);
        Slots(self.tables[bits].get_or_init(|| (0..1 << bits).map(|_| Slot::default()).collect()))
    }
}

#[derive(Clone, Copy)]
struct Slots<'a>(&'a [Slot]);

impl Slots<'_> {
    #[inline]
    fn position_of(self, hash: u32) -> usize {
        ((u64::from(hash) * self.0.len() as u64) >> u32::BITS) as usize
    }

    #[inline]
    fn hint(self, cursor: &Cursor) -> Option<Hint> {
        let hash = hash_of(cursor.floor())?;
        self.0[self.position_of(hash)..].iter().take(2).find_map(|slot| {
            let (lowest, highest) = (slot.lowest_hash.load(Relaxed), slot.highest_hash.load(Relaxed));
            (lowest < hash && hash < highest).then(|| Hint {
                leaf: PageNo(slot.bucket.load(Relaxed)),
                fraction: (hash - lowest) as f32 / (highest - lowest) as f32,
            })
        })
    }

    #[cold]
    fn learn(self, tree: Tree, place: &[u8]) -> Result<()> {
        let Some(span) = tree.span_at(place)? else { return Ok(()) };
        let [lowest, highest] = span.keys.map(|key| hash_of(&key).unwrap_or_default());
        let covered = self.position_of(lowest) + 1..self.position_of(highest) + 1;
        for slot in self.0.get(covered).unwrap_or_default() {
            let fields = [&slot.bucket, &slot.lowest_hash, &slot.highest_hash];
            for (field, value) in fields.into_iter().zip([span.leaf.0, lowest, highest]) {
                // A key at a bucket's edge comes here every time, and must not take the line from other cores.
                if field.load(Relaxed) != value {
                    field.store(value, Relaxed);
                }
            }
        }
        Ok(())
    }
}
