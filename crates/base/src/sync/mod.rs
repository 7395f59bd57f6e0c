//! The primitives of the code that is model-checked.
//!
//! They are the usual ones, except under the feature `model-check`. Then `shuttle` runs the threads one at a time,
//! and chooses who goes next at each of them. That build serves only the tests in `model` modules.

#[cfg(all(test, feature = "model-check"))]
mod model;
#[cfg(feature = "model-check")]
mod scheduled;

#[cfg(feature = "model-check")]
pub use scheduled::*;
#[cfg(not(feature = "model-check"))]
pub use {
    parking_lot::{Condvar, Mutex, MutexGuard, RwLock, RwLockReadGuard, RwLockWriteGuard},
    std::sync::atomic,
    std::thread,
};
