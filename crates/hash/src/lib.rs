//! Hash indexes: the hash that leads each stored key, and the directory that finds a hash's bucket.
//!
//! `README.md` has the design and the invariants.

mod directory;
mod key;

pub use directory::Directory;
pub use key::{HASH_BYTES, hash_all, hash_in_place};
