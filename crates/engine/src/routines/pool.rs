//! A session's compiled functions. A call takes one out for as long as it runs.

use std::collections::HashMap;

use parking_lot::Mutex;
use stampede_base::sqlstate::UNDEFINED_FUNCTION;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::Object;
use stampede_plpgsql::Routine;

use crate::context::Context;
use crate::schema::CatalogVersion;

/// Each worker, and each level of a recursion, needs a copy. Any past this many are compiled anew.
const MAX_IDLE_COPIES: usize = 64;

#[derive(Default)]
pub(crate) struct Routines(Mutex<Idle>);

#[derive(Default)]
struct Idle {
    /// That under which all were compiled.
    version: Option<CatalogVersion>,
    copies: HashMap<Oid, Vec<Routine>>,
}

impl Routines {
    pub(super) fn with<T>(
        &self,
        context: &Context,
        oid: Oid,
        run: impl FnOnce(&mut Routine) -> Result<T>,
    ) -> Result<T> {
        let catalog = &context.session.catalog;
        let version = Some(catalog.version());
        let mut routine = match self.take(oid, version) {
            Some(routine) => routine,
            None => match catalog.get(oid) {
                Some(Object::Function(function)) => Routine::compile(function, &context.names())?,
                _ => {
                    return Err(Error::new(
                        UNDEFINED_FUNCTION,
                        format!("function with OID {oid} does not exist"),
                    ));
                }
            },
        };
        let result = run(&mut routine);
        let mut idle = self.0.lock();
        if idle.version == version
            && let copies = idle.copies.entry(oid).or_default()
            && copies.len() < MAX_IDLE_COPIES
        {
            copies.push(routine);
        }
        result
    }

    fn take(&self, oid: Oid, version: Option<CatalogVersion>) -> Option<Routine> {
        let mut idle = self.0.lock();
        if idle.version != version {
            *idle = Idle { version, copies: HashMap::new() };
        }
        idle.copies.get_mut(&oid)?.pop()
    }
}
