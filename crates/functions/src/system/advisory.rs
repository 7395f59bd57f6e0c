//! Advisory locks, whose meaning is up to the application.

use stampede_base::Result;

use super::warn;
use crate::declare::*;
use crate::kernel::{Rest, rows};
use crate::{AdvisoryKey, AdvisoryLock, Body, Host, Kernel, LockScope, Parameter};

const EXCLUSIVE: bool = false;
const SHARED: bool = true;

pub(super) fn declare(registry: &mut Registry) {
    use LockScope::{Session, Transaction};
    let traits = VOLATILE.parallel_restricted();
    let mut add = |name, result: Parameter, kernel: Kernel| {
        registry.add(&[name], &[INT8], result, traits, Body::Scalar(kernel));
        registry.add(&[name], &[INT4, INT4], result, traits, Body::Scalar(kernel));
    };
    add("pg_advisory_lock", VOID, |call| rows(call, |key| lock(key, EXCLUSIVE, Session)));
    add("pg_advisory_lock_shared", VOID, |call| rows(call, |key| lock(key, SHARED, Session)));
    add("pg_advisory_xact_lock", VOID, |call| rows(call, |key| lock(key, EXCLUSIVE, Transaction)));
    add("pg_advisory_xact_lock_shared", VOID, |call| rows(call, |key| lock(key, SHARED, Transaction)));
    add("pg_try_advisory_lock", BOOL, |call| rows(call, |key| try_lock(key, EXCLUSIVE, Session)));
    add("pg_try_advisory_lock_shared", BOOL, |call| rows(call, |key| try_lock(key, SHARED, Session)));
    add("pg_try_advisory_xact_lock", BOOL, |call| rows(call, |key| try_lock(key, EXCLUSIVE, Transaction)));
    add("pg_try_advisory_xact_lock_shared", BOOL, |call| {
        rows(call, |key| try_lock(key, SHARED, Transaction))
    });
    add("pg_advisory_unlock", BOOL, |call| rows(call, |key| unlock(key, EXCLUSIVE)));
    add("pg_advisory_unlock_shared", BOOL, |call| rows(call, |key| unlock(key, SHARED)));
    scalars! { registry, traits;
        "pg_advisory_unlock_all" () -> VOID = rows(|host: &dyn Host| host.advisory_unlock_all());
    }
}

fn named(mut key: Rest, is_shared: bool) -> AdvisoryLock {
    let key = match key.call.args.len() {
        1 => AdvisoryKey::One(key.read()),
        _ => AdvisoryKey::Two(key.read(), key.read()),
    };
    AdvisoryLock { key, is_shared }
}

fn lock(key: Rest, is_shared: bool, scope: LockScope) -> Result<()> {
    key.call.host.advisory_lock(named(key, is_shared), scope, true).map(drop)
}

fn try_lock(key: Rest, is_shared: bool, scope: LockScope) -> Result<bool> {
    key.call.host.advisory_lock(named(key, is_shared), scope, false)
}

fn unlock(key: Rest, is_shared: bool) -> Result<bool> {
    let was_held = key.call.host.advisory_unlock(named(key, is_shared))?;
    if !was_held {
        warn(format!(
            "you don't own a lock of type {}",
            if is_shared { "ShareLock" } else { "ExclusiveLock" }
        ));
    }
    Ok(was_held)
}
