//! Removed files that are still on disk. An unlink may wait for the file system's journal, so when thousands of
//! tables go at once, the checkpointer unlinks the small ones. What it has not reached goes at the next start.

use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::Result;

use crate::directory::DEFAULT_TABLESPACE;
use crate::{File, Pager};

/// With no more files than this, their remover unlinks them all.
const FEW_FILES: usize = 16;
/// The space of a larger file is wanted back at once.
const MAX_PAGES: u32 = 8;
const MAX_WAITING_FILES: usize = 50_000;
/// Between two looks at whether a checkpoint is due.
const FILES_PER_ROUND: usize = 256;

/// `None` while no thread would unlink them.
#[derive(Default)]
pub(crate) struct Leftovers(Mutex<Option<Vec<Arc<File>>>>);

impl Leftovers {
    pub fn start_collecting(&self) {
        self.0.lock().get_or_insert_default();
    }
}

impl Pager {
    /// Unlinks files whose removal is durable, now or soon. Another tablespace may be about to be dropped.
    pub(crate) fn unlink_all(&self, mut files: Vec<Arc<File>>) -> Result<()> {
        files.iter().for_each(|file| self.pool.forget(file, 0..file.readable_pages()));
        if files.len() > FEW_FILES
            && let Some(waiting) = &mut *self.leftovers.0.lock()
        {
            let may_wait = |it: &mut Arc<File>| {
                it.page_count() <= MAX_PAGES && it.spec().tablespace == DEFAULT_TABLESPACE
            };
            let room = MAX_WAITING_FILES - waiting.len();
            waiting.extend(files.extract_if(.., may_wait).take(room));
            self.checkpoints.wake.raise();
        }
        files.iter().try_for_each(|file| self.files.remove_from_disk(file))
    }

    pub(crate) fn unlink_leftovers(&self) -> Result<()> {
        for _ in 0..FILES_PER_ROUND {
            let Some(file) = self.leftovers.0.lock().as_mut().and_then(Vec::pop) else { return Ok(()) };
            self.files.remove_from_disk(&file)?;
        }
        self.checkpoints.wake.raise();
        Ok(())
    }
}
