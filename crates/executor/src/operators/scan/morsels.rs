//! Cuts some of a table's pages into equal parts, for threads to take.

use std::ops::Range;

const MAX_MORSEL_PAGES: u32 = 64;
/// A small table is cut finer, so that threads finish together.
const MIN_MORSELS_PER_THREAD: u32 = 8;

#[derive(Clone, Copy)]
pub(crate) struct PageMorsels {
    first_page: u32,
    page_count: u32,
    morsel_pages: u32,
}

impl PageMorsels {
    pub fn new(pages: Range<u32>, threads: usize) -> Self {
        let morsel_pages = pages.len() as u32 / MIN_MORSELS_PER_THREAD / threads as u32;
        Self { morsel_pages: morsel_pages.clamp(1, MAX_MORSEL_PAGES), ..Self::whole(pages) }
    }

    pub fn whole(pages: Range<u32>) -> Self {
        let page_count = pages.len() as u32;
        Self { first_page: pages.start, page_count, morsel_pages: page_count.max(1) }
    }

    /// At least one.
    pub fn count(self) -> usize {
        self.page_count.div_ceil(self.morsel_pages).max(1) as usize
    }

    pub fn pages(self, morsel: usize) -> Range<u32> {
        let first = self.first_page + morsel as u32 * self.morsel_pages;
        first..first.saturating_add(self.morsel_pages).min(self.first_page + self.page_count)
    }
}
