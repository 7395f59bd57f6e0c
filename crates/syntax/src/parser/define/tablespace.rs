//! CREATE, ALTER and DROP TABLESPACE, each from its second word, and ALTER … ALL IN TABLESPACE.

use super::*;

impl Parser<'_> {
    pub(super) fn create_tablespace(&mut self) -> Result<Administration> {
        self.advance();
        let (name, owner) = (self.ident()?, self.clause(&[OWNER], Self::role)?);
        self.expect_words("LOCATION")?;
        let (location, options) = (self.string()?, self.with_storage_options()?);
        Ok(Administration::Tablespace { name, action: TablespaceAction::Create { owner, location, options } })
    }

    pub(super) fn alter_tablespace(&mut self) -> Result<Administration> {
        self.advance();
        let name = self.ident()?;
        let action = if self.eat(SET) {
            TablespaceAction::SetOptions(self.storage_options()?)
        } else if self.eat(RESET) {
            TablespaceAction::ResetOptions(self.storage_options()?)
        } else {
            TablespaceAction::Alter(self.handover()?)
        };
        Ok(Administration::Tablespace { name, action })
    }

    pub(super) fn drop_tablespace(&mut self) -> Result<Administration> {
        self.advance();
        let action = TablespaceAction::Drop { if_exists: self.if_exists() };
        Ok(Administration::Tablespace { name: self.ident()?, action })
    }

    /// From ALL.
    pub(super) fn move_all(&mut self, kind: ObjectKind) -> Result<Administration> {
        self.expect_all(&[ALL, IN, TABLESPACE])?;
        let name = self.ident()?;
        let owners = self.list_clause(&[OWNED, BY], Self::role)?;
        self.expect_all(&[SET, TABLESPACE])?;
        let (to, waits) = (self.ident()?, !self.eat_words("NOWAIT"));
        Ok(Administration::Tablespace {
            name,
            action: TablespaceAction::MoveAll(MoveAll { kind, owners, to, waits }),
        })
    }
}
