//! A session's prepared statements that have names. PREPARE and the protocol share the names.

use std::sync::Arc;

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::sqlstate::{DUPLICATE_PREPARED_STATEMENT, INVALID_SQL_STATEMENT_NAME};
use stampede_base::{Error, Result};
use stampede_types::datetime;

use super::Prepared;

#[derive(Default)]
pub(crate) struct NamedStatements(Mutex<HashMap<String, Named>>);

#[derive(Clone)]
pub(crate) struct Named {
    pub prepared: Arc<Prepared>,
    pub prepared_at: i64,
    pub is_from_sql: bool,
}

impl NamedStatements {
    pub fn add(&self, name: &str, prepared: Prepared, is_from_sql: bool) -> Result<()> {
        let mut all = self.0.lock();
        if all.contains_key(name) {
            let message = format!("prepared statement \"{name}\" already exists");
            return Err(Error::new(DUPLICATE_PREPARED_STATEMENT, message));
        }
        all.insert(
            name.into(),
            Named { prepared: Arc::new(prepared), prepared_at: datetime::now(), is_from_sql },
        );
        Ok(())
    }

    pub fn get(&self, name: &str) -> Result<Arc<Prepared>> {
        self.0.lock().get(name).map(|named| named.prepared.clone()).ok_or_else(|| missing(name))
    }

    pub fn remove(&self, name: &str) -> Result<()> {
        self.0.lock().remove(name).map(drop).ok_or_else(|| missing(name))
    }

    pub fn clear(&self) {
        self.0.lock().clear();
    }

    /// Oldest first.
    pub fn all(&self) -> Vec<(String, Named)> {
        let mut all: Vec<_> = self.0.lock().clone().into_iter().collect();
        all.sort_by_key(|(_, named)| named.prepared_at);
        all
    }
}

fn missing(name: &str) -> Error {
    Error::new(INVALID_SQL_STATEMENT_NAME, format!("prepared statement \"{name}\" does not exist"))
}
