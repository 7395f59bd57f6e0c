//! Asks for the parts of a page that hold some cells. The page may be in mid-change, so nothing in it is trusted.

use std::ops::Range;

use stampede_base::cache::prefetch;

use super::PageView;
use super::layout::{Bounds, Descriptor, END_BYTES, Head, LARGE_BIT};

/// The processor follows a longer run by itself.
const MAX_RUN_BYTES: usize = 1024;

impl PageView<'_> {
    /// How much of a page's body describes its `columns` columns, and the bounds of the first `bounded`.
    pub fn head_bytes(columns: usize, bounded: usize) -> usize {
        (Head::descriptor_at(columns) + bounded * size_of::<Bounds>()).min(MAX_RUN_BYTES)
    }

    /// Fixed-width values, and where varying ones end.
    #[inline]
    pub fn prefetch_arrays(&self, columns: &[usize], slots: Range<usize>) {
        let slots = slots.start..slots.end.min(self.slots());
        for descriptor in self.descriptors(columns) {
            let end_at = |slot| self.head.end_at(self.head.varying_position(descriptor, slot));
            self.prefetch_run(match descriptor.is_varying() {
                true => end_at(slots.start) - END_BYTES..end_at(slots.end),
                false => self.head.fixed_at(descriptor, slots.clone()),
            });
        }
    }

    #[inline]
    pub fn prefetch_strings(&self, columns: &[usize], slots: Range<usize>) {
        for descriptor in self.descriptors(columns).filter(|descriptor| descriptor.is_varying()) {
            let start = |slot| {
                let before = self.head.varying_position(descriptor, slot).checked_sub(1);
                let end = before.and_then(|it| self.bytes.get(self.head.end_at(it)..)?.first_chunk());
                self.head.heap_at() + end.map_or(0, |&end| usize::from(u16::from_le_bytes(end) & !LARGE_BIT))
            };
            self.prefetch_run(start(slots.start)..start(slots.end.min(self.slots())));
        }
    }

    #[inline]
    fn descriptors(&self, columns: &[usize]) -> impl Iterator<Item = Descriptor> {
        columns.iter().filter(|&&column| column < self.columns()).map(|&column| self.descriptor(column))
    }

    #[inline]
    fn prefetch_run(&self, run: Range<usize>) {
        if !run.is_empty() {
            prefetch(self.bytes.as_ptr(), run.start..run.end.min(run.start + MAX_RUN_BYTES));
        }
    }
}
