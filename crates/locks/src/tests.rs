use std::sync::Arc;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::thread::{self, Scope as Threads, ScopedJoinHandle};
use std::time::Duration;

use parking_lot::Mutex;
use stampede_base::backend::Backend;
use stampede_base::sqlstate::{DEADLOCK_DETECTED, LOCK_NOT_AVAILABLE, QUERY_CANCELED};
use stampede_base::wait::WaitEvent;
use stampede_base::{Oid, PageNo, Pid, Result, RowId, TxnId};

use crate::Mode::*;
use crate::Scope::{Session, Transaction};
use crate::*;

const ROW: Tag = Tag::Tuple { database: Oid(5), relation: Oid(1), row: RowId::new(PageNo(0), 1) };
const SOON: Timeouts = Timeouts { lock: None, deadlock: Duration::from_millis(5) };

fn table(relation: u32) -> Tag {
    Tag::Relation { database: Oid(5), relation: Oid(relation) }
}

/// Sessions with pids from 1, which look for deadlocks only if a test says so.
fn sessions<const N: usize>() -> (Arc<LockManager>, [Locker; N]) {
    let manager = LockManager::new();
    let lockers = std::array::from_fn(|n| manager.locker(Backend::new(Pid(n as u32 + 1))));
    lockers.iter().for_each(|l| l.set_timeouts(Timeouts { lock: None, deadlock: Duration::from_secs(100) }));
    (manager, lockers)
}

fn take(locker: &Locker, tag: Tag, mode: Mode) {
    assert_eq!(locker.acquire(tag, mode, Transaction).unwrap(), Acquired::AtOnce);
}

/// Runs `wait` on another thread, and returns once it sleeps.
fn blocked<'s, T: Send + 's>(
    threads: &'s Threads<'s, '_>,
    locker: &'s Locker,
    wait: impl FnOnce(&Locker) -> Result<T> + Send + 's,
) -> ScopedJoinHandle<'s, Result<T>> {
    let handle = threads.spawn(move || {
        let _installed = locker.session.backend.install();
        wait(locker)
    });
    while locker.session.backend.wait_event().is_none() {
        assert!(!handle.is_finished(), "it did not wait");
        thread::yield_now();
    }
    handle
}

fn acquiring(tag: Tag, mode: Mode) -> impl FnOnce(&Locker) -> Result<Acquired> {
    move |locker| locker.acquire(tag, mode, Transaction)
}

#[test]
fn modes_conflict_as_in_postgresql() {
    let documented =
        [".......X", "......XX", "....XXXX", "...XXXXX", "..XX.XXX", "..XXXXXX", ".XXXXXXX", "XXXXXXXX"];
    let (manager, [a, b]) = sessions();
    for (held, line) in Mode::ALL.into_iter().zip(documented) {
        for (wanted, cell) in Mode::ALL.into_iter().zip(line.chars()) {
            take(&a, table(1), held);
            assert_eq!(b.try_acquire(table(1), wanted, Transaction), cell == '.', "{held:?} {wanted:?}");
            a.end_transaction();
            b.end_transaction();
        }
    }
    assert_eq!(manager.list(), []);
    take(&a, table(1), RowExclusive);
    assert!(manager.list()[0].is_fast_path);
}

#[test]
fn a_weak_request_queues_behind_a_strong_one_unless_it_blocks_it() {
    let (manager, [a, b, c]) = sessions();
    take(&a, table(1), AccessShare);
    thread::scope(|threads| {
        let strong = blocked(threads, &b, acquiring(table(1), AccessExclusive));
        let weak = blocked(threads, &c, acquiring(table(1), AccessShare));
        assert_eq!(c.session.backend.wait_event(), Some(WaitEvent::RelationLock));
        assert_eq!(manager.blocking_pids(Pid(2)), [Pid(1)]);
        assert_eq!(manager.blocking_pids(Pid(3)), [Pid(2)]);
        take(&a, table(1), RowExclusive);
        a.end_transaction();
        strong.join().unwrap().unwrap();
        b.end_transaction();
        assert_eq!(weak.join().unwrap().unwrap(), Acquired::AfterWait);
    });
}

#[test]
fn a_cancelled_waiter_lets_those_behind_it_through() {
    let (_, [a, b, c]) = sessions();
    take(&a, table(1), AccessShare);
    thread::scope(|threads| {
        let strong = blocked(threads, &b, acquiring(table(1), AccessExclusive));
        let weak = blocked(threads, &c, acquiring(table(1), AccessShare));
        b.session.backend.cancel();
        assert_eq!(strong.join().unwrap().unwrap_err().code, QUERY_CANCELED);
        weak.join().unwrap().unwrap();
    });
}

#[test]
fn lock_timeout_ends_a_wait() {
    let (manager, [a, b]) = sessions();
    take(&a, table(1), Exclusive);
    b.set_timeouts(Timeouts { lock: Some(Duration::from_millis(10)), ..SOON });
    assert_eq!(b.acquire(table(1), Share, Transaction).unwrap_err().code, LOCK_NOT_AVAILABLE);
    assert_eq!(manager.list().len(), 1);
}

#[test]
fn rollback_releases_only_locks_first_taken_after_the_savepoint() {
    let (_, [a, b]) = sessions();
    take(&a, table(1), Exclusive);
    take(&a, table(3), Exclusive);
    let savepoint = a.savepoint();
    assert!(a.release(table(3), Exclusive, Transaction));
    assert_eq!(a.acquire(table(1), Exclusive, Transaction).unwrap(), Acquired::Already);
    take(&a, table(2), Exclusive);
    a.rollback_to(savepoint);
    assert_eq!([1, 2, 3].map(|n| b.try_acquire(table(n), Share, Transaction)), [false, true, true]);
}

#[test]
fn session_locks_are_counted_and_outlive_transactions() {
    let (manager, [a, b]) = sessions();
    let key = Tag::Advisory { database: Oid(5), key: 7, is_pair: false };
    for scope in [Session, Transaction, Session] {
        a.acquire(key, Exclusive, scope).unwrap();
    }
    a.end_transaction();
    assert!(a.release(key, Exclusive, Session));
    assert!(!b.try_acquire(key, Share, Session));
    assert!(a.release(key, Exclusive, Session));
    assert!(!a.release(key, Exclusive, Session));
    assert!(a.try_acquire(key, Share, Session) && b.try_acquire(key, Share, Session));
    a.release_session_advisory();
    drop(b);
    assert_eq!(manager.list(), []);
}

#[test]
fn two_upgrades_of_one_lock_deadlock_at_once() {
    let (_, [a, b]) = sessions();
    take(&a, table(1), AccessShare);
    take(&b, table(1), AccessShare);
    thread::scope(|threads| {
        let first = blocked(threads, &a, acquiring(table(1), AccessExclusive));
        assert_eq!(b.acquire(table(1), AccessExclusive, Transaction).unwrap_err().code, DEADLOCK_DETECTED);
        b.end_transaction();
        first.join().unwrap().unwrap();
    });
}

#[test]
fn a_hard_deadlock_fails_the_session_that_finds_it() {
    let (_, [a, b]) = sessions();
    take(&a, table(1), AccessExclusive);
    b.begin_transaction(TxnId(9));
    b.set_timeouts(SOON);
    thread::scope(|threads| {
        let first = blocked(threads, &a, |a| a.wait_for_transaction(TxnId(9), a.observe()));
        assert_eq!(
            b.acquire(table(1), AccessShare, Transaction).unwrap_err().detail.as_deref().unwrap(),
            "Process 2 waits for AccessShareLock on relation 1 of database 5; blocked by process 1.\n\
             Process 1 waits for ShareLock on transaction 9; blocked by process 2."
        );
        b.end_transaction();
        first.join().unwrap().unwrap();
    });
}

#[test]
fn a_soft_deadlock_is_resolved_by_reordering_a_queue() {
    let (_, [d1, d2, e1, e2]) = sessions();
    take(&d1, table(1), AccessShare);
    take(&d2, table(2), AccessShare);
    d2.set_timeouts(SOON);
    thread::scope(|threads| {
        let e1_waits = blocked(threads, &e1, acquiring(table(1), AccessExclusive));
        let e2_waits = blocked(threads, &e2, acquiring(table(2), AccessExclusive));
        let d1_waits = blocked(threads, &d1, acquiring(table(2), AccessShare));
        let d2_waits = blocked(threads, &d2, acquiring(table(1), AccessShare));
        for (waits, locker) in [(d1_waits, &d1), (e1_waits, &e1), (d2_waits, &d2), (e2_waits, &e2)] {
            waits.join().unwrap().unwrap();
            locker.end_transaction();
        }
    });
}

#[test]
fn a_partial_rollback_wakes_waiters_even_if_it_precedes_their_wait() {
    let (_, [a, b]) = sessions();
    a.begin_transaction(TxnId(9));
    let seen = b.observe();
    a.rollback_to(a.savepoint());
    b.wait_for_transaction(TxnId(9), seen).unwrap();
    thread::scope(|threads| {
        let waits = blocked(threads, &b, |b| b.wait_for_transaction(TxnId(9), b.observe()));
        a.rollback_to(a.savepoint());
        waits.join().unwrap().unwrap();
    });
}

#[test]
fn the_next_in_line_for_a_row_sleeps_until_its_new_holder_ends() {
    let (manager, [a, b, c]) = sessions();
    a.begin_transaction(TxnId(1));
    b.begin_transaction(TxnId(2));
    let wait = |locker: &Locker| locker.wait_for_row(ROW, Exclusive, TxnId(1), locker.observe());
    thread::scope(|threads| {
        let second = blocked(threads, &b, wait);
        let third = blocked(threads, &c, wait);
        assert_eq!(b.session.backend.wait_event(), Some(WaitEvent::TransactionLock));
        assert_eq!(c.session.backend.wait_event(), Some(WaitEvent::TupleLock));
        a.end_transaction();
        second.join().unwrap().unwrap();
        b.leave_row(true);
        assert_eq!(c.session.backend.wait_event(), Some(WaitEvent::TransactionLock));
        assert_eq!(manager.blocking_pids(Pid(3)), [Pid(2)]);
        b.end_transaction();
        third.join().unwrap().unwrap();
    });
    c.end_transaction();
    assert_eq!(manager.list(), []);
}

#[test]
fn a_hot_row_passes_through_every_session() {
    let (manager, lockers) = sessions::<32>();
    let (next_id, row_holder) = (AtomicU64::new(1), Mutex::new(None));
    let update = |locker: &Locker| {
        let id = TxnId(next_id.fetch_add(1, SeqCst));
        locker.begin_transaction(id);
        loop {
            let (seen, holder) = (locker.observe(), *row_holder.lock().get_or_insert(id));
            if holder == id {
                break;
            }
            locker.wait_for_row(ROW, Exclusive, holder, seen).unwrap();
        }
        locker.leave_row(true);
        thread::yield_now();
        *row_holder.lock() = None;
        locker.end_transaction();
    };
    thread::scope(|threads| {
        for locker in &lockers {
            threads.spawn(|| (0..20).for_each(|_| update(locker)));
        }
    });
    assert_eq!(manager.list(), []);
}

#[test]
fn random_transactions_never_hold_conflicting_locks_or_hang() {
    let (manager, lockers) = sessions::<6>();
    let held = Mutex::new(Vec::new());
    let granted = AtomicU32::new(0);
    let run = |locker: &Locker| {
        let pid = locker.session.pid();
        let mut random = fastrand::Rng::with_seed(pid.0.into());
        locker.set_timeouts(Timeouts { lock: None, deadlock: Duration::from_micros(200) });
        for _ in 0..300 {
            for _ in 0..3 {
                let (tag, mode) =
                    (table(random.u32(..4)), Mode::ALL[random.usize(..8).min(random.usize(..8))]);
                if locker.acquire(tag, mode, Transaction).is_err() {
                    break;
                }
                let mut held = held.lock();
                assert!(!held.iter().any(|&(p, t, m)| p != pid && t == tag && mode.conflicts_with(m)));
                held.push((pid, tag, mode));
                granted.fetch_add(1, SeqCst);
            }
            held.lock().retain(|lock| lock.0 != pid);
            locker.end_transaction();
        }
    };
    thread::scope(|threads| {
        for locker in &lockers {
            threads.spawn(|| run(locker));
        }
    });
    assert!(granted.into_inner() >= 6 * 300);
    assert_eq!(manager.list(), []);
}
