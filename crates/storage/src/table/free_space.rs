//! Which pages of a table are worth trying for a new row. These are hints, and are kept only in memory.
//!
//! A transaction offers the pages that it has freed room in when it ends. What was free before a restart is
//! found again by a sweep, which looks at a few old pages each time that the file is about to grow.

use std::collections::{BTreeSet, VecDeque};
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use stampede_base::{PageNo, TxnId};

use super::Heap;
use crate::page::OVERFLOW;

const NO_PAGE: u32 = u32::MAX;
/// How many pages in a row the sweep may find full before the file grows.
const SWEPT_PER_NEW_PAGE: u32 = 2;

pub(super) struct FreeSpace {
    rows: Supply,
    overflow: Supply,
}

/// The pages for one kind of contents.
pub(super) struct Supply {
    /// The page that the last insert ended in.
    current: AtomicU32,
    offers: Mutex<Offers>,
}

#[derive(Default)]
struct Offers {
    /// Taken lowest first, which keeps rows in the order that they came in.
    ready: BTreeSet<PageNo>,
    /// Pages whose room is free once the horizon has passed a transaction.
    later: VecDeque<(TxnId, PageNo)>,
    /// The sweep has yet to see the pages below this one.
    unswept: u32,
}

impl FreeSpace {
    pub fn new(page_count: u32) -> Self {
        let supply = || Supply {
            current: AtomicU32::new(NO_PAGE),
            offers: Mutex::new(Offers { unswept: page_count, ..Offers::default() }),
        };
        Self { rows: supply(), overflow: supply() }
    }

    pub fn supply(&self, kind: u8) -> &Supply {
        if kind == OVERFLOW { &self.overflow } else { &self.rows }
    }
}

impl Supply {
    pub fn current(&self) -> Option<PageNo> {
        Some(PageNo(self.current.load(Relaxed))).filter(|page| page.0 != NO_PAGE)
    }

    /// Makes `page` current in place of `full`. If another inserter got there first, its page is not lost.
    pub fn replace_current(&self, full: Option<PageNo>, page: PageNo) {
        let displaced = PageNo(self.current.swap(page.0, Relaxed));
        if displaced.0 != NO_PAGE && Some(displaced) != full {
            self.offers.lock().ready.insert(displaced);
        }
    }

    /// The next page to try, after `misses` that had no room at all. `None` means that the file must grow.
    pub fn next(&self, horizon: TxnId, misses: u32) -> Option<PageNo> {
        let mut offers = self.offers.lock();
        while let Some((_, page)) = offers.later.pop_front_if(|&mut (writer, _)| writer < horizon) {
            offers.ready.insert(page);
        }
        offers.ready.pop_first().or_else(|| {
            offers.unswept = offers.unswept.checked_sub(1).filter(|_| misses <= SWEPT_PER_NEW_PAGE)?;
            Some(PageNo(offers.unswept))
        })
    }

    pub fn offered_pages(&self) -> usize {
        self.offers.lock().ready.len()
    }
}

/// The pages that one transaction will offer.
#[derive(Default)]
pub(crate) struct FreedPages(Vec<Freed>);

struct Freed {
    heap: Arc<Heap>,
    kind: u8,
    pages: BTreeSet<PageNo>,
}

impl FreedPages {
    pub fn note(&mut self, heap: &Arc<Heap>, kind: u8, page: PageNo) {
        match self.0.iter_mut().rfind(|freed| Arc::ptr_eq(&freed.heap, heap) && freed.kind == kind) {
            Some(freed) => drop(freed.pages.insert(page)),
            None => self.0.push(Freed { heap: heap.clone(), kind, pages: BTreeSet::from([page]) }),
        }
    }

    /// Old snapshots read deleted rows from undo, but large values from where they lie, so those must wait.
    pub fn offer_all(&mut self, writer: TxnId) {
        for Freed { heap, kind, pages } in self.0.drain(..) {
            let mut offers = heap.free_space.supply(kind).offers.lock();
            if kind == OVERFLOW {
                offers.later.extend(pages.into_iter().map(|page| (writer, page)));
            } else {
                offers.ready.extend(pages);
            }
        }
    }
}
