//! A session's wait, under every order of the threads that end it. A lost wake-up shows as a deadlock.

use std::sync::atomic::Ordering::Relaxed;

use super::atomic::AtomicU8;
use super::{explore, thread};
use crate::Pid;
use crate::backend::Backend;
use crate::wait::WaitEvent;

#[test]
fn no_wake_up_is_lost() {
    explore(1000, || {
        let (backend, arrivals) = (Backend::new(Pid(1)), AtomicU8::new(0));
        let wait = || backend.wait_until(WaitEvent::PgSleep, None, || arrivals.load(Relaxed) == 2).unwrap();
        thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(wait);
                scope.spawn(|| {
                    arrivals.fetch_add(1, Relaxed);
                    backend.wake();
                });
            }
        });
    });
}

#[test]
fn a_cancel_ends_a_wait_whenever_it_comes() {
    explore(1000, || {
        let backend = Backend::new(Pid(1));
        thread::scope(|scope| {
            scope.spawn(|| backend.cancel());
            scope.spawn(|| backend.wake());
            scope.spawn(|| assert!(backend.wait_until(WaitEvent::PgSleep, None, || false).is_err()));
        });
    });
}
