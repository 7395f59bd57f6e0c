//! Changes to an index that its builder has not published yet.
//!
//! Nobody else can reach the file, and it goes if the builder fails. So these need no undo, and leave no marks.

use stampede_base::Result;
use stampede_btree::{Cursor, Direction, Entry, Found, Range};

use super::Index;
use crate::Transaction;

impl Transaction {
    pub fn add_built_entry(&self, index: &Index, entry: Entry) -> Result<()> {
        self.storage().tree(index).insert(entry, self.assign_id()?).map(drop)
    }

    pub fn remove_built_entry(&self, index: &Index, entry: Entry) -> Result<()> {
        let tree = self.storage().tree(index);
        tree.set_mark(entry, true, self.assign_id()?)?;
        tree.remove(entry).map(drop)
    }

    /// Whether more than one entry has this key.
    pub fn is_built_key_repeated(&self, index: &Index, key: &[u8]) -> Result<bool> {
        let (mut cursor, mut found) =
            (Cursor::new(Range::prefix(key), Direction::Forward), Found::rows_only());
        while found.len() < 2 && cursor.next(self.storage().tree(index), 2, &mut found)? {}
        Ok(found.len() > 1)
    }
}
