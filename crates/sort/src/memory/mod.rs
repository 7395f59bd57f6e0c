//! The sort's memory: how the budget is divided, and the slabs that hold records.

mod buffer;
mod pool;
mod sizing;
mod slab;

use std::sync::Arc;

pub use buffer::Buffer;
pub use pool::{Grant, SlabPool};
pub use sizing::Sizing;
pub use slab::Slab;
use stampede_base::memory::Budget;

/// Bytes held against a budget until this drops.
pub struct Charge {
    budget: Arc<Budget>,
    bytes: usize,
}

impl Charge {
    pub fn new(budget: &Arc<Budget>) -> Self {
        Self { budget: budget.clone(), bytes: 0 }
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// For memory that [`Sizing`] has set aside, or without which the sort cannot go on.
    pub fn set(&mut self, bytes: usize) {
        if bytes > self.bytes {
            self.budget.force_reserve(bytes - self.bytes);
        } else if bytes < self.bytes {
            self.budget.release(self.bytes - bytes);
        }
        self.bytes = bytes;
    }

    #[must_use]
    pub fn try_add(&mut self, bytes: usize) -> bool {
        let granted = self.budget.try_reserve(bytes);
        self.bytes += if granted { bytes } else { 0 };
        granted
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}
