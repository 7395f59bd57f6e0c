//! What a new connection is held to. A reload replaces each part, unless the new one is faulty.

use std::sync::Arc;

use parking_lot::Mutex;
use stampede_base::Result;
use stampede_engine::Engine;

use super::hba::{self, Rules};
use super::tls::Tls;

pub struct Policy {
    rules: Mutex<Arc<Rules>>,
    tls: Mutex<Option<Arc<Tls>>>,
}

impl Policy {
    /// Gives the data directory the default rules if it has none.
    pub fn load(engine: &Engine) -> Result<Self> {
        engine.provide_file(hba::FILE_NAME, hba::DEFAULT_RULES)?;
        let (rules, tls) = (Rules::load(&engine.path_of("hba_file"))?, Tls::load(engine)?);
        Ok(Self { rules: Arc::new(rules).into(), tls: tls.map(Arc::new).into() })
    }

    pub fn reload(&self, engine: &Engine) {
        match Rules::load(&engine.path_of("hba_file")) {
            Ok(rules) => *self.rules.lock() = Arc::new(rules),
            Err(error) => tracing::warn!("{}; the earlier rules stay in force", error.message),
        }
        match Tls::load(engine) {
            Ok(tls) => *self.tls.lock() = tls.map(Arc::new),
            Err(error) => tracing::warn!("{}; SSL configuration was not reloaded", error.message),
        }
    }

    pub fn rules(&self) -> Arc<Rules> {
        self.rules.lock().clone()
    }

    pub fn tls(&self) -> Option<Arc<Tls>> {
        self.tls.lock().clone()
    }
}
