//! A session as its threads, and other sessions, see it.
//!
//! Each thread that works for a session has that session's [`Backend`] installed, so that code at any depth
//! can notice a cancel, report a wait or raise a notice without a handle being passed down to it. A thread
//! with none installed is never interrupted.

mod notices;

use std::any::Any;
use std::cell::RefCell;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU8, AtomicU64};
use std::sync::{Arc, LazyLock, OnceLock};
use std::time::{Duration, Instant};

use self::notices::Notices;
pub use self::notices::{Courier, raise_at_once};
use crate::progress::Progress;
use crate::sqlstate::{ADMIN_SHUTDOWN, QUERY_CANCELED, SERIALIZATION_FAILURE};
use crate::sync::{Condvar, Mutex};
use crate::wait::{WaitEvent, WaitSlot};
use crate::{Error, Notice, Pid, Result, Severity, ceiling};

const CANCEL: u8 = 1;
const TERMINATE: u8 = 2;
const RECOVERY_CONFLICT: u8 = 4;
const OVERDRAWN: u8 = 8;
const NO_DEADLINE: u64 = u64::MAX;

/// Deadlines are nanoseconds since this instant, so that they fit an atomic.
static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);

thread_local! {
    static CURRENT: RefCell<Option<Arc<Backend>>> = const { RefCell::new(None) };
}

/// Aligned so that two sessions never write to one cache line.
#[repr(align(128))]
pub struct Backend {
    pub pid: Pid,
    pub progress: Progress,
    pub usage: crate::usage::Usage,
    /// The session's view of the catalog, in a form that the crates above agree on.
    pub catalog: OnceLock<Box<dyn Any + Send + Sync>>,
    pub(crate) waiting: WaitSlot,
    interrupts: AtomicU8,
    deadline_nanos: AtomicU64,
    /// What the statement has taken, less what it has freed, while the server was past its [`ceiling`].
    overdraft_bytes: AtomicIsize,
    notices: Mutex<Notices>,
    /// Spares each message of a short statement the lock on `notices`.
    has_notices: AtomicBool,
    /// Counts wake-ups, so that one that comes between a test and the sleep after it is not lost.
    wakes: Mutex<u64>,
    woken: Condvar,
}

impl Backend {
    pub fn new(pid: Pid) -> Arc<Self> {
        Arc::new(Self {
            pid,
            progress: Progress::default(),
            usage: Default::default(),
            catalog: OnceLock::new(),
            waiting: WaitSlot::default(),
            interrupts: AtomicU8::new(0),
            deadline_nanos: AtomicU64::new(NO_DEADLINE),
            overdraft_bytes: AtomicIsize::new(0),
            notices: Mutex::default(),
            has_notices: AtomicBool::new(false),
            wakes: Mutex::new(0),
            woken: Condvar::new(),
        })
    }

    /// Makes this the calling thread's backend until the guard drops.
    pub fn install(self: &Arc<Self>) -> Installed {
        let is_current = with_current(|current| std::ptr::eq(current, &**self)).unwrap_or(false);
        Installed { previous: (!is_current).then(|| CURRENT.replace(Some(self.clone()))) }
    }

    /// Fails the running statement at its next check.
    pub fn cancel(&self) {
        self.interrupts.fetch_or(CANCEL, Relaxed);
        self.wake();
    }

    /// As [`Backend::cancel`], for a statement on a standby that is in the way of replay.
    pub fn cancel_for_recovery(&self) {
        self.interrupts.fetch_or(RECOVERY_CONFLICT, Relaxed);
        self.wake();
    }

    /// Ends the session at its next check. This cannot be taken back.
    pub fn terminate(&self) {
        self.interrupts.fetch_or(TERMINATE, Relaxed);
        self.wake();
    }

    pub fn is_terminated(&self) -> bool {
        self.interrupts.load(Relaxed) & TERMINATE != 0
    }

    /// Forgets any earlier cancel, and sets or clears the statement's time limit.
    pub fn reset_interrupts(&self, timeout: Option<Duration>) {
        self.interrupts.fetch_and(TERMINATE, Relaxed);
        self.overdraft_bytes.store(0, Relaxed);
        let deadline = timeout.map_or(NO_DEADLINE, |timeout| (EPOCH.elapsed() + timeout).as_nanos() as u64);
        self.deadline_nanos.store(deadline, Relaxed);
    }

    /// Fails if the statement was cancelled or ran out of time or memory, or the session was told to end.
    pub fn check_interrupts(&self) -> Result<()> {
        let pending = self.interrupts.load(Relaxed);
        if pending & TERMINATE != 0 {
            let message = "terminating connection due to administrator command";
            Err(Error::new(ADMIN_SHUTDOWN, message).severity(Severity::Fatal))
        } else if pending & CANCEL != 0 {
            Err(Error::new(QUERY_CANCELED, "canceling statement due to user request"))
        } else if pending & RECOVERY_CONFLICT != 0 {
            Err(Error::new(SERIALIZATION_FAILURE, "canceling statement due to conflict with recovery"))
        } else if self.deadline().is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Error::new(QUERY_CANCELED, "canceling statement due to statement timeout"))
        } else if pending & OVERDRAWN != 0 {
            ceiling::check(0).inspect(|()| _ = self.interrupts.fetch_and(!OVERDRAWN, Relaxed))
        } else {
            Ok(())
        }
    }

    /// Makes this backend's sleeping threads test their conditions again.
    pub fn wake(&self) {
        *self.wakes.lock() += 1;
        self.woken.notify_all();
    }

    /// Sleeps until `is_ready` holds (true) or `limit` passes (false), showing `event`, and fails on an
    /// interrupt. Whoever makes the condition true must then call [`Backend::wake`].
    pub fn wait_until(
        &self,
        event: WaitEvent,
        limit: Option<Instant>,
        mut is_ready: impl FnMut() -> bool,
    ) -> Result<bool> {
        let _shown = crate::wait::report(event);
        loop {
            let seen = *self.wakes.lock();
            if is_ready() {
                return Ok(true);
            }
            // Of two limits that have both passed, the earlier one is reported.
            let deadline = self.deadline();
            if limit
                .is_some_and(|limit| Instant::now() >= limit && deadline.is_none_or(|other| limit < other))
            {
                return Ok(false);
            }
            self.check_interrupts()?;
            let mut wakes = self.wakes.lock();
            if *wakes == seen {
                match limit.into_iter().chain(deadline).min() {
                    Some(until) => _ = self.woken.wait_until(&mut wakes, until),
                    None => self.woken.wait(&mut wakes),
                }
            }
        }
    }

    pub fn wait_event(&self) -> Option<WaitEvent> {
        self.waiting.get()
    }

    /// The notices raised since the last call, oldest first.
    pub fn take_notices(&self) -> Vec<Notice> {
        if !self.has_notices.load(Relaxed) {
            return Vec::new();
        }
        let mut notices = self.notices.lock();
        self.has_notices.store(false, Relaxed);
        notices.take()
    }

    fn deadline(&self) -> Option<Instant> {
        let nanos = self.deadline_nanos.load(Relaxed);
        (nanos != NO_DEADLINE).then(|| *EPOCH + Duration::from_nanos(nanos))
    }
}

/// Restores the thread's earlier backend on drop.
#[must_use]
pub struct Installed {
    /// Absent if the backend was installed already.
    previous: Option<Option<Arc<Backend>>>,
}

impl Drop for Installed {
    fn drop(&mut self) {
        if let Some(previous) = self.previous.take() {
            CURRENT.set(previous);
        }
    }
}

pub fn current() -> Option<Arc<Backend>> {
    CURRENT.with_borrow(Clone::clone)
}

/// Runs `f` on the calling thread's backend, if it has one.
pub fn with_current<T>(f: impl FnOnce(&Backend) -> T) -> Option<T> {
    CURRENT.with_borrow(|backend| backend.as_deref().map(f))
}

/// Charges the calling thread's statement. The allocator calls this, even while the thread is ending.
#[cold]
pub(crate) fn overdraw(size_bytes: isize) {
    let _ = CURRENT.try_with(|current| {
        if let Ok(Some(backend)) = current.try_borrow().as_deref()
            && backend.overdraft_bytes.fetch_add(size_bytes, Relaxed) + size_bytes
                > ceiling::ALLOWANCE_BYTES as isize
        {
            backend.interrupts.fetch_or(OVERDRAWN, Relaxed);
        }
    });
}

#[cold]
pub(crate) fn is_overdrawn() -> bool {
    with_current(|backend| backend.interrupts.load(Relaxed) & OVERDRAWN != 0).unwrap_or(false)
}

/// Long loops call this about once per batch. Rollback and commit never do.
pub fn check_interrupts() -> Result<()> {
    with_current(Backend::check_interrupts).unwrap_or(Ok(()))
}

/// Queues a notice for the session's client.
pub fn raise(notice: Notice) {
    with_current(|backend| {
        let mut notices = backend.notices.lock();
        notices.push(notice);
        backend.has_notices.store(true, Relaxed);
    });
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cancel_ends_a_wait() {
        let backend = Backend::new(Pid(1));
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| {
                let _installed = backend.install();
                backend.wait_until(WaitEvent::PgSleep, None, || false)
            });
            while backend.wait_event() != Some(WaitEvent::PgSleep) {
                std::thread::yield_now();
            }
            backend.cancel();
            assert_eq!(waiter.join().unwrap().unwrap_err().code, QUERY_CANCELED);
        });
        assert_eq!(backend.wait_event(), None);
    }

    #[test]
    fn the_earlier_of_two_limits_ends_a_wait() {
        let backend = Backend::new(Pid(1));
        let limit = Instant::now();
        backend.reset_interrupts(Some(Duration::from_millis(1)));
        assert!(!backend.wait_until(WaitEvent::PgSleep, Some(limit), || false).unwrap());
        let error = backend.wait_until(WaitEvent::PgSleep, Some(limit + Duration::from_secs(60)), || false);
        assert_eq!(error.unwrap_err().message, "canceling statement due to statement timeout");
    }
}
