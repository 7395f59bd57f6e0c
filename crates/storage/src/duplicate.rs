//! Copies of whole files, page for page.
//!
//! Every writer of a source has finished, so every snapshot of the copy sees them all, and none follows a row's
//! pointer into undo. An entry that purge could not yet remove from an index stays in the copy, marked as it was.

use stampede_base::backend::check_interrupts;
use stampede_base::{PageNo, Result};
use stampede_pager::{FileId, Page};

use crate::Storage;

const PAGES_PER_WRITE: u32 = 128;

impl Storage {
    /// Fills the second file of each pair, which is new, with the pages of the first, which nobody may be writing.
    pub fn duplicate_files(&self, pairs: &[(FileId, FileId)]) -> Result<()> {
        self.purge()?;
        let mut filled = Vec::new();
        for &(source, copy) in pairs {
            let (source, copy) = (self.file(source)?, self.file(copy)?);
            // Purge changes the shape of a tree.
            let _no_purge = self.purge_cursor.lock();
            let (writer, page_count) = (self.pager.bulk_writer(&copy, false)?, source.page_count());
            for first in (0..page_count).step_by(PAGES_PER_WRITE as usize) {
                check_interrupts()?;
                let read =
                    |page_no| self.pager.read_for_scan(&source, PageNo(page_no)).map(|it| Page::clone(&it));
                let mut pages = (first..page_count)
                    .take(PAGES_PER_WRITE as usize)
                    .map(read)
                    .collect::<Result<Vec<_>>>()?;
                writer.write(writer.claim(pages.len() as u32)?, &mut pages)?;
            }
            filled.extend((page_count > 0).then(|| copy.clone()));
        }
        filled.iter().try_for_each(|copy| self.pager.bulk_writer(copy, false)?.finish())
    }
}
