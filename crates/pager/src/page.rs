//! A page: 16 KiB, with a small header that belongs to the pager and a body that belongs to its caller.

use stampede_base::{Lsn, PageNo};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const PAGE_SIZE: usize = 16 << 10;
pub const HEADER_SIZE: usize = 16;
pub const BODY_SIZE: usize = PAGE_SIZE - HEADER_SIZE;

/// A page that was never written is all zeros. Pages are aligned for direct I/O.
#[derive(Clone)]
#[repr(C, align(4096))]
pub struct Page {
    /// Right only on disk.
    checksum: u32,
    kind: u8,
    spare: [u8; 3],
    lsn: u64,
    body: [u8; BODY_SIZE],
}

const _: () = assert!(size_of::<Page>() == PAGE_SIZE && std::mem::offset_of!(Page, body) == HEADER_SIZE);

impl Page {
    pub const ZERO: Self = Self { checksum: 0, kind: 0, spare: [0; _], lsn: 0, body: [0; _] };

    pub fn boxed() -> Box<Self> {
        Box::new(Self::ZERO)
    }

    #[inline]
    pub fn kind(&self) -> u8 {
        self.kind
    }

    #[inline]
    pub fn set_kind(&mut self, kind: u8) {
        self.kind = kind;
    }

    /// The end of the last record that changed the page.
    #[inline]
    pub fn lsn(&self) -> Lsn {
        Lsn(self.lsn)
    }

    #[inline]
    pub fn body(&self) -> &[u8; BODY_SIZE] {
        &self.body
    }

    #[inline]
    pub fn body_mut(&mut self) -> &mut [u8; BODY_SIZE] {
        &mut self.body
    }

    /// Zeroes the body, and sets the kind.
    pub fn reset(&mut self, kind: u8) {
        self.kind = kind;
        self.body.fill(0);
    }

    #[inline]
    pub(crate) fn set_lsn(&mut self, lsn: Lsn) {
        self.lsn = lsn.0;
    }

    pub(crate) fn bytes(&self) -> &[u8] {
        as_bytes(std::slice::from_ref(self))
    }

    pub(crate) fn bytes_mut(&mut self) -> &mut [u8] {
        as_bytes_mut(std::slice::from_mut(self))
    }

    /// Unlike an assignment, this never passes the page through the stack.
    pub(crate) fn copy_from(&mut self, source: &Self) {
        self.bytes_mut().copy_from_slice(source.bytes());
    }

    pub(crate) fn checksum(&self) -> u32 {
        self.checksum
    }

    /// Readies the page to be written at `page_no`.
    pub(crate) fn seal(&mut self, page_no: PageNo) {
        self.checksum = self.compute_checksum(page_no);
    }

    pub(crate) fn is_sealed_for(&self, page_no: PageNo) -> bool {
        self.checksum == self.compute_checksum(page_no)
    }

    pub(crate) fn is_blank(&self) -> bool {
        static NEVER_WRITTEN: Page = Page::ZERO;
        self.bytes() == NEVER_WRITTEN.bytes()
    }

    /// The position is the seed, so a page written to the wrong place counts as damaged.
    fn compute_checksum(&self, page_no: PageNo) -> u32 {
        xxh3_64_with_seed(&self.bytes()[size_of::<u32>()..], page_no.0.into()) as u32
    }
}

/// The bytes taken by `pages` pages, which is also where the page of that number starts.
pub(crate) const fn offset_of(pages: u32) -> u64 {
    pages as u64 * PAGE_SIZE as u64
}

pub(crate) fn as_bytes(pages: &[Page]) -> &[u8] {
    // SAFETY: a page is integers with no padding, as asserted above.
    unsafe { std::slice::from_raw_parts(pages.as_ptr().cast(), size_of_val(pages)) }
}

pub(crate) fn as_bytes_mut(pages: &mut [Page]) -> &mut [u8] {
    // SAFETY: a page is integers with no padding, so any bytes make a valid one.
    unsafe { std::slice::from_raw_parts_mut(pages.as_mut_ptr().cast(), size_of_val(pages)) }
}
