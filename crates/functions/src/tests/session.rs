//! Functions that have state, or that ask the host.

use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::{Pid, Result};
use stampede_types::Formats;

use super::evaluate::{answer, new_york};
use crate::{AdvisoryKey, AdvisoryLock, Host, LockScope};

#[derive(Default)]
struct Locks {
    formats: Formats,
    requests: Mutex<Vec<(AdvisoryLock, LockScope, bool)>>,
}

impl Host for Locks {
    fn formats(&self) -> &Formats {
        &self.formats
    }

    fn advisory_lock(&self, lock: AdvisoryLock, scope: LockScope, wait: bool) -> Result<bool> {
        self.requests.lock().push((lock, scope, wait));
        Ok(true)
    }

    fn advisory_unlock(&self, _: AdvisoryLock) -> Result<bool> {
        Ok(false)
    }
}

#[test]
fn an_advisory_function_names_its_mode_scope_and_wait() {
    let host = Locks::default();
    answer("pg_advisory_lock(7)", &host);
    answer("pg_try_advisory_xact_lock_shared(1, 2)", &host);
    let exclusive = AdvisoryLock { key: AdvisoryKey::One(7), is_shared: false };
    let shared = AdvisoryLock { key: AdvisoryKey::Two(1, 2), is_shared: true };
    assert_eq!(
        *host.requests.lock(),
        [(exclusive, LockScope::Session, true), (shared, LockScope::Transaction, false)]
    );
}

#[test]
fn unlocking_a_lock_that_is_not_held_warns() {
    let backend = Backend::new(Pid(1));
    let _installed = backend.install();
    assert_eq!(answer("pg_advisory_unlock_shared(7)", &Locks::default()), "boolean: f");
    assert_eq!(backend.take_notices()[0].message, "you don't own a lock of type ShareLock");
}

#[test]
fn a_cancel_ends_a_sleep() {
    let backend = Backend::new(Pid(1));
    let _installed = backend.install();
    backend.cancel();
    assert_eq!(answer("pg_sleep('Infinity')", &new_york()), "57014 canceling statement due to user request");
}

#[test]
fn time_ordered_uuids_ascend() {
    assert_eq!(answer("uuidv7() < uuidv7()", &new_york()), "boolean: t");
    assert_eq!(answer("gen_random_uuid() = gen_random_uuid()", &new_york()), "boolean: f");
}
