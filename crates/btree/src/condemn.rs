//! Takes a damaged tree out of use, for good. Every way in starts at the root, so a root that is no node bars them all.

use stampede_base::sqlstate::{DATA_CORRUPTED, INDEX_CORRUPTED};
use stampede_base::{Error, Result};

use crate::Tree;
use crate::node::NODE_KIND;
use crate::record::Change;
use crate::tree::ROOT;

impl Tree<'_> {
    /// For the failure of a change that cannot be left out, as a rollback's. If it met damage, the tree no longer
    /// agrees with its table, so it is condemned and the change counts as made. The caller holds no latch.
    pub fn condemn_for(self, failure: Error) -> Result<()> {
        if !matches!(failure.code, DATA_CORRUPTED | INDEX_CORRUPTED) {
            return Err(failure);
        }
        let _shape = self.latch_shape();
        match self.write(ROOT) {
            Ok(root) if root.kind() != NODE_KIND => return Ok(()),
            Ok(mut root) => self.apply_reserved(&[Change::Fill { kind: 0, image: &[] }], &mut [&mut root])?,
            Err(error) if error.code == DATA_CORRUPTED => self.pager.discard(self.file, 0..1)?,
            Err(error) => return Err(error),
        }
        tracing::warn!("{} until it is rebuilt: {}", self.condemned().message, failure.message);
        Ok(())
    }

    #[inline]
    pub(crate) fn is_condemned(self) -> Result<bool> {
        Ok(self.pager.peek(self.file, ROOT, |root| root.kind() != NODE_KIND)?.0)
    }

    #[cold]
    pub(crate) fn condemned(self) -> Error {
        let message = format!("the index with relfilenode {} is damaged and out of use", self.file.id());
        Error::new(INDEX_CORRUPTED, message).hint("Please REINDEX it.")
    }
}
