//! What a function promises about its effects.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Volatility {
    /// The arguments decide the result.
    Immutable,
    /// The result holds for one statement.
    Stable,
    /// Every row needs a call of its own.
    Volatile,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Parallel {
    Safe,
    /// Runs on the session's own thread only.
    Restricted,
    /// Makes the whole plan serial.
    Unsafe,
}
