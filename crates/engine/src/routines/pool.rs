//! A session's compiled functions. A call takes one out for as long as it runs.

use foldhash::HashMap;
use parking_lot::Mutex;
use stampede_base::sqlstate::UNDEFINED_FUNCTION;
use stampede_base::{Error, Oid, Result};
use stampede_catalog::{Function, Object};
use stampede_plpgsql::Routine;
use stampede_types::acl::Privileges;

use crate::context::Context;
use crate::schema::CatalogVersion;

/// Each worker, and each level of a recursion, needs a copy. Any past this many are compiled anew.
const MAX_IDLE_COPIES: usize = 64;

/// Boxed, since each call moves one out and back.
type Compiled = Box<Routine>;

#[derive(Default)]
pub(crate) struct Routines(Mutex<Idle>);

#[derive(Default)]
struct Idle {
    /// That of the objects, under which all were compiled.
    version: u64,
    /// By the number of the caller's version, which tells roles and search paths apart.
    copies: HashMap<(Oid, u64), Vec<Compiled>>,
}

impl Routines {
    pub(super) fn with<T>(
        &self,
        context: &Context,
        oid: Oid,
        run: impl FnOnce(&mut Routine) -> Result<T>,
    ) -> Result<T> {
        self.with_copy_for(oid, context, oid, run)
    }

    /// A function has separate copies for each `user`, since a trigger's statements depend on its table.
    pub(super) fn with_copy_for<T>(
        &self,
        user: Oid,
        context: &Context,
        oid: Oid,
        run: impl FnOnce(&mut Routine) -> Result<T>,
    ) -> Result<T> {
        let catalog = &context.session.catalog;
        let version = catalog.version();
        let mut routine = match self.take(user, version) {
            Some(routine) => routine,
            None => match catalog.get(oid) {
                Some(Object::Function(function)) => {
                    // The right to run a trigger's function is checked when the trigger is made.
                    if !function.returns_trigger {
                        catalog.require(&Object::Function(function.clone()), Privileges::EXECUTE)?;
                    }
                    Box::new(within(context, &function.clone(), || {
                        Routine::compile(function, &context.names())
                    })?)
                }
                _ => {
                    return Err(Error::new(
                        UNDEFINED_FUNCTION,
                        format!("function with OID {oid} does not exist"),
                    ));
                }
            },
        };
        let result = within(context, &routine.function().clone(), || run(&mut routine));
        routine.slim();
        let mut idle = self.0.lock();
        if idle.version == version.of_objects()
            && let copies = idle.copies.entry((user, version.number())).or_default()
            && copies.len() < MAX_IDLE_COPIES
        {
            copies.push(routine);
        }
        result
    }

    fn take(&self, oid: Oid, version: CatalogVersion) -> Option<Compiled> {
        let mut idle = self.0.lock();
        if idle.version != version.of_objects() {
            *idle = Idle { version: version.of_objects(), copies: HashMap::default() };
        }
        idle.copies.get_mut(&(oid, version.number()))?.pop()
    }
}

/// Runs `work` as the role, and under the settings, that `function` declares.
fn within<T>(context: &Context, function: &Function, work: impl FnOnce() -> Result<T>) -> Result<T> {
    if !function.changes_session() {
        return work();
    }
    // Both belong to the whole session, which other threads must not be running in.
    context.nesting.calling(function)?.check_serial("a function with SECURITY DEFINER or SET")?;
    let _acting = function.is_security_definer.then(|| context.session.catalog.act_as(function.owner));
    context.session.with_settings(&function.settings, work)
}
