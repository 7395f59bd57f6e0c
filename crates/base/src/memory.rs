//! Memory budgets: a setting bounds each operator, and one server-wide budget bounds their sum.

use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

/// What all running operators may hold together.
#[derive(Clone)]
pub struct ServerBudget(Arc<Server>);

struct Server {
    account: Account,
    /// How many budgets from [`ServerBudget::share`] are open.
    sharers: AtomicUsize,
}

impl ServerBudget {
    pub fn new(limit_bytes: usize) -> Self {
        Self(Arc::new(Server { account: Account::new(limit_bytes), sharers: AtomicUsize::new(0) }))
    }

    pub fn used_bytes(&self) -> usize {
        self.0.account.used_bytes.load(Relaxed)
    }

    /// Opens an operator's budget. Nothing is taken until it reserves.
    pub fn operator(&self, limit_bytes: usize) -> Budget {
        let own = Account::new(limit_bytes);
        Budget { own, peak_bytes: AtomicUsize::new(0), server: self.clone(), is_share: false }
    }

    /// A budget for long work, such as an index build, that gets no more than an equal part with others of its
    /// kind. Otherwise the first would take everything, and the rest would spill in tiny runs.
    pub fn share(&self, limit_bytes: usize) -> Budget {
        self.0.sharers.fetch_add(1, Relaxed);
        let mut budget = self.operator(limit_bytes.min(self.share_bytes()));
        budget.is_share = true;
        budget
    }

    fn share_bytes(&self) -> usize {
        self.0.account.limit_bytes / self.0.sharers.load(Relaxed).max(1)
    }
}

/// One operator's memory, shared by its threads. What it still holds is given back on drop.
pub struct Budget {
    own: Account,
    peak_bytes: AtomicUsize,
    server: ServerBudget,
    is_share: bool,
}

impl Budget {
    /// A budget that answers to no server.
    pub fn standalone(limit_bytes: usize) -> Self {
        ServerBudget::new(usize::MAX).operator(limit_bytes)
    }

    pub fn limit_bytes(&self) -> usize {
        self.own.limit_bytes
    }

    pub fn used_bytes(&self) -> usize {
        self.own.used_bytes.load(Relaxed)
    }

    pub fn peak_bytes(&self) -> usize {
        self.peak_bytes.load(Relaxed)
    }

    /// Takes `bytes` if both the operator and the server have room. Otherwise it is time to spill.
    #[must_use]
    pub fn try_reserve(&self, bytes: usize) -> bool {
        let is_past_share =
            self.is_share && self.used_bytes().saturating_add(bytes) > self.server.share_bytes();
        if is_past_share || !self.own.try_take(bytes) {
            return false;
        }
        if !self.server.0.account.try_take(bytes) {
            self.own.used_bytes.fetch_sub(bytes, Relaxed);
            return false;
        }
        self.peak_bytes.fetch_max(self.used_bytes(), Relaxed);
        true
    }

    /// Takes `bytes` even past the limits: for the least that an operator needs to make progress.
    pub fn force_reserve(&self, bytes: usize) {
        self.server.0.account.used_bytes.fetch_add(bytes, Relaxed);
        self.peak_bytes.fetch_max(self.own.used_bytes.fetch_add(bytes, Relaxed) + bytes, Relaxed);
    }

    pub fn release(&self, bytes: usize) {
        let held = self.own.used_bytes.fetch_sub(bytes, Relaxed);
        debug_assert!(held >= bytes, "released more than was reserved");
        self.server.0.account.used_bytes.fetch_sub(bytes, Relaxed);
    }
}

impl Drop for Budget {
    fn drop(&mut self) {
        if self.used_bytes() > 0 {
            self.release(self.used_bytes());
        }
        if self.is_share {
            self.server.0.sharers.fetch_sub(1, Relaxed);
        }
    }
}

struct Account {
    limit_bytes: usize,
    used_bytes: AtomicUsize,
}

impl Account {
    fn new(limit_bytes: usize) -> Self {
        Self { limit_bytes, used_bytes: AtomicUsize::new(0) }
    }

    fn try_take(&self, bytes: usize) -> bool {
        let grown = |used: usize| used.checked_add(bytes).filter(|&total| total <= self.limit_bytes);
        self.used_bytes.fetch_update(Relaxed, Relaxed, grown).is_ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_server_bounds_the_sum_of_its_operators() {
        let server = ServerBudget::new(100);
        let (first, second) = (server.operator(80), server.operator(80));
        assert!(!first.try_reserve(81));
        assert!(first.try_reserve(70));
        assert!(!second.try_reserve(31));
        assert_eq!(second.used_bytes(), 0);
        drop(first);
        assert!(second.try_reserve(80));
        assert_eq!(server.used_bytes(), 80);
    }

    #[test]
    fn builds_that_run_together_get_equal_parts() {
        let server = ServerBudget::new(100);
        let (first, second) = (server.share(80), server.share(80));
        assert!(!first.try_reserve(51));
        assert!(first.try_reserve(50) && second.try_reserve(50));
        drop(second);
        assert!(first.try_reserve(30));
    }
}
