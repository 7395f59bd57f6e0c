//! Group commit and the log's shared flush, under every order of the committers. A lost wake-up shows as a
//! deadlock.

use stampede_base::Pid;
use stampede_base::sync::{explore, thread};

use super::Store;
use crate::log::LogRecord;

/// Three sessions commit twice each, beside a thread that flushes the log as a page writer would.
fn commit_together(store: &Store) {
    let (storage, registry) = (&store.storage, &store.storage.state.registry);
    let commit_twice = || {
        let session = registry.join(Pid(1));
        for _ in 0..2 {
            let Ok(lsn) = storage.pager.apply(&LogRecord::Horizon(registry.horizon()), &mut []) else {
                return;
            };
            let id = registry.take_id();
            let outcome = storage.commit_groups.commit(&storage.pager, registry, &session, id, lsn);
            assert_eq!(outcome.is_ok(), !registry.is_running(id), "visible exactly if acknowledged");
            assert!(outcome.is_err() || storage.pager.flushed() >= lsn, "durable if acknowledged");
            assert!(outcome.is_ok() || store.disk.is_down());
        }
    };
    thread::scope(|scope| {
        for _ in 0..3 {
            scope.spawn(commit_twice);
        }
        scope.spawn(|| drop(storage.pager.flush(storage.pager.log_end())));
    });
}

#[test]
fn every_commit_returns_durable_and_visible() {
    explore(50, || commit_together(&Store::new(0)));
}

#[test]
fn a_failed_sync_wakes_every_committer() {
    explore(50, || {
        let store = Store::new(0);
        store.disk.crash_after(3);
        commit_together(&store);
    });
}
