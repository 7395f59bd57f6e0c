//! Brings what a reader will want from its next pages into the processor's cache.
//!
//! A page's head says where its columns lie, and a varying column's ends say where its values do. Each of those is
//! a miss, so they are asked for in three stages, each some pages ahead of the next.

use std::ops::Range;

use stampede_base::PageNo;
use stampede_pager::{File, Pager};
use stampede_vector::Layout;

use super::{ColumnBounds, Table};
use crate::page::PageView;

/// How many pages or rows before its turn each stage reaches a page: its head, its arrays, and its strings.
const DISTANCES: [usize; 3] = [6, 3, 1];
/// Stands for all of a page's slots.
pub(super) const ALL_SLOTS: Range<usize> = 0..usize::MAX;

pub(super) struct Prefetcher<'a> {
    pager: &'a Pager,
    file: &'a File,
    columns: &'a [usize],
    head_bytes: usize,
    has_strings: bool,
}

impl<'a> Prefetcher<'a> {
    #[inline]
    pub fn new(pager: &'a Pager, table: &'a Table, columns: &'a [usize], bounds: &[ColumnBounds]) -> Self {
        let bounded = bounds.iter().map(|bounds| bounds.column + 1).max().unwrap_or(0);
        let is_varying =
            |&column: &usize| table.columns().get(column).is_some_and(|it| it.layout == Layout::Varying);
        let (head_bytes, has_strings) =
            (PageView::head_bytes(table.columns().len(), bounded), columns.iter().any(is_varying));
        Self { pager, file: &table.heap().file, columns, head_bytes, has_strings }
    }

    /// Catches up on the first pages, which no [`Self::advance`] has come before. A short list has no others.
    #[inline]
    pub fn start(&self, ahead: impl Fn(usize) -> Option<(PageNo, Range<usize>)>) {
        (0..DISTANCES[0]).map_while(&ahead).for_each(|(page_no, _)| self.ask_for_head(page_no));
        (0..DISTANCES[1]).map_while(&ahead).for_each(|(page_no, slots)| self.ask_for_arrays(page_no, slots));
    }

    /// `ahead` gives the page and the slots that are some distance on, if there are any.
    #[inline]
    pub fn advance(&self, ahead: impl Fn(usize) -> Option<(PageNo, Range<usize>)>) {
        if let Some((page_no, _)) = ahead(DISTANCES[0]) {
            self.ask_for_head(page_no);
        }
        if let Some((page_no, slots)) = ahead(DISTANCES[1]) {
            self.ask_for_arrays(page_no, slots);
        }
        if let Some((page_no, slots)) = ahead(DISTANCES[2]).filter(|_| self.has_strings) {
            self.pager.glimpse(self.file, page_no, |page| {
                PageView::new(page).prefetch_strings(self.columns, slots)
            });
        }
    }

    #[inline]
    fn ask_for_head(&self, page_no: PageNo) {
        self.pager.prefetch(self.file, page_no, self.head_bytes);
    }

    #[inline]
    fn ask_for_arrays(&self, page_no: PageNo, slots: Range<usize>) {
        self.pager
            .glimpse(self.file, page_no, |page| PageView::new(page).prefetch_arrays(self.columns, slots));
    }
}
