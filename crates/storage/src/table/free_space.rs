//! Which pages of a table are worth trying for a new row. These are hints, and are kept only in memory.
//!
//! A transaction offers the pages that it has freed room in when it ends. What was free before a restart is
//! found again by a sweep, which looks at a few old pages each time that the file is about to grow. A large load
//! samples all of them first.

use std::collections::{BTreeSet, VecDeque};
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use stampede_base::{PageNo, Result, TxnId};
use stampede_pager::Pager;

use super::Heap;
use crate::page::{OVERFLOW, PageView};

const NO_PAGE: u32 = u32::MAX;
/// How many pages in a row the sweep may find full before the file grows.
const SWEPT_PER_NEW_PAGE: u32 = 2;
const MAX_SAMPLED_PAGES: u32 = 256;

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
    is_sampled: bool,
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

impl Heap {
    /// Offers the stretches of pages from before the restart that look empty. Only the first call does anything.
    pub(super) fn sample_old_pages(&self, pager: &Pager) -> Result<()> {
        let offers = &self.free_space.rows.offers;
        let end = match &mut *offers.lock() {
            Offers { is_sampled: true, .. } => return Ok(()),
            Offers { is_sampled, unswept, .. } => {
                *is_sampled = true;
                *unswept
            }
        };
        let stride = end.div_ceil(MAX_SAMPLED_PAGES).max(1);
        for first in (0..end).step_by(stride as usize) {
            let stretch = first..first.saturating_add(stride).min(end);
            let page = pager.read(&self.file, PageNo(first + stretch.len() as u32 / 2))?;
            if PageView::new(&page).head.occupied_slots() == 0 {
                offers.lock().ready.extend(stretch.map(PageNo));
            }
        }
        Ok(())
    }
}

/// The pages of a transaction's undone loads. Nobody else may have them until its end is logged, since recovery
/// would discard them again.
#[derive(Default)]
pub(crate) struct DiscardedPages(Vec<(Arc<Heap>, Range<u32>)>);

impl DiscardedPages {
    pub fn note(&mut self, heap: &Arc<Heap>, pages: Range<u32>) {
        match self.0.last_mut() {
            Some((last, above)) if Arc::ptr_eq(last, heap) && above.start == pages.end => {
                above.start = pages.start
            }
            _ => self.0.push((heap.clone(), pages)),
        }
    }

    /// Cuts off those at the end of their file, and offers the others.
    pub fn give_back(mut self, pager: &Pager) {
        self.0.sort_unstable_by_key(|(heap, pages)| (heap.file.id(), std::cmp::Reverse(pages.start)));
        for (heap, pages) in self.0 {
            let FreeSpace { rows, overflow } = &heap.free_space;
            let pages = pages.start..pages.end.min(heap.file.page_count());
            // The sweep must never lead to a page that another load has claimed since.
            for supply in [rows, overflow] {
                let unswept = &mut supply.offers.lock().unswept;
                *unswept = pages.start.min(*unswept);
            }
            match pager.shrink(&heap.file, pages.clone()) {
                Ok(true) => {}
                Ok(false) => rows.offers.lock().ready.extend(pages.map(PageNo)),
                Err(error) => tracing::warn!("could not shrink a table's file: {}", error.message),
            }
        }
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

    pub fn forget(&mut self, heap: &Arc<Heap>, pages: &Range<u32>) {
        for freed in self.0.iter_mut().filter(|freed| Arc::ptr_eq(&freed.heap, heap)) {
            freed.pages.extract_if(PageNo(pages.start)..PageNo(pages.end), |_| true).for_each(drop);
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
