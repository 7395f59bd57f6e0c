//! Stops all changes once durability is in doubt.
//!
//! After a failed sync the system may have dropped the dirty data, and a second sync would report success.
//! Only recovery from the log can tell what the disk holds.

use std::sync::OnceLock;
use std::thread;

use stampede_base::{Error, Result, Severity};

type Hook = Box<dyn Fn(&Error) + Send + Sync>;

#[derive(Default)]
pub struct Stop {
    cause: OnceLock<Error>,
    hook: OnceLock<Hook>,
}

impl Stop {
    pub fn set_hook(&self, hook: Hook) {
        self.hook.get_or_init(|| hook);
    }

    #[inline]
    pub fn check(&self) -> Result<()> {
        self.cause.get().map_or(Ok(()), |cause| Err(cause.clone()))
    }

    /// Stops for `cause`, runs the hook, and returns the error that every later change gets.
    #[cold]
    pub fn fail(&self, cause: Error) -> Error {
        let cause = cause.severity(Severity::Fatal);
        if self.cause.set(cause.clone()).is_ok()
            && let Some(hook) = self.hook.get()
        {
            hook(&cause);
        }
        cause
    }

    /// Stops if the thread panics before the guard drops, for work that cannot be left half done.
    #[inline]
    pub fn on_panic(&self) -> StopOnPanic<'_> {
        StopOnPanic((!thread::panicking()).then_some(self))
    }

    /// Stops without running the hook.
    pub fn close(&self, reason: Error) {
        self.cause.get_or_init(|| reason.severity(Severity::Fatal));
    }
}

/// Empty if the thread was unwinding already, as it is when it rolls back after a panic elsewhere.
pub struct StopOnPanic<'a>(Option<&'a Stop>);

impl Drop for StopOnPanic<'_> {
    #[inline]
    fn drop(&mut self) {
        if let Some(stop) = self.0.filter(|_| thread::panicking()) {
            stop.fail(Error::internal("a logged change could not be applied to its pages"));
        }
    }
}
