//! What SAVEPOINT and an exception block both go back to: the rows, the catalog and the settings, all at once.

use stampede_base::Result;

use super::SessionState;
use super::scope::ScopeSavepoint;
use crate::schema::CatalogSavepoint;

pub(crate) struct StateSavepoint {
    storage: stampede_storage::Savepoint,
    pub catalog: CatalogSavepoint,
    scope: ScopeSavepoint,
}

impl SessionState {
    pub fn savepoint(&self) -> StateSavepoint {
        let (storage, catalog) = (self.transaction.savepoint(), self.catalog.savepoint());
        StateSavepoint { storage, catalog, scope: self.scope().savepoint() }
    }

    /// The savepoint remains. The catalog goes back even if the rows cannot.
    pub fn rollback_to(&self, savepoint: &StateSavepoint) -> Result<()> {
        self.change_scope(|scope| scope.rollback_to(&savepoint.scope));
        let undone = self.transaction.rollback_to(savepoint.storage);
        self.catalog.rollback_to(savepoint.catalog);
        undone
    }

    pub fn release(&self, savepoint: &StateSavepoint) {
        self.scope().release(&savepoint.scope);
    }
}
